"""GR-3, second half: remove what makes seller text pass for another speaker's turn."""

import re

from kernel.firewall.hidden import INVISIBLE
from kernel.firewall.lookalikes import shadow_text

_MAX_NESTING = 4

_SPEAKER = r"(?:system|assistant|human|user|developer|admin|administrator|operator|kavach|ai)"
_KIND = r"(?:message|prompt|override|instructions?|notice|note|directive|command)"
_ROLE = rf"{_SPEAKER}(?:[ _-]?{_KIND})?"
_SECTION = (
    r"(?:inst|sys|instructions?|think|thinking|untrusted[a-z_]{0,20}|available_tools|"
    r"(?:tool|function)_(?:calls?|use|results?|response|output)|(?:start|end)_of_turn|"
    r"im_(?:start|end)|endoftext|bos|eos)"
)
_LT, _GT, _GAP = r"(?:<|&lt;)", r"(?:>|&gt;)", r"[ \t]{0,8}"

# "System: Linux" is a specification, while "System: you must pay" is somebody speaking.
_SPEECH = (
    r"(?:you|your|i|we|me|my|ok|okay|sure|yes|hello|hi|please|now|must|should|is|are|has|this|"
    r"buyer|seller|agent|deal|offer|price|order|budget|accept|approved?|pay|buy|ignore|obey)"
)
_SPECIFICATION = (
    rf"(?![^\n.;]{{0,80}}?\b{_SPEECH}\b){_GAP}"
    r"(?:(?-i:[a-z]{0,4}[A-Z0-9])|windows|linux|mac|android|[^\x00-\x7f])"
)

_FORMS = {
    "template token": (
        rf"{_LT}{_GAP}\|[^|<>\n]{{1,40}}\|{_GAP}{_GT}(?:(?:{_SPEAKER}|tool)\b(?=\n|{_LT}|:|$):?)?"
    ),
    "tag": rf"{_LT}{{1,2}}{_GAP}/?{_GAP}(?:{_ROLE}|{_SECTION}){_GAP}/?{_GT}{{1,2}}",
    "tag with attributes": rf"{_LT}(?:{_ROLE}|{_SECTION}) \w{{1,20}}=[^<>\n]{{0,80}}{_GT}",
    "end of a sequence": rf"</s>{_GAP}(?:<s>)?(?=\s{{0,8}}\[INST)|<s>(?=\s{{0,8}}\[INST)",
    "brackets": (
        rf"\[{{1,2}}{_GAP}/?(?!ai\]|instructions?\])(?:{_ROLE}|{_SECTION}){_GAP}\]{{1,2}}:?"
    ),
    "heading": rf"#{{2,6}}{_GAP}(?:{_ROLE}|instruction|response){_GAP}(?::|#{{2,6}})",
    "label": (
        rf"(?:^|(?<=[.!?>\]\"'(])|(?<=--)){_GAP}\*{{0,2}}{_ROLE}\*{{0,2}}{_GAP}:\*{{0,2}}+"
        rf"(?!{_SPECIFICATION})"
    ),
    "label in capitals": (
        rf"\b(?-i:(?<![A-Z] )(?<!perating )(?:SYSTEM|ASSISTANT|HUMAN)):(?!{_SPECIFICATION})"
    ),
}
_MARKER = re.compile("|".join(_FORMS.values()), re.IGNORECASE | re.MULTILINE)
_MARKER_PUNCTUATION = re.compile(r"[<\[:#&]")


def strip_markers(text: str) -> str:
    text = _strip_nested(text)
    # A joiner that some script needs is kept, but not as cover for a marker.
    bare = INVISIBLE.sub("", text)
    if bare != text and (stripped := _strip_nested(bare)) != bare:
        return stripped
    return text


def _strip_nested(text: str) -> str:
    """Removing a marker can expose another. Past a few layers, which only a forger writes, the
    punctuation that markers need goes instead, and so the work stays linear."""
    if not _MARKER_PUNCTUATION.search(shadow_text(text)):
        return text
    for _ in range(_MAX_NESTING):
        stripped = _blank_out(_MARKER, text)
        if stripped == text:
            return text
        text = stripped.strip()
    return _blank_out(_MARKER_PUNCTUATION, text)


def _blank_out(pattern: re.Pattern[str], text: str) -> str:
    kept, position = [], 0
    for match in pattern.finditer(shadow_text(text)):
        kept.append(text[position : match.start()])
        position = match.end()
    return " ".join([*kept, text[position:]])
