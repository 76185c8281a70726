"""Katmatch's side of two comparisons that have no command: own_steps.py first-pair FOLDER, or measures FOLDER NAMES"""

import os
import sys
import time
from statistics import median

_MAGELLAN = {
    "jac_qgm_3_qgm_3": "jaccard_letters",
    "cos_dlm_dc0_dlm_dc0": "cosine_words",
    "mel": "monge_elkan",
    "lev_dist": "edit_distance",
    "lev_sim": "edit_similarity",
    "exm": "exact",
    "anm": "relative_difference",
}


def first_pair(folder: str) -> None:
    from benchmarks.sets import read_set
    from engine.data.labels import NO_LABELS
    from engine.learning.active_sampler import next_pair
    from engine.pipeline import prepare

    prepared = prepare(read_set(folder))
    print(prepared.records.id_frame(next_pair(prepared.pool(), NO_LABELS)).row(0))


def measures(folder: str, *features: str) -> None:
    """Prints pairs a second. Each run starts from the tables, so it pays for splitting their text."""
    from benchmarks.sets import DATA, read_set
    from engine.cleaning.records import line_up
    from engine.io.label_files import read_pairs
    from engine.measures.catalogue import Measure
    from engine.measures.metrics import METRICS
    from engine.measures.scorer import compare
    from engine.schema.column_pairing import pair_columns

    wanted = [Measure(METRICS[_MAGELLAN[kind]], column) for column, _, kind in (one.split("_", 2) for one in features)]
    tables = read_set(folder)
    attributes = pair_columns(tables)
    pairs = read_pairs(DATA / folder / "pairs.csv", line_up(tables, attributes))

    def seconds() -> float:
        start = time.perf_counter()
        compare(line_up(tables, attributes), wanted, pairs)
        return time.perf_counter() - start

    print(len(pairs) / median(seconds() for _ in range(5)))


if __name__ == "__main__":
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # As the command does.
    (first_pair if sys.argv[1] == "first-pair" else measures)(*sys.argv[2:])
