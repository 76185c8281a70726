"""Trains, saves, loads and asks KAER: records and labels in, probabilities out."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING

import polars as pl

from engine.data.labels import Labels
from engine.data.pairs import NO_PAIRS, Pairs
from engine.data.records import Records
from engine.kaer.card import CARD_FILE, Card, read_card
from engine.kaer.knowledge.augment import Augmenter
from engine.kaer.knowledge.wikidata import WikidataAccess
from engine.kaer.opinions import THRESHOLD
from engine.kaer.options import TrainOptions, choose_settings, is_latin
from engine.kaer.settings import Progress, part, silent
from engine.kaer.warm_start import Syllabus, paired_entries, plan_syllabus, pool_for
from engine.learning.pool import Pool

if TYPE_CHECKING:
    from engine.kaer.matcher import Matcher


@dataclass(frozen=True, eq=False)
class Kaer:
    card: Card
    matcher: "Matcher"
    augmenter: Augmenter

    def decide(
        self, records: Records, pairs: Pairs, progress: Progress = silent, *, explain: bool = False
    ) -> pl.DataFrame:
        """Each pair's `probability` and `match`. `records` must be lined up by the card's attributes.

        `explain` adds `text_1` and `text_2`: the two records' augmented text, as far as it fitted.
        """
        lookup = 0.2 if self.augmenter.sources else 0.0
        entries_of = partial(self.augmenter.entries, records, progress=part(progress, 0, lookup))
        entries, places = paired_entries(pairs, entries_of)
        chances = self.matcher.probabilities(entries, places, part(progress, lookup, 1)).astype(float).round(5)
        decided = pl.DataFrame({"probability": chances, "match": (chances >= THRESHOLD).astype("int8")})
        if not explain:
            return decided
        texts = self.matcher.reader.as_read(entries, places)
        return decided.hstack(pl.DataFrame(texts, {"text_1": pl.String, "text_2": pl.String}, orient="row"))

    def save(self, folder: Path) -> None:
        self.matcher.save(folder)
        (folder / CARD_FILE).write_text(self.card.model_dump_json(indent=2) + "\n", encoding="utf-8")


def train_kaer(
    records: Records,
    labels: Labels,
    augmenter: Augmenter,
    options: TrainOptions,
    *,
    unseen: Pairs = NO_PAIRS,
    pool: Callable[[], Pool] | None = None,
    progress: Progress = silent,
) -> tuple[Kaer, Syllabus]:
    """The model, and what it learned from. No pair of `unseen` is among that.

    `pool` is asked only for a warm start. Without it, one is built.
    """
    labels.require_both_kinds()
    progress(0, "Loading the encoder")
    from engine.kaer.matcher import Matcher
    from engine.kaer.training import train

    settings = choose_settings(options, int((unseen.find(labels.pairs) < 0).sum()), latin=is_latin(records))
    matcher = Matcher(settings)
    progress(0.01, "Choosing pairs to learn from")
    pool = cache(pool or partial(pool_for, records, options.seed))
    syllabus = plan_syllabus(labels, pool, options.warm_start, options.warm_count(settings), unseen, options.seed)
    lookup = 0.2 if augmenter.sources else 0.02
    entries_of = partial(augmenter.entries, records, progress=part(progress, 0.02, lookup))
    train(matcher, syllabus.lessons(entries_of, options.seed), part(progress, lookup, 1))
    card = Card(
        settings=matcher.settings,
        knowledge=augmenter.knowledge,
        attributes=records.attributes,
        reading=records.reading,
        labels=len(syllabus.labels),
        guessed=len(syllabus.guessed),
        copies=2 * len(syllabus.lookalikes),
    )
    return Kaer(card, matcher, augmenter), syllabus


def load_kaer(folder: Path, access: WikidataAccess | None = None, cache: Path | None = None) -> Kaer:
    card = read_card(folder)
    augmenter = Augmenter(card.knowledge, access, cache)
    from engine.kaer.matcher import Matcher

    return Kaer(card, Matcher(card.settings, folder), augmenter)
