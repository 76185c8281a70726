"""HIF: an embedding of each attribute of a record, learned from the tables alone (HIF-KAT, sections 3.1 and 3.3).

Importing this package does not import torch.
"""

import os
from collections.abc import Callable
from pathlib import Path

import numpy as np

from engine.blocking.candidates import Searcher, settings_for
from engine.data.excerpt import Embedder
from engine.data.pairs import Pairs
from engine.data.records import Records
from engine.errors import KatmatchError
from engine.hif.model import Hif, hif_bytes, load_hif
from engine.hif.settings import Round, Settings
from engine.hif.words import MARKERS, Lexicon

__all__ = ["Hif", "Round", "Settings", "embedder", "hif_bytes", "load_hif", "train_hif"]

FEWEST_RECORDS = 10


def train_hif(
    records: Records,
    *,
    seed: int = 0,
    embedding: str | None = None,
    progress: Callable[[float, str], None] = lambda share, step: None,
    on_round: Callable[[Round], None] = lambda result: None,
    candidates: Pairs | None = None,
    settings: Settings = Settings(),  # noqa: B008
) -> Hif:
    """`embedding` is a hub name or a folder. Give `candidates` if they are at hand, to save finding them again."""
    if len(records) < FEWEST_RECORDS:
        raise KatmatchError(f"HIF needs at least {FEWEST_RECORDS} records to learn from. Go on without it.")
    progress(0, "Loading word embeddings")
    from engine.hif import corpus, inference, pretrained, training

    name = embedding or os.environ.get("KATMATCH_EMBEDDING")
    name = name or (pretrained.ENGLISH if _in_latin_script(records) else pretrained.MULTILINGUAL)
    lexicon = Lexicon(*pretrained.load_pretrained(name, settings.word_size - MARKERS), settings.spelling)
    progress(0.05, "Choosing records to learn from")
    candidates = Searcher(records, settings_for(records)).search().candidates if candidates is None else candidates
    sample = corpus.draw_corpus(records, candidates, lexicon, settings.sample, seed)
    curve: list[Round] = []

    def report(result: Round) -> None:
        curve.append(result)
        on_round(result)
        progress(
            0.1 + 0.85 * len(curve) / settings.rounds, f"Training, round {len(curve)} of at most {settings.rounds}"
        )

    network = training.fit(sample, settings, seed, report).network
    shown = sample.rows[np.random.default_rng(seed).permutation(len(sample.rows))[:256]]
    return Hif(
        attributes=tuple(attribute.name for attribute in records.attributes),
        settings=settings,
        embedding=Path(name).resolve().name if Path(name).is_dir() else name,
        lexicon=lexicon,
        weights={key: weight.numpy() for key, weight in network.state_dict().items()},
        curve=tuple(curve),
        records=len(sample.rows),
        reliance=inference.reliance(network, shown),
    )


def embedder(model: Hif, records: Records) -> Embedder:
    from engine.hif.inference import RecordEmbedder

    return RecordEmbedder(model, records)


def _in_latin_script(records: Records) -> bool:
    """A few foreign names do not call for the multilingual table, which is five times the download."""
    field = records.whole
    foreign = field.vocabulary.words.str.contains(r"[\p{L}--\p{Latin}]").to_numpy()
    return bool(field.word_counts @ foreign <= 0.02 * field.word_counts.sum())
