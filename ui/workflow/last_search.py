"""`learn` leaves the candidates of large tables for an `apply` to the same ones. They are positions, not values."""

import hashlib
import io
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from zipfile import BadZipFile

import numpy as np
import polars as pl
from platformdirs import user_cache_path

from engine.blocking.candidates import find_candidates
from engine.blocking.word_keys import value_prints
from engine.data.pairs import Pairs
from engine.data.records import Records
from engine.data.search_settings import CandidateSettings
from engine.errors import KatmatchError
from engine.io.writing import write_atomically

WORTH_KEEPING = 200_000
"""Fewer records are searched in under a second."""


def keep(records: Records, settings: CandidateSettings, candidates: Pairs) -> None:
    """Replaces what was kept before. Where nothing can be written, the next command simply searches again."""
    if len(records) < WORTH_KEEPING:
        return
    buffer = io.BytesIO()
    np.savez(buffer, searched=_digest(records, settings), candidates=candidates.keys)
    with suppress(OSError, KatmatchError):
        _file().parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        write_atomically(_file(), buffer.getvalue())


def kept_or_found(records: Records, settings: CandidateSettings) -> Pairs:
    if len(records) >= WORTH_KEEPING:
        with suppress(OSError, ValueError, EOFError, BadZipFile), np.load(_file()) as saved:
            if saved["searched"] == _digest(records, settings):
                return Pairs.from_keys(saved["candidates"])
    return find_candidates(records, settings)


def _file() -> Path:
    return user_cache_path("katmatch") / "last-search.npz"


def _digest(records: Records, settings: CandidateSettings) -> str:
    context = version("katmatch"), pl.__version__, records.spans, settings
    return hashlib.sha256(repr(context).encode() + value_prints(list(records.fields.values())).tobytes()).hexdigest()
