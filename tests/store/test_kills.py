"""Short versions of `benchmarks.durability` and `benchmarks.team`, against the real server."""

from benchmarks.app_client import prepared_sample
from benchmarks.durability import survive
from benchmarks.team import label_together


def test_nothing_acknowledged_is_lost_to_sigkill(workspace):
    counts = survive(workspace.project, prepared_sample(1), kills=2)
    assert counts["server kills"] and counts["labels acknowledged"]


def test_ten_people_get_different_pairs_and_lose_nothing(workspace):
    load = label_together(workspace.project, people=10, each=2)
    assert (load.acknowledged, load.lost, load.asked_twice) == (20, 0, 0)
