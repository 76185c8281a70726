"""Files become tables of text. A file's content decides how it is read, not its name."""

import re
from dataclasses import replace
from pathlib import Path

import polars as pl

from engine.data.table import ReadOptions
from engine.errors import KatmatchError, quoted
from engine.io import limits
from engine.io.delimited import count_byte, read_delimited
from engine.io.encoding import Decoded, decode, encoding_name, foreign_words, require_text
from engine.io.layout import Sheet
from engine.io.structured import parquet_files, read_json, read_parquet

_WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def read_cells(path: Path, name: str | None = None, sheet: str | None = None) -> pl.DataFrame:
    """Every cell of a file as text, exactly as written. `name` is what messages call the file."""
    return read_sheet(path, name or path.name, ReadOptions(sheet=sheet)).cells


def read_sheet(path: Path, name: str, options: ReadOptions, accept_damage: bool = False) -> Sheet:
    try:
        sheet = (
            read_parquet(name, parquet_files(path, name), path) if path.is_dir() else _read_file(path, name, options)
        )
    except OSError as error:
        raise KatmatchError(f"Could not read {name}: {error.strerror or error}. Check the path {path}.") from error
    except (UnicodeEncodeError, RecursionError) as error:
        raise KatmatchError(f"{name} holds broken characters or endlessly nested data. Export it again.") from error
    limits.check_cells(name, sheet.cells)
    if sheet.damage and not accept_damage:
        raise KatmatchError(sheet.damage)
    return sheet


def _read_file(path: Path, name: str, options: ReadOptions) -> Sheet:
    with path.open("rb") as file:
        content = bytearray(file.read(8))
        if content.startswith(b"PAR1\x15"):
            return read_parquet(name, [path], path.parent)
        limits.check_files(name, [path])
        if content.startswith(_WORKBOOK_STARTS):
            from engine.io.workbook import read_workbook

            return read_workbook(name, path, options.sheet)
        if content.startswith(b"\x1f\x8b"):
            raise KatmatchError(f"{name} is compressed with gzip. Unpack it first.")
        lines = 0
        while block := file.read(limits.LINE_BYTES):
            ends = count_byte(block, "\n") or count_byte(block, "\r")
            lines += ends
            limits.check_shape(name, lines - 1, 1)
            if not ends:
                limits.check(name, len(block) + 1, limits.LINE_BYTES, "bytes in a line", "Write one record a line")
            content += block
    decoded = decode(name, content, options.encoding)
    del content
    sheet = _read_text(name, decoded, path.suffix.lower())
    words = foreign_words(decoded.text)
    return replace(
        sheet,
        notes=(*sheet.notes, *[f"Some words as they were read: {quoted(words)}."] * bool(words)),
        encoding=decoded.encoding,
        warnings=decoded.warnings + sheet.warnings,
        damage=decoded.damage or sheet.damage,
    )


def _read_text(name: str, decoded: Decoded, suffix: str) -> Sheet:
    text = decoded.text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in decoded.text else decoded.text
    if not re.search(r"[^\s,;|]", text):
        raise KatmatchError(f"{name} is empty. Check that the export finished.")
    if re.match(r"(?i)\s*(<(!doctype|html|\?xml|table)|%PDF-)", text):
        raise KatmatchError(f"{name} is a web page, an XML file or a PDF. Save its table as CSV or .xlsx.")
    require_text(name, decoded)
    is_json = re.match(r'\s*(\[\s*[{\]]|\{\s*["}])', text) or suffix in (".json", ".jsonl", ".ndjson")
    return (read_json if is_json else read_delimited)(name, text, encoding_name(decoded.encoding))
