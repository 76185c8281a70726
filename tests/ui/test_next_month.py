"""Labels, label files, the pairing and the reading choices when a table is replaced."""

import polars as pl
import pytest

from engine.data.log import Log
from engine.errors import ChoiceNeeded, KatmatchError
from engine.io.answer_files import labels_for
from engine.io.table_formats import table_bytes
from store import labels as stored
from store.home import create_project
from tests.conftest import ANALYST, EXPERT, SAMPLES, true_pairs
from tests.ui.test_changing_tables import LABELLED, NO_IDS, PEOPLE, labelled_project, renamed, standing, upload
from ui.workflow.data import uploads
from ui.workflow.data.preparation import start_preparing
from ui.workflow.label import answers, batches
from ui.workflow.label.book import label_book
from ui.workflow.rules import drafts


def balance(frame, start):
    return frame.with_columns(balance=pl.Series([f"{start + 17 * n}.50" for n in range(len(frame))]))


def compare(project, *columns):
    uploads.pair_by_hand(project, uploads.current_setup(project), [([name], [name]) for name in columns])


def pair(workspace, left, right):
    return workspace.records.locate(pl.Series([left]), pl.Series([right]), "The test")


@pytest.mark.parametrize("frame", [PEOPLE, NO_IDS])
def test_only_compared_values_matter(frame):
    project = labelled_project(balance(frame, 100))
    compare(project, "name", "city")
    assert standing(upload(project, balance(frame.reverse(), 900))) == (LABELLED, 0)
    assert standing(upload(project, balance(frame, 5).rename({"balance": "owed in May"}))) == (LABELLED, 0)
    assert standing(upload(project, renamed(balance(frame, 7), "Bob Roy", "Bo Kay")))[1] == 1


def test_namesakes_without_ids_are_told_apart_by_their_other_columns():
    frame = pl.DataFrame({"name": ["Ann Lee"] * 2 + ["Anne Lee", "Bob Roy"], "city": ["Rome", "Oslo", "Oslo", "Rome"]})
    project = labelled_project(balance(frame, 100), [(1, 2)])
    compare(project, "name")
    workspace = upload(project, balance(frame.reverse(), 900))
    assert workspace.records.id_frame(label_book(workspace).training.pairs).rows() == [("2", "3")]
    assert len(label_book(upload(project, frame.select("name"))).flags) == 1


def test_identical_rows_keep_their_labels_in_any_order():
    frame = NO_IDS[[0, 0, 0, 1, 2, 3]]
    project = labelled_project(frame, [(0, 1), (1, 2), (2, 3)])
    workspace = upload(project, frame[[4, 0, 5, 1, 3, 2]])
    book = label_book(workspace)
    assert (workspace.records.id_frame(book.training.pairs).rows(), book.flags) == (
        [("2", "4"), ("4", "6"), ("5", "6")],
        [],
    )


def test_a_flag_shows_what_changed_and_many_are_kept_or_dismissed_at_once():
    project = labelled_project(PEOPLE, [(0, 1), (2, 3), (4, 5), (6, 7)])
    moved = PEOPLE.with_columns(pl.col("city").replace("Rome", "Roma")).filter(pl.col("id") != "p7")
    workspace = upload(project, moved)
    *changed, gone = label_book(workspace).flags
    assert [(one.column, one.then, one.now) for one in changed[0].found.left.changes] == [("city", "Rome", "Roma")]
    assert len(changed) == 2 and gone.found.key is None

    kept = batches.keep(workspace, ANALYST, changed)
    batches.dismiss(workspace, ANALYST, [gone])
    book = label_book(workspace)
    assert (len(book.training), book.flags, {one.author for _, one in book.events}) == (3, [], {"Expert"})
    with pytest.raises(KatmatchError, match="dealt with those labels meanwhile"):
        batches.keep(workspace, EXPERT, changed)
    batches.set_withdrawn(workspace, ANALYST, kept.action, ANALYST.name, True)
    assert len(label_book(workspace).flags) == 2
    assert len(label_book(upload(project, PEOPLE)).training) == 4


