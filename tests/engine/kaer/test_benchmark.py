import pytest

from benchmarks.floors import Floors
from benchmarks.kaer.report import report
from benchmarks.kaer.sets import VARIANTS, DataSet
from benchmarks.kaer.targets import TARGETS
from benchmarks.kaer.trials import read_trials, run, write_trials
from benchmarks.sets import DATA
from engine.kaer.options import TrainOptions


def test_a_run_that_is_too_weak_or_too_slow_misses_its_target():
    def misses(f1, seconds, cpu_seconds):
        TARGETS[0].check([{"f1": f1, "seconds": seconds, "cpu_seconds": cpu_seconds}], floors := Floors())
        return floors.missed

    assert misses(88.0, 100, 190) == misses(88.0, 500, 100) == []
    assert misses(87.9, 130, 250) == [
        "abt-buy with 100 labels, F1: 87.90 is below 88",
        "abt-buy with 100 labels, seconds: 130.00 is above 120",
    ]


@pytest.mark.skipif(not (DATA / "itunes-amazon").exists(), reason="needs the benchmark sets")
def test_a_prepared_trial_gives_the_same_result(tiny_encoders, tmp_path):
    data, options = DataSet("itunes-amazon"), TrainOptions(encoder=tiny_encoders["bert"], epochs=1, warm_start="none")
    trials = [data.trial(variant, options, 32, "valid") for variant in ("plain", "cst+pct")]
    assert len(VARIANTS) == 10
    assert [one.settings.prompting for one in trials] == ["space", "constrained"]
    assert [one.entries[0][0].column_type for one in trials] == [None, "song"]
    write_trials(trials, tmp_path / "trials.xz")
    results = [run(one) for one in read_trials(tmp_path / "trials.xz")]
    assert results[1]["wrong"] == run(trials[1])["wrong"]
    assert f"| cst+pct | {results[1]['f1']:.1f} |" in report(results)
