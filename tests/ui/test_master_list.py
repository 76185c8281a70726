"""A project's master list: ids from delivery to delivery, clusters by hand, survivors and look-up."""

from dataclasses import dataclass

import polars as pl
import pytest

from engine.data.pairs import Pairs
from engine.entities import doubts
from engine.errors import KatmatchError
from engine.measures.catalogue import parse_measure
from engine.rules import edits
from engine.rules.document import Survivor
from engine.rules.files import is_signed
from engine.rules.tree import Question
from store import archive, sweeping
from store import deliveries as stored
from store.home import create_project
from tests.conftest import ANALYST, EXPERT
from tests.engine.entities.made import frame, rules
from ui.workflow.data import uploads
from ui.workflow.data.preparation import prepare_project
from ui.workflow.label import batches
from ui.workflow.projects import lifecycle
from ui.workflow.results import clusters, deliveries, merging, tables
from ui.workflow.results.lookup import look_up
from ui.workflow.rules import approvals, drafts
from ui.workflow.workspace import open_workspace

HEADER = "id|email|phone|city"
ROWS = (
    *(f"a{n}|ann@x.org|212-555-0101|{city}" for n, city in enumerate(("Leeds", "LEEDS", "York"))),
    *(f"b{n}|bob@x.org|212-555-0202|{city}" for n, city in enumerate(("Hull", "Bath", "Ely"))),
    "c|cy@x.org|212-555-0303|Wells",
    "d|ann@x.org|212-555-0999|Derby",
    "e|eve@x.org|212-555-0999|Ripon",
)


@dataclass
class Steward:
    """Works on a project whose rules match an equal email or phone."""

    project: object

    @classmethod
    def of(cls, *tables):
        steward = cls(create_project("People"))
        steward.project.save_settings(hif_wanted=False)
        steward.upload(*tables)
        steward.adopt_rules()
        return steward

    def upload(self, *tables):
        for place, table in enumerate(tables):
            kept = uploads.keep_file(self.project, f"{'abc'[place]}.csv", table.write_csv().encode())
            uploads.use_table(self.project, place, kept)
        prepare_project(self.project, lambda share, message: None, uploads.current_setup(self.project).key)

    def adopt_rules(self):
        records = self.workspace.records
        made = rules(
            {"email": "email", "phone": "phone"}, {"level:email": 3}, {"level:phone": 3}, tables=len(records.tables)
        )
        fitting = {"attributes": records.attributes, "reading": records.reading, "clusters": {"support": 0.5}}
        self.desk.save(made.changed(**fitting, candidates=self.workspace.prepared.settings), "imported", "")

    @property
    def workspace(self):
        return open_workspace(self.project)

    @property
    def desk(self):
        (desk := drafts.Desk(self.project, EXPERT)).open()
        return desk

    @property
    def outcome(self):
        return tables.outcome(self.workspace, self.desk.version.rule_set)

    @property
    def master(self):
        return deliveries.master_list(self.workspace, self.desk.version, self.outcome)

    @property
    def ids(self):
        return dict(self.master.cluster_frame.select("id", "cluster").iter_rows())

    @property
    def groups(self):
        return sorted(self.master.cluster_frame.group_by("cluster").agg(pl.col("id").sort().str.join(" "))["id"])

    def at(self, id):
        return self.workspace.records.ids.index_of(id)

    def deliver(self):
        return deliveries.deliver(self.workspace, ANALYST, self.desk.version, self.outcome)

    def join(self, one, other):
        ends = (self.outcome.clusters[self.at(id)] for id in (one, other))
        return clusters.join(self.workspace, EXPERT, self.outcome, *ends)

    def why(self, one, other):
        return doubts.why_apart(self.outcome, Pairs.of([self.at(one)], [self.at(other)]))


@pytest.fixture
def steward():
    return Steward.of(frame(HEADER, *ROWS))


def test_ids_outlast_a_new_table_new_rules_and_an_archive(steward):
    first = steward.ids
    steward.deliver()
    steward.upload(frame(HEADER, "f|fay@x.org||", "b9|bob@x.org||", *ROWS[:0:-1]).filter(pl.col("id") != "c"))
    assert (steward.ids["a1"], steward.ids["b9"]) == (first["a0"], first["b0"])
    changes = steward.master.lineage.changes
    assert {("new", steward.ids["f"], None), ("gone", None, first["c"])} <= set(changes[:, :3].iter_rows())
    for _ in range(2):  # The merged list first, and then its changes.
        assert steward.deliver().lineage.changes.equals(changes) and len(stored.deliveries(steward.project)) == 2
    drafts.edit(steward.desk, edits.set_verdict(steward.desk.version.rule_set, "1", "no_match"))
    assert (
        steward.ids["b1"] == first["b0"]
        and ("split", steward.ids["b9"]) in steward.master.lineage.changes[:, :2].rows()
    )

    with steward.project.reading() as db:
        assert not [path for path in sweeping.spare_files(steward.project, db) if path.suffix == ".parquet"]
    copy = Steward(lifecycle.import_project(EXPERT, "a.zip", archive.write_archive(steward.project)))
    copy.upload()
    assert copy.ids == steward.ids


def test_ids_outlast_another_id_column_and_a_further_table(steward):
    steward.join("b0", "c")
    before = steward.deliver().cluster_frame["cluster"]
    (upload,) = uploads.stored_uploads(steward.project)
    uploads.save_uploads(steward.project, [upload.changed(number_rows=True)])
    steward.upload()
    assert steward.master.cluster_frame["cluster"][:6].equals(before[:6])
    steward.upload(frame(HEADER, *ROWS), frame(HEADER, "x|bob@x.org|212-555-0202|Hull", "y|yan@x.org|212-555-0707|Rye"))
    steward.adopt_rules()
    assert steward.ids["x"] == before[3]


