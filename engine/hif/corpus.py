"""The bounded sample that HIF trains on, and which of its records look like twins. No label is involved."""

import numpy as np

from engine.data.arrays import Floats, Ints
from engine.data.pairs import Pairs
from engine.data.records import Records
from engine.hif.training import Corpus
from engine.hif.words import Lexicon, read_rows
from engine.measures.catalogue import Measure
from engine.measures.metrics import METRICS
from engine.measures.scorer import compare

_LEAST_LIKENESS = 0.5
_LEAST_LEAD = 0.05


def draw_corpus(records: Records, candidates: Pairs, lexicon: Lexicon, size: int, seed: int) -> Corpus:
    drawn = np.random.default_rng(seed).permutation(len(records))[:size]
    own = _touching(candidates, drawn)
    near = _touching(candidates, np.r_[own.a, own.b])  # A twin's other candidates decide whether it is one.
    twins, rivals = twins_and_rivals(near, compare(records, [Measure(METRICS["rare_letters"])], near)[0], len(records))
    positions = np.union1d(drawn, twins[drawn])

    def among_them(others: Ints) -> Ints:
        wanted = others[positions]
        return np.where(np.isin(wanted, positions), positions.searchsorted(wanted), np.arange(len(positions)))

    return Corpus(read_rows(records, positions, lexicon), among_them(twins), among_them(rivals))


def twins_and_rivals(pairs: Pairs, likeness: Floats, count: int) -> tuple[Ints, Ints]:
    """Twins are clearly each other's best candidate. A rival is a runner-up that has a twin of its own."""
    own, other, score = np.r_[pairs.a, pairs.b], np.r_[pairs.b, pairs.a], np.tile(np.nan_to_num(likeness), 2)
    order = np.lexsort((other, -score, own))
    own, other, score = own[order], other[order], score[order]
    rank = np.arange(len(own)) - own.searchsorted(own)
    everyone = np.arange(count)
    partners, scores = np.tile(everyone, (2, 1)), np.zeros((2, count))
    top = rank < 2
    partners[rank[top], own[top]], scores[rank[top], own[top]] = other[top], score[top]
    best, second = partners
    clear = (scores[0] >= _LEAST_LIKENESS) & (scores[0] - scores[1] >= _LEAST_LEAD)
    paired = clear & clear[best] & (best[best] == everyone)
    return np.where(paired, best, everyone), np.where(paired & paired[second], second, everyone)


def _touching(candidates: Pairs, positions: Ints) -> Pairs:
    return candidates[np.isin(candidates.a, positions) | np.isin(candidates.b, positions)]