def test_undo_takes_neither_a_flagged_label_nor_an_import():
    workspace = upload(labelled_project(PEOPLE), PEOPLE)
    with pytest.raises(KatmatchError, match="no answer here"):
        answers.undo(workspace, EXPERT)
    answers.answer(workspace, EXPERT, pair(workspace, "p4", "p5"), "match")
    changed = upload(workspace.project, renamed(PEOPLE, "Cy Dunn", "Cyril Dunn"))
    with pytest.raises(KatmatchError, match="Nothing was undone"):
        answers.undo(changed, EXPERT)
    assert standing(changed) == (LABELLED, 1)

    (batch,) = stored.batches(changed.project)
    with pytest.raises(KatmatchError, match="Only an expert"):
        batches.set_withdrawn(changed, ANALYST, batch.action, batch.author, True)
    for withdrawn in (True, False, True, False):
        batches.set_withdrawn(changed, EXPERT, batch.action, batch.author, withdrawn)
        assert standing(changed) == (set() if withdrawn else LABELLED, 1)


@pytest.mark.parametrize("format", ["csv", "xlsx", "parquet"])
def test_a_label_file_carries_everything(format):
    workspace = upload(labelled_project(PEOPLE, [(0, 1), (6, 7)]), PEOPLE)
    answers.answer(workspace, ANALYST, pair(workspace, "p0", "p2"), "unsure")
    answers.answer(workspace, ANALYST, pair(workspace, "p2", "p3"), "match", "check")
    answers.answer(workspace, ANALYST, pair(workspace, "p0", "p1"), "no_match")
    later = PEOPLE.filter(pl.col("id") != "p7")
    exported = batches.export_labels(upload(workspace.project, later))
    assert exported["flagged"].to_list() == ["no"] * 4 + ["yes"]

    other, content = upload(create_project("Other"), later.reverse()), table_bytes(exported, format)
    receipt = batches.import_labels(other, EXPERT, f"labels.{format}", content)
    assert "Imported 5 labels" in receipt.done and "changed or gone: 1." in receipt.cautions[0]
    said = ["label", "purpose", "author", "role", "time", "flagged"]
    assert batches.export_labels(other).select(said).equals(exported.select(said))
    assert batches.import_labels(other, EXPERT, f"labels.{format}", content).action is None
    assert standing(upload(other.project, PEOPLE)) == ({("Ann Lee", "Anne Lee"), ("Dee Moss", "Di Moss")}, 0)


def test_an_export_finds_its_records_after_a_sort_and_teaches_no_check_answer():
    workspace = upload(labelled_project(NO_IDS), NO_IDS)
    answers.answer(workspace, EXPERT, pair(workspace, "5", "6"), "match", "check")
    exported, other = (
        batches.export_labels(workspace),
        upload(create_project("Sorted"), NO_IDS[[7, 0, 5, 2, 4, 1, 6, 3]]),
    )
    batches.import_labels(other, EXPERT, "labels.csv", table_bytes(exported, "csv"))
    assert standing(other) == (LABELLED, 0)
    for use, expected in (("learning", [("2", "6"), ("4", "8")]), ("overruling", [("2", "6"), ("3", "5"), ("4", "8")])):
        labels = labels_for(use, exported, other.records, "labels.csv", Log())
        assert sorted(other.records.id_frame(labels.pairs).rows()) == expected

    strangers = upload(create_project("Strangers"), NO_IDS.with_columns(pl.col("name").str.reverse()))
    with pytest.raises(KatmatchError, match="not in these tables"):
        batches.import_labels(strangers, EXPERT, "labels.csv", table_bytes(exported, "csv"))


