"""Hands the ids of an earlier delivery on to today's clusters, and says what has changed since."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from engine.data.arrays import Ints
from engine.data.batches import once
from engine.data.tokens import numbered, scattered
from engine.entities.cluster_ids import derived_ids, marks_of, stable_hashes

CHANGES = ("new", "merged", "split", "gone")
_FEWEST_KNOWN = 0.1
"""In at least one table, this share of the records must be the same as before. The others may be new each time."""
_FEWEST_PAIRS, _FEWEST_KEPT = 20, 0.1
"""Stricter rules only part records, and looser ones only join them. Where nearly all of at least twenty pairs were
parted, and nearly all of as many were joined, the same ids stand for other records."""


@dataclass(frozen=True, eq=False)
class Delivery:
    """The clusters as someone was given them. Each array has a place for each record of that time."""

    tables: Ints
    prints: Ints
    ids: pl.Series
    """Those of the records' clusters."""
    name: str = ""
    """What an error calls it."""

    @once
    def marks(self) -> Ints:
        return marks_of(self.tables, self.prints)

    @once
    def salt(self) -> int:
        """A delivery does not list the ids that were retired before it. Ids that depend on it cannot be among them.

        Two deliveries have the same salt only if they give the same ids to the same records.
        """
        return int(scattered(self.marks + stable_hashes(self.ids)).sum())


NO_DELIVERY = Delivery(np.zeros(0, np.int8), np.zeros(0, np.uint64), pl.Series("cluster", [], pl.String))


@dataclass(frozen=True, eq=False)
class Lineage:
    """`tables`, `prints` and `cluster` have a place for each of today's records."""

    tables: Ints
    prints: Ints
    cluster: Ints
    previous: Delivery = NO_DELIVERY

    @once
    def ids(self) -> pl.Series:
        """For each record, its cluster's id."""
        if not len(self.previous.marks):
            return self._fresh
        inherited = np.full(len(self.cluster), -1)
        inherited[self._heirs["now"].to_numpy()] = self._heirs["was"].to_numpy()
        was = inherited[self.cluster]
        return self._earlier[0][was.clip(0)].zip_with(pl.Series(was >= 0), self._fresh).alias("cluster")

    @once
    def delivery(self) -> Delivery:
        return Delivery(self.tables, self.prints, self.ids)

    @once
    def changes(self) -> pl.DataFrame:
        """`change,cluster,previous,records`. A cluster that only gained, lost or edited records is not listed."""
        flows, heirs, (earlier, was) = self._flows, self._heirs, self._earlier
        moved = flows.join(heirs, on=["was", "now"], how="anti", maintain_order="left")
        retired = ~moved["was"].is_in(heirs["was"].implode()) & moved["was"].is_first_distinct()
        sizes, old_sizes = np.bincount(self.cluster), np.bincount(was)
        new, gone = _untouched(sizes, flows["now"]), _untouched(old_sizes, flows["was"])

        def rows(change: str, now: Ints | None, was: Ints | None, records: Ints) -> pl.DataFrame:
            blank = earlier.clear(len(records))
            cluster, previous = blank if now is None else self.ids[now], blank if was is None else earlier[was]
            listed = pl.DataFrame({"cluster": cluster, "previous": previous, "records": records.astype(np.int64)})
            return listed.select(pl.repeat(change, len(listed)).alias("change"), pl.all()).sort("cluster", "previous")

        merged, split = (moved.filter(own)["now", "was", "records"].to_numpy().T for own in (retired, ~retired))
        return pl.concat(
            [
                rows("new", new, None, sizes[new]),
                rows("merged", *merged),
                rows("split", *split),
                rows("gone", None, gone, old_sizes[gone]),
            ]
        )

    @property
    def summary(self) -> str:
        counts = ", ".join(f"{(self.changes['change'] == change).sum():,} {change}" for change in CHANGES)
        return f"{len(self._heirs):,} clusters keep their ids. Changes: {counts}."

    @once
    def mismatch(self) -> str:
        """Why the previous delivery seems to be of other tables, or nothing."""
        if not len(self.previous.marks):
            return ""
        found, size = self._found, max(self.tables.max(), self.previous.tables.max()) + 1
        then, today, both = (
            np.bincount(tables, minlength=size)
            for tables in (self.previous.tables, self.tables, found["table"].to_numpy())
        )
        if (both <= _FEWEST_KNOWN * np.minimum(then, today)).all():
            return f"{len(found):,} of its {then.sum():,} records are in these tables"
        counts = self._flows["records"].to_numpy().astype(np.int64)
        kept, *together = (
            int(sizes @ (sizes - 1)) // 2
            for sizes in (counts, *(np.bincount(found[side].to_numpy()) for side in ("was", "now")))
        )
        if min(together) >= _FEWEST_PAIRS and kept < _FEWEST_KEPT * min(together):
            return f"its ids seem to name other records, since {kept:,} of its {together[0]:,} pairs are still together"
        return ""

    def afresh(self) -> "Lineage":
        """As if none of the previous records were left: all their ids are gone, and none is used again."""
        return replace(self, previous=replace(self.previous, prints=~self.previous.prints))

    @once
    def _marks(self) -> Ints:
        return marks_of(self.tables, self.prints)

    @once
    def _fresh(self) -> pl.Series:
        return derived_ids(self._marks, self.cluster, self.previous.salt)

    @once
    def _earlier(self) -> tuple[pl.Series, Ints]:
        """The previous ids, and each previous record's place among them."""
        return numbered(self.previous.ids)

    @once
    def _found(self) -> pl.DataFrame:
        """The records of both times, with the cluster that each `was` in and is in `now`."""
        then = pl.DataFrame({"mark": self.previous.marks, "was": self._earlier[1]})
        return pl.DataFrame({"mark": self._marks, "now": self.cluster, "table": self.tables}).join(then, on="mark")

    @once
    def _flows(self) -> pl.DataFrame:
        """How many `records` each previous cluster shares with each of today's, the largest overlaps first.

        A tie goes to the earliest table, and then by the records themselves, never by the order of the rows.
        """
        flows = self._found.group_by("was", "now").agg(pl.col("table", "mark").min(), records=pl.len())
        plain = pl.col("was").is_unique() & pl.col("now").is_unique()
        ranked = flows.filter(~plain).sort("records", "table", "mark", descending=[True, False, False])
        return pl.concat([ranked, flows.filter(plain)])

    @once
    def _heirs(self) -> pl.DataFrame:
        """An id can only go where most of its records went. If a larger overlap has that cluster, it retires."""
        claims = self._flows.filter(pl.col("records") == pl.col("records").max().over("was"))
        heirs = [claims.clear()]
        while len(claims):
            heirs.append(claims.filter(pl.col("was").is_first_distinct() & pl.col("now").is_first_distinct()))
            claims = claims.filter(~pl.col(side).is_in(heirs[-1][side].implode()) for side in ("was", "now"))
        return pl.concat(heirs)["was", "now"]


def _untouched(sizes: Ints, touched: pl.Series) -> Ints:
    """The clusters of these sizes that are not among the `touched`."""
    left = sizes > 0
    left[touched.to_numpy()] = False
    return np.flatnonzero(left)
