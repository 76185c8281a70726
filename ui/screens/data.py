"""The Data page."""

from collections.abc import Callable
from dataclasses import replace

import polars as pl
import streamlit as st

from engine.blocking import candidates
from engine.data.table import Table
from engine.entities.exports import cells
from engine.errors import ChoiceNeeded, quoted
from engine.io.encoding import ENCODINGS, encoding_name
from engine.schema.profiles import profiles
from store.project import Project
from ui.screens.hif_panel import hif_panel
from ui.screens.parts import (
    act,
    choose,
    guarded,
    html,
    job_progress,
    link,
    notice,
    on_value,
    project_page,
    showing,
    text,
    upload_box,
)
from ui.screens.session import Visit
from ui.workflow.data import uploads
from ui.workflow.data.preparation import preparing_job, start_preparing
from ui.workflow.data.uploads import Setup, Side, Upload
from ui.workflow.workspace import Workspace, open_workspace

TYPES = {
    "boolean": "one of two values",
    "word": "one word",
    "short_text": "a few words",
    "medium_text": "a line of text",
}


def show() -> None:
    visit, project = project_page("Data")
    status = st.container()
    for side, column in zip(uploads.SIDES, st.columns(2, border=True), strict=True):
        with column, guarded():
            _table(visit, project, side)
    setup = uploads.current_setup(project)
    if setup is None:
        status.markdown("Upload two tables to link their records, or one to find its duplicates.")
        return
    _pairing(project, setup)
    workspace = open_workspace(project)
    with status:
        _next_step(visit, project, setup, workspace)
    if workspace:
        _lonely(workspace)
    hif_panel(visit, project, workspace)


def _table(visit: Visit, project: Project, side: Side) -> None:
    def use(upload: Upload) -> None:
        visit.unread.pop(side, None)
        try:
            uploads.use_table(project, side, upload)
        except ChoiceNeeded:
            visit.unread[side] = upload

    upload = uploads.stored_upload(project, side)
    st.subheader("Left table" if side == "left" else "Right table" if upload else "Right table (only for linking)")
    if side in visit.unread:
        try:
            visit.unread[side].read(project)
        except ChoiceNeeded as error:
            notice(str(error), "warning")
            choice = choose("How should it be read?", {one: one.label for one in error.choices}, key=f"choice-{side}")
            chosen = replace(visit.unread[side], options=visit.unread[side].options.choosing(choice))
            st.button("Read it this way", f"read-{side}", type="primary", on_click=act(use, chosen))
    if upload:
        table = upload.read(project)
        html('<p class="km-text"><b>{}</b>: {} records</p>', table.name, f"{len(table):,}")
        text(" ".join(table.notes), quiet=True)
        for warning in filter(None, (table.damage, *table.warnings)):
            notice(warning, "warning")
        _profile(table)
        key = showing(f"id-{side}", table.id_column or "")
        ids = {"": "None: number the rows"} | {name: name for name in table.cells.columns}
        choose(
            "Id column", ids, key=key, on_change=on_value(key, lambda name: use(uploads.with_id(upload, name or None)))
        )
        if table.encoding:
            _encoding(table.encoding, side, lambda codec: use(uploads.with_encoding(upload, codec)))
        with st.expander("First rows"):
            st.dataframe(table.cells.head(50), hide_index=True, placeholder="")
    with st.expander("Replace this table") if upload else st.container():
        label = "Labels and approvals are kept." if upload else "CSV, TSV, Excel, Parquet or JSON Lines"
        upload_box(label, f"upload-{side}", lambda name, content: use(uploads.keep_file(project, name, content)))
        if upload and side == "right":
            st.button("Remove it, and find duplicates in the left table", on_click=act(uploads.remove_right, project))


def _encoding(now: str, side: Side, change: Callable[[str], None]) -> None:
    others = {codec: label for codec, label in ENCODINGS.items() if label != encoding_name(now)}
    key = showing(f"encoding-{side}", now)
    with st.expander("Letters look wrong?"):
        choose("Encoding", {now: encoding_name(now)} | others, key=key, on_change=on_value(key, change))


