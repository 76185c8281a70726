"""The folder through which tasks hand rows to the next step. A task that runs twice writes the same file twice."""

import json
import secrets
import shutil
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl
import pyarrow as pa

from engine.data.arrays import Ints


@dataclass(frozen=True)
class Shelf:
    folder: Path

    def put(self, name: str, sender: int, rows: pl.DataFrame, receivers: Ints | int = 0) -> None:
        """Leaves each row for its receiver: one Arrow file, with a record batch for each."""
        addresses = np.broadcast_to(receivers, len(rows))
        if (np.diff(addresses) < 0).any():
            order = np.argsort(addresses, kind="stable")
            rows, addresses = rows[order], addresses[order]
        starts = np.flatnonzero(np.diff(addresses, prepend=-1))
        table = rows.to_arrow(compat_level=pl.CompatLevel.oldest()).combine_chunks()
        table = table.replace_schema_metadata({"receivers": json.dumps(addresses[starts].tolist())})
        (self.folder / name).mkdir(exist_ok=True)
        path = self.folder / name / f"{sender}.arrow"
        partial = path.with_suffix(f".{secrets.token_hex(8)}")
        with pa.ipc.new_file(str(partial), table.schema) as writer:
            for start, count in zip(starts, np.diff(starts, append=len(rows)), strict=True):
                writer.write_table(table.slice(start, count))
        partial.replace(path)

    def get(self, name: str, senders: Iterable[int], receiver: int = 0) -> pl.DataFrame:
        """The receiver's rows, in the order of the senders. Naming them makes a missing file an error."""
        batches = []
        for sender in senders:
            with pa.OSFile(str(self.folder / name / f"{sender}.arrow")) as file:
                reader = pa.ipc.open_file(file)
                receivers = json.loads(reader.schema.metadata[b"receivers"])
                if receiver in receivers:
                    batches.append(reader.get_batch(receivers.index(receiver)))
        return pl.DataFrame(pa.Table.from_batches(batches, reader.schema)).rechunk()

    def clear(self, *names: str) -> None:
        for name in names:
            shutil.rmtree(self.folder / name, ignore_errors=True)


def lists(bounds: Ints, numbers: Ints) -> pl.Series:
    """The rows of a sparse matrix as a column."""
    return pl.Series(pa.LargeListArray.from_arrays(bounds.astype(np.int64), numbers))


def items(column: pl.Series) -> Ints:
    """Such a column's numbers, end to end."""
    return column.explode(empty_as_null=False).to_numpy()
