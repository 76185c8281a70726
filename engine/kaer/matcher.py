"""The pair classifier: any Hugging Face encoder, with one output on its first token."""

import inspect
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
import transformers
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from engine.data.arrays import Floats, Ints
from engine.errors import KatmatchError
from engine.kaer.batching import Batch, collate
from engine.kaer.halves import first_position, split
from engine.kaer.marks import MARKS
from engine.kaer.pretrained import load_pretrained, loading, mixed_precision
from engine.kaer.serialise import Entry
from engine.kaer.settings import SMALL_ENCODER, Progress, Settings, silent
from engine.kaer.tokens import Reader, Sequenced

_MARKS_FILE = "marks.safetensors"
_PAIRS_AT_ONCE = 4096


class Matcher(nn.Module):
    def __init__(self, settings: Settings, folder: Path | None = None) -> None:
        """A new matcher on the encoder that `settings` names, or the trained one saved in `folder`."""
        super().__init__()
        torch.manual_seed(settings.seed)
        self.settings = settings
        self.encoder, tokenizer = load_pretrained(
            transformers.AutoModelForSequenceClassification,
            str(folder or settings.encoder),
            num_labels=1,
            ignore_mismatched_sizes=folder is None,
        )
        self.device: torch.device = self.encoder.device
        config, words = self.encoder.config, self.encoder.get_input_embeddings()
        if not tokenizer.is_fast or tokenizer.cls_token is None or config.is_encoder_decoder:
            raise KatmatchError(
                f"“{settings.encoder}” is not an encoder that reads pairs of texts. Choose one such as {SMALL_ENCODER}."
            )
        self.halves = split(self.encoder, settings.trained_layers, constrained=settings.prompting == "constrained")
        self.marks = nn.Parameter(torch.zeros(MARKS, words.embedding_dim, device=self.device))
        if folder:
            with loading(str(folder)):
                self.marks.data = load_file(folder / _MARKS_FILE)["marks"].to(self.device)
        longest = getattr(config, "max_position_embeddings", settings.max_length) - first_position(self.encoder)
        self.reader = Reader(tokenizer, settings.prompting, min(settings.max_length, longest))
        if settings.prompting == "constrained" and not self._takes_constraints():
            raise KatmatchError(
                f"The encoder “{settings.encoder}” cannot take soft positions and a visible matrix. "
                "Choose space or slash prompting, or an encoder of the BERT or RoBERTa families."
            )

    def lower(self, batch: Batch) -> Tensor:
        """What the frozen half makes of each token. Training keeps it from one epoch to the next."""
        with mixed_precision(self.device):
            return self.halves.lower(batch).float()

    def forward(self, batch: Batch, lower: Tensor | None = None) -> Tensor:
        """The log-odds of a match, for each pair. Training and scoring both come through here."""
        vectors = self.lower(batch) if lower is None else lower
        if self.settings.marks:
            vectors = vectors + nn.functional.embedding(batch.marks, self.marks * self.halves.mark_scale)
        with mixed_precision(self.device):
            return self.halves.upper(vectors, batch).float()

    def sequences(self, entries: Sequence[Entry], pairs: Ints) -> list[Sequenced]:
        """`pairs` has a row of two places in `entries` for each pair."""
        used = np.unique(pairs).tolist()
        tokens = dict(zip(used, self.reader.tokenise([entries[at] for at in used]), strict=True))
        return [self.reader.sequence(tokens[left], tokens[right]) for left, right in pairs.tolist()]

    @torch.inference_mode()
    def probabilities(self, entries: Sequence[Entry], pairs: Ints, progress: Progress = silent) -> Floats:
        self.eval()
        # Small batches stay in a CPU's cache; a GPU wants large ones.
        size = 8 if self.device.type == "cpu" else 256
        found = np.empty(len(pairs), np.float32)
        for first in range(0, len(pairs), _PAIRS_AT_ONCE):
            sequences = self.sequences(entries, pairs[first : first + _PAIRS_AT_ONCE])
            order = np.argsort([-len(one) for one in sequences], kind="stable")
            for start in range(0, len(order), size):
                rows = order[start : start + size]
                logits = self(collate([sequences[row] for row in rows], self.device))
                found[first + rows] = logits.sigmoid().cpu().numpy()
                done = first + start + len(rows)
                progress(done / len(pairs), f"Scored {done:,} of {len(pairs):,} pairs")
        return found

    def save(self, folder: Path) -> None:
        self.encoder.save_pretrained(folder)
        self.reader.tokenizer.save_pretrained(folder)
        save_file({"marks": self.marks.detach().cpu()}, folder / _MARKS_FILE)

    @torch.no_grad()
    def _takes_constraints(self) -> bool:
        """Tried rather than assumed: a token that is hidden from all others must leave the output as it was."""
        if "position_ids" not in inspect.signature(self.encoder.forward).parameters:
            return False
        zeros, hidden = np.zeros(3, np.int64), np.array([False, True, False])
        probes = [Sequenced(np.array([5, word, 6]), zeros, zeros, hidden * 1, hidden) for word in (7, 8)]
        try:
            return torch.equal(*(self(collate([probe], self.device)) for probe in probes))
        except (RuntimeError, ValueError):
            return False
