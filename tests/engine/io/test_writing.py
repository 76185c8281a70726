import os
from pathlib import Path

import polars as pl
import pytest

from engine.errors import KatmatchError
from engine.io.cells import read_cells
from engine.io.writing import outputs, write_atomically


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_writing_replaces_a_file_and_keeps_it_private(tmp_path):
    path = tmp_path / "out.csv"
    path.touch(0o600)
    write_atomically(path, b"new")
    assert (contents(tmp_path), path.stat().st_mode & 0o777) == ({"out.csv": b"new"}, 0o600)


def test_missing_folder_is_named(tmp_path):
    with pytest.raises(KatmatchError, match="nowhere does not exist"):
        write_atomically(tmp_path / "nowhere" / "out.csv", b"x")


def test_full_disk_leaves_the_old_file(tmp_path, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    (tmp_path / "out.csv").write_bytes(b"old")
    monkeypatch.setattr("os.fsync", full)
    with pytest.raises(KatmatchError, match="disk is full"):
        write_atomically(tmp_path / "out.csv", b"new")
    assert contents(tmp_path) == {"out.csv": b"old"}


@pytest.mark.parametrize("format", ["csv", "parquet", "xlsx"])
def test_pages_become_one_table_or_leave_the_old_file(tmp_path, format):
    path, frame = tmp_path / f"out.{format}", pl.DataFrame({"id": ["007", "8", "9"], "rule": ["1", "1", "2"]})
    with outputs() as write:
        assert write.table(path, [frame[:0], frame[:2], frame[2:]]) == 3

    def failing():
        yield frame[:1]
        raise KatmatchError("A page was lost.")

    with pytest.raises(KatmatchError), outputs() as write:
        write.file(tmp_path / "other", b"new")
        write.table(path, failing())
    assert read_cells(path).equals(frame) and list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize("failure", [KeyboardInterrupt(), PermissionError(13, "It is open in Excel")])
@pytest.mark.parametrize("step", range(5))
def test_a_failure_at_any_step_of_the_swap_brings_all_old_files_back(tmp_path, monkeypatch, step, failure):
    def replace(source, target):
        assert len({data for name, data in contents(tmp_path).items() if name[0] != "."}) <= 1, "old beside new"
        if next(steps) == step:
            raise failure
        os.rename(source, target)  # noqa: PTH104

    def run():
        with outputs() as write:
            for name in "abc":
                write.file(tmp_path / name, b"new")

    for name in "ac":
        (tmp_path / name).write_bytes(b"old")
    steps = iter(range(100))
    monkeypatch.setattr(Path, "replace", replace)
    with pytest.raises((KeyboardInterrupt, KatmatchError)):
        run()
    assert contents(tmp_path) == dict.fromkeys("ac", b"old")
    run()
    assert contents(tmp_path) == dict.fromkeys("abc", b"new")


def test_standard_output_gets_nothing_of_a_run_that_fails(tmp_path, capfd):
    with pytest.raises(KatmatchError, match="it is a folder"), outputs() as write:
        write.file(Path("/dev/stdout"), b"first")
        write.file(tmp_path, b"x")
    write_atomically(Path("/dev/stdout"), b"second")
    assert capfd.readouterr().out == "second"
