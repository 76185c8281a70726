"""Bytes become text. The library ranks the encodings, and where its ranking is close, the user is asked."""

import re
from typing import TYPE_CHECKING

from engine.errors import Choice, ChoiceNeeded, KatmatchError

if TYPE_CHECKING:
    from charset_normalizer import CharsetMatch

ENCODINGS = {
    "ascii": "UTF-8",  # With ASCII among them, the library prefers valid UTF-8 to the older encodings.
    "utf_8": "UTF-8",
    "utf_16": "UTF-16",
    "utf_16_le": "UTF-16",
    "utf_16_be": "UTF-16",
    "cp1252": "Windows-1252",
    "gb18030": "GBK",
}


def decode(name: str, content: bytearray, encoding: str | None, ask: bool) -> tuple[str, str]:
    """The text, and what its encoding is called. Without `ask`, the likeliest reading is taken."""
    from charset_normalizer import from_bytes

    allowed = [encoding] if encoding else list(ENCODINGS)
    # The usual threshold drops a few words of accented UTF-8 as noise.
    matches = list(from_bytes(content, cp_isolation=allowed, steps=20, threshold=2, preemptive_behaviour=False))
    if not matches:
        expected = encoding or "UTF-8, UTF-16, Windows-1252 or GBK"
        raise KatmatchError(f"{name} is neither a workbook, Parquet nor text in {expected}. Save it as CSV in UTF-8.")
    best, *others = matches
    close = [other for other in others if other.chaos <= 2 * best.chaos + 0.005 or other.encoding == "utf_8"]
    if ask and close:
        readings = {one.encoding: f"{ENCODINGS[one.encoding]} (“{_example(one)}”)" for one in (best, *close)}
        raise ChoiceNeeded(
            f"{name} does not state its encoding, and could be {' or '.join(readings.values())}. "
            "Choose the one that reads right.",
            tuple(Choice(label, "encoding", codec) for codec, label in readings.items()),
        )
    return str(best), ENCODINGS.get(best.encoding, best.encoding)


def _example(match: "CharsetMatch") -> str:
    text = str(match)
    at = found.start() if (found := re.search(r"[^\0-\x7f]", text)) else 0
    return " ".join(text[max(at - 8, 0) : at + 16].split())
