"""What lives in code and decides is pinned to `SEMANTICS`.

If this fails, an approved file would give other results. Undo the change, or raise the number and write its values with
`python -m tests.engine.test_semantics`. A released number's file is never written again.
"""

import json

import numpy as np

from engine.cleaning.records import line_up
from engine.data.layout import Layout
from engine.data.pairs import Pairs
from engine.entities.clusters import Constraints, find_clusters
from engine.measures.catalogue import Measure, parse_measure
from engine.measures.metrics import METRICS
from engine.measures.scorer import Scorer
from engine.rules.document import SEMANTICS
from tests.conftest import ROOT
from tests.engine.makers import attribute, table

PINNED = ROOT / "tests" / "fixtures" / f"semantics-{SEMANTICS}.json"
LEFT = table(
    name=["Sony PS-LX350H belt drive turntable", "Café crème 250 g C++", "K.R.T. 12 V drill"],
    amount=["149.99", "4.5", None],
    day=["2026-03-04", "2026-12-30", "2025-01-01"],
    place=["52.35,4.9", "48.85,2.35", "52.36,4.91"],
)
RIGHT = table(
    name=["turntable sony pslx350h, black", "cafe creme 500g", "KRT drill 18 V cordless"],
    amount=["155", "4.5", "80"],
    day=["2026-04-03", "2027-01-02", None],
    place=["52.351,4.9", None, "51.9,4.5"],
)
SUBJECTS = {"difference": "amount", "relative_difference": "amount", "km_apart": "place"}
SUBJECTS |= dict.fromkeys(("days_apart", "not_earlier", "not_later"), "day")
BLENDS = {
    "points": "points:level:name=-2 1:1 3:4&days_apart:day=-1 30:2 3:5",
    "weighted_agreement": "weighted_agreement:name=3&amount=1",
}


def values():
    kinds = [attribute("name", "medium_text"), attribute("amount", "number"), attribute("day", "date")]
    records = line_up([LEFT, RIGHT], [*kinds, attribute("place", kind="place")])
    measures = [
        parse_measure(BLENDS[name]) if name in BLENDS else Measure(metric, SUBJECTS.get(name, "name"))
        for name, metric in METRICS.items()
        if not metric.needs_hif
    ]
    measures += map(parse_measure, ("rare_letters", "overall.lead_both:name", "rare_words.lead_left", "level:day"))
    pairs = Pairs.of(np.repeat([0, 1, 2], 3), np.tile([3, 4, 5], 3))
    measured = Scorer(records, pairs).on_pairs(measures, pairs)
    chain = np.arange(59)
    links = Pairs.of([*chain, *chain[:40:3]], [*chain + 1, *chain[:40:3] + 2])
    clusters = find_clusters(Layout((0, 60), (True,)), links, lambda own: own.keys % 7 + 1.0, Constraints())
    found = {name: " ".join(f"{value:.4f}" for value in row) for name, row in measured.items()}
    return found | {"clusters": " ".join(map(str, clusters))}


def test_every_measure_has_its_pinned_values():
    assert values() == json.loads(PINNED.read_text())


if __name__ == "__main__":
    PINNED.write_text(json.dumps(values(), indent=1) + "\n")
