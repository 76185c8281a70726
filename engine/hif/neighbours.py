"""A record's nearest neighbours by HIF, to show what a model has learned."""

import numpy as np

from engine.data.arrays import Floats, Ints
from engine.data.pairs import Pairs
from engine.data.records import Records
from engine.measures.catalogue import Measure
from engine.measures.metrics import METRICS
from engine.measures.scorer import compare

MOST_SEARCHED = 10_000
"""In a larger table, the search covers this many records spread over it, and the record's own candidates."""


def nearest(
    records: Records, candidates: Pairs, position: int, attribute: str | None, count: int = 8
) -> tuple[Ints, Floats]:
    """Positions and cosines, the closest first. They are records that it could match."""
    span = records.sides[position < len(records.tables[0])]
    spread = np.arange(span.start, span.stop, (span.stop - span.start) // (MOST_SEARCHED + 1) + 1)
    own = np.concatenate([candidates.b[candidates.a == position], candidates.a[candidates.b == position]])
    others = np.union1d(spread, own)
    others = others[records.layout.allows(Pairs.of(position, others))]
    pairs = Pairs.of(position, others)
    cosines = compare(records, [Measure(METRICS["hif_cosine"], attribute)], pairs)[0]
    best = np.argsort(-cosines, kind="stable")[: min(count, np.isfinite(cosines).sum())]
    return others[best], cosines[best]
