"""Chooses which pairs a person should label next."""

import numpy as np

from engine.data.labels import NO_LABELS, Labels
from engine.data.pairs import NO_PAIRS, Pairs
from engine.learning.guide import fit_guide
from engine.learning.pool import Pool

OPENING = (0.95, 0.05, 0.55, 0.35, 0.75, 0.45, 0.65, 0.4, 0.6, 0.5)
"""Where the first pairs lie in the range of likeness, from unlike (0) to alike (1)."""
VARIETY = 0.3


def next_pair(pool: Pool, labels: Labels, passed: Pairs = NO_PAIRS, seed: int = 0) -> Pairs:
    """The pair to ask about, or none when the pool has run out. `passed` are further pairs not to ask."""
    asked = pool.places(labels.pairs + passed)
    asked = np.unique(asked[asked >= 0])
    if len(asked) == len(pool.pairs):
        return NO_PAIRS
    rng = np.random.default_rng([seed, len(labels)])
    if len(labels) < len(OPENING):
        low, high = np.quantile(pool.likeness, [0.3, 0.999])
        wanted = low + (high - low) * (OPENING[len(labels)] + rng.uniform(-0.05, 0.05))
        appeal = -np.abs(pool.likeness - wanted)
    elif labels.match.all() or not labels.match.any():  # Look for the kind that is lacking.
        appeal = pool.likeness * (-1 if labels.match.all() else 1)
    else:
        doubt = -np.abs(fit_guide(pool, labels).log_odds())
        # Dividing by an exponential draw picks each pair with a chance that grows with the doubt about it.
        appeal = doubt + VARIETY * np.log(pool.weights / rng.standard_exponential(len(doubt)))
    appeal[asked] = -np.inf
    return pool.pairs[[int(appeal.argmax())]]


def simulated_labels(pool: Pool, truth: Pairs, budget: int, seed: int = 0, wrong: float = 0.0) -> Labels:
    """Runs the labelling loop, answered from a list of true matches. A share of the answers may be made `wrong`."""
    labels, true_keys = NO_LABELS, np.sort(truth.keys)
    mistaken = np.random.default_rng(seed).permutation(budget) < round(wrong * budget)
    while len(labels) < budget and len(pair := next_pair(pool, labels, seed=seed)):
        answer = np.append(true_keys, -1)[true_keys.searchsorted(pair.keys)] == pair.keys
        labels += Labels(pair, answer ^ mistaken[len(labels)])
    return labels
