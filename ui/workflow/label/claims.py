"""The pair on each person's screen, so that people who answer at once get different ones."""

import threading
import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field

from engine.data.answers import Purpose
from engine.data.pairs import NO_PAIRS, Pairs
from store.labels import Queue
from ui.workflow.label.book import label_book
from ui.workflow.users import User
from ui.workflow.workspace import Workspace

CLAIM_SECONDS = 600


@dataclass
class _Claims:
    held: dict[tuple[str, Queue], tuple[Pairs, float]] = field(default_factory=dict)
    lock: threading.Lock = field(default_factory=threading.Lock)


_CLAIMS: dict[tuple[str, str, Purpose], _Claims] = defaultdict(_Claims)
"""These are no cache: they must outlast a workspace that has been put out of memory."""


def purpose_of(queue: Queue) -> Purpose:
    return "check" if queue == "check" else "train"


def claim(
    workspace: Workspace, user: User, queue: Queue, choose: Callable[[Pairs], Pairs], among: Pairs | None = None
) -> Pairs:
    """The user's pair, until it is answered or leaves `among`. `choose` picks a new one, avoiding those of others."""
    claims = _claims(workspace, queue)
    with claims.lock:
        pair, _ = claims.held.pop((user.name, queue), (NO_PAIRS, 0))
        answered = label_book(workspace).answers[purpose_of(queue)]
        if not len(pair) or int(pair.keys[0]) in answered or (among is not None and pair not in among):
            fresh = (
                held
                for (name, _), (held, since) in claims.held.items()
                if name != user.name and time.monotonic() - since < CLAIM_SECONDS
            )
            pair = choose(sum(fresh, NO_PAIRS))
        claims.held[user.name, queue] = pair, time.monotonic()
        return pair


def claim_first(workspace: Workspace, user: User, queue: Queue, waiting: Pairs) -> Pairs:
    return claim(workspace, user, queue, lambda taken: waiting[: len(taken) + 1].without(taken)[:1], waiting)


def hand_back(workspace: Workspace, user: User, queue: Queue, pair: Pairs) -> None:
    """Makes this the user's next pair."""
    claims = _claims(workspace, queue)
    with claims.lock:
        claims.held[user.name, queue] = pair, time.monotonic()


def _claims(workspace: Workspace, queue: Queue) -> _Claims:
    return _CLAIMS[str(workspace.project.folder), workspace.setup.key, purpose_of(queue)]
