"""Small files that would unpack to many gigabytes are refused by a process that may not have them."""

import os
import subprocess
import sys
import zipfile

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter

from engine.io import limits
from tests.conftest import ROOT

READER = """
import resource, sys
from pathlib import Path
resource.setrlimit(resource.RLIMIT_DATA, (10**9, 10**9))
from engine.errors import KatmatchError
from engine.schema.tables import read_table
for name in sys.argv[1:]:
    try:
        read_table(Path(name))
    except KatmatchError as error:
        print(error)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux enforces this limit.")
def test_files_past_the_limits_are_refused_under_a_memory_cap(tmp_path):
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(limits.FILE_BYTES + 1)
    with (tmp_path / "one-line.csv").open("wb") as file:
        file.truncate(limits.FILE_BYTES // 2)
    (tmp_path / "long.csv").write_text("a\n" + "1\n" * (limits.ROWS + 9))
    (tmp_path / "ragged.csv").write_text("a," * 1999 + "a\n" + "1\n" * 1_000_000)

    with xlsxwriter.Workbook(tmp_path / "far.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write("A1", "id")
        sheet.write("XFD1048576", "stray")
    with zipfile.ZipFile(tmp_path / "padded.xlsx", "w") as archive:
        archive.writestr("xl/workbook.xml", "")
        archive.getinfo("xl/workbook.xml").file_size = 2 * limits.UNPACKED_BYTES

    repeated = pa.DictionaryArray.from_arrays(np.zeros(100_000, np.int32), ["x" * 500_000])
    pq.write_table(pa.table({"a": repeated}), tmp_path / "repeated.parquet", store_schema=False, write_statistics=False)
    pq.write_table(pa.table({"a": repeated}), tmp_path / "categories.parquet", write_statistics=False)
    lists = pa.ListArray.from_arrays(np.arange(0, 100_001, 2), repeated)
    pq.write_table(pa.table({"a": lists}), tmp_path / "lists.parquet", store_schema=False, write_statistics=False)
    pq.write_table(pa.table({"a": pa.nulls(limits.ROWS + 1)}), tmp_path / "long.parquet")

    files = sorted(path for path in tmp_path.iterdir() if path.is_file())
    environment = os.environ | {"POLARS_MAX_THREADS": "2", "OPENBLAS_NUM_THREADS": "1"}
    read = subprocess.run(
        [sys.executable, "-c", READER, *files], cwd=ROOT, env=environment, capture_output=True, text=True
    )
    refused = [line.split(" is over the limit of ")[0] for line in read.stdout.splitlines()]
    assert refused == [file.name for file in files], read.stderr
