import pytest

from benchmarks.kaer.report import report
from benchmarks.kaer.sets import DATA, VARIANTS, DataSet
from benchmarks.kaer.trials import read_trials, run, write_trials
from engine.kaer.options import TrainOptions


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
