"""Embeds records with a trained model: on the CPU in float64, so that neither batch nor machine changes a result."""

import tempfile
import threading

import numpy as np
import torch

from engine.data.arrays import Floats, Ints
from engine.data.batches import slices
from engine.data.records import Records
from engine.errors import KatmatchError
from engine.hif.model import Hif
from engine.hif.network import Network
from engine.hif.rows import NOBODY, Rows
from engine.hif.words import read_rows

_READ_AT_ONCE = 8192
_EMBEDDED_AT_ONCE = 128


class RecordEmbedder:
    """Embeds each record once. Results lie in a mapped temporary file, which the system pages out as it needs."""

    def __init__(self, model: Hif, records: Records) -> None:
        names = tuple(attribute.name for attribute in records.attributes)
        if names != model.attributes:
            raise KatmatchError(
                f"The HIF model was trained on the columns {', '.join(model.attributes)}, "
                f"but these tables have {', '.join(names)}. Train it again."
            )
        self._model, self._records, self._lock = model, records, threading.Lock()
        self._network = Network(len(names), model.settings).double()
        self._network.load_state_dict({name: torch.tensor(weight) for name, weight in model.weights.items()})
        self._done = np.zeros(len(records), bool)
        with tempfile.TemporaryFile() as file:
            shape = max(len(records), 1), len(names), model.settings.size
            self._embeddings = np.asarray(np.memmap(file, np.float32, "w+", shape=shape))

    def __call__(self, positions: Ints) -> Floats:
        with self._lock:
            new = np.unique(positions[~self._done[positions]])
            for batch in slices(len(new), _READ_AT_ONCE) if len(new) else []:
                rows = read_rows(self._records, new[batch], self._model.lexicon)
                embeddings = embed(self._network, rows)
                embeddings[~rows.real.any(axis=1)] = np.nan
                self._embeddings[new[batch]], self._done[new[batch]] = embeddings, True
        return self._embeddings[positions]


@torch.no_grad()
def embed(network: Network, rows: Rows) -> Floats:
    vectors = torch.from_numpy(rows.vectors).to(network.word_attention)
    order = np.argsort(rows.real.sum(axis=1), kind="stable")  # Records of one length need the least padding.
    parts = [network.read(rows[order[batch]], vectors) for batch in slices(len(rows), _EMBEDDED_AT_ONCE)]
    return torch.cat(parts).numpy()[np.argsort(order)]


def reliance(network: Network, rows: Rows) -> Floats:
    """How far each attribute's embedding turns when another is emptied, as shares that add up to one in each row."""
    home, whole = np.tile(np.arange(rows.attributes), (len(rows), 1)), torch.from_numpy(embed(network, rows))
    turns = []
    for emptied in range(rows.attributes):
        without = torch.from_numpy(embed(network, rows.rearranged(np.where(home == emptied, NOBODY, home))))
        turns.append((1 - torch.cosine_similarity(whole, without, dim=-1)).clamp(min=0).mean(0).numpy())
    table = np.stack(turns, axis=1)
    shares: Floats = (table / table.sum(axis=1, keepdims=True).clip(min=1e-6)).round(3)
    return shares
