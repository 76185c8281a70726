"""Results that are worth keeping while a project is open."""

import threading
from collections.abc import Callable, Hashable
from functools import wraps
from typing import Concatenate, ParamSpec, TypeVar
from weakref import WeakKeyDictionary

from cachetools import LRUCache

from engine.data.labels import Labels
from engine.data.pairs import Pairs
from engine.rules.document import RuleSet

Owner = TypeVar("Owner")
P = ParamSpec("P")
R = TypeVar("R")


def remembered(most: int = 4) -> Callable[[Callable[Concatenate[Owner, P], R]], Callable[Concatenate[Owner, P], R]]:
    """Keeps a function's `most` latest results for as long as its first argument lives, usually a workspace.

    Each is computed once, however many users ask. The other arguments must hold all else that it depends on.
    """

    def decorate(compute: Callable[Concatenate[Owner, P], R]) -> Callable[Concatenate[Owner, P], R]:
        caches: WeakKeyDictionary[Owner, tuple[LRUCache[Hashable, R], threading.RLock]] = WeakKeyDictionary()

        @wraps(compute)
        def recall(owner: Owner, /, *args: P.args, **kwargs: P.kwargs) -> R:
            cache, lock = caches.setdefault(owner, (LRUCache(most), threading.RLock()))
            key = _key((args, tuple(kwargs.items())))
            with lock:
                if key not in cache:
                    cache[key] = compute(owner, *args, **kwargs)
                return cache[key]

        return recall

    return decorate


def _key(argument: object) -> Hashable:
    match argument:
        case RuleSet():
            return argument.digest
        case Pairs():
            return argument.keys.tobytes()
        case Labels():
            return argument.pairs.keys.tobytes(), argument.match.tobytes()
        case tuple() | list():
            return tuple(map(_key, argument))
    return argument
