"""Bounded batches of work, spread over every core. NumPy, SciPy, Polars and RapidFuzz all release the GIL."""

import threading
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Generic, Self, TypeVar, overload

import polars as pl

from engine.data.stages import STAND_INS

CORES = pl.thread_pool_size()

T = TypeVar("T")
R = TypeVar("R")


def slices(length: int, size: int) -> list[slice]:
    """At least one slice, so that empty input gives an empty result of the right shape."""
    return [slice(start, start + size) for start in range(0, max(length, 1), size)]


def in_parallel(work: Callable[[T], R], items: Iterable[T]) -> list[R]:
    listed = list(items)
    if len(listed) < 2 or CORES < 2:
        return [work(item) for item in listed]
    with ThreadPoolExecutor(CORES, initializer=STAND_INS.set, initargs=(STAND_INS.get(),)) as pool:
        return list(pool.map(work, listed))


class once(Generic[R]):
    """`functools.cached_property` for values that threads share: the first computes, the others wait for it."""

    def __init__(self, compute: Callable[[Any], R]) -> None:
        self.compute, self.name, self.__doc__ = compute, compute.__name__, compute.__doc__

    @overload
    def __get__(self, instance: None, owner: type) -> Self: ...
    @overload
    def __get__(self, instance: object, owner: type) -> R: ...
    def __get__(self, instance: object, owner: type) -> Self | R:
        if instance is None:
            return self
        held = vars(instance)
        with held.setdefault(f"_{self.name}_lock", threading.Lock()):
            if self.name not in held:
                held[self.name] = self.compute(instance)
        value: R = held[self.name]
        return value
