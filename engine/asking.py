"""Chooses which pairs a person should label next."""

import numpy as np

from engine.guide import fit_guide
from engine.labels import NO_LABELS, Labels
from engine.pairs import NO_PAIRS, Pairs
from engine.pool import Pool

OPENING = (0.999, 0.3, 0.95, 0.6, 0.9, 0.75, 0.98, 0.5, 0.85, 0.7)
Q = dict(temp=0.3)


def next_pair(pool: Pool, labels: Labels, passed: Pairs = NO_PAIRS, seed: int = 0) -> Pairs:
    """The pair to ask about, or none when all are answered. `passed` are pairs not to ask."""
    free = np.ones(len(pool.pairs) + 1, bool)
    free[pool.pairs.find(labels.pairs + passed)] = False
    open_ = np.flatnonzero(free[:-1])
    if not len(open_):
        return NO_PAIRS
    rng = np.random.default_rng([seed, len(labels)])
    if len(labels) < len(OPENING) or labels.match.all() or not labels.match.any():
        likeness = pool.scores.mean(axis=0)[open_]
        if len(labels) < len(OPENING):
            at = OPENING[len(labels)] + rng.uniform(-0.02, 0.001)
        else:
            at = rng.uniform(0, 0.05) if labels.match.all() else 1
        return pool.pairs[open_[[np.argsort(likeness)[int(at * (len(open_) - 1))]]]]
    guide = fit_guide(pool, labels)
    logit = (guide.weights @ pool.scores + guide.bias)[open_]
    score = -np.abs(logit) + Q["temp"] * (rng.gumbel(size=len(open_)) + np.log(pool.weights[open_]))
    return pool.pairs[open_[[score.argmax()]]]


def simulate(pool: Pool, truth: Pairs, budget: int, seed: int = 0, wrong: float = 0.0) -> Labels:
    """Runs the labelling loop, answered from a list of true matches. A share of the answers may be made `wrong`."""
    labels, true_keys = NO_LABELS, np.sort(truth.keys)
    mistaken = np.random.default_rng(seed).permutation(budget) < round(wrong * budget)
    while len(labels) < budget and len(pair := next_pair(pool, labels, seed=seed)):
        answer = np.append(true_keys, -1)[true_keys.searchsorted(pair.keys)] == pair.keys
        labels += Labels(pair, answer ^ mistaken[len(labels)])
    return labels
