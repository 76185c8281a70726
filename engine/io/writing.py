"""Files appear whole or not at all, and those of one run appear together."""

import errno
import os
import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO

import polars as pl

from engine.errors import KatmatchError
from engine.io.table_formats import format_of, write_pages


class Outputs:
    """The files of a `with outputs()` block, which wait under hidden names until it ends."""

    def __init__(self, cleanup: ExitStack) -> None:
        self._cleanup = cleanup
        self._files: dict[Path, Path] = {}
        self._streams: dict[Path, IO[bytes]] = {}

    def file(self, path: Path, data: bytes) -> None:
        with self._open(path) as file:
            file.write(data)

    def table(self, path: Path, table: pl.DataFrame | Iterable[pl.DataFrame]) -> int:
        """A frame, or one or more pages, as Parquet, xlsx or CSV by the file's name. Gives the number of rows."""
        if isinstance(table, pl.DataFrame):
            table = table.iter_slices(100_000) if len(table) else [table]
        with self._open(path) as file:
            return write_pages(file, table, format_of(path))

    @contextmanager
    def _open(self, path: Path) -> Iterator[IO[bytes]]:
        with _explained(path):
            if path.is_dir():
                raise IsADirectoryError(errno.EISDIR, "")
            # /dev/stdout must be neither replaced nor emptied, even where it leads to a file.
            if path.parent == Path("/dev") or (path.exists() and not path.is_file()):
                self._streams[path] = self._cleanup.enter_context(TemporaryFile())  # noqa: SIM115
                yield self._streams[path]
                return
            self._files[path] = partial = _beside(path, "partial")
            self._cleanup.callback(partial.unlink, missing_ok=True)
            with partial.open("xb") as file:
                if path.exists():  # A private file stays private.
                    partial.chmod(path.stat().st_mode)
                yield file
                file.flush()
                os.fsync(file.fileno())

    def _publish(self) -> None:
        for path, content in self._streams.items():
            content.seek(0)
            with _explained(path), path.open("ab") as stream:
                shutil.copyfileobj(content, stream)
        # No system replaces several files in one step. So the old ones step aside first: even a power cut then
        # leaves no new file beside an old one.
        places = {path: path.resolve() for path in self._files}
        several = len(places) > 1
        aside = {path: _beside(path, "old") for path in places if several and path.exists()}
        with ExitStack() as undo:
            for path, old in aside.items():
                undo.callback(_move_back, old, places[path])
                with _explained(path):
                    places[path].replace(old)
            for path, partial in self._files.items():
                if several:
                    undo.callback(places[path].unlink, missing_ok=True)
                with _explained(path):
                    partial.replace(places[path])
            undo.pop_all()
        for old in aside.values():
            old.unlink()


@contextmanager
def outputs() -> Iterator[Outputs]:
    """If the block ends well, all of its files take their places. After an error or Ctrl+C, none does."""
    with ExitStack() as cleanup:
        yield (waiting := Outputs(cleanup))
        waiting._publish()


def write_atomically(path: Path, data: bytes) -> None:
    """Afterwards `path` holds all of `data`, or what it held before."""
    with outputs() as write:
        write.file(path, data)


def _beside(path: Path, state: str) -> Path:
    return path.resolve().with_name(f".{secrets.token_hex(8)}.{state}")


def _move_back(old: Path, place: Path) -> None:
    if old.exists():
        old.replace(place)


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        advice = {
            errno.ENOSPC: "the disk is full. Free some space and try again",
            errno.EDQUOT: "your disk quota is used up. Free some space and try again",
            errno.ENOENT: f"the folder {path.parent} does not exist. Create it, or choose another",
            errno.EISDIR: "it is a folder. Give a file name",
        }.get(error.errno or 0, f"{error.strerror}. Choose another place")
        raise KatmatchError(f"Could not write {path}: {advice}.") from error
