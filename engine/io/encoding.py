"""Bytes become text. What has no byte-order mark and is not UTF-8 goes to chardetng, Firefox's detector."""

import codecs
import json
import re
from dataclasses import dataclass

from chardetng_py import EncodingDetector

from engine.errors import Choice, ChoiceNeeded
from engine.io.damage import cut_off, named_lines

ENCODINGS = {
    "utf-8": "UTF-8",
    "utf-16": "UTF-16",
    "cp1252": "Western European (Windows-1252)",
    "mac-roman": "Western European (Mac Roman)",
    "cp850": "Western European (DOS 850)",
    "cp1250": "Central European (Windows-1250)",
    "iso8859-2": "Central European (ISO 8859-2)",
    "cp1257": "Baltic (Windows-1257)",
    "cp1251": "Cyrillic (Windows-1251)",
    "cp1253": "Greek (Windows-1253)",
    "cp1254": "Turkish (Windows-1254)",
    "cp1255": "Hebrew (Windows-1255)",
    "cp1256": "Arabic (Windows-1256)",
    "cp874": "Thai (Windows-874)",
    "cp1258": "Vietnamese (Windows-1258)",
    "gb18030": "Simplified Chinese (GBK)",
    "cp950": "Traditional Chinese (Big5)",
    "cp932": "Japanese (Shift JIS)",
    "cp949": "Korean (Windows-949)",
}
"""The menu. Any other of Python's codecs may be chosen too."""

_AS_ON_WINDOWS = {"Shift_JIS": "cp932", "EUC-KR": "cp949", "Big5": "cp950", "ISO-8859-8": "cp1255"}
"""The detector uses the web's names, which stand for wider encodings than Python's of the same name."""
_PRICE_SIGN = re.compile(rb"(?<![@-\xff])[\xa3\xa5](?![A-Za-z\x80-\xff])")
"""A lone £ or ¥, which the detector would take for the Polish Ł or Ą."""
_BINARY = re.compile(r"[\x01-\x08\x0e-\x19]|\n\0")


@dataclass(frozen=True)
class Decoded:
    text: str
    encoding: str
    warnings: tuple[str, ...] = ()
    damage: str | None = None


def decode(name: str, content: bytes | bytearray, chosen: str | None) -> Decoded:
    encoding = chosen or json.detect_encoding(content)  # By the byte-order mark, or by UTF-16's zero bytes.
    warnings: tuple[str, ...] = ()
    if not chosen and encoding.startswith("utf-8"):
        try:
            return Decoded(content.decode(encoding), encoding)
        except UnicodeDecodeError as error:
            if not _is_cut(error):
                content, encoding, warnings = _detected(bytes(content).removeprefix(codecs.BOM_UTF8))
    try:
        return Decoded(content.decode(encoding).removeprefix("\ufeff"), encoding, warnings)
    except LookupError:
        raise _ask(f"There is no encoding called “{chosen}”.") from None
    except UnicodeDecodeError as error:
        before = error.object[: error.start].decode(encoding).removeprefix("\ufeff")
        if _is_cut(error):
            return Decoded(before, encoding, damage=cut_off(name, "a character"))
        raise _not_text(name, encoding, line=before.count("\n") + 1) from None


def require_text(name: str, decoded: Decoded) -> None:
    """Nearly any bytes can be decoded in some encoding."""
    start = decoded.text[:10_000]
    if len(_BINARY.findall(start)) > 2 + len(start) // 200:
        raise _not_text(name, decoded.encoding, line=1)


def encoding_name(encoding: str) -> str:
    codec = codecs.lookup(encoding).name
    return ENCODINGS.get(re.sub("-(sig|le|be)$", "", codec), codec.upper())


def foreign_words(text: str) -> list[str]:
    """A few words by which a person can tell whether the encoding is right."""
    first = None if text.isascii() else re.search(r"[^\0-\x7f]", text)
    words = re.findall(r'[^\s,;|"]{1,30}', text[max(first.start() - 100, 0) : first.start() + 5000]) if first else []
    return list(dict.fromkeys(word for word in words if not word.isascii()))[:4]


def _is_cut(error: UnicodeDecodeError) -> bool:
    """After nothing but ASCII, half a character may as well be the é that ends a file in Windows-1252."""
    unfinished = error.reason in ("unexpected end of data", "truncated data", "incomplete multibyte sequence")
    return unfinished and not (error.encoding == "utf-8" and error.object[: error.start].isascii())


def _detected(content: bytes) -> tuple[bytes, str, tuple[str, ...]]:
    """The detector sees only the lines that are not UTF-8, since it would let one stray byte decide for a file."""
    lines = content.splitlines(keepends=True)
    foreign = [number for number, line in enumerate(lines) if not line.isascii()]
    strays = [number for number in foreign if lines[number].decode(errors="ignore").encode() != lines[number]]
    detector = EncodingDetector()
    detector.feed(_PRICE_SIGN.sub(b"", b"".join(lines[n] for n in strays[:: len(strays) // 2000 + 1])), last=False)
    guess = detector.guess(tld=None, allow_utf8=False)
    encoding = _AS_ON_WINDOWS.get(guess, guess)
    if 2 * len(strays) > len(foreign):
        return content, encoding, ()
    for number in strays:
        lines[number] = lines[number].decode(encoding, "replace").encode()
    where = named_lines([number + 1 for number in strays])
    return b"".join(lines), "utf-8", (f"Read as {encoding_name(encoding)}, not being UTF-8 like the rest: {where}.",)


def _not_text(name: str, encoding: str, line: int) -> ChoiceNeeded:
    return _ask(
        f"{name} is neither a workbook, Parquet nor text in {encoding_name(encoding)}: see line {line:,}. "
        "Save it as CSV in UTF-8, or choose its encoding."
    )


def _ask(message: str) -> ChoiceNeeded:
    return ChoiceNeeded(message, tuple(Choice(label, "encoding", codec) for codec, label in ENCODINGS.items()))