def test_a_bare_file_of_row_numbers_is_refused_after_a_sort():
    frame = pl.read_csv(SAMPLES / "people" / "left.csv", infer_schema=False)
    rows = {id: row for row, id in enumerate(frame["id"], 1)}
    lines = [f"{rows[a]},{rows[b]},yes" for a, b in sorted(true_pairs(SAMPLES / "people"))[:40] if a < b]
    content = "\n".join(["left_id,right_id,label", *lines, *(f"{n},{n + 300},no" for n in range(1, 20))]).encode()
    workspace = upload(create_project("Rows"), frame.drop("id"))
    assert "by row number" in batches.import_labels(workspace, EXPERT, "labels.csv", content).cautions[0]
    shuffled = upload(workspace.project, frame.drop("id").sample(fraction=1, shuffle=True, seed=0))
    with pytest.raises(KatmatchError, match="may have been sorted"):
        batches.import_labels(shuffled, EXPERT, "labels.csv", content)


def test_an_import_says_what_it_left_out():
    workspace = upload(create_project("People"), PEOPLE)
    content = b"left_id,right_id,label\np0,p1,yes\np2,p3,unsure\np4,p5,no\np6,gone,yes\np6,p7,\n"
    receipt = batches.import_labels(workspace, EXPERT, "labels.csv", content)
    assert receipt.done == "Imported 3 labels from labels.csv: 1 match, 1 no match, 1 unsure."
    assert "“gone”" in receipt.cautions[0] and "having no label: 1 row" in receipt.cautions[1]


def test_a_file_gives_an_analyst_no_experts_authority():
    workspace = upload(labelled_project(PEOPLE), PEOPLE)
    forged = batches.export_labels(workspace).with_columns(label=pl.lit("no"), time=pl.lit("2999-01-01"))
    batches.import_labels(workspace, ANALYST, "labels.csv", table_bytes(forged, "csv"))
    assert label_book(workspace).overruling.match.tolist() == [True, True]


def test_a_renamed_header_keeps_the_pairing_the_labels_and_the_rules(workspace, desk):
    project, right = workspace.project, pl.read_csv(SAMPLES / "products" / "right.csv", infer_schema=False)
    upload(project, right.rename({"title": "Artikel"}), "right")
    start_preparing(project, EXPERT, uploads.current_setup(project))
    moved = upload(project, right.rename({"title": "Artikel"}), "right")
    assert [one.name for one in moved.records.attributes] == [one.name for one in workspace.records.attributes]
    assert ("Artikel",) in [one.right for one in moved.records.attributes]
    assert (len(label_book(moved).training), label_book(moved).flags) == (60, [])
    rule_set = drafts.on_changed_columns(moved, desk.version.rule_set)
    assert moved.decisions(rule_set).counts == workspace.decisions(desk.version.rule_set).counts


def test_a_lost_column_takes_only_its_own_comparison_with_it():
    project = upload(create_project("People"), balance(PEOPLE, 100)).project
    compare(project, "name", "city")
    setup = upload(project, balance(PEOPLE, 100).drop("city")).setup
    assert ([one.name for one in setup.attributes], uploads.lapsed(project, setup)) == (["name"], ["city"])


def test_an_encoding_is_chosen_once():
    def use(content):
        uploads.use_table(project, 0, uploads.keep_file(project, "list.csv", content))
        return uploads.stored_uploads(project)[0].read(project).cells["name"][0]

    project, text = create_project("Old Mac"), "id,name\n1,{}\n2,Ann\n"
    assert use(text.format("Zoë Müller").encode("mac-roman")) != "Zoë Müller"
    uploads.use_table(project, 0, uploads.with_encoding(uploads.stored_uploads(project)[0], "mac-roman"))
    for name, encoding in (("André", "mac-roman"), ("Bob", "ascii"), ("Søren", "mac-roman"), ("Łukasz", "utf-8")):
        assert use(text.format(name).encode(encoding)) == name
    with pytest.raises(ChoiceNeeded):
        use(b"id,name\n1,Ann\n1,Bob\n")
