"""The models that exist only for the paper's ablations (HIF-KAT, section 4.1.2)."""

import numpy as np
from scipy.sparse import diags_array
from sklearn.decomposition import TruncatedSVD

from engine.data.arrays import Floats
from engine.data.excerpt import Embedder
from engine.data.records import Records
from engine.hif import Settings
from engine.hif.pretrained import ENGLISH, load_pretrained
from engine.hif.rows import FIRST_WORD
from engine.hif.words import Lexicon

AS_PUBLISHED = Settings(
    word_size=200,
    width=100,
    size=64,
    spelling=0,
    start_as_mean=False,
    mask=0.4,
    drop=0,
    move=0,
    twins=0,
    recovery=1,
    contrast=0,
    rate=0.01,
)
"""The paper's sizes and its one loss."""


def bags_of_words(records: Records) -> Embedder:
    """HIF-WBOW: each value's weighted bag of words, reduced to 64 dimensions."""
    parts = []
    for field in records.fields.values():
        bags = diags_array(1 / field.words.sizes.clip(min=1)) @ field.terms
        reduced = TruncatedSVD(AS_PUBLISHED.size, random_state=0).fit_transform(bags)  # Narrower, with fewer values.
        parts.append(np.pad(reduced, ((0, 0), (0, AS_PUBLISHED.size - reduced.shape[1])))[field.slots])
    return _looked_up(parts)


def mean_word_vectors(records: Records) -> Embedder:
    """HIF-EMB: the mean of each value's pretrained word vectors."""
    lexicon = Lexicon(*load_pretrained(ENGLISH, AS_PUBLISHED.word_size), spelling=0)
    vectors = lexicon.vectors(records.whole.vocabulary.words)[FIRST_WORD:].astype(np.float32)
    means = [(f.terms @ vectors / f.words.sizes.clip(min=1)[:, None])[f.slots] for f in records.fields.values()]
    return _looked_up(means)


def _looked_up(by_attribute: list[Floats]) -> Embedder:
    embeddings = np.stack(by_attribute, axis=1, dtype=np.float32)
    return lambda positions: embeddings[positions]
