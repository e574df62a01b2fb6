"""What the firewall found in some texts, in a form to store beside them.

A verdict names its texts and its firewall by one digest. Once either has changed it says nothing,
so whoever changes a text need not know that there is a verdict.
"""

import hashlib
import json
import sys
from collections.abc import Iterable
from importlib.metadata import version
from importlib.resources import files
from importlib.resources.abc import Traversable
from typing import NotRequired, TypedDict

from kernel.firewall.screening import screen

LIBRARIES = ("anyascii", "confusable_homoglyphs", "regex")

# By text. A clean one has none.
Findings = dict[str, tuple[str, ...]]


class Verdict(TypedDict):
    of: str
    # Each text that is not clean, by its place among them in sorted order.
    found: NotRequired[dict[str, list[str]]]


def fingerprint(package: Traversable) -> str:
    """Of all that decides a finding: the code, its word lists, its libraries and Python."""
    sources = {
        each.name: hashlib.sha256(each.read_bytes()).hexdigest()
        for each in package.iterdir()
        if each.is_file()
    }
    return _digest([sorted(sources.items()), list(map(version, LIBRARIES)), sys.version_info])


def verdict_on(texts: Iterable[str]) -> Verdict:
    ordered = sorted(set(texts))
    verdict = Verdict(of=_digest([FINGERPRINT, ordered]))
    findings = (screen(text).findings for text in ordered)
    if found := {str(place): list(each) for place, each in enumerate(findings) if each}:
        verdict["found"] = found
    return verdict


def findings_in(verdict: Verdict | None, texts: Iterable[str]) -> Findings:
    """Empty unless this firewall gave the verdict, on exactly these texts."""
    ordered = sorted(set(texts))
    if not verdict or verdict["of"] != _digest([FINGERPRINT, ordered]):
        return {}
    found = {ordered[int(place)]: tuple(each) for place, each in verdict.get("found", {}).items()}
    return dict.fromkeys(ordered, ()) | found


def _digest(value: object) -> str:
    return hashlib.blake2b(json.dumps(value).encode(), digest_size=20).hexdigest()


# Taken now: after an upgrade, the files on disk are not the code that this process runs.
FINGERPRINT = fingerprint(files("kernel.firewall"))
