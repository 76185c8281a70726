"""Splink, from files to clusters, without labels: splink_job.py MODEL FOLDER OUT CUT...

For each cut, a match weight, it writes `table,id,cluster` to OUT/CUT.csv. Two tables get their single best links.
"""

import sys
from pathlib import Path

import pandas as pd
import splink_models
from splink import DuckDBAPI, Linker, SettingsCreator


def main(name, folder, out, *cuts):
    paths = {side: path for side in ("left", "right") if (path := Path(folder, f"{side}.csv")).exists()}
    parts = [
        pd.read_csv(path, dtype=str, keep_default_na=False, na_values="").assign(side=side[0].upper())
        for side, path in paths.items()
    ]
    frame = pd.concat(parts, ignore_index=True)
    del parts
    frame["unique_id"] = frame.side + frame.pop("id")
    model = getattr(splink_models, name.replace("-", "_"))(frame)

    database = DuckDBAPI()
    linker = Linker(
        [database.register(part, dataset_display_name=side) for side, part in frame.groupby("side")],
        SettingsCreator(
            link_type="link_only" if len(paths) == 2 else "dedupe_only",
            comparisons=model.comparisons,
            blocking_rules_to_generate_predictions=model.blocking,
            retain_matching_columns=False,
        ),
    )
    linker.training.estimate_probability_two_random_records_match(model.certain, recall=model.recall)
    linker.training.estimate_u_using_random_sampling(max_pairs=model.random_pairs, seed=0)
    for block in model.training:
        linker.training.estimate_parameters_using_expectation_maximisation(
            block, estimate_without_term_frequencies=True
        )
    scored = linker.inference.predict(threshold_match_weight=min(map(int, cuts)))
    columns = """if(side = 'L', 'left', 'right') AS "table", unique_id[2:] AS id, cluster_id AS cluster"""
    for cut in map(int, cuts):
        if len(paths) == 2:
            clusters = linker.clustering.cluster_using_single_best_links(scored, ["L", "R"], threshold_match_weight=cut)
        else:
            clusters = linker.clustering.cluster_pairwise_predictions_at_threshold(scored, threshold_match_weight=cut)
        clusters.as_duckdbpyrelation().project(columns).write_csv(str(Path(out, f"{cut}.csv")))


if __name__ == "__main__":
    main(*sys.argv[1:])
