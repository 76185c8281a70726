"""The rows of the tables. Every tree is learned and applied by the product's own code."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from sklearn.linear_model import LogisticRegression, RidgeClassifier

from benchmarks.paper import ablations
from benchmarks.paper.protocol import Task, f1
from engine.data.arrays import Bools
from engine.data.excerpt import Embedder
from engine.data.labels import Labels
from engine.data.pairs import Pairs
from engine.data.records import Records
from engine.hif import Settings, embedder
from engine.learning.learner import LearnOptions
from engine.learning.pool import Pool
from engine.measures.catalogue import Measure
from engine.measures.metrics import METRICS
from engine.measures.offer import pool_measures, table_one_measures
from engine.pipeline import Prepared, learn
from engine.rules.evaluator import decide

Classifier = Callable[[Prepared, Pool, Labels, Pairs, int], Bools]


@dataclass(frozen=True)
class Method:
    measures: Callable[[Records], list[Measure]]
    embedding: Callable[[Task], Embedder] | None
    classify: Classifier

    def set_up(self, task: Task) -> tuple[Prepared, Pool]:
        if (key := (self.measures, self.embedding)) not in task.pools:
            prepared = task.prepared.with_embedder(self.embedding(task)) if self.embedding else task.prepared
            task.pools[key] = prepared, prepared.pool(measures=self.measures(prepared.records))
        return task.pools[key]

    def scores(self, task: Task, share: float, draws: int) -> list[float]:
        splits = enumerate(task.draws(share, draws))
        return [
            f1(self.classify(*self.set_up(task), training, test.pairs, seed), test.match)
            for seed, (training, test) in splits
        ]


def _tree(**options: Any) -> Classifier:
    def classify(prepared: Prepared, pool: Pool, training: Labels, test: Pairs, seed: int) -> Bools:
        return decide(learn(prepared, pool, training, LearnOptions(seed=seed, **options)), prepared.scorer, test).where(
            "match"
        )

    return classify


def _linear(model: Callable[[], Any]) -> Classifier:
    def classify(prepared: Prepared, pool: Pool, training: Labels, test: Pairs, seed: int) -> Bools:
        known, unknown = (pool.features.of(pool.values_of(pairs)).T for pairs in (training.pairs, test))
        predicted: Bools = model().fit(known, training.match).predict(unknown)
        return predicted

    return classify


def _of_embeddings(records: Records) -> list[Measure]:
    return [Measure(metric, one.name) for one in records.attributes for metric in METRICS.values() if metric.needs_hif]


def _of_paper(records: Records) -> list[Measure]:
    return table_one_measures(records) + _of_embeddings(records)


def _without_lead(records: Records) -> list[Measure]:
    return [measure for measure in pool_measures(records) if not measure.lead]


def _hif(task: Task) -> Embedder:
    return embedder(task.hif("default", Settings()), task.records)


def _hif_as_published(task: Task) -> Embedder:
    return embedder(task.hif("published", ablations.AS_PUBLISHED), task.records)


_ID3 = _tree(method="id3", depth=3)

METHODS = {
    "Default": Method(pool_measures, None, _tree()),
    "Default with HIF": Method(pool_measures, _hif, _tree()),
    "Default without lead": Method(_without_lead, None, _tree()),
    "HIF+DT": Method(_of_paper, _hif, _tree(method="id3", depth=None)),
    "HIF+KAT (ID3)": Method(_of_paper, _hif, _ID3),
    "HIF+KAT (XGB)": Method(_of_paper, _hif, _tree(method="xgboost", depth=3)),
    "HIF+LN": Method(_of_paper, _hif, _linear(RidgeClassifier)),
    "HIF+LR": Method(_of_paper, _hif, _linear(lambda: LogisticRegression(max_iter=1000))),
    "HIF-ALONE": Method(_of_embeddings, _hif, _ID3),
    "HIF-ALONE, trained as published": Method(_of_embeddings, _hif_as_published, _ID3),
    "HIF-WBOW": Method(_of_embeddings, lambda task: ablations.bags_of_words(task.records), _ID3),
    "HIF-EMB": Method(_of_embeddings, lambda task: ablations.mean_word_vectors(task.records), _ID3),
    "String measures alone": Method(table_one_measures, None, _ID3),
}
