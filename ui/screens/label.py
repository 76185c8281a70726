"""The Label page."""

from functools import partial

import streamlit as st

from engine.rules.wording import counted
from ui.screens import label_batches
from ui.screens.frame import prepared_page, tabs
from ui.screens.pair_view import ask, label_buttons, pair_grid, pair_list, show_pair
from ui.screens.parts import guarded, notice, page_of, table_download, text
from ui.screens.session import Visit
from ui.workflow.label import answers, batches
from ui.workflow.label.book import LabelBook, label_book
from ui.workflow.rules import drafts
from ui.workflow.workspace import Workspace


def show() -> None:
    visit, workspace = prepared_page("Label")
    parts = {"Label pairs": _label, "Review labels": _review, "Import and export": _files}
    book = label_book(workspace)
    tabs({title: partial(part, visit, workspace, book) for title, part in parts.items()})


def _label(visit: Visit, workspace: Workspace, book: LabelBook) -> None:
    main, side = st.columns([3, 1], gap="large")
    with main:
        st.subheader("Do these two records describe the same thing?")
        pair = answers.pair_to_label(workspace, visit.user)
        ask(workspace, pair, "label")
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
                visit.lead_to("Rules")
        if waiting := len(book.conflicts) + len(book.flags):
            notice(f"Not in use: {counted(waiting, 'label')}. See “Review labels”.", "warning")


def _review(visit: Visit, workspace: Workspace, book: LabelBook) -> None:
    if conflicts := book.conflicts:
        st.header("People disagree")
        st.caption("These pairs count as unlabelled until an expert settles them.")
        for purpose, pair, _ in conflicts[page_of(len(conflicts), 3, "conflicts")]:
            with st.container(border=True):
                show_pair(workspace, pair, small=True)
                label_buttons(workspace, pair, f"conflict-{purpose}", purpose)
    label_batches.show_flags(visit, workspace, book)

    st.header("Possible mistakes")
    suspects = answers.suspects(workspace)
    st.caption(
        "These labels go against the others. Keep those that are right." if len(suspects) else "None stands out."
    )
    pair_list(workspace, suspects, "suspect")

    st.header("All labels")
    pairs, said = answers.label_list(workspace)
    st.caption("The latest come first. Tick a row to correct its label." if len(pairs) else "There are none yet.")
    if len(pairs):
        pair_grid(workspace, pairs, "correct", lambda pair: None, **said.to_dict())


def _files(visit: Visit, workspace: Workspace, book: LabelBook) -> None:
    st.header("Export")
    table_download("Every label", workspace.project, "labels", lambda: batches.export_labels(workspace))
    left_out = f" Left out: {counted(book.dismissed, 'dismissed label')}." * bool(book.dismissed)
    st.caption(
        "The file has each answer with its author and time, unsure and flagged ones and those of checks and tests "
        f"too. It also holds a copy of each labelled record, by which the record is found again.{left_out}"
    )
    st.header("Import")
    label_batches.import_box(visit, workspace, "import-labels")
    label_batches.show_log(visit, workspace)
