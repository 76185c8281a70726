"""The Data page."""

from functools import partial
from itertools import chain

import streamlit as st

from engine.blocking import candidates
from engine.data.labels import NO_LABELS
from engine.entities.exports import cells
from engine.errors import KatmatchError, quoted
from store import versions
from store.project import Project
from ui.screens.frame import link, project_page
from ui.screens.hif_panel import hif_panel
from ui.screens.kinds_panel import kinds_panel
from ui.screens.parts import (
    act,
    job_progress,
    notice,
    on_value,
    showing,
    text,
)
from ui.screens.session import Visit
from ui.screens.table_cards import table_cards
from ui.workflow.data import uploads
from ui.workflow.data.preparation import preparing_job, start_preparing
from ui.workflow.data.uploads import Setup
from ui.workflow.rules import effects
from ui.workflow.workspace import Workspace, open_workspace

_ABREAST = 4


def show() -> None:
    visit, project = project_page("Data")
    introduction = st.container()
    with st.container():
        table_cards(visit, project)
    setup = uploads.current_setup(project)
    if setup is None:
        introduction.markdown(
            "Upload two tables to link their records, one to find its duplicates, or more to make one list of them."
        )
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


def _pairing(visit: Visit, project: Project, setup: Setup) -> None:
    st.header("What is compared")
    if setup.attributes:
        kinds_panel(project, setup)
    else:
        notice("No columns seem to hold the same thing. Pair them up below.", "warning")
    if setup.attributes and (left_out := uploads.left_out(setup)):
        notice(f"No column of {quoted(left_out)} is compared. Pair up at least one below.", "warning")
    if lapsed := uploads.lapsed(project, setup):
        notice(f"No longer compared, since a table now lacks the column: {quoted(lapsed)}.", "warning")
    if unused := uploads.unpaired(project, setup):
        text(f"Not compared: {quoted(unused)}.", quiet=True)
    with st.container(), st.expander("Change the columns", expanded=bool(uploads.left_out(setup))):
        (_pair_editor if len(setup.uploads) > 1 else _column_editor)(visit, project, setup)


def _column_editor(visit: Visit, project: Project, setup: Setup) -> None:
    used = [name for one in setup.attributes for name in one.left]
    key = showing("columns", used)
    st.multiselect(
        "Columns to compare. Each change is saved at once.",
        dict.fromkeys([*setup.uploads[0].read(project).values.columns, *used]),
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
        if any(map(uploads.is_compared, rows)) or now.attributes:
            now = uploads.pair_by_hand(project, now, rows)
        visit.column_rows = now.key, rows

    if not visit.column_rows or visit.column_rows[0] != setup.key:
        visit.column_rows = setup.key, [list(map(list, one.columns)) for one in setup.attributes]
    rows = visit.column_rows[1]
    if not rows or any(rows[-1]):
        rows.append([[] for _ in setup.uploads])
    many = len(tables := setup.tables(project)) > 2
    emptying = "leave it empty if a table has no such column" if many else "empty a box to drop its row"
    st.caption(
        f"Each row is one comparison. Put two columns in a box to join them; {emptying}. Each change is saved at once."
    )
    for row, sides in enumerate(rows):
        with st.container(border=len(tables) > _ABREAST):
            lines = (st.columns(min(len(tables), _ABREAST), wrap=False) for _ in tables[::_ABREAST])
            for side, (table, column) in enumerate(zip(tables, chain(*lines), strict=False)):
                key = showing(f"columns-{row}-{side}", sides[side])
                name = f"table {side + 1}" if many else ("left", "right")[side]
                box = column.container(gap="xxsmall")
                if many and (row == 0 or len(tables) > _ABREAST):
                    with box:
                        text(table.name, quiet=True)
                box.multiselect(
                    f"{name} columns {row + 1}",
                    dict.fromkeys([*table.values.columns, *sides[side]]),
                    key=key,
                    on_change=on_value(key, partial(change, row, side)),
                    placeholder="No such column" if many else f"Pick a column of the {name} table",
                    label_visibility="collapsed",
                )
            if any(sides) and not uploads.is_compared(sides):
                text(
                    f"The row above is not compared until {'two of' if many else 'both'} its boxes hold a column.",
                    quiet=True,
                )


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
            label = "Find pairs to link" if len(setup.uploads) > 1 else "Find possible duplicates"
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
            for side in range(len(records.tables)):
                own = lonely[records.layout.table_of(lonely) == side]
                if len(own):
                    text(records.tables[side].name)
                    st.dataframe(cells(records, side, own[:1000]), hide_index=True, placeholder="")
