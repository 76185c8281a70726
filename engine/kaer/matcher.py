"""The pair classifier: any Hugging Face encoder, with one output on its first token."""

import inspect
from collections.abc import Sequence
from functools import partial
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
from engine.kaer.memory import BatchLimit, needing_memory
from engine.kaer.pretrained import load_pretrained, loading, mixed_precision
from engine.kaer.sequences import Reader, Sequences
from engine.kaer.serialise import Entry
from engine.kaer.settings import SMALL_ENCODER, Progress, Settings, silent

_MARKS_FILE = "marks.safetensors"
_CPU_BATCH, _GPU_BATCH = 8, 256
"""For scoring. Small batches stay in a CPU's cache; a GPU wants large ones."""
_BATCHES_AT_ONCE = 8
"""A GPU works through these while the next is collated, and is waited for only after the last."""


class Matcher(nn.Module):
    @needing_memory()
    def __init__(self, settings: Settings, folder: Path | None = None) -> None:
        """A new matcher on the encoder that `settings` names, or the trained one saved in `folder`."""
        super().__init__()
        torch.manual_seed(settings.seed)
        # cuDNN's attention plans anew for each length of batch, which makes a first pass three times as slow.
        torch.backends.cuda.enable_cudnn_sdp(False)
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

    @needing_memory()
    @torch.inference_mode()
    def probabilities(self, entries: Sequence[Entry], pairs: Ints, progress: Progress = silent) -> Floats:
        """`pairs` has a row of two places in `entries` for each pair."""
        self.eval()
        limit = BatchLimit(_CPU_BATCH if self.device.type == "cpu" else _GPU_BATCH)
        found, done = np.empty(len(pairs), np.float32), 0
        for sequences in self.reader.sequences(entries, pairs):
            first, order = done, np.argsort(-sequences.lengths, kind="stable")
            step = _BATCHES_AT_ONCE * limit.size
            for rows in np.array_split(order, range(step, len(order), step)):
                found[first + rows] = limit.run(partial(self._score, sequences), rows)
                done += len(rows)
                progress(done / len(pairs), f"Scored {done:,} of {len(pairs):,} pairs")
        return found

    def _score(self, sequences: Sequences, batches: list[Ints]) -> Floats:
        return torch.cat([self(collate(sequences, rows, self.device)) for rows in batches]).sigmoid().cpu().numpy()

    def save(self, folder: Path) -> None:
        self.encoder.save_pretrained(folder)
        self.reader.tokenizer.save_pretrained(folder)
        save_file({"marks": self.marks.detach().cpu()}, folder / _MARKS_FILE)

    @torch.no_grad()
    def _takes_constraints(self) -> bool:
        """Tried rather than assumed: a token that is hidden from all others must leave the output as it was."""
        if "position_ids" not in inspect.signature(self.encoder.forward).parameters:
            return False
        zeros, hidden = [0, 0, 0], [0, 1, 0]
        probes = [
            Sequences(np.array([[5, word, 6], zeros, zeros, hidden, hidden]), np.array([0, 3])) for word in (7, 8)
        ]
        try:
            return torch.equal(*(self(collate(probe, np.arange(1), self.device)) for probe in probes))
        except (RuntimeError, ValueError):
            return False
