"""`learn --hif` here, then `apply` on a machine that has neither the pretrained model nor a network."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import polars as pl

from benchmarks.paper.synonyms import write_synonyms
from engine.pipeline import prepare_for
from engine.rules.evaluator import decide
from engine.rules.files import read_rule_set
from engine.schema.tables import read_table


def katmatch(*arguments, **environment):
    command = [sys.executable, "-m", "ui", *map(str, arguments)]
    return subprocess.run(
        command, env=os.environ | environment, capture_output=True, text=True, cwd=Path(__file__).parents[3]
    )


def test_rules_that_use_hif_travel_with_their_weights(tmp_path):
    now, later = write_synonyms(tmp_path / "now", 200), write_synonyms(tmp_path / "later", 100, seed=1)
    (tmp_path / "export").mkdir()
    learning = "--simulate", now / "matches.csv", "--hif", "--out", tmp_path / "export" / "rules.json"
    learned = katmatch("learn", now / "left.csv", now / "right.csv", *learning)
    assert learned.returncode == 0, learned.stderr
    rule_set = read_rule_set(tmp_path / "export" / "rules.json")
    assert rule_set.uses_hif and rule_set.hif.file in learned.stderr

    moved = shutil.move(tmp_path / "export", tmp_path / "elsewhere")
    applying = (
        "apply",
        moved / "rules.json",
        later / "left.csv",
        later / "right.csv",
        "--draft",
        "--out",
        moved / "m.csv",
    )
    applied = katmatch(*applying, HF_HUB_OFFLINE="1", HF_HUB_CACHE=str(tmp_path / "empty"), OMP_NUM_THREADS="1")
    assert applied.returncode == 0, applied.stderr
    found = set(pl.read_csv(moved / "m.csv").select("left_id", "right_id").iter_rows())
    truth = set(pl.read_csv(later / "matches.csv").iter_rows())
    assert 2 * len(found & truth) / (len(found) + len(truth)) > 0.9  # Names alone give 0.63, and all of them are new.

    scorer = prepare_for(rule_set, [read_table(later / "left.csv"), read_table(later / "right.csv")], moved).scorer
    here = decide(rule_set, scorer)
    assert set(scorer.records.id_frame(here.pairs[here.where("match")]).iter_rows()) == found

    (moved / rule_set.hif.file).unlink()
    refused = katmatch(*applying)
    assert refused.returncode == 2 and rule_set.hif.file in refused.stderr
