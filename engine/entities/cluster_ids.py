"""A cluster's id is derived from its members, so it stays the same for as long as they do."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from engine.data.arrays import Ints, ranges
from engine.data.batches import in_parallel, slices
from engine.data.records import Records
from engine.data.tokens import ODD, scattered

_DIGITS = np.frombuffer(b"0123456789ABCDEFGHJKMNPQRSTVWXYZ", np.uint8)
"""Crockford's base 32. It has one case, since a spreadsheet's look-ups ignore case."""
_PREFIX, _LENGTH = ord("K"), 13
"""No spreadsheet takes text that starts with K for a number or a date. Thirteen digits hold 64 bits."""
_TAILS = np.array([2 ** (8 * size) - 1 for size in range(9)], np.uint64)


def record_prints(records: Records) -> Ints:
    """For each record, the number by which it is known again in another export of its table."""
    copy = np.arange(len(records)) - records.originals
    return np.concatenate(
        [
            stable_hashes(records.ids[span])
            if table.id_column
            else _value_prints([values[span] for values in records.values], copy[span])
            for table, span in zip(records.tables, records.spans, strict=True)
        ]
    )


def _value_prints(values: Sequence[pl.Series], copy: Ints) -> Ints:
    """A row number passes to another record when a row is deleted, so records without ids are known by their values.

    `copy` says how many identical records come before each.
    """
    prints: Ints = copy.astype(np.uint64) * ODD
    for column in values:
        prints = scattered(prints + stable_hashes(column.fill_null("")))
    return prints


def marks_of(tables: Ints, prints: Ints) -> Ints:
    """Tells apart records that have one id in different tables."""
    return scattered(prints + tables.astype(np.uint64))


def record_tables(records: Records) -> Ints:
    return records.layout.table_of(np.arange(len(records)))


def derived_ids(marks: Ints, cluster: Ints, salt: int = 0) -> pl.Series:
    """For each record, its cluster's id. `cluster` names each record's cluster by one of the members."""
    sums = np.full(len(cluster), salt, np.uint64)
    np.add.at(sums, cluster, marks)
    return pl.concat(
        in_parallel(lambda rows: _spelled(scattered(sums[cluster[rows]])), slices(len(cluster), 50_000)), rechunk=True
    )


def cluster_frame(records: Records, ids: pl.Series) -> pl.DataFrame:
    """`table,id,cluster` for every record, in the order of the files."""
    order = np.empty(len(records), np.int32)
    order[records.file_places] = np.arange(len(records))
    table = pl.Series(records.names)[record_tables(records)]
    own = pl.concat([one.ids.alias("id") for one in records.tables])
    return pl.DataFrame({"table": table, "id": own, "cluster": ids[order]})


def _spelled(numbers: Ints) -> pl.Series:
    letters = np.full((len(numbers), 1 + _LENGTH), _PREFIX, np.uint8)
    for place in range(_LENGTH):
        letters[:, 1 + place] = _DIGITS[(numbers >> np.uint64(5 * place)).astype(np.uint8) & 31]
    return pl.Series("cluster", letters.view(f"S{1 + _LENGTH}").ravel()).cast(pl.String)


def stable_hashes(texts: pl.Series) -> Ints:
    """Other systems store what follows from these, so unlike Polars' own hashes they must never change."""
    return np.concatenate(in_parallel(lambda rows: _hashes(texts[rows]), slices(len(texts), 50_000)))


def _hashes(texts: pl.Series) -> Ints:
    """Reads eight bytes at a time."""
    content, lengths = texts.str.join("").item().encode() + bytes(8), texts.str.len_bytes().cast(pl.Int64).to_numpy()
    from_each_byte = np.ndarray(len(content) - 7, "<u8", content, strides=(1,))
    counts = lengths // 8 + 1
    offsets = 8 * ranges(0 * counts, counts)
    words = from_each_byte[np.repeat(np.cumsum(lengths) - lengths, counts) + offsets]
    words &= _TAILS[(np.repeat(lengths, counts) - offsets).clip(max=8)]
    return np.asarray(
        np.add.reduceat(scattered(scattered(words) + offsets.astype(np.uint64)), np.cumsum(counts) - counts)
    )
