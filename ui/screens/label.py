"""The Label page."""

import streamlit as st

from engine.entities.exports import pair_table
from ui.screens.pair_view import ANSWERS, ask, label_buttons, pair_list, show_pair
from ui.screens.parts import guarded, notice, page_of, prepared_page, table_download, text, upload_box
from ui.screens.session import Visit
from ui.workflow.label import answers
from ui.workflow.label.book import LabelBook, label_book
from ui.workflow.label.snapshots import ID_COLUMN
from ui.workflow.rules import drafts
from ui.workflow.workspace import Workspace


def show() -> None:
    visit, workspace = prepared_page("Label")
    book = label_book(workspace)
    tabs = st.tabs(["Label pairs", "Review labels", "Import and export"], key="label-tab", on_change="rerun")
    for tab, part in zip(tabs, (_label, _review, _files), strict=True):
        if tab.open:
            with tab:
                part(visit, workspace, book)


def _label(visit: Visit, workspace: Workspace, book: LabelBook) -> None:
    main, side = st.columns([3, 1], gap="large")
    with main:
        st.subheader("Do these two records describe the same thing?")
        pair = answers.pair_to_label(workspace, visit.user)
        ask(workspace, pair, "train")
        if len(pair):
            st.caption("Words that the other record lacks are marked. Choose Unsure when the records do not say.")
        else:
            notice(
                "Every candidate pair has been labelled." if len(workspace.pool.pairs) else workspace.prepared.summary
            )
    with side, st.container(border=True):
        labels = book.training
        matches = int(labels.match.sum())
        st.metric("Labels", f"{len(labels):,}")
        st.caption(f"{matches:,} match, {len(labels) - matches:,} no match")
        settled, advice = answers.advice(workspace)
        st.progress(1.0 if settled else min(len(labels) / answers.USUALLY_ENOUGH, 1.0))
        text(advice)
        if st.button("Learn the rules", type="primary" if len(labels) >= 30 else "secondary", width="stretch"):
            with guarded(), st.spinner("Learning"):
                drafts.learn(visit.desk, workspace)
                st.switch_page(visit.pages["Rules"])
        if waiting := len(book.conflicts) + len(book.stale):
            notice(f"{waiting:,} label(s) need a look, under “Review labels”.", "warning")


def _review(visit: Visit, workspace: Workspace, book: LabelBook) -> None:
    if conflicts := book.conflicts:
        st.header("People disagree")
        st.caption("These pairs count as unlabelled until an expert settles them.")
        for purpose, pair, _ in conflicts[page_of(len(conflicts), 3, "conflicts")]:
            with st.container(border=True):
                show_pair(workspace, pair, small=True)
                label_buttons(workspace, pair, f"conflict-{purpose}", purpose)
    if book.stale:
        _stale(workspace, book)

    st.header("Possible mistakes")
    suspects = answers.suspects(workspace)
    st.caption(
        "These labels go against the others. Keep those that are right." if len(suspects) else "None stands out."
    )
    pair_list(workspace, suspects, "suspect")

    st.header("All labels")
    pairs, frame = answers.label_frame(workspace)
    st.caption("Tick a row to correct its label." if len(pairs) else "There are none yet.")
    if len(pairs):
        table = pair_table(workspace.records, pairs, label=frame["label"], author=frame["author"])
        chosen = st.dataframe(table, hide_index=True, on_select="rerun", selection_mode="single-row", placeholder="")
        pair_list(workspace, pairs[chosen.selection.rows], "correct")


def _stale(workspace: Workspace, book: LabelBook) -> None:
    st.header("Records changed")
    st.caption(
        "A record of each of these pairs has changed or gone since it was labelled. The label is kept, but not used."
    )
    for event in book.stale[page_of(len(book.stale), 3, "stale")]:
        with st.container(border=True):
            then = (
                " · ".join(v for k, v in one.items() if v and k != ID_COLUMN)
                for one in (event.left_record, event.right_record)
            )
            text(f"{event.author} labelled {event.left_id} and {event.right_id} “{ANSWERS[event.answer][0]}”.")
            text("They were: " + "  ↔  ".join(then), quiet=True)
            if len(pair := answers.successor(workspace, event)):
                show_pair(workspace, pair, small=True)
                label_buttons(workspace, pair, f"stale-{event.id}", event.purpose)


def _files(visit: Visit, workspace: Workspace, book: LabelBook) -> None:
    def take(name: str, content: bytes) -> None:
        labels = answers.import_labels(workspace, visit.user, name, content)
        visit.notices.append((f"Imported {len(labels):,} labels, of which {labels.match.sum():,} are matches.", "good"))

    st.markdown("A label file has the columns `left_id`, `right_id` and `label` (1 or 0, yes or no, true or false).")
    upload_box("Import labels", "import-labels", take)
    table_download("Export the labels", workspace.project, "labels", lambda: answers.label_frame(workspace)[1])
