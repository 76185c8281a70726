"""From Parquet files to parts: runs of cleaned records, in the order that `line_up` gives them."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import polars as pl

from engine.cleaning.records import in_order, side_values
from engine.data.arrays import Ints
from engine.data.table import ReadOptions
from engine.distributed.job import Job
from engine.errors import KatmatchError
from engine.io import limits
from engine.io.layout import Sheet
from engine.io.structured import parquet_files, parquet_sheet, reading_parquet, scan_parquet
from engine.schema.ids import chosen_id_column, find_id_column
from engine.schema.tables import make_table


@dataclass(frozen=True)
class Piece:
    file: Path
    offset: int
    rows: int
    first_row: int
    """In the whole table."""


@dataclass(frozen=True)
class Source:
    """One table's files."""

    name: str
    side: int
    folder: Path
    schema: pl.Schema
    pieces: tuple[Piece, ...]
    parts: int
    options: ReadOptions

    def __len__(self) -> int:
        return self.pieces[-1].first_row + self.pieces[-1].rows

    def read(self, piece: Piece, rows: int) -> Sheet:
        with reading_parquet(self.name):
            scan = scan_parquet([piece.file], self.folder).slice(piece.offset, rows)
            return parquet_sheet(
                self.name, pl.concat([self.schema.to_frame(eager=False), scan], how="diagonal_relaxed")
            )


def survey(name: str, path: Path, options: ReadOptions, side: int, part_rows: int) -> Source:
    """Reads the files' footers, and enough rows to find the id."""
    path = path.absolute()
    if not path.is_dir() and not (path.is_file() and path.suffix.lower() in (".parquet", ".pq")):
        raise KatmatchError(f"On a cluster, {name} must be a .parquet file or a folder of them. Check the path {path}.")
    files, folder = (parquet_files(path, name), path) if path.is_dir() else ([path], path.parent)
    pieces, total = [], 0
    with reading_parquet(name):
        schema = scan_parquet(files, folder).collect_schema()
        for file in files:
            rows = scan_parquet([file], folder).select(pl.len()).collect().item()
            pieces += [Piece(file, at, min(part_rows, rows - at), total + at) for at in range(0, rows, part_rows)]
            total += rows
    if not total:
        raise KatmatchError(f"{name} has column names but no records. Check that the export finished.")
    source = Source(name, side, folder, schema, tuple(pieces), -(-total // part_rows), options)
    if options.number_rows:
        return replace(source, options=replace(options, id_column=None))
    cells = source.read(max(pieces, key=lambda piece: piece.rows), 50_000).cells
    found = options.id_column or find_id_column({one.name: one.alias("") for one in cells if one.count()})
    found = found and chosen_id_column(name, found, cells)
    return replace(source, options=replace(options, id_column=found, number_rows=not found))


def deal(job: Job, source: Source, number: int) -> None:
    """Deals a piece's rows out by id: each hand is then a fair sample of the table, and holds all of a repeated id.

    A few rows go to every hand as witnesses: some from all over, and some for each column that is mostly empty.
    """
    piece = source.pieces[number]
    cells = source.read(piece, piece.rows).cells
    limits.check_cells(f"{source.name} (from its record {piece.first_row + 1:,} on)", cells)
    rows = pl.int_range(piece.first_row, piece.first_row + piece.rows, eager=True).alias("row")
    ids = cells[source.options.id_column] if source.options.id_column else (rows + 1).cast(pl.String)
    if ids.has_nulls():
        raise KatmatchError(
            f"In {source.name}, record {rows[ids.is_null().arg_true()[0]] + 1:,} has no id in “{ids.name}”. "
            "Give each record an id of its own, choose another id column, or number the rows."
        )
    witness = rows.to_numpy() % max(len(source) // max(2000, 40 * source.parts), 1) == 0
    for column in cells:
        if column.count() < len(column) / 20:
            witness[column.is_not_null().arg_true().head(3).to_numpy()] = True
    frame = pl.DataFrame([column.alias(str(place)) for place, column in enumerate(cells)])
    frame = frame.with_columns(rows, id=ids, witness=witness)
    job.shelf.put(f"hands-{source.side}", number, frame, (ids.hash() % source.parts).to_numpy().astype(np.int64))
    job.shelf.put(f"witnesses-{source.side}", number, frame.filter(witness))


def clean(job: Job, source: Source, hand: int) -> tuple[Ints, list[int]]:
    """Cleans a hand and sends each record to its part. Gives the parts' shares, and a hash of each attribute.

    The hashes are of the witnesses, and show whether all hands read them alike. If so, all cut the table at the
    same witnesses.
    """
    senders, sheet = range(len(source.pieces)), source.read(source.pieces[0], 0)
    witnesses = job.shelf.get(f"witnesses-{source.side}", senders)
    own = job.shelf.get(f"hands-{source.side}", senders, hand)
    frame = pl.concat([witnesses, own.filter(~pl.col("witness"))], rechunk=True)
    cells = pl.DataFrame({header: frame[str(place)] for place, header in enumerate(sheet.cells.columns)})
    table = make_table(source.name, cells, source.options, typed=sheet.typed)
    values = side_values(table, source.side, job.rule_set.attributes)
    hashes = [int(np.bitwise_xor.reduce(_row_hashes(column.head(len(witnesses))))) for column in values]
    records = in_order(values.with_columns(frame["row"], frame["id"], frame["witness"]))
    cuts = records["witness"].arg_true().to_numpy()[np.arange(1, source.parts) * len(witnesses) // source.parts]
    mine = records["row"].is_in(own["row"].implode()).to_numpy()
    parts = cuts.searchsorted(np.flatnonzero(mine), "right")
    job.shelf.put(f"cleaned-{source.side}", hand, records.filter(mine).drop("witness"), parts)
    return np.bincount(parts, minlength=source.parts), hashes


def _row_hashes(column: pl.Series) -> Ints:
    return column.to_frame().with_row_index().hash_rows().to_numpy()


def gather(job: Job, source: Source, first_part: int, number: int) -> None:
    records = in_order(job.shelf.get(f"cleaned-{source.side}", range(source.parts), number))
    job.shelf.put("records", first_part + number, records)
