"""The folder that the command shares with the workers. It holds arrays as Arrow files, which are mapped, not read."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from uuid import uuid4

import numpy as np
import polars as pl
import pyarrow as pa
from scipy.sparse import csr_array

from engine.data.arrays import Ints
from engine.data.batches import slices
from engine.data.tokens import listing
from engine.errors import KatmatchError

_PAGE_BYTES = 2**25
"""A worker maps about this much of a file at a time. Dask counts mapped pages against its limit on memory."""


@dataclass(frozen=True)
class Shelved:
    """Stands in for an array, a series of texts or a true-or-false matrix, from which only some rows are wanted."""

    path: Path
    shape: tuple[int, ...]
    page_rows: int

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, rows: Ints) -> Any:
        pages, places = np.divmod(rows, self.page_rows)
        parts = [_page(self.path, page).take(places[pages == page]) for page in range(pages.max(initial=0) + 1)]
        taken = pa.concat_arrays(parts)
        if (np.diff(pages) < 0).any():
            taken = taken.take(pages.argsort(kind="stable").argsort())
        if len(self.shape) > 1:
            return listing(np.diff(taken.offsets), taken.flatten().to_numpy(), self.shape[1])
        return pl.Series(taken) if pa.types.is_large_string(taken.type) else taken.to_numpy(zero_copy_only=False)


@dataclass(frozen=True)
class Shelf:
    folder: Path

    def put(self, rows: Any) -> Any:
        """Gives a `Shelved`, which can take the place of `rows` in a task."""
        if isinstance(rows, csr_array):
            whole = pa.LargeListArray.from_arrays(rows.indptr, rows.indices)
        else:
            whole = (
                rows.to_arrow(compat_level=pl.CompatLevel.oldest()) if isinstance(rows, pl.Series) else pa.array(rows)
            )
        page_rows = 1 + len(whole) * _PAGE_BYTES // (whole.nbytes + 1)
        return Shelved(
            self._write(whole.type, (whole[page] for page in slices(len(whole), page_rows))), rows.shape, page_rows
        )

    def set_aside(self, texts: pl.Series) -> pl.Series:
        """The same series, taking memory only while it is read."""
        whole = texts.rechunk().to_arrow(compat_level=pl.CompatLevel.newest())
        return pl.Series(_page(self._write(whole.type, [whole]), 0)).alias(texts.name)

    def _write(self, type: Any, pages: Iterable[Any]) -> Path:
        path, schema = self.folder / f"{uuid4().hex}.arrow", pa.schema({"rows": type})
        try:
            with pa.ipc.new_file(str(path), schema) as file:
                for page in pages:
                    file.write(pa.record_batch([page], schema=schema))
        except OSError as error:
            raise KatmatchError(f"Could not write in {self.folder.parent} ({error}). That disk needs room.") from error
        return path


def _page(path: Path, number: int) -> Any:
    return pa.ipc.open_file(pa.memory_map(str(path))).get_batch(number).column(0)