def _profile(table: Table) -> None:
    rows = [(p.name, _type(p.type), int(p.fill_rate * 100) / 100, p.distinct, p.example[:80]) for p in profiles(table)]
    st.dataframe(
        pl.DataFrame(rows, ["Column", "Holds", "Filled", "Distinct", "Example"], orient="row"),
        hide_index=True,
        column_config={
            "Filled": st.column_config.ProgressColumn(format="percent", min_value=0, max_value=1, width=100)
        },
    )


def _type(name: str) -> str:
    return TYPES.get(name, name.replace("_", " "))


def _pairing(project: Project, setup: Setup) -> None:
    left, right, *_ = *setup.tables(project), None
    st.header("What is compared")
    if setup.attributes:
        rows = [(" + ".join(one.left), " + ".join(one.right), _type(one.type)) for one in setup.attributes]
        frame = pl.DataFrame(rows, ["Left column", "Right column", "Compared as"], orient="row")
        st.dataframe(frame if right else frame.drop("Right column").rename({"Left column": "Column"}), hide_index=True)
    else:
        notice("No columns seem to hold the same thing. Pair them up below.", "warning")
    with (
        st.expander("Change the columns", expanded=not setup.attributes),
        st.form(f"pairing-{setup.key}", border=False),
    ):
        now = [(list(one.left), list(one.right)) for one in setup.attributes]
        if right:
            st.caption(
                "Each row is one comparison. Put two columns in a box to join them; empty a box to drop its row."
            )
            pairs = []
            for row, sides in enumerate([*now, ([], []), ([], [])]):
                boxes = zip(st.columns(2), uploads.SIDES, (left, right), sides, strict=True)
                ours, theirs = (
                    box.multiselect(
                        f"{side} columns {row + 1}",
                        dict.fromkeys([*table.values.columns, *own]),
                        own,
                        label_visibility="collapsed",
                    )
                    for box, side, table, own in boxes
                )
                pairs.append((ours, theirs))
        else:
            used = [name for own, _ in now for name in own]
            names = st.multiselect("Columns to compare", dict.fromkeys([*left.values.columns, *used]), used)
            pairs = [([name], [name]) for name in names]
        if st.form_submit_button("Use these columns"):
            with guarded():
                uploads.pair_by_hand(project, setup, pairs)
                st.rerun()


def _next_step(visit: Visit, project: Project, setup: Setup, workspace: Workspace | None) -> None:
    job = None if workspace else preparing_job(project, visit.user, setup)
    if job and job.status == "running":
        job_progress(project, "prepare")
        return
    if job and job.status == "done":
        st.rerun()
    with st.container(horizontal=True, vertical_alignment="center"):
        if workspace:
            advice = " Candidates are the pairs alike enough to compare. You will label about 100."
            notice(workspace.prepared.summary + advice * bool(len(workspace.candidates)), "good")
            link("Label", "Label pairs")
            return
        if job:
            notice(f"Finding candidates did not finish. {job.message}", "warning")
        else:
            left_out = f" Not compared: {quoted(unused)}." if (unused := uploads.unpaired(project, setup)) else ""
            notice(f"Check the id column and what is compared, below. Then go on.{left_out}")
        label = "Find pairs to link" if setup.right else "Find possible duplicates"
        st.button(label, type="primary", on_click=act(start_preparing, project, visit.user, setup))


def _lonely(workspace: Workspace) -> None:
    records, lonely = workspace.records, candidates.lonely(workspace.candidates, len(workspace.records))
    if len(lonely):
        with st.expander(f"Records with no candidate, which cannot match ({len(lonely):,})"):
            for side, own in enumerate((lonely[lonely < records.left_count], lonely[lonely >= records.left_count])):
                if len(own):
                    text(records.tables[side].name)
                    st.dataframe(cells(records, side, own[:1000]), hide_index=True, placeholder="")
