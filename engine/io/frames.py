"""Frames that are already in memory."""

from collections.abc import Mapping
from numbers import Number

import pandas as pd
import polars as pl

from engine.data.headers import unique_names
from engine.errors import KatmatchError
from engine.io.layout import Sheet
from engine.io.structured import parquet_sheet


def frame_sheet(frame: pd.DataFrame | pl.DataFrame) -> Sheet:
    """Its cells as text. Columns of numbers are marked as such, so that 1.234 is not ambiguous."""
    if isinstance(frame, pd.DataFrame):
        names, columns = unique_names(map(str, frame.columns)), (column for _, column in frame.convert_dtypes().items())
        frame = pl.DataFrame(
            [
                pl.from_pandas(column if pd.api.types.is_numeric_dtype(column) else column.astype("string")).alias(name)
                for name, column in zip(names, columns, strict=True)
            ]
        )
    if not isinstance(frame, pl.DataFrame):
        raise KatmatchError(f"A table must be a pandas frame, a Polars frame or a path, not {type(frame).__name__}.")
    return parquet_sheet("The frame", frame.lazy())


def record_sheet(record: Mapping[str, object]) -> Sheet:
    """One record, from its values by column."""
    cells = {str(name): [_text(value)] for name, value in record.items()}
    typed = frozenset(str(name) for name, value in record.items() if isinstance(value, Number))
    return Sheet(pl.DataFrame(cells, dict.fromkeys(cells, pl.String)), (), typed)


def _text(value: object) -> str | None:
    if pd.isna([value]).all():
        return None
    whole = isinstance(value, float) and value.is_integer()
    return (f"{value:.0f}" if whole else str(value)).encode(errors="replace").decode()
