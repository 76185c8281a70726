"""The published splits, and the paper's variants, as trials."""

from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
from platformdirs import user_cache_path

from benchmarks.kaer.trials import Trial
from benchmarks.sets import DATA, read_set
from engine.data.labels import Labels
from engine.data.records import Records
from engine.io.cells import read_cells
from engine.kaer.knowledge.augment import Augmenter, Knowledge, gather_knowledge
from engine.kaer.knowledge.ner import NER_MODEL
from engine.kaer.options import TrainOptions, choose_settings
from engine.kaer.settings import Prompting, paper_settings
from engine.kaer.warm_start import paired_entries, plan_syllabus
from engine.learning.pool import Pool
from engine.pipeline import Prepared, prepare

_PROMPTINGS: dict[str, Prompting] = {"": "space", "+/": "slash", "+pct": "constrained"}
VARIANTS = ["plain", *(knowledge + prompting for knowledge in ("cst", "el", "cst+el") for prompting in _PROMPTINGS)]
"""The rows of the paper's Table 1, but for Ditto."""


@dataclass(frozen=True)
class DataSet:
    name: str

    @cached_property
    def prepared(self) -> Prepared:
        return prepare(read_set(self.name))

    @property
    def records(self) -> Records:
        return self.prepared.records

    @cached_property
    def pool(self) -> Pool:
        return self.prepared.pool()

    @cached_property
    def knowledge(self) -> Knowledge:
        return gather_knowledge(self.records, ner=NER_MODEL)

    @cached_property
    def splits(self) -> dict[str, Labels]:
        """Every published row as it is, though a few pairs are listed twice."""
        return {
            split: Labels(
                self.records.locate(rows["left_id"], rows["right_id"], self.name), (rows["label"] == "1").to_numpy()
            )
            for (split,), rows in read_cells(DATA / self.name / "pairs.csv").group_by("split")
        }

    def trial(self, variant: str, options: TrainOptions, labels: int | None, split: str, paper: bool = False) -> Trial:
        """`labels` are drawn at random from the training split. No pair of the other two splits is in any lesson."""
        settings, warm_start = choose_settings(options, labels or len(self.splits["train"])), options.warm_start
        if paper:
            settings = replace(paper_settings(settings.encoder), marks=settings.marks, seed=settings.seed)
        parts = variant.split("+")
        types = self.knowledge.column_types if "cst" in parts else {}
        without = {"column_types": types, "ner": NER_MODEL if "el" in parts else None}
        augmenter = Augmenter(self.knowledge.model_copy(update=without), cache=user_cache_path("katmatch"))
        entries_of = partial(augmenter.entries, self.records)
        prompting = _PROMPTINGS.get(f"+{parts[-1]}", "space")
        train, scored = self.splits["train"], self.splits[split]
        drawn = np.random.default_rng(settings.seed).permutation(len(train))[:labels]
        unseen = self.splits["valid"].pairs + self.splits["test"].pairs
        given = Labels(train.pairs[drawn], train.match[drawn])
        warm = options.warm_count(settings)
        syllabus = plan_syllabus(given, lambda: self.pool, warm_start, warm, unseen, settings.seed)
        name = {"set": self.name, "variant": variant, "labels": labels or "all", "warm_start": warm_start}
        name |= {"marks": settings.marks, "split": split}
        lessons = syllabus.lessons(entries_of, settings.seed)
        return Trial(
            name,
            replace(settings, prompting=prompting),
            lessons,
            *paired_entries(scored.pairs, entries_of),
            scored.match,
        )
