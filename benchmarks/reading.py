"""Time and memory to read, clean and pair a folder's left.csv and right.csv: python -m benchmarks.reading FOLDER"""

import resource
import sys
import time
from pathlib import Path

from benchmarks.sets import read_set
from engine.schema.column_pairing import pair_columns


def seconds(folder: Path) -> float:
    start = time.perf_counter()
    pair_columns(read_set(str(folder.absolute())))
    return time.perf_counter() - start


if __name__ == "__main__":
    first = seconds(Path(sys.argv[1]))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e9 if sys.platform == "darwin" else 1e6)
    print(f"first {first:.3f} s, again {seconds(Path(sys.argv[1])):.3f} s, peak {peak:.2f} GB")
