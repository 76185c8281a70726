"""Cluster ids last from run to run, and never pass to another thing."""

import re
from collections import Counter, defaultdict

import numpy as np
import polars as pl
import pytest

import engine
from engine.entities.cluster_ids import stable_hashes
from engine.entities.lineage import NO_DELIVERY, Lineage
from tests.engine.entities.made import frame, rules

BY_CODE = rules({"code": "identifier"}, {"level:code": 3})


def ids_of(codes, **options):
    """`codes` gives each record, by id, the code that it shares with its cluster."""
    result = engine.run(BY_CODE, pl.DataFrame({"id": list(codes), "code": list(codes.values())}), **options)
    return dict(result.clusters.select("id", "cluster").iter_rows()), result


def grouped(text):
    """“ab c” is a cluster of the records a and b, and one of c."""
    return {id: f"code{group}" for group in text.split() for id in group}


def test_ids_never_change_between_releases():
    assert ids_of(grouped("ab c"))[0] == {"a": "K7699DB4WS2VT2", "b": "K7699DB4WS2VT2", "c": "KNVATSWAQMDNHA"}


def test_a_hash_depends_on_its_own_text_alone():
    texts = ["", "a", "a\0", "abcdefgh", "abcdefghi", "abcdefgh12345678", "12345678abcdefgh", "Müller 北京"]
    together = stable_hashes(pl.Series(texts)).tolist()
    assert together == [stable_hashes(pl.Series([text]))[0] for text in texts]
    assert len(set(together[1:2] + together[3:])) == len(texts) - 2


def test_deleting_and_sorting_rows_leaves_other_clusters_alone():
    before, after = ids_of(grouped("ab cde f g"))[0], ids_of(grouped("g f dc ba"))[0]
    assert [after[id] for id in "abfg"] == [before[id] for id in "abfg"]
    assert after["c"] not in before.values()
    assert all(re.fullmatch("K[0-9A-Z]{13}", id) for id in after.values())


def test_rows_without_ids_are_known_by_their_values():
    table = frame("name|code", "Ann|x1", "Anne|x1", "Bob|y2", "Cy|z3")
    before, after = (engine.cluster(BY_CODE, some, number_rows=True) for some in (table, table[[3, 2]]))
    assert after["cluster"].to_list() == before["cluster"][[3, 2]].to_list()
    with pytest.raises(engine.KatmatchError, match="has no id column"):
        engine.run(BY_CODE, table, number_rows=True, previous=before)


def test_the_same_id_in_two_tables_is_two_records():
    link = rules({"code": "identifier"}, {"level:code": 3}, tables=2)
    assert engine.cluster(link, frame("id|code", "1|aa"), frame("id|code", "1|bb"))["cluster"].n_unique() == 2


def test_an_id_follows_the_largest_overlap_and_changes_are_listed():
    old, first = ids_of(grouped("abc de f ghi jk l"))
    new, result = ids_of(grouped("ab c defx ghiy l z"), previous=first.clusters)
    assert [new[id] for id in "adfgl"] == [old[id] for id in "addgl"]
    assert not {new["c"], new["z"]} & set(old.values())
    assert result.changes.rows() == [
        ("new", new["z"], None, 1),
        ("merged", new["d"], old["f"], 1),
        ("split", new["c"], old["a"], 1),
        ("gone", None, old["j"], 2),
    ]


def test_an_id_that_loses_a_merge_does_not_stay_with_a_lesser_part():
    old, first = ids_of(grouped("abc defg"))
    new, _ = ids_of(grouped("abdefg c"), previous=first.clusters)
    assert new["a"] == old["d"] and old["a"] not in new.values()


def test_numbers_of_the_first_release_and_ids_that_a_spreadsheet_has_shortened_are_handed_on():
    previous = frame("Table|ID|Cluster", "left|7|1", "left|8|1", "left|9|2")
    assert ids_of({"007": "aa", "008": "aa", "009": "bb"}, previous=previous)[0] == {"007": "1", "008": "1", "009": "2"}


@pytest.mark.parametrize(
    ("rows", "said"),
    [
        (["left|x|1", "left|y|1"], "of other tables: 0 of its 2 records"),
        (["crm|a|1"], "of other tables: it names “crm”"),
        (["left|a|1", "left|a|2"], "“a” of the table “left” more than once"),
        (["left|a|"], "an empty “cluster”"),
        ([], "lists no records"),
    ],
)
def test_a_wrong_previous_file_is_refused(rows, said):
    with pytest.raises(engine.KatmatchError, match=said):
        ids_of(grouped("ab c"), previous=frame("table|id|cluster", *rows))


def test_other_tables_with_the_same_ids_are_refused_but_other_rules_are_not():
    def by(code):
        return {str(n): f"c{code(n)}" for n in range(120)}

    previous = ids_of(by(lambda n: n // 4))[1].clusters
    with pytest.raises(engine.KatmatchError, match="its ids seem to name other records"):
        ids_of(by(lambda n: n % 30), previous=previous)
    for code in (lambda n: n, lambda n: n // 40):
        assert set(ids_of(by(code), previous=previous)[0].values()) & set(previous["cluster"])


def lineage(thing, previous):
    first = {}
    cluster = np.array([first.setdefault(one, at) for at, one in enumerate(thing.values())])
    return Lineage(np.zeros(len(thing), np.int8), stable_hashes(pl.Series(list(thing))), cluster, previous)


@pytest.mark.parametrize("seed", range(3))
def test_a_year_of_additions_deletions_edits_and_sorting(seed):
    rng, previous = np.random.default_rng(seed), NO_DELIVERY
    thing, before, retired = {f"r{n}": rng.integers(60) for n in range(150)}, {}, set()
    for _ in range(12):
        now = lineage(thing, previous)
        members = defaultdict(set)
        for record, id in zip(thing, now.ids, strict=True):
            members[id].add(record)
        assert len(members) == len(set(thing.values())) and not retired & set(members) and not now.mismatch
        listed = {change: set(own["previous"]) for (change,), own in now.changes.group_by("change")}
        for id, were in before.items():
            overlaps = Counter({one: len(were & own) for one, own in members.items()})
            if id in members:
                assert overlaps[id] == max(overlaps.values()) > 0
            else:
                assert id in listed["merged" if overlaps.total() else "gone"]
            assert were not in members.values() or members[id] == were
        backwards = lineage(dict(reversed(thing.items())), previous)
        assert backwards.ids.reverse().equals(now.ids) and backwards.changes.equals(now.changes)
        assert lineage(thing, now.delivery).changes.is_empty()
        retired |= set(before) - set(members)
        before, previous = members, now.delivery
        # The source reuses the ids of deleted records, and some edits are undone a month later.
        thing |= {f"r{n}": rng.integers(80) for n in rng.integers(200, size=25)}
        thing = {record: thing[record] for record in rng.permutation(list(thing))[15:].tolist()}
