"""The check sample, drawn at random within strata of known size, and the honest figures that it gives.

A stratum is the pairs that one rule decided, cut into bands by how near they came to another verdict. Each further draw
cuts the strata again by the rules as they then stand. So within a stratum the checked pairs are always a simple random
sample, whatever happens to the rules afterwards.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from engine.blocking.audit import Audit
from engine.data.arrays import Bools, Floats, Ints
from engine.data.labels import Labels
from engine.data.pairs import Pairs
from engine.evaluation.intervals import Cells
from engine.measures.scorer import Scorer
from engine.rules.document import CheckFigures
from engine.rules.evaluator import Decisions
from engine.rules.margins import nearness

WANTED_WIDTH = 0.1
_NEWCOMERS = (0.001, 0.8)
"""The hunches for later candidates that the rules do not match, and for those that they do."""


@dataclass(frozen=True, eq=False)
class Strata:
    pairs: Pairs
    """Sorted. All that were candidates at any draw: rules may bring their own."""
    of_pair: Ints
    hunch: Floats
    """For each stratum, a rough share of matches, from how near its pairs came. It steers where checks are spent."""

    def covering(self, decisions: Decisions) -> "Strata":
        """With the candidates that only these rules have brought, in a stratum for each verdict."""
        if self.pairs is decisions.pairs or not len(new := np.flatnonzero(self.pairs.places(decisions.pairs) < 0)):
            return self
        pairs, strata = self.pairs + decisions.pairs[new], len(self.hunch) + decisions.where("match")[new]
        order = np.argsort(pairs.keys, kind="stable")
        return Strata(pairs[order], np.append(self.of_pair, strata)[order], np.append(self.hunch, _NEWCOMERS))

    def rules(self, decisions: Decisions) -> Ints:
        """The place of each pair's rule. One past the last stands for a pair that is no candidate of these rules."""
        if len(self.pairs) == len(decisions.pairs):
            return decisions.rule
        return np.append(decisions.rule, len(decisions.rule_set.rules))[decisions.pairs.places(self.pairs)]


def stratify(at_draws: Sequence[Decisions], scorer: Scorer) -> Strata:
    """`at_draws` are the rules' decisions as they stood at each draw, oldest first. `scorer` is that of the first."""
    strata = Strata(scorer.candidates, *_bands(at_draws[0], scorer))
    for decisions in at_draws:
        strata = strata.covering(decisions)
        cell, stratum, _ = _crossed(strata.of_pair, strata.rules(decisions))
        strata = Strata(strata.pairs, cell, strata.hunch[stratum])
    return strata


def _bands(decisions: Decisions, scorer: Scorer) -> tuple[Ints, Floats]:
    """Two bands of matches, then bands of the rest that grow threefold as they get further from matching."""
    rule_set, count = decisions.rule_set, len(scorer.candidates)
    near = nearness(rule_set, scorer.on_candidates([*rule_set.measures, rule_set.scored_by]), count)
    matched = decisions.where("match")
    matches = max(int(matched.sum()), 10)
    rank = np.empty(count, np.int64)
    rank[np.lexsort((-near, ~matched))] = np.arange(count)
    ends = np.concatenate([[0.75 * matched.sum()], matched.sum() + matches * np.append(0, 0.1 * 3.0 ** np.arange(14))])
    hunch = np.concatenate([[0.95, 0.8], 0.35 / 3.2 ** np.arange(15)])
    return np.searchsorted(ends, rank, "right"), hunch


def _matching(decisions: Decisions) -> Bools:
    """By the places of `Strata.rules`."""
    return np.array([*(rule.verdict == "match" for rule in decisions.rule_set.rules), False])


def _crossed(strata: Ints, rule: Ints) -> tuple[Ints, Ints, Ints]:
    """Each pair's cell, and each cell's stratum and rule."""
    width = int(rule.max(initial=0)) + 1
    keys = strata.astype(np.int64) * width + rule
    used = np.bincount(keys) > 0
    return ((np.cumsum(used) - 1)[keys], *np.divmod(np.flatnonzero(used), width))


def draw_sample(strata: Strata, decisions: Decisions, drawn: Pairs, count: int, seed: int) -> Pairs:
    """`count` more pairs in random order, placed where they narrow the intervals most. Each rule gets a few."""
    rng = np.random.default_rng([seed, len(drawn)])
    free = np.ones(len(strata.pairs) + 1, bool)
    free[strata.pairs.places(drawn)] = False
    sizes = np.bincount(strata.of_pair)
    had = np.bincount(strata.of_pair[~free[:-1]], minlength=len(sizes))
    rule = np.zeros(len(sizes), int)
    rule[strata.of_pair] = strata.rules(decisions)
    # The matches serve both figures, and alone serve precision.
    stake = np.where(_matching(decisions), 6, 1)[rule]
    variance, taken = stake * sizes**2.0 * strata.hunch * (1 - strata.hunch), had.copy()
    for _ in range(min(count, int(free[:-1].sum()))):
        neglected = np.bincount(rule, taken)[rule] < 5
        worth = variance / ((taken + 0.1) * (taken + 1)) * np.where(neglected, 1e12, 1)
        worth[taken == 0] *= 1e6
        taken[np.where(taken < sizes, worth, -1).argmax()] += 1
    chosen = [
        rng.choice(np.flatnonzero((strata.of_pair == stratum) & free[:-1]), more, replace=False)
        for stratum, more in enumerate(taken - had)
        if more
    ]
    return strata.pairs[rng.permutation(np.concatenate([np.zeros(0, int), *chosen]))]


def check_figures(
    strata: Strata, decisions: Decisions, audit: Audit, answers: Labels, tuned: bool = False
) -> CheckFigures:
    """Estimates for the rules as they stand, each checked pair weighted by how many it stands for."""
    strata = strata.covering(decisions)
    places = strata.pairs.places(answers.pairs)
    places, match = places[places >= 0], answers.match[places >= 0]
    cell, stratum, rule = _crossed(strata.of_pair, strata.rules(decisions))
    sizes = np.bincount(cell)
    seen, hits = (np.bincount(cell[own], minlength=len(sizes)) for own in (places, places[match]))
    cells, rules = Cells(stratum, sizes, seen, hits, strata.hunch[stratum]), decisions.rule_set.rules
    matched = _matching(decisions)[rule]
    return CheckFigures(
        checked=len(places),
        precision=cells.share(matched) if seen[matched].any() else None,
        recall=cells.recall(matched, audit) if seen[matched].any() else None,
        rules={one.id: cells.share(rule == place) for place, one in enumerate(rules) if seen[rule == place].any()},
        tallies={one.id: (seen[rule == at].sum(), hits[rule == at].sum()) for at, one in enumerate(rules)},
        tuned=tuned,
    )


def more_checks(figures: CheckFigures) -> int:
    """About how many more checks would narrow both intervals to `WANTED_WIDTH`, since width falls as 1/√checks."""
    widest = max((one.high - one.low for one in (figures.precision, figures.recall) if one), default=0)
    return max(0, 10 * int(np.ceil(figures.checked * ((widest / WANTED_WIDTH) ** 2 - 1) / 10)))
