"""Files that name pairs by their ids, with or without a label for each."""

from pathlib import Path

import numpy as np
import polars as pl

from engine.data.arrays import Bools
from engine.data.batches import in_parallel
from engine.data.labels import Labels
from engine.data.log import Log
from engine.data.pairs import Pairs
from engine.data.records import Records
from engine.errors import KatmatchError, quoted
from engine.io.cells import read_cells

_ANSWERS = {
    **dict.fromkeys(("1", "1.0", "yes", "y", "true", "match"), True),
    **dict.fromkeys(("0", "0.0", "no", "n", "false", "no match"), False),
}


def read_columns(path: Path, columns: tuple[str, ...], name: str | None = None) -> pl.DataFrame:
    """These columns of a file, however their headers are cased or spaced. Other columns are ignored."""
    return pick_columns(read_cells(path, name), columns, name or path.name)


def pick_columns(cells: pl.DataFrame, columns: tuple[str, ...], source: str) -> pl.DataFrame:
    headers = {"_".join(header.lower().split()): header for header in reversed(cells.columns)}
    if absent := [column for column in columns if column not in headers]:
        raise KatmatchError(
            f"{source} has no column “{absent[0]}”. It needs {', '.join(columns)}; it has {', '.join(cells.columns)}."
        )
    return pl.DataFrame({column: cells[headers[column]] for column in columns})


def read_pairs(path: Path, records: Records) -> Pairs:
    """The pairs of a `left_id,right_id` file, in its order."""
    frame = read_columns(path, ("left_id", "right_id"))
    return locate_pairs(frame, records, path.name)


def read_true_matches(path: Path, records: Records) -> Pairs:
    """A list of true matches may also cover records that these tables lack, though not only such."""
    frame = read_columns(path, ("left_id", "right_id"))
    left, right = in_parallel(lambda side: records.positions(side, frame.to_series(side)), (0, 1))
    known = (left >= 0) & (right >= 0)
    return Pairs.of(left[known], right[known]) if known.any() else locate_pairs(frame, records, path.name)


def locate_pairs(frame: pl.DataFrame, records: Records, source: str) -> Pairs:
    """The pairs under `left_id` and `right_id`, even if a spreadsheet has been at the ids."""
    left, right = id_columns(frame, records)
    return records.locate(left, right, source)


def of_known_records(frame: pl.DataFrame, records: Records, source: str, log: Log) -> pl.DataFrame:
    """Without the rows that name a record that is gone. Too many of them mean a wrong file, which is refused."""
    ids = id_columns(frame, records)
    unknown = [records.positions(side, column) < 0 for side, column in enumerate(ids)]
    gone = unknown[0] | unknown[1]
    # Where rows are numbered, one that is gone has given the later ones other numbers.
    numbered = np.array([not table.id_column for table in records.tables])
    renumbered = any(
        numbered[_homes(column.filter(unknown[side]), side, records)].any() for side, column in enumerate(ids)
    )
    if renumbered or 2 * gone.sum() > len(frame):
        locate_pairs(frame, records, source)
    if gone.any():
        examples = pl.concat([column.filter(own) for column, own in zip(ids, unknown, strict=True)]).fill_null("")
        log.warn(
            f"{source}: Skipped {gone.sum():,} of {len(frame):,} labels, whose records are not in the tables: "
            f"{quoted(examples.unique(maintain_order=True).to_list(), 5)}."
        )
    return frame.filter(~gone)


def id_columns(frame: pl.DataFrame, records: Records) -> list[pl.Series]:
    return [
        restored_ids(frame[name], records.references[span]).alias(name)
        for name, span in zip(("left_id", "right_id"), records.sides, strict=True)
    ]


def _homes(references: pl.Series, side: int, records: Records) -> Bools:
    """For each table, whether any of these values of left_id (0) or right_id (1) means a record of it."""
    if len(records.tables) > 2:
        return np.array([references.str.starts_with(f"{name}:").any() for name in records.names])
    return np.array([len(references) > 0 and span == records.sides[side] for span in records.spans])


def restored_ids(written: pl.Series, ids: pl.Series) -> pl.Series:
    """An id that the table lacks becomes the table's id of which it is a mere respelling, if there is just one."""
    written, ids = written.cast(pl.String).alias("id"), ids.alias("id")
    exact = written.is_in(ids.implode())
    if exact.all():
        return written
    padded = ids.str.contains(r"^[0-9]+$").all() and ids.str.len_bytes().n_unique() == 1

    def plain(text: pl.Series) -> pl.Series:
        # Beyond 15 digits, a number that has been a float may have become its neighbour.
        text = text.str.normalize("NFKC").str.strip_chars().str.strip_prefix("'").str.strip_chars()
        text = text.str.replace(r"^(-?[0-9]{1,15})[.,]0{1,2}$", "${1}")
        return text.str.replace(r"^0+([0-9])", "${1}") if padded else text

    alone = plain(ids).is_unique()
    found = plain(written).replace_strict(
        plain(ids).filter(alone), ids.filter(alone), default=None, return_dtype=pl.String
    )
    return written.zip_with(exact.fill_null(True) | found.is_null(), found)


def parse_labels(cells: pl.DataFrame, records: Records, source: str, log: Log) -> Labels:
    """The labels of a `left_id,right_id,label` table. Blank and unsure ones are left out, and gone records'."""
    frame = pick_columns(cells, ("left_id", "right_id", "label"), source)
    frame = frame.with_columns(label=answers(frame["label"], source)).drop_nulls("label")
    frame = of_known_records(frame, records, source, log)
    pairs, match = locate_pairs(frame, records, source), frame["label"].to_numpy()
    first = pairs.find(pairs)
    for left, right, _ in frame.filter(match != match[first]).head(1).iter_rows():
        raise KatmatchError(f"{source} labels the pair {left}, {right} both as a match and as no match. Keep one.")
    allowed = records.layout.allows(pairs)
    for left, right, _ in frame.filter(match & ~allowed & (pairs.a != pairs.b)).head(1).iter_rows():
        raise KatmatchError(
            f"{source} labels {left} and {right} as a match, but their table is marked as having no duplicates. "
            "Change the label, or the mark."
        )
    keep = (first == np.arange(len(pairs))) & allowed
    return Labels(pairs[keep], match[keep])


def answers(column: pl.Series, source: str) -> pl.Series:
    """True, false, or null where a row is blank or unsure."""
    words = column.cast(pl.String).str.strip_chars().str.to_lowercase().fill_null("")
    for word in words.filter(~words.is_in([*_ANSWERS, "", "unsure"])).head(1):
        raise KatmatchError(
            f"{source} has the label “{word[:60]}”. A label must be 1 or 0, yes or no, or true or false."
        )
    return words.replace_strict(_ANSWERS, default=None, return_dtype=pl.Boolean)
