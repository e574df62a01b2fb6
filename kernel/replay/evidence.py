"""An evidence file: a dossier as JSON, with the kernel's signature on each of its parts.

The signature shows that the file is as it was exported, and which part is not. It vouches for
nothing else: the dossier is then replayed in full.
"""

import json
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

from pydantic import JsonValue, ValidationError

from kernel.errors import InvalidError
from kernel.formats import jws
from kernel.formats.json_size import has_more_values
from kernel.formats.notes import NoteError, VerifierKey
from kernel.formats.trust import Trust, trust_candidates
from kernel.replay.checks import dossier_findings
from kernel.replay.dossier import Dossier, Items
from kernel.replay.history import History
from kernel.replay.verdicts import Finding, Replay, UnverifiableError, nothing_verifiable

FORMAT = "kavach-evidence/1"
MAX_EVIDENCE_BYTES = 128_000_000
MAX_VALUES = 500_000
MAX_MEMBERS = 10_000
# Anyone can write a file that the manifest does not vouch for, so only a small one is replayed.
_MAX_ALTERED_BYTES = 1_000_000
_MAX_ALTERED_EVENT_VALUES = 20_000


class Evidence(Dossier):
    format: str
    # The facts of each decision, copied out of the events for people to read.
    facts: Items[JsonValue]
    rotations: Items[str]
    manifest: str


class ManifestClaims(jws.Claims):
    typ = "kavach-evidence+jwt"

    parts: dict[str, str]


def evidence_write(
    dossier: Dossier, *, signer: jws.Signer, origin: str, rotations: Sequence[str]
) -> str:
    parts = {
        "format": FORMAT,
        **dossier.model_dump(mode="json"),
        "facts": _recorded_facts(dossier),
        "rotations": list(rotations),
    }
    manifest = manifest_sign(parts, signer=signer, origin=origin)
    return json.dumps(parts | {"manifest": manifest}, indent=2) + "\n"


def manifest_sign(parts: Mapping[str, Any], *, signer: jws.Signer, origin: str) -> str:
    return signer.sign(ManifestClaims(aud=origin, parts=_digests(parts)))


def evidence_verify(content: str | bytes, keys: Collection[VerifierKey]) -> Replay:
    """Replay a file, trusting only these keys and those that its rotations link to them."""
    parts = _parse(content)
    if parts.get("format") != FORMAT:
        problem = f"The file's format is {parts.get('format')!r:.40}; this Kavach reads {FORMAT!r}."
        return Replay.of(nothing_verifiable(problem))
    try:
        evidence = Evidence.model_validate(parts, strict=True)
    except ValidationError as error:
        fault = error.errors()[0]
        part = f"The file's {fault['loc'][0]!r:.40} part" if fault["loc"] else "A part's name"
        return _broken(f"{part} is malformed ({fault['msg']}).")
    try:
        signed_by = jws.kid_of(evidence.manifest)
        candidates = trust_candidates(keys, evidence.rotations)
    except jws.TokenError as fault:
        return _broken(f"The file's manifest {fault}.")
    except NoteError as fault:
        return _broken(f"One of the file's rotations {fault}.")
    # Only the newest key may sign the file, so a retired one is of no use to a thief.
    trust = next((each for each in candidates if list(each.by_kid)[-1] == signed_by), None)
    if trust is None:
        return Replay.of(
            nothing_verifiable(
                f"The file's manifest is signed by {signed_by!r:.40}, and no rotations in it link "
                "that key to yours. It is another installation's, or was altered, or was exported "
                "before your key was made: then give the key of that time."
            )
        )
    altered = list(_alterations(parts, evidence, trust))
    if altered and (len(content) > _MAX_ALTERED_BYTES or _has_crowded_events(evidence)):
        return _broken(f"{altered[0]} An altered file of this size is not replayed.")
    if evidence.facts != _recorded_facts(evidence):
        altered.append("The file's facts are not those in the order's events.")
    failures = (Finding("signatures", "fail", each) for each in altered)
    return Replay.of([*failures, *dossier_findings(evidence, trust)], evidence.order.kind)


def _has_crowded_events(dossier: Dossier) -> bool:
    bodies = [link.body for link in (*dossier.events, *dossier.errand_events)]
    # Each by itself too, since a stray quote in one would hide the next.
    texts = (" ".join(bodies), *bodies)
    return any(has_more_values(text, than=_MAX_ALTERED_EVENT_VALUES) for text in texts)


def _alterations(parts: Mapping[str, Any], evidence: Evidence, trust: Trust) -> Iterator[str]:
    try:
        signed = jws.verify(
            evidence.manifest, ManifestClaims, keys=trust.by_kid, audience=trust.origin
        )
    except jws.TokenError as fault:
        yield f"The file's manifest {fault}."
        return
    for name, digest in _digests(parts).items():
        if signed.parts.get(name) != digest:
            yield f"The file's {name!r} part was altered after it was exported."
    for name in sorted(signed.parts.keys() - parts.keys()):
        yield f"The file's {name!r} part was removed after it was exported."


def _recorded_facts(dossier: Dossier) -> list[JsonValue]:
    try:
        return [event.data.get("facts") for event in History(dossier.events).of("order.decided")]
    except UnverifiableError:
        return []  # replay says why


def _digests(parts: Mapping[str, Any]) -> dict[str, str]:
    """Of each part's value, so that saving the file with other spacing alters nothing."""
    return {
        name: jws.digest(json.dumps(value, sort_keys=True, separators=(",", ":")))
        for name, value in parts.items()
        if name != "manifest"
    }


def _broken(problem: str) -> Replay:
    return Replay.of([Finding("signatures", "fail", problem), *nothing_verifiable(problem)])


def _parse(content: str | bytes) -> dict[str, Any]:
    if len(content) > MAX_EVIDENCE_BYTES:
        raise _not_evidence(f"it is over {MAX_EVIDENCE_BYTES // 10**6} MB")
    try:
        if isinstance(content, bytes):
            content = content.decode(json.detect_encoding(content), "surrogatepass")
        if has_more_values(content, than=MAX_VALUES):
            raise _not_evidence(f"it holds over {MAX_VALUES:,} values")
        parts = json.loads(content, object_pairs_hook=_without_repeats)
    except json.JSONDecodeError as error:
        raise _not_evidence(f"it is not JSON ({error.msg}: line {error.lineno})") from None
    except UnicodeDecodeError:
        raise _not_evidence("it is not UTF-8 text") from None
    except (RecursionError, ValueError):
        raise _not_evidence("it is nested too deeply or holds too long a number") from None
    if not isinstance(parts, dict):
        raise _not_evidence("it is not a JSON object")
    return parts


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """A repeated name could show a person one value and the verifier another."""
    if len(pairs) > MAX_MEMBERS:
        raise _not_evidence(f"one of its objects has over {MAX_MEMBERS:,} members")
    members: dict[str, Any] = {}
    for name, value in pairs:
        if name in members:
            raise _not_evidence(f"it gives {name!r:.40} twice")
        members[name] = value
    return members


def _not_evidence(why: str) -> InvalidError:
    return InvalidError("invalid_evidence", f"This is not an evidence file: {why}.", "file")
