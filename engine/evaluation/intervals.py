"""Estimates with 95% intervals, from a stratified sample or a plain one."""

from dataclasses import dataclass

import numpy as np

from engine.blocking.audit import Audit
from engine.data.arrays import Bools, Floats, Ints
from engine.rules.document import Estimate

DRAWS = 1000
FAR, REMOTE = 0.02, 0.05
"""A cell is far when its hunch is below `FAR`. A surprise there stands for about `REMOTE` times the matches."""


@dataclass(frozen=True, eq=False)
class Cells:
    """The pairs of each stratum and rule: how many there are, how many were checked, and how many of those matched."""

    stratum: Ints
    sizes: Ints
    seen: Ints
    hits: Ints
    hunch: Floats

    def share(self, which: Bools) -> Estimate:
        """The share of true matches in these cells."""
        return _estimate(*(total / self.sizes[which].sum() for total in self._matches(which)))

    def recall(self, matched: Bools, audit: Audit) -> Estimate:
        """The share of all true matches that lie in these cells. The audit says how many are in no cell at all."""
        found, low, high = self._matches(matched)
        # Where matches are seen to be missed, more may lie far away.
        missed = self._matches(~matched, draws=0)[0]
        missed, fewest, most = self._matches(~matched, remote=max(REMOTE * found[0], missed[0], 1))
        cases = zip((found, low, high), (missed, most, fewest), _reached(audit), strict=True)
        return _estimate(*(reached * own / np.maximum(own + others, 1e-9) for own, others, reached in cases))

    def _matches(self, which: Bools, remote: float = np.inf, draws: int = DRAWS) -> tuple[Floats, Floats, Floats]:
        """The true matches in these cells: the estimate, then simulated totals for the low and the high bound.

        As in a Clopper-Pearson interval, each bound assumes that a further check goes against it. That check is
        shared among the cells by where such a surprise is likely, generously, since a cell may have only one check.
        In a far cell that has shown no match, it stands for about `remote` pairs at most, however large the cell.
        """
        rng = np.random.default_rng(0)
        seen, hits, hunch = self.seen[which], self.hits[which], self.hunch[which]
        unseen = self.sizes[which] - seen
        # A cell with no checked pair, such as a sliver made by moving a threshold, leans on its stratum.
        near, near_hits = (np.bincount(self.stratum, part)[self.stratum][which] for part in (self.seen, self.hits))
        doubt = np.where(seen, 0, 1 / (near + 1))
        yes, no = hits + doubt * near_hits, seen - hits + doubt * (near - near_hits)
        rate = (yes + doubt * hunch) / (yes + no + doubt)
        surprises = unseen * (1 - rate) * hunch, unseen * rate * (1 - hunch)
        more_yes, more_no = ((part / max(part.sum(), 1e-9)) ** 0.78 + doubt / 2 for part in surprises)
        barren = np.where((near_hits == 0) & (hunch < FAR), unseen / remote, 0)

        def totals(a: Floats, b: Floats) -> Floats:
            unsure = (a > 0) & (b > 0) & (unseen > 0)
            shares, counts = rng.beta(a[unsure], b[unsure], (draws, unsure.sum())), unseen[unsure]
            few = counts < 50  # Only among few pairs does it matter that each is a match or not, and no fraction.
            drawn = rng.binomial(counts[few], shares[:, few]).sum(axis=1) + shares[:, ~few] @ counts[~few]
            return np.asarray(hits.sum() + unseen[b == 0].sum() + drawn, float)

        lows, highs = totals(yes, no + more_no), totals(yes + more_yes, no + barren + doubt * (1 - hunch))
        return np.array([hits.sum() + unseen @ rate]), lows, highs


def _reached(audit: Audit) -> list[Floats]:
    """The share of true matches that are candidates: the estimate, then draws for the low and the high bound.

    The search is taken to lose as many of those that the rules would miss as of those that they would match.
    """
    rng = np.random.default_rng(1)
    lost = rng.gamma(audit.seen, audit.lost / max(audit.seen, 1), DRAWS)
    totals = np.array([audit.lost]), lost + rng.exponential(audit.each, DRAWS), lost
    return [1 - total / np.maximum(audit.found + total, 1) for total in totals]


def _estimate(value: Floats, lows: Floats, highs: Floats) -> Estimate:
    middle = float(value[0])
    low, high = min(float(np.quantile(lows, 0.025)), middle), max(float(np.quantile(highs, 0.975)), middle)
    return Estimate(value=round(middle, 4), low=round(low, 4), high=round(high, 4))


def proportion(hits: int, count: int) -> Estimate | None:
    """A plain share with its Clopper-Pearson interval, for pairs that were not drawn here."""
    from scipy.stats import binomtest

    if not count:
        return None
    low, high = binomtest(hits, count).proportion_ci()
    return Estimate(value=hits / count, low=float(low), high=float(high))
