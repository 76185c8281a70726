"""What the guided tree is fitted to: the guide's opinion of the pool, the labels, and thinned copies of both."""

from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats
from engine.guide import Guide
from engine.labels import Labels
from engine.measures.registry import Measure

T = dict(label=3.0, thin=0.3, rows=8000, keep=0.4, sharp=1.0)


@dataclass(frozen=True, eq=False)
class Examples:
    measures: tuple[Measure, ...]
    values: Floats
    """One row per measure, one column per example."""
    chances: Floats
    """That each is a match."""
    weights: Floats


def guided_examples(guide: Guide, labels: Labels, seed: int) -> Examples:
    pool, rng = guide.pool, np.random.default_rng(seed)
    unlabelled = labels.pairs.find(pool.pairs) < 0
    pairs = pool.pairs[unlabelled] + labels.pairs
    values = np.hstack([pool.values[:, unlabelled], pool.values_of(labels.pairs)])
    p = guide.on_pool()[unlabelled].astype(np.float64).clip(1e-9, 1 - 1e-9)
    p = p ** T["sharp"] / (p ** T["sharp"] + (1 - p) ** T["sharp"])
    chances = np.concatenate([p, labels.match])
    weights = np.concatenate([pool.weights[unlabelled], np.full(len(labels), T["label"] * pool.weights.min(initial=1e9 if len(pool.weights) else 1))])
    parts = [(values, chances, weights)]
    leads = [measure for measure in pool.measures if measure.lead]
    rows = [pool.measures.index(measure) for measure in leads]
    bases = {measure.base.name: values[pool.measures.index(measure.base)] for measure in leads}
    if leads and T["thin"]:
        # Every pair, as it would stand in tables that had lost most of its rivals.
        present = rng.random(len(pool.scorer.records)) < T["keep"]
        thinned = values.copy()
        thinned[rows] = list(pool.scorer.leads(leads, pairs, bases, present).values())
        parts.append((thinned, chances, weights * T["thin"]))
    values, chances, weights = (np.concatenate(part, axis=-1) for part in zip(*parts, strict=True))
    # Clear non-matches are most of the pool and say little, so few are kept and those weigh more.
    worth = weights * (chances + 0.02) ** 0.5
    kept = (worth * T["rows"] / worth.sum()).clip(max=1)
    drawn = rng.random(len(kept)) < kept
    return Examples(pool.measures, values[:, drawn], chances[drawn], (weights / kept)[drawn])
