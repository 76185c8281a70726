"""The features that Magellan generates for a set, on its labelled pairs: magellan_measures.py FOLDER

The last line of output is JSON: the features' names, and pairs a second at the better of one process and one a core.
"""

import json
import os
import sys
import time
from pathlib import Path

import pandas as pd
import py_entitymatching as em


def main(folder):
    left, right, pairs = (pd.read_csv(Path(folder, f"{name}.csv")) for name in ("left", "right", "pairs"))
    pairs = pairs[["left_id", "right_id"]].reset_index(names="_id")
    em.set_key(left, "id")
    em.set_key(right, "id")
    about = {"key": "_id", "ltable": left, "rtable": right, "fk_ltable": "left_id", "fk_rtable": "right_id"}
    for name, value in about.items():
        em.set_property(pairs, name, value)
    features = em.get_features_for_matching(left, right, validate_inferred_attr_types=False).query(
        "left_attribute != 'id'"
    )

    def seconds(processes):
        start = time.perf_counter()
        em.extract_feature_vecs(pairs, feature_table=features, show_progress=False, n_jobs=processes)
        return time.perf_counter() - start

    rate = len(pairs) / min(seconds(1), seconds(os.cpu_count()))
    print(json.dumps({"features": features.feature_name.tolist(), "rate": rate}))


if __name__ == "__main__":
    main(sys.argv[1])
