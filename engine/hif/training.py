"""The training loop. It sees no labels, and stops by its own loss on records that it holds out."""

import copy
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from engine.data.arrays import Bools, Ints
from engine.hif.losses import Guesser, contrast_loss, recovery_loss
from engine.hif.network import Network
from engine.hif.rows import NOBODY, Rows
from engine.hif.settings import Round, Settings

_MOST_HELD_OUT = 512


@dataclass(frozen=True, eq=False)
class Corpus:
    rows: Rows
    twins: Ints
    """For each record, the one that very likely describes the same thing, or else itself."""
    rivals: Ints
    """For each record, one that looks like it but very likely is something else, or else itself."""


class Learner(nn.Module):
    """The network with all that only training needs."""

    vectors: Tensor

    def __init__(self, corpus: Corpus, settings: Settings) -> None:
        super().__init__()
        self.corpus, self.settings = corpus, settings
        self.network = Network(corpus.rows.attributes, settings)
        self.guesser = Guesser(settings.size, settings.width, settings.word_size)
        self.register_buffer("vectors", torch.from_numpy(corpus.rows.vectors).float(), persistent=False)
        self.prints = corpus.rows.fingerprints()
        self.main = int(np.argmax([len(np.unique(column)) for column in self.prints.T]))
        """The most varied attribute, such as a title. Stray values mostly end up there."""

    def loss(self, chosen: Ints, rng: np.random.Generator) -> Tensor:
        settings, rows, prints = self.settings, self.corpus.rows[chosen], self.prints[chosen]
        first, gone = self._corrupted(rows, rng)
        loss = settings.recovery * recovery_loss(self.guesser, first, self.vectors, rows, gone & (prints != 0))
        if not settings.contrast:
            return loss
        copies = np.where(rng.random(len(chosen)) < settings.twins, self.corpus.twins[chosen], chosen)
        second, _ = self._corrupted(self.corpus.rows[copies], rng)
        ours, theirs = prints.T, self.prints[copies].T
        # Equal values are right picks for each other, which keeps the rest of the record out of their embedding.
        same = (ours[:, :, None] == theirs[:, None]) | (theirs[:, :, None] == theirs[:, None])
        filled = (ours != 0) & (theirs != 0)
        by_value = first.transpose(0, 1), second.transpose(0, 1), same & filled[:, :, None], theirs != 0
        itself = np.asarray(same.all(axis=0)) | (self.corpus.twins[chosen][:, None] == chosen)
        filled_somewhere = np.asarray(theirs.any(axis=0, keepdims=True))
        by_record = first.flatten(1)[None], second.flatten(1)[None], itself[None], filled_somewhere
        contrast = contrast_loss(*by_value, settings.temperature) + contrast_loss(*by_record, settings.temperature)
        return loss + settings.contrast * contrast

    def _corrupted(self, rows: Rows, rng: np.random.Generator) -> tuple[Tensor, Bools]:
        """The embeddings of a noisy copy, and which values have left their place."""
        settings, home, shape = self.settings, np.arange(rows.attributes), (len(rows), rows.attributes)
        elsewhere = np.where(rng.random(shape) < 0.7, self.main, rng.integers(rows.attributes, size=shape))
        targets = np.where(rng.random(shape) < settings.move, elsewhere, home)
        # A record without its main attribute can seldom be recognised.
        chances = np.where((home == self.main) & bool(settings.contrast), settings.mask / 4, settings.mask)
        targets[rng.random(shape) < chances] = NOBODY
        noisy = rows.rearranged(targets, rng.random(rows.words.shape) < settings.drop)
        return self.network.read(noisy, self.vectors), targets != home


def fit(
    corpus: Corpus, settings: Settings, seed: int, report: Callable[[Round], None], device: str | None = None
) -> Learner:
    """The learner, on the CPU, as it stood after its best round. It trains on a GPU, if there is one."""
    rng = np.random.default_rng(seed)
    training, held_out = split(corpus.twins, rng)
    size = min(settings.batch, max(8 * settings.batch // corpus.rows.attributes, 16))
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        learner = Learner(corpus, settings).to(device or torch.accelerator.current_accelerator(check_available=True))
    # At the full rate PROP's attention saturates within a few steps, on whichever attribute it began with.
    slow = {learner.network.query.weight, learner.network.key.weight}
    groups = [{"params": one, "lr": settings.rate / (20 if one in slow else 1)} for one in learner.parameters()]
    optimiser = torch.optim.Adam(groups, weight_decay=settings.decay, fused=True)
    total = settings.rounds * settings.steps
    schedule = torch.optim.lr_scheduler.LambdaLR(optimiser, lambda step: min((step + 1) / 10, 1 - step / (total + 1)))
    allowed = np.isin(corpus.rivals, training)

    def step() -> Tensor:
        drawn = rng.choice(training, min(size, len(training)), replace=False)
        rivals = corpus.rivals[drawn[: size // 2]][allowed[drawn[: size // 2]]]
        both = np.concatenate([rivals, drawn])
        loss = learner.loss(both[np.sort(np.unique(both, return_index=True)[1])][:size], rng)
        optimiser.zero_grad()
        torch.autograd.backward(loss)
        optimiser.step()
        schedule.step()
        return loss.detach()

    @torch.no_grad()
    def check() -> float:
        noise = np.random.default_rng(seed)  # The same in every round, so that rounds compare.
        batches = np.array_split(held_out, -(-len(held_out) // size)) * max(1, _MOST_HELD_OUT // 2 // len(held_out))
        return float(torch.stack([learner.loss(batch, noise) for batch in batches]).mean())

    best, best_round, weights = np.inf, 0, learner.state_dict()
    with _one_thread():
        for number in range(settings.rounds):
            result = Round(float(torch.stack([step() for _ in range(settings.steps)]).mean()), check())
            report(result)
            if result.held_out < best:
                best, best_round, weights = result.held_out, number, copy.deepcopy(learner.state_dict())
            elif number - best_round >= settings.patience:
                break
    learner.load_state_dict(weights)
    return learner.cpu()


def split(twins: Ints, rng: np.random.Generator) -> tuple[Ints, Ints]:
    """About a tenth of the records are held out, each together with its twin."""
    order = rng.permutation(len(twins))
    drawn = order[: np.clip(len(twins) // 16, 2, _MOST_HELD_OUT // 2)]
    held = np.isin(order, drawn) | np.isin(twins[order], drawn)
    return order[~held], order[held]


@contextmanager
def _one_thread() -> Iterator[None]:
    """Steps are too small to gain from more. One leaves room for labelling, and makes the sums' order fixed."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)
