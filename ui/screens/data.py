"""The Data page."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import polars as pl
import streamlit as st

from engine.blocking import candidates
from engine.data.labels import NO_LABELS
from engine.data.table import Table
from engine.entities.exports import cells
from engine.errors import ChoiceNeeded, KatmatchError, quoted
from engine.io.encoding import ENCODINGS, encoding_name
from engine.rules.glossary import KINDS
from engine.schema.profiles import profiles
from store import versions
from store.project import Project
from ui.screens.dialogs import confirm
from ui.screens.frame import link, project_page
from ui.screens.hif_panel import hif_panel
from ui.screens.kinds_panel import kinds_panel
from ui.screens.parts import (
    act,
    choose,
    guarded,
    html,
    job_progress,
    notice,
    on_value,
    revealed,
    showing,
    text,
    upload_box,
)
from ui.screens.session import Visit
from ui.workflow.data import uploads
from ui.workflow.data.preparation import preparing_job, start_preparing
from ui.workflow.data.uploads import Setup, Side, Upload
from ui.workflow.rules import effects
from ui.workflow.workspace import Workspace, open_workspace


def show() -> None:
    visit, project = project_page("Data")
    introduction = st.container()
    for side, column in zip(uploads.SIDES, st.columns(2, border=True), strict=True):
        with column, guarded():
            _table(visit, project, side)
    setup = uploads.current_setup(project)
    if setup is None:
        introduction.markdown("Upload two tables to link their records, or one to find its duplicates.")
        return
    if project.setting("confirmed") != setup.key:
        introduction.markdown("Check the id column and what is compared. The button that goes on is at the end.")
    with st.container():
        _pairing(visit, project, setup)
    workspace = open_workspace(project)
    with st.container():
        if workspace:
            _audit(workspace)
            _lonely(workspace)
    with st.container():
        hif_panel(visit, project, workspace)
    _next_step(visit, project, setup, workspace)


def _table(visit: Visit, project: Project, side: Side) -> None:
    def use(upload: Upload) -> None:
        visit.unread.pop(side, None)
        try:
            for old, new in uploads.use_table(project, side, upload).items():
                visit.say(f"The column “{old}” seems to be called “{new}” now, and is compared as before.")
        except KatmatchError as error:
            visit.unread[side] = upload, error

    upload, linking = uploads.stored_upload(project, side), uploads.stored_upload(project, "right")
    alone = "Your table" if side == "left" else "A second table, to link with the first"
    st.subheader(f"{side.capitalize()} table" if linking else alone)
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
        if upload and side == "right" and st.button("Remove it, and find duplicates in the left table"):
            confirm(
                "Remove the right table?",
                f"Katmatch will look for duplicates in the left table instead. The labels and rules for linking stay, "
                f"but are of no use until you upload {upload.name} again, so keep your own copy of it.",
                "Remove the table",
                partial(uploads.remove_right, project),
            )
    if side in visit.unread:
        _unread(visit, side, use)


def _unread(visit: Visit, side: Side, use: Callable[[Upload], None]) -> None:
    """Why a file is not in use, right below the box that it was put in."""
    upload, error = visit.unread[side]
    choices = error.choices if isinstance(error, ChoiceNeeded) else ()
    with revealed(f"unread-{side}", (visit.uploads, error)):
        notice(str(error), "warning" if choices else "error")
        with st.container(horizontal=True, vertical_alignment="bottom"):
            if choices:
                choice = choose("How should it be read?", {one: one.label for one in choices}, key=f"choice-{side}")
                chosen = replace(upload, options=upload.options.choosing(choice))
                st.button("Read it this way", f"read-{side}", type="primary", on_click=act(use, chosen))
            st.button("Never mind", f"forget-{side}", on_click=act(visit.unread.pop, side, None))


def _encoding(now: str, side: Side, change: Callable[[str], None]) -> None:
    others = {codec: label for codec, label in ENCODINGS.items() if label != encoding_name(now)}
    key = showing(f"encoding-{side}", now)
    with st.expander("Letters look wrong?"):
        choose("Encoding", {now: encoding_name(now)} | others, key=key, on_change=on_value(key, change))


def _profile(table: Table) -> None:
    rows = [
        (p.name, KINDS[p.kind][0], int(p.fill_rate * 100) / 100, p.distinct, p.example[:80]) for p in profiles(table)
    ]
    st.dataframe(
        pl.DataFrame(rows, ["Column", "Holds", "Filled", "Distinct", "Example"], orient="row"),
        hide_index=True,
        column_config={
            "Filled": st.column_config.ProgressColumn(format="percent", min_value=0, max_value=1, width=100)
        },
    )


def _pairing(visit: Visit, project: Project, setup: Setup) -> None:
    right = setup.right
    st.header("What is compared")
    if setup.attributes:
        kinds_panel(project, setup)
    else:
        notice("No columns seem to hold the same thing. Pair them up below.", "warning")
    if lapsed := uploads.lapsed(project, setup):
        notice(f"No longer compared, since a table now lacks the column: {quoted(lapsed)}.", "warning")
    if unused := uploads.unpaired(project, setup):
        text(f"Not compared: {quoted(unused)}.", quiet=True)
    with st.container(), st.expander("Change the columns", expanded=not setup.attributes):
        (_pair_editor if right else _column_editor)(visit, project, setup)


def _column_editor(visit: Visit, project: Project, setup: Setup) -> None:
    used = [name for one in setup.attributes for name in one.left]
    key = showing("columns", used)
    st.multiselect(
        "Columns to compare. Each change is saved at once.",
        dict.fromkeys([*setup.left.read(project).values.columns, *used]),
        key=key,
        on_change=on_value(key, lambda names: uploads.pair_by_hand(project, setup, [([n], [n]) for n in names])),
        placeholder="Pick the columns",
    )


def _pair_editor(visit: Visit, project: Project, setup: Setup) -> None:
    def change(row: int, side: int, names: list[str]) -> None:
        now = uploads.current_setup(project)
        if not now or not visit.column_rows or now.key != visit.column_rows[0]:
            raise KatmatchError("Someone changed the tables or their columns meanwhile, so your change was not saved.")
        rows = [list(own) for own in visit.column_rows[1]]
        rows[row][side] = names
        if any(map(all, rows)) or now.attributes:
            now = uploads.pair_by_hand(project, now, [(a, b) for a, b in rows])
        visit.column_rows = now.key, rows

    if not visit.column_rows or visit.column_rows[0] != setup.key:
        visit.column_rows = setup.key, [[list(one.left), list(one.right)] for one in setup.attributes]
    rows = visit.column_rows[1]
    if not rows or any(rows[-1]):
        rows.append([[], []])
    st.caption(
        "Each row is one comparison. Put two columns in a box to join them; empty a box to drop its row. "
        "Each change is saved at once."
    )
    for row, sides in enumerate(rows):
        for side, (box, table) in enumerate(zip(st.columns(2, wrap=False), setup.tables(project), strict=True)):
            key = showing(f"columns-{row}-{side}", sides[side])
            box.multiselect(
                f"{uploads.SIDES[side]} columns {row + 1}",
                dict.fromkeys([*table.values.columns, *sides[side]]),
                key=key,
                on_change=on_value(key, partial(change, row, side)),
                placeholder=f"Pick a column of the {uploads.SIDES[side]} table",
                label_visibility="collapsed",
            )
        with st.container():
            if any(sides) and not all(sides):
                text("The row above is not compared until both its boxes hold a column.", quiet=True)


def _next_step(visit: Visit, project: Project, setup: Setup, workspace: Workspace | None) -> None:
    """It stands below all that is to be checked. Once that is confirmed, it stays in view."""
    if visit.unread:
        names = quoted([upload.name for upload, _ in visit.unread.values()])
        notice(
            f"Before you go on, deal with the message about {names} above. Until then nothing is replaced.", "warning"
        )
        return
    job = None if workspace else preparing_job(project, visit.user, setup)
    if job and job.status == "done":
        st.rerun()
    with st.container(horizontal=True, vertical_alignment="center", key="next-pinned" if workspace or job else "next"):
        if job and job.status == "running":
            job_progress(project, "prepare")
        elif workspace:
            advice = " Candidates are the pairs alike enough to compare. You will label about 100."
            notice(workspace.prepared.summary + advice * bool(len(workspace.candidates)), "good")
            link("Label", "Label pairs")
        else:
            if job:
                notice(f"Finding candidates did not finish. {job.message}", "warning")
            else:
                notice("If all above is right, go on.")
            label = "Find pairs to link" if setup.right else "Find possible duplicates"
            st.button(label, type="primary", on_click=act(_go_on, visit, project))


def _go_on(visit: Visit, project: Project) -> None:
    """With the columns as they are saved now, since the last change may have come with this very click."""
    if setup := uploads.current_setup(project):
        start_preparing(project, visit.user, setup)


def _audit(workspace: Workspace) -> None:
    """What the search misses is judged by the rules, so there is no figure before there are any."""
    head = versions.head(workspace.project)
    if head and workspace.suits(head.rule_set) and not effects.refusal(workspace, head.rule_set):
        audit = workspace.outcome(head.rule_set, NO_LABELS).audit
        notice(audit.sentence, "warning" if audit.is_large else "info")


def _lonely(workspace: Workspace) -> None:
    records, lonely = workspace.records, candidates.lonely(workspace.candidates, workspace.records)
    if len(lonely):
        with st.expander(f"Records with no candidate, which cannot match ({len(lonely):,})"):
            for side, own in enumerate(
                (lonely[lonely < len(records.tables[0])], lonely[lonely >= len(records.tables[0])])
            ):
                if len(own):
                    text(records.tables[side].name)
                    st.dataframe(cells(records, side, own[:1000]), hide_index=True, placeholder="")
