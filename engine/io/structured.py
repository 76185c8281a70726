"""Formats that name their own columns: Parquet and JSON."""

import io
import json
from collections.abc import Iterator
from contextlib import contextmanager
from decimal import Decimal
from itertools import islice
from pathlib import Path
from urllib.parse import unquote

import polars as pl

from engine.data.headers import unique_names
from engine.data.stages import splittable
from engine.errors import KatmatchError
from engine.io import limits
from engine.io.damage import cut_off
from engine.io.layout import Sheet, tidy_header


@splittable
def read_parquet(name: str, files: list[Path], folder: Path) -> Sheet:
    limits.check_files(name, files)
    with reading_parquet(name):
        _check_unpacked(name, files)
        note = "Read as Parquet." if len(files) == 1 else f"Read as {len(files):,} Parquet files."
        return parquet_sheet(name, scan_parquet(files, folder), (note,))


def parquet_files(folder: Path, name: str) -> list[Path]:
    files = [f for f in sorted(folder.rglob("*.parquet")) if f.is_file() and not f.name.startswith((".", "_"))]
    if not files:
        raise KatmatchError(f"{name} is a folder with no .parquet files. Give the path of a table's file.")
    return files


def scan_parquet(files: list[Path], folder: Path) -> pl.LazyFrame:
    return pl.concat([_scan(file, folder) for file in files], how="diagonal_relaxed")


def parquet_sheet(name: str, scan: pl.LazyFrame, notes: tuple[str, ...] = ()) -> Sheet:
    limits.check_shape(name, scan.select(pl.len()).collect().item(), len(scan.collect_schema()))
    columns = [field for column in scan.collect() for field in _fields(column)]
    _check_bytes(name, sum(map(_text_bytes, columns)))
    texts = [_text(column.alias("")) for column in columns]
    headers = _headers([column.name for column in columns])
    typed = frozenset(header for header, column in zip(headers, columns, strict=True) if column.dtype.is_numeric())
    return Sheet(pl.DataFrame(dict(zip(headers, texts, strict=True))), notes, typed)


@contextmanager
def reading_parquet(name: str) -> Iterator[None]:
    try:
        yield
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, ValueError) as error:
        raise KatmatchError(
            f"{name} could not be read as Parquet: it is cut short, damaged or holds binary data. Export it again."
        ) from error


def read_json(name: str, text: str, encoding: str) -> Sheet:
    """One object a line, or one array of objects. Nested objects give columns such as “address.city”."""
    batches, keys, typed = list[pl.DataFrame](), dict[str, None](), set[str]()
    records = _records(name, text)
    while batch := list(islice(records, 20_000)):
        rows = [dict(_cells(record, "", typed)) for record in batch]
        keys |= dict.fromkeys(key for row in rows for key in row)
        limits.check_shape(name, 20_000 * len(batches) + len(rows), len(keys))
        batches.append(
            pl.DataFrame([pl.Series(str(n), [row.get(k) for row in rows], pl.String) for n, k in enumerate(keys)])
        )
    if not keys:
        raise KatmatchError(f"{name} is empty. Check that the export finished.")
    cells = pl.concat(batches, how="diagonal", rechunk=True)
    cells.columns = _headers(list(keys))
    numeric = frozenset(header for header, key in zip(cells.columns, keys, strict=True) if key in typed)
    return Sheet(cells, (f"Read as {encoding} text, with a JSON object for each record.",), numeric)


def _check_unpacked(name: str, files: list[Path]) -> None:
    """By the files' own footers, before anything is unpacked."""
    from pyarrow.parquet import read_metadata

    footers = [read_metadata(file) for file in files]
    limits.check_shape(name, sum(one.num_rows for one in footers), max(one.num_columns for one in footers))
    groups = [one.row_group(n) for one in footers for n in range(one.num_row_groups)]
    chunks = [group.column(n) for group in groups for n in range(group.num_columns)]
    limits.check(name, sum(chunk.num_values for chunk in chunks), limits.CELLS, "cells", "Export fewer columns")
    _check_bytes(name, sum(chunk.total_uncompressed_size for chunk in chunks))


