"""Many labels at once: the flagged ones, a file of them, and the list from which such actions are undone."""

from collections.abc import Callable, Sequence

import streamlit as st
from markupsafe import Markup

from engine.data.answers import Purpose
from engine.data.pairs import Pairs
from engine.data.snapshots import saved_values
from store import labels as stored
from ui.screens.pair_view import credits, label_buttons, report, show_pair
from ui.screens.parts import act, html, page_of, text, upload_box
from ui.screens.session import Visit
from ui.workflow.label import batches
from ui.workflow.label.batches import Receipt
from ui.workflow.label.book import Flag, LabelBook
from ui.workflow.users import User
from ui.workflow.workspace import Workspace

Deal = Callable[[Workspace, User, Sequence[Flag]], Receipt]


def show_flags(visit: Visit, workspace: Workspace, book: LabelBook) -> None:
    def button(label: str, deal: Deal, flags: Sequence[Flag]) -> None:
        """It belongs to exactly these flags."""
        key = f"flags-{label}-{hash(tuple(flag.events[-1].id for flag in flags))}"
        dealt = act(lambda: report(visit, workspace, deal(workspace, visit.user, flags)))
        st.button(label, key, on_click=dealt, size="small")

    if changed := [flag for flag in book.flags if flag.found.key is not None]:
        st.header("Records changed")
        st.caption(
            "A compared value has changed since these pairs were labelled. Their labels wait until you keep them."
        )
        button(f"Keep all {len(changed):,}", batches.keep, changed)
        groups = batches.by_changed_columns(changed)
        for columns, own in list(groups.items())[:8] if len(groups) > 1 else ():
            with st.container(horizontal=True, vertical_alignment="center"):
                button(f"Keep these {len(own):,}", batches.keep, own)
                text(f"Changed only in: {', '.join(columns)}")
        for flag in changed[page_of(len(changed), 3, "changed")]:
            with st.container(border=True):
                pair, event = Pairs.from_keys([flag.found.key or 0]), flag.events[-1]
                _changes(flag)
                show_pair(workspace, pair, small=True)
                with st.container(horizontal=True, vertical_alignment="center"):
                    button("Keep", batches.keep, [flag])
                    text(f"It was labelled {credits(flag.events)}. Or answer again:", quiet=True)
                label_buttons(workspace, pair, f"flag-{event.id}", event.purpose)

    if gone := [flag for flag in book.flags if flag.found.key is None]:
        st.header("Records gone")
        st.caption(
            "A record of each of these pairs is no longer in its table. In a table without an id column, a record "
            "whose compared values changed counts as gone too. A dismissed label counts again if its records come back."
        )
        button(f"Dismiss all {len(gone):,}", batches.dismiss, gone)
        for flag in gone[page_of(len(gone), 3, "gone")]:
            with st.container(border=True, gap="xsmall"):
                event = flag.events[-1]
                sides = (event.left_id, event.left_record), (event.right_id, event.right_record)
                for (id, saved), trace in zip(sides, (flag.found.left, flag.found.right), strict=True):
                    text(f"{id}{' (gone)' * (trace.position < 0)}: {' · '.join(saved_values(saved).values())[:300]}")
                with st.container(horizontal=True, vertical_alignment="center"):
                    button("Dismiss", batches.dismiss, [flag])
                    text(f"It was labelled {credits(flag.events)}.", quiet=True)


def _changes(flag: Flag) -> None:
    event, line = flag.events[-1], Markup('<p class="km-text"><b>{}</b> of {}: <del>{}</del> → <ins>{}</ins></p>')
    lines = (
        line.format(change.column, id, (change.then or "empty")[:300], (change.now or "empty")[:300])
        for id, trace in ((event.left_id, flag.found.left), (event.right_id, flag.found.right))
        for change in trace.changes
    )
    html("{}", Markup().join(lines))


def import_box(visit: Visit, workspace: Workspace, key: str, purpose: Purpose | None = None) -> None:
    def take(name: str, content: bytes) -> None:
        report(visit, workspace, batches.import_labels(workspace, visit.user, name, content, purpose))

    upload_box(
        "A file exported from Katmatch, or your own with three columns: the first record's id under `left_id`, "
        "the second record's under `right_id`, and yes, no or unsure under `label`."
        + " Write an id as `NAME:ID`, with its table's name from the Data page."
        * (len(workspace.records.tables) > 2),
        key,
        take,
    )


def show_log(visit: Visit, workspace: Workspace) -> None:
    if not (done := stored.batches(workspace.project)):
        return
    st.header("Done to many labels at once")
    for batch in done[page_of(len(done), 8, "batches")]:
        with st.container(horizontal=True, vertical_alignment="center", key=f"batch-{batch.action}"):
            st.button(
                "Redo" if batch.withdrawn else "Undo",
                f"turn-{batch.action}-{batch.withdrawn}",
                on_click=act(
                    batches.set_withdrawn, workspace, visit.user, batch.action, batch.author, not batch.withdrawn
                ),
                disabled=not visit.user.is_expert and batch.author != visit.user.name,
                size="small",
            )
            text(f"{'Undone: ' * batch.withdrawn}{batch.note} {batch.author}, {batch.at:%Y-%m-%d %H:%M} UTC.")
