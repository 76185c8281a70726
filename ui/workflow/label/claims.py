"""The pair on each person's screen, so that people who answer at once get different ones."""

import threading
import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field

from engine.data.pairs import NO_PAIRS, Pairs
from store.labels import Purpose
from ui.workflow.label.book import label_book
from ui.workflow.users import User
from ui.workflow.workspace import Workspace

CLAIM_SECONDS = 600


@dataclass
class _Claims:
    held: dict[str, tuple[Pairs, float]] = field(default_factory=dict)
    lock: threading.Lock = field(default_factory=threading.Lock)


_CLAIMS: dict[tuple[str, str, Purpose], _Claims] = defaultdict(_Claims)
"""These are no cache: they must outlast a workspace that has been put out of memory."""


def claim(workspace: Workspace, user: User, purpose: Purpose, choose: Callable[[Pairs], Pairs]) -> Pairs:
    """The user's pair, until it is answered. `choose` picks a new one, avoiding those that others hold."""
    claims = _claims(workspace, purpose)
    with claims.lock:
        pair, _ = claims.held.pop(user.name, (NO_PAIRS, 0))
        if not len(pair) or int(pair.keys[0]) in label_book(workspace).answers[purpose]:
            fresh = (held for held, since in claims.held.values() if time.monotonic() - since < CLAIM_SECONDS)
            pair = choose(sum(fresh, NO_PAIRS))
        claims.held[user.name] = pair, time.monotonic()
        return pair


def hand_back(workspace: Workspace, user: User, purpose: Purpose, pair: Pairs) -> None:
    """Makes this the user's next pair."""
    claims = _claims(workspace, purpose)
    with claims.lock:
        claims.held[user.name] = pair, time.monotonic()


def _claims(workspace: Workspace, purpose: Purpose) -> _Claims:
    return _CLAIMS[str(workspace.project.folder), workspace.setup.key, purpose]
