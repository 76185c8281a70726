"""The check sample, drawn at random within strata of known size, and the honest figures that it gives.

A stratum is the pairs that one rule decided, cut into bands by how near they came to another verdict. Each further draw
cuts the strata again by the rules as they then stand. So within a stratum the checked pairs are always a simple random
sample, whatever happens to the rules afterwards.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from engine.data.arrays import Floats, Ints
from engine.data.labels import Labels
from engine.data.pairs import Pairs
from engine.evaluation.intervals import Cells
from engine.measures.scorer import Scorer
from engine.rules.document import CheckFigures
from engine.rules.evaluator import Decisions
from engine.rules.explanations import margin

WANTED_WIDTH = 0.1


@dataclass(frozen=True, eq=False)
class Strata:
    of_pair: Ints
    """For each candidate, its stratum."""
    hunch: Floats
    """For each stratum, a rough share of matches, from how near its pairs came. It steers where checks are spent."""


def stratify(at_draws: Sequence[Decisions], scorer: Scorer) -> Strata:
    """`at_draws` are the rules' decisions as they stood at each draw, oldest first. `scorer` is that of the first."""
    band, hunch = _bands(at_draws[0], scorer)
    strata = band
    for decisions in at_draws:
        strata = _crossed(strata, decisions.rule)[0]
    return Strata(strata, np.bincount(strata, hunch[band]) / np.bincount(strata))


def _bands(decisions: Decisions, scorer: Scorer) -> tuple[Ints, Floats]:
    """Two bands of matches, then bands of the rest that grow threefold as they get further from matching."""
    rule_set = decisions.rule_set
    values, count = scorer.on_candidates(rule_set.measures), len(scorer.candidates)
    nearness = np.full(count, -9, np.float32)
    for rule in rule_set.rules:
        if rule.verdict != "no_match":
            nearness = np.maximum(nearness, margin(rule.steps, values, count))
    matched = decisions.where("match")
    matches = max(int(matched.sum()), 10)
    rank = np.empty(count, np.int64)
    rank[np.lexsort((-nearness, ~matched))] = np.arange(count)
    ends = np.concatenate([[0.75 * matched.sum()], matched.sum() + matches * np.append(0, 0.1 * 3.0 ** np.arange(14))])
    hunch = np.concatenate([[0.95, 0.8], 0.35 / 3.2 ** np.arange(15)])
    return np.searchsorted(ends, rank, "right"), hunch


def _crossed(strata: Ints, rule: Ints) -> tuple[Ints, Ints, Ints]:
    """Each pair's cell, and each cell's stratum and rule."""
    width = int(rule.max(initial=0)) + 1
    keys = strata.astype(np.int64) * width + rule
    used = np.bincount(keys) > 0
    return ((np.cumsum(used) - 1)[keys], *np.divmod(np.flatnonzero(used), width))


def draw_sample(strata: Strata, decisions: Decisions, drawn: Pairs, count: int, seed: int) -> Pairs:
    """`count` more pairs in random order, placed where they narrow the intervals most. Each rule gets a few."""
    rng = np.random.default_rng([seed, len(drawn)])
    free = np.ones(len(decisions.pairs) + 1, bool)
    free[decisions.pairs.find(drawn)] = False
    sizes = np.bincount(strata.of_pair)
    had = np.bincount(strata.of_pair[~free[:-1]], minlength=len(sizes))
    rule = np.zeros(len(sizes), int)
    rule[strata.of_pair] = decisions.rule
    # The matches serve both figures, and alone serve precision.
    stake = np.where([one.verdict == "match" for one in decisions.rule_set.rules], 6, 1)[rule]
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
    return decisions.pairs[rng.permutation(np.concatenate([np.zeros(0, int), *chosen]))]


def check_figures(strata: Strata, decisions: Decisions, answers: Labels, tuned: bool = False) -> CheckFigures:
    """Estimates for the rules as they stand, each checked pair weighted by how many it stands for."""
    places = decisions.pairs.find(answers.pairs)
    places, match = places[places >= 0], answers.match[places >= 0]
    cell, stratum, rule = _crossed(strata.of_pair, decisions.rule)
    sizes = np.bincount(cell)
    seen, hits = (np.bincount(cell[own], minlength=len(sizes)) for own in (places, places[match]))
    cells, rules = Cells(stratum, sizes, seen, hits, strata.hunch[stratum]), decisions.rule_set.rules
    matched = np.array([one.verdict == "match" for one in rules])[rule]
    return CheckFigures(
        checked=len(places),
        precision=cells.share(matched) if seen[matched].any() else None,
        recall=cells.recall(matched) if seen[matched].any() else None,
        rules={one.id: cells.share(rule == place) for place, one in enumerate(rules) if seen[rule == place].any()},
        tallies={one.id: (seen[rule == at].sum(), hits[rule == at].sum()) for at, one in enumerate(rules)},
        tuned=tuned,
    )


def more_checks(figures: CheckFigures) -> int:
    """About how many more checks would narrow both intervals to `WANTED_WIDTH`, since width falls as 1/√checks."""
    widest = max((one.high - one.low for one in (figures.precision, figures.recall) if one), default=0)
    return max(0, 10 * int(np.ceil(figures.checked * ((widest / WANTED_WIDTH) ** 2 - 1) / 10)))
