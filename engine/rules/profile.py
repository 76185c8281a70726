"""What the tables were like when their rules were made. It holds figures, and no record's values."""

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from engine.data.arrays import Floats, Ints
from engine.data.column import EMPTY, Column
from engine.data.pairs import Pairs
from engine.data.records import Records
from engine.data.tokens import code_points, scattered, spread_over
from engine.measures.catalogue import Measure
from engine.measures.levels import Level
from engine.measures.metrics import METRICS
from engine.measures.scorer import compare

_SAMPLE, _BUCKETS, _PER_NAT = 2000, 512, 2.2
ODD_SHARE = 0.05
"""The share of values that are counted as oddly spelled at the start."""


class _Figures(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class ColumnFigures(_Figures):
    filled: float = Field(ge=0, le=1)
    commonest: float = Field(ge=0, le=1, description="The share of records with its commonest value.")
    spelling: str = Field(
        pattern="^[a-z]{512}$", description="How rare each class of pairs of letters is, from a to z."
    )
    length: float = Field(ge=0, description="The median number of characters.")
    odd: float = Field(description="The mean rarity of its letter pairs that one value in twenty exceeds.")


class TableFigures(_Figures):
    records: int = Field(ge=1)
    columns: dict[str, ColumnFigures]


class Profile(_Figures):
    tables: tuple[TableFigures, ...]
    matches: int = Field(ge=0)
    agreement: dict[str, float] = Field(description="By attribute, the share of matches in which it does not differ.")


class Sample:
    """Some of one table's values of an attribute, identical records counted once."""

    def __init__(self, column: Column, records: Ints) -> None:
        slots = column.slots[records]
        self.size, self.slots = len(slots), slots[slots != EMPTY]
        self.texts = column.texts[self.slots]
        self.lengths = self.texts.str.len_chars().to_numpy()
        padded = "\n" + self.texts.str.head(60).str.replace_all(r"\d", "0") + "\n"
        points, lengths = code_points(padded)
        wide, inside = points.astype(np.uint64), np.ones(len(points), bool)
        inside[np.cumsum(lengths) - 1] = False
        self._owners = np.repeat(np.arange(len(lengths)), lengths - 1)
        self._classes = (scattered(wide << np.uint64(21) | np.roll(wide, -1))[inside] % _BUCKETS).astype(int)

    @property
    def commonest(self) -> int:
        return int(np.unique(self.slots, return_counts=True)[1].max(initial=0))

    def rarities(self, spelling: str) -> Floats:
        """For each value, how rare its pairs of letters are on average, in nats."""
        nats = (np.frombuffer(spelling.encode(), np.uint8) - ord("a")) / _PER_NAT
        return np.bincount(self._owners, nats[self._classes]) / np.bincount(self._owners)

    def figures(self) -> ColumnFigures:
        counts = np.bincount(self._classes, minlength=_BUCKETS) + 0.5
        spelling = bytes((ord("a") + np.round(-_PER_NAT * np.log(counts / counts.sum())).clip(max=25)).astype(np.uint8))
        return ColumnFigures(
            filled=round(len(self.slots) / self.size, 4),
            commonest=round(self.commonest / self.size, 4),
            spelling=spelling.decode(),
            length=float(np.median(self.lengths)) if len(self.slots) else 0,
            odd=round(float(np.quantile(self.rarities(spelling.decode()), 1 - ODD_SHARE)), 2)
            if len(self.slots)
            else 10,
        )


def samples(records: Records) -> list[dict[str, Sample]]:
    """For each table, by attribute."""
    tables = np.split(records.distinct, records.distinct.searchsorted(records.layout.bounds[1:-1]))
    drawn = [spread_over(own, _SAMPLE) for own in tables]
    return [{name: Sample(column, own) for name, column in records.columns.items()} for own in drawn]


def agreement(records: Records, matches: Pairs) -> dict[str, tuple[float, int]]:
    """By attribute: in what share of some matches it does not differ, and in how many it is filled on both sides."""
    some = matches[spread_over(np.arange(len(matches)), _SAMPLE // 4)]
    names = [one.name for one in records.attributes if not one.is_prose]
    levels = compare(records, [Measure(METRICS["level"], name) for name in names], some)
    counts = (~np.isnan(levels)).sum(axis=1)
    shares = (levels > Level.DIFFERENT).sum(axis=1) / counts.clip(1)
    return {name: (float(share), int(count)) for name, share, count in zip(names, shares, counts, strict=True) if count}


def profile(records: Records, matches: Pairs, count: float | None = None) -> Profile:
    """`matches` are those of the rules, among records that are no copy, or a sample of `count` of them."""
    tables = (
        TableFigures(records=len(table), columns={name: sample.figures() for name, sample in own.items()})
        for table, own in zip(records.tables, samples(records), strict=True)
    )
    shares = {name: round(share, 3) for name, (share, _) in agreement(records, matches).items()}
    return Profile(tables=tuple(tables), matches=round(len(matches) if count is None else count), agreement=shares)
