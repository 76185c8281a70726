"""Marks the heavy stages that a cluster may take over. On one machine, the mark changes nothing."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from functools import wraps
from types import MappingProxyType
from typing import Any, ParamSpec, TypeVar

P = ParamSpec("P")
R = TypeVar("R")
StandIns = Mapping[Callable[..., Any], Callable[..., Any]]

STAND_INS: ContextVar[StandIns] = ContextVar("stand_ins", default=MappingProxyType({}))


def splittable(stage: Callable[P, R]) -> Callable[P, R]:
    """`engine.distributed.stages` calls this stage on parts of its input, and must get the same result."""

    @wraps(stage)
    def run(*arguments: P.args, **options: P.kwargs) -> R:
        result: R = STAND_INS.get().get(run, stage)(*arguments, **options)
        return result

    return run


@contextmanager
def standing_in(stand_ins: StandIns) -> Iterator[None]:
    token = STAND_INS.set(stand_ins)
    try:
        yield
    finally:
        STAND_INS.reset(token)