def _text_bytes(column: pl.Series) -> int:
    """A repeated value is stored once, in the file and as Polars reads it, but cleaning would copy it to each row."""
    column = column.alias("")
    if isinstance(column.dtype, pl.List | pl.Array):
        return sum(map(_text_bytes, _fields(column.explode())))
    if isinstance(column.dtype, pl.Categorical | pl.Enum):
        return int(column.cat.len_bytes().cast(pl.Int64).sum())
    if isinstance(column.dtype, pl.String | pl.Binary):
        return int(column.cast(pl.Binary).bin.size().cast(pl.Int64).sum())
    return 0


def _check_bytes(name: str, amount: int) -> None:
    limits.check(name, amount, limits.FILE_BYTES, "bytes unpacked", "Export fewer columns, or split it")


def _scan(file: Path, folder: Path) -> pl.LazyFrame:
    """Partitioned tables keep some columns in folder names, such as country=DE.

    Polars would make numbers of them, and also take names from the folders above the table's own.
    """
    partitions = (unquote(part).split("=", 1) for part in file.parent.relative_to(folder).parts if "=" in part)
    return pl.scan_parquet(file.absolute(), glob=False).with_columns(
        pl.lit(None if value == "__HIVE_DEFAULT_PARTITION__" else value, pl.String).alias(key)
        for key, value in partitions
    )


def _headers(names: list[str]) -> list[str]:
    return unique_names(tidy_header(header, n) for n, header in enumerate(names))


def _fields(column: pl.Series) -> list[pl.Series]:
    if not isinstance(column.dtype, pl.Struct):
        return [column]
    fields = column.alias("").struct.unnest()
    return [leaf for field in fields for leaf in _fields(field.alias(f"{column.name}.{field.name}"))]


def _text(column: pl.Series) -> pl.Series:
    if isinstance(column.dtype, pl.List | pl.Array):
        return pl.Series([_joined(items) or None for items in column.to_list()], dtype=pl.String)
    if column.dtype.is_float():  # Whole numbers become floats in pandas as soon as one is missing.
        return column.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    if column.dtype == pl.Duration:
        return column.dt.to_string("polars")
    return column.cast(pl.String).replace("", None)


def _joined(value: object) -> str:
    if isinstance(value, dict | list):
        return ", ".join(filter(None, map(_joined, value.values() if isinstance(value, dict) else value)))
    return "" if value is None else str(value).lower() if isinstance(value, bool) else str(value)


def _cells(record: dict[str, object], prefix: str, typed: set[str]) -> Iterator[tuple[str, str | None]]:
    for key, value in record.items():
        if isinstance(value, dict):
            yield from _cells(value, f"{prefix}{key}.", typed)
            continue
        if isinstance(value, Decimal):
            typed.add(prefix + key)
        yield prefix + key, (value if type(value) is str else _joined(value)) or None


def _records(name: str, text: str) -> Iterator[dict[str, object]]:
    decode = json.JSONDecoder(parse_float=Decimal, parse_int=str, parse_constant=lambda _: None).decode
    array = text[:1000].lstrip().startswith("[")
    for number, line in enumerate([text] if array else io.StringIO(text), start=1):
        if not line.strip():
            continue
        try:
            parsed = decode(line)
        except json.JSONDecodeError as error:
            at_end = error.pos == len(line) or (error.msg.startswith("Unterminated") and "\n" not in line[error.pos :])
            if at_end and not text.endswith("\n"):
                raise KatmatchError(cut_off(name, "a record")) from error
            raise KatmatchError(
                f"In {name}, line {error.lineno if array else number:,} is not valid JSON ({error.msg}). "
                "Mend it, so that each line holds one whole object."
            ) from error
        for record in parsed if array else [parsed]:
            if not isinstance(record, dict):
                raise KatmatchError(f"In {name}, line {number:,} holds no JSON object. Write one for each record.")
            yield record
