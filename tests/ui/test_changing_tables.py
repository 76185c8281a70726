import io

import polars as pl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from engine.data.pairs import Pairs
from engine.errors import KatmatchError
from engine.io.table_formats import write_pages
from store import versions
from store.home import create_project
from tests.conftest import EXPERT, SAMPLES
from ui.workflow.data import uploads
from ui.workflow.data.preparation import prepare_project
from ui.workflow.label import answers, batches
from ui.workflow.label.book import label_book
from ui.workflow.rules import approvals, drafts
from ui.workflow.workspace import open_workspace

NAMES = ["Ann Lee", "Anne Lee", "Bob Roy", "Rob Roy", "Cy Dunn", "Cyd Dunn", "Di Moss", "Dee Moss"]
PEOPLE = pl.DataFrame({"id": [f"p{n}" for n in range(8)], "name": NAMES, "city": ["Rome"] * 4 + ["Oslo"] * 4})
NO_IDS = PEOPLE.drop("id")
LABELLED = {("Ann Lee", "Anne Lee"), ("Bob Roy", "Rob Roy")}


def upload(project, frame, side="left", format="csv"):
    write_pages(buffer := io.BytesIO(), [frame], format, tuple(frame.columns))
    content = buffer.getvalue()
    uploads.use_table(project, int(side == "right"), uploads.keep_file(project, f"{side}.{format}", content))
    project.save_settings(hif_wanted=False)
    prepare_project(project, lambda share, message: None, uploads.current_setup(project).key)
    return open_workspace(project)


def labelled_project(frame, pairs=((0, 1), (2, 3))):
    workspace = upload(create_project("People"), frame)
    ids = workspace.records.tables[0].ids
    content = "left_id,right_id,label\n" + "".join(f"{ids[a]},{ids[b]},1\n" for a, b in pairs)
    batches.import_labels(workspace, EXPERT, "labels.csv", content.encode())
    return workspace.project


def standing(workspace):
    """The names in each label that counts, and how many labels are flagged."""
    book, records = label_book(workspace), workspace.records
    cells = records.tables[0].cells
    names = next(column for column in cells if column.is_in(NAMES).any())[records.rows]
    pairs = book.training.pairs
    return {tuple(sorted(pair)) for pair in zip(names[pairs.a], names[pairs.b], strict=True)}, len(book.flags)


def renamed(frame, old, new):
    return frame.with_columns(pl.col("name").replace(old, new))


@pytest.mark.parametrize(
    ("before", "after", "kept"),
    [
        (PEOPLE, PEOPLE.reverse(), 2),
        (PEOPLE, PEOPLE.with_columns(team=pl.lit("red")).rename({"id": "ID", "city": "town"}), 2),
        (PEOPLE, PEOPLE.drop("city"), 2),
        (PEOPLE, renamed(PEOPLE, "Bob Roy", "Bo Kay"), 1),
        (PEOPLE, PEOPLE.filter(pl.col("id") != "p3"), 1),
        (PEOPLE, PEOPLE.with_columns(pl.col("id").replace("p3", "p9")), 1),
        (PEOPLE, NO_IDS[[2, 3, 0, 1]].with_columns(id=PEOPLE["id"][:4]), 0),
        (PEOPLE, NO_IDS[[2, 3, 0, 1]].with_columns(id=PEOPLE["id"][:4]).rename({"name": "person"}), 0),
        (PEOPLE, NO_IDS.reverse(), 2),
        (NO_IDS, PEOPLE.reverse(), 2),
        (NO_IDS, NO_IDS.reverse().rename({"name": "NAME"}), 2),
        (NO_IDS, renamed(NO_IDS, "Bob Roy", "Bo Kay").reverse(), 1),
        (NO_IDS, NO_IDS[[2, 0, 3, 1]].rename({"name": "person"}), 2),
        (NO_IDS, pl.concat([NO_IDS.reverse(), NO_IDS[[2]]]), 2),
    ],
)
def test_labels_follow_their_records_or_are_flagged(before, after, kept):
    project = labelled_project(before)
    names, flagged = standing(upload(project, after))
    assert names <= LABELLED
    assert (len(names), flagged) == (kept, 2 - kept)
    assert standing(upload(project, before, format="xlsx")) == (LABELLED, 0)


