import pytest

from engine.blocking.candidates import settings_for
from engine.learning.learner import prepare
from engine.schema.tables import make_table
from tests.engine.makers import sample
from ui.workflow import last_search


@pytest.fixture
def scorer(tmp_path, monkeypatch):
    monkeypatch.setattr(last_search, "user_cache_path", lambda name: tmp_path / "cache" / name)
    monkeypatch.setattr(last_search, "WORTH_KEEPING", 0)
    return sample("people")[0].scorer


def test_only_the_same_records_and_settings_get_the_kept_candidates(scorer):
    records, settings, marked = scorer.records, settings_for(scorer.records), scorer.candidates[:7]
    last_search.keep(records, settings, marked)
    assert last_search.kept_or_found(records, settings).keys.tolist() == marked.keys.tolist()
    assert len(last_search.kept_or_found(records, settings.model_copy(update={"neighbours": 5}))) > 1000
    cells = records.tables[0].cells.clone()
    cells[0, "city"] = "Elsewhere"
    assert len(last_search.kept_or_found(prepare(make_table("left.csv", cells), None).records, settings)) > 1000


@pytest.mark.parametrize("spoilt", ["cache", "cache/katmatch/last-search.npz"])
def test_a_spoilt_cache_changes_nothing(scorer, tmp_path, spoilt):
    (tmp_path / spoilt).parent.mkdir(parents=True, exist_ok=True)
    (tmp_path / spoilt).write_bytes(b"PK\x03\x04 broken")
    settings = settings_for(scorer.records)
    assert len(last_search.kept_or_found(scorer.records, settings)) == len(scorer.candidates)
    last_search.keep(scorer.records, settings, scorer.candidates)