def test_other_tables_get_new_ids_and_a_delivery_can_be_taken_back_or_come_from_a_file(steward):
    steward.deliver()
    first = steward.ids
    steward.upload(frame(HEADER, *(f"z{row}" for row in ROWS)))
    assert "0 of its 9 records" in deliveries.standing(steward.workspace, steward.outcome).mismatch
    assert not set(steward.deliver().lineage.ids) & set(first.values())
    last = stored.deliveries(steward.project)[0]
    with pytest.raises(KatmatchError, match="Only an expert"):
        deliveries.take_back(steward.workspace, ANALYST, last)
    deliveries.take_back(steward.workspace, EXPERT, last)
    with pytest.raises(KatmatchError, match="meanwhile"):
        deliveries.take_back(steward.workspace, EXPERT, last)
    steward.upload(frame(HEADER, *ROWS))
    assert steward.ids == first
    with pytest.raises(KatmatchError, match=r"old\.csv is of other tables"):
        deliveries.take_ids(steward.workspace, EXPERT, steward.outcome, "old.csv", b"table,id,cluster\nleft,q,7\n")
    deliveries.take_ids(steward.workspace, EXPERT, steward.outcome, "old.csv", b"table,id,cluster\nleft,b1,7\n")
    assert steward.ids["b0"] == "7"


def test_any_member_finds_its_cluster(steward):
    def found(query):
        rows = clusters.listed(steward.workspace, steward.master, steward.outcome, query, False)
        return steward.master.lineage.ids[rows["cluster"].to_numpy()].to_list()

    ids = steward.ids
    assert found("b2") == found("ELY bob") == found(ids["b0"].lower()) == [ids["b0"]]
    assert found("c")[0] == ids["c"] and ids["c"] not in found("") and found("nobody") == []
    assert found("")[-1] == ids["b0"]


def test_joining_splitting_and_undoing(steward):
    steward.join("a0", "b0")
    together = next(group for group in steward.groups if "a0" in group)
    assert together.startswith("a0 a1 a2 b0 b1 b2")
    split = clusters.split(steward.workspace, EXPERT, steward.outcome, [steward.at(id) for id in ("b0", "b1", "b2")])
    assert "b0 b1 b2" in steward.groups
    batches.set_withdrawn(steward.workspace, EXPERT, split.action, EXPERT.name, True)
    assert together in steward.groups
    clusters.split(steward.workspace, EXPERT, steward.outcome, [steward.at("b2")])
    assert together.replace(" b2", "") in steward.groups
    steward.join("b2", "a0")
    assert together in steward.groups


def test_a_match_across_clusters_says_why(steward):
    outside = "a0" if steward.ids["d"] == steward.ids["e"] else "e"
    assert "pairs between the two clusters" in steward.why("d", outside)
    never = [(Question(parse_measure("level:email"), 3, False), False)]
    drafts.edit(steward.desk, edits.add_rule(steward.desk.version.rule_set, "no_match", never))
    assert "Rule E1 says that" in steward.why("a0", "e")
    steward.join("a0", "e")
    assert "a0 a1 a2 d e" in steward.groups
    clusters.split(steward.workspace, EXPERT, steward.outcome, [steward.at("e")])
    assert "are labelled “no match”" in steward.why("a0", "e")


def test_a_join_that_the_rules_cannot_hold_is_refused():
    steward = Steward.of(frame(HEADER, ROWS[0], ROWS[6], ROWS[8]), frame(HEADER, ROWS[1], ROWS[3]))
    drafts.edit(steward.desk, steward.desk.version.rule_set.edited(linkage="one_to_one"))
    for other, said in (("a0", "a second partner"), ("e", "one table only")):
        with pytest.raises(KatmatchError, match=said):
            steward.join("c", other)
    steward.join("c", "b0")
    assert steward.groups == ["a0 a1", "b0 c", "e"]


def test_a_survivor_is_an_edit_that_is_signed_and_decides_no_pair(steward):
    outcome, longest = steward.outcome, Survivor(column="city", keep="longest")
    with pytest.raises(KatmatchError, match="Only an expert"):
        merging.choose(drafts.Desk(steward.project, ANALYST, steward.desk.seen), steward.master, longest)
    assert "keeps the longest “city”. That changes" in merging.choose(steward.desk, steward.master, longest)
    assert steward.outcome is outcome
    contest = merging.contest(steward.master, "city", merging.disputed(steward.master, "city"))
    assert "Ely" in contest.filter(Cluster=steward.ids["b0"])["Rather than"].item()
    approvals.approve_set(steward.desk, steward.workspace, "")
    signed = steward.desk.version.rule_set
    assert is_signed(signed) and not is_signed(signed.changed(survivors=()))
    assert drafts.merged(signed, signed.edited(survivors=())).survivors == (longest,)


def test_the_form_searches_every_table_and_leaves_no_trace(home):
    steward = Steward.of(*(frame(HEADER, *ROWS[start::3]) for start in range(3)))
    workspace, rule_set = steward.workspace, steward.desk.version.rule_set
    files = {path: path.read_bytes() for path in home.rglob("*") if path.is_file()}
    hits = look_up(workspace, rule_set, {"email": "BOB@x.org", "phone": "", "city": "Ripon"})
    found = [(workspace.records.references[hit.record], hit.verdict) for hit in hits]
    assert (
        sorted(found[:3]) == [("a:b0", "match"), ("b:b1", "match"), ("c:b2", "match")] and ("c:e", "no_match") in found
    )
    with pytest.raises(KatmatchError, match="at least one field"):
        look_up(workspace, rule_set, {"email": " "})
    assert files == {path: path.read_bytes() for path in home.rglob("*") if path.is_file()}