@settings(max_examples=12, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.permutations(range(8)), st.integers(5, 8), st.booleans())
def test_no_order_or_removal_moves_a_label(order, count, with_ids):
    frame = PEOPLE if with_ids else NO_IDS
    after = frame[order[:count]]
    expected = {pair for pair in LABELLED if set(pair) <= set(after["name"])}
    assert standing(upload(labelled_project(frame), after)) == (expected, 2 - len(expected))


def test_a_flag_goes_only_when_the_same_records_are_labelled_again():
    changed = upload(labelled_project(PEOPLE), renamed(PEOPLE, "Bob Roy", "Bo Roy").reverse())
    answers.answer(changed, EXPERT, Pairs.from_keys([label_book(changed).flags[0].found.key]), "match")
    assert not label_book(changed).flags

    moved_up = upload(labelled_project(NO_IDS), NO_IDS[[0, 1, 4, 5]])
    assert label_book(moved_up).flags[0].found.key is None
    batches.import_labels(moved_up, EXPERT, "labels.csv", b"left_id,right_id,label\n3,4,1\n")
    assert standing(moved_up) == ({("Ann Lee", "Anne Lee"), ("Cy Dunn", "Cyd Dunn")}, 1)


def test_a_new_file_keeps_the_chosen_id_column():
    frame = PEOPLE.with_columns(badge=pl.Series([f"x{7 * n}" for n in range(8)]))
    project = upload(create_project("People"), frame).project
    uploads.use_table(project, 0, uploads.with_id(uploads.stored_uploads(project)[0], "badge"))
    assert upload(project, frame.reverse()).records.tables[0].id_column == "badge"
    assert upload(project, PEOPLE).records.tables[0].id_column == "id"


def test_added_rows_keep_labels_and_approvals(workspace, desk):
    approvals.approve_set(desk, workspace, "Signed")
    right = pl.read_csv(SAMPLES / "products" / "right.csv", infer_schema=False)
    grown = upload(workspace.project, pl.concat([right.head(50).with_columns(id="new" + pl.col("id")), right]), "right")
    head = versions.head(grown.project)
    assert head.rule_set.status == "approved" and grown.suits(head.rule_set)
    assert len(drafts.standing(grown.project, head.rule_set)) == len(head.rule_set.rules)
    assert batches.export_labels(grown).equals(batches.export_labels(workspace))


@pytest.mark.parametrize(
    ("ids", "written", "meant"),
    [
        (["12", "13"], " 12\N{NO-BREAK SPACE}", "12"),
        (["12", "13"], "12.0", "12"),
        (["12.0", "13.0"], "12", "12.0"),
        (["=a", "b"], "'=a", "=a"),
        (["007", "013"], "7", "007"),
        (["12", "12.0"], "12.0", "12.0"),
        (["12", "12.0"], " 12", None),
        (["007", "13"], "7", None),
        (["9007199254740992", "13"], "9007199254740992.0", None),
    ],
)
def test_ids_in_a_label_file_are_restored_where_that_is_safe(ids, written, meant):
    workspace = upload(create_project("Ids"), PEOPLE.head(3).with_columns(id=pl.Series([*ids, "999"])))
    content = f"left_id,right_id,label\n{written},999,1\n".encode()
    if meant is None:
        with pytest.raises(KatmatchError, match="unknown id"):
            batches.import_labels(workspace, EXPERT, "labels.csv", content)
    else:
        batches.import_labels(workspace, EXPERT, "labels.csv", content)
        assert workspace.records.id_frame(label_book(workspace).training.pairs).rows() == [(meant, "999")]


def test_a_damaged_file_replaces_no_table_but_one_that_is_stored_still_opens(workspace):
    project, before = workspace.project, uploads.stored_uploads(workspace.project)[0]
    cut = b'id,name\n1,"Acme, Inc"\n2,"Beta'
    with pytest.raises(KatmatchError, match="seems cut off"):
        uploads.use_table(project, 0, uploads.keep_file(project, "cut.csv", cut))
    assert uploads.stored_uploads(project)[0] == before
    assert len(uploads.keep_file(project, "cut.csv", cut).read(project)) == 2
