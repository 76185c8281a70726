"""The Data page's tables: a card for each, and one that takes another."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import polars as pl
import streamlit as st

from engine.data.table import Table
from engine.data.table_names import MOST_TABLES
from engine.errors import ChoiceNeeded, KatmatchError
from engine.io.encoding import ENCODINGS, encoding_name
from engine.rules.glossary import KINDS
from engine.schema.profiles import profiles
from store.project import Project
from ui.screens.dialogs import ask_name, confirm
from ui.screens.parts import (
    act,
    choose,
    guarded,
    html,
    notice,
    on_value,
    revealed,
    showing,
    text,
    upload_box,
)
from ui.screens.session import Visit
from ui.workflow.data import uploads
from ui.workflow.data.naming import rename_table
from ui.workflow.data.uploads import Upload


def table_cards(visit: Visit, project: Project) -> None:
    listed = uploads.stored_uploads(project)
    cards = [*listed, *[None] * (len(listed) < MOST_TABLES)] if listed else [None, None]
    visit.unread = {place: one for place, one in visit.unread.items() if place < len(cards)}
    for start in range(0, len(cards), 2):
        row = cards[start : start + 2]
        for place, (upload, column) in enumerate(zip(row, st.columns(len(row)), strict=True), start):
            with column, st.container(border=bool(upload) or len(listed) < 2, height="stretch"), guarded():
                _card(visit, project, place, upload, len(listed))


def _card(visit: Visit, project: Project, place: int, upload: Upload | None, count: int) -> None:
    def use(new: Upload) -> None:
        visit.unread.pop(place, None)
        uploads.require_unmoved(project, place, upload)
        try:
            for old, name in uploads.use_table(project, place, new).items():
                visit.say(f"The column “{old}” seems to be called “{name}” now, and is compared as before.")
        except KatmatchError as error:
            visit.unread[place] = new, error

    def take(name: str, content: bytes) -> None:
        use(uploads.keep_file(project, name, content))

    key = f"upload-{('left', 'right')[place] if place < 2 else place}"
    if upload is None and count > 1:
        with st.expander("Add another table"):
            upload_box(f"Up to {MOST_TABLES} tables are combined into one list. Your labels are kept.", key, take)
    elif upload is None:
        st.subheader("A second table, to link with the first" if place else "Your table")
        upload_box("CSV, TSV, Excel, Parquet or JSON Lines", key, take)
    else:
        st.subheader({1: "Your table", 2: f"{'Right' if place else 'Left'} table"}.get(count, f"Table {place + 1}"))
        with guarded():  # A file that is lost can still be replaced.
            _contents(project, place, upload, use)
        if count > 2:
            _among_many(project, place, upload, use)
        with st.expander("Replace this table" if count < 3 else "Replace or remove this table"):
            upload_box("Labels and approvals are kept.", key, take)
            if place or count > 2:
                _removal(visit, project, place, upload, count)
    if place in visit.unread:
        _unread(visit, place, use)


def _contents(project: Project, place: int, upload: Upload, use: Callable[[Upload], None]) -> None:
    table = upload.read(project)
    html('<p class="km-text"><b>{}</b>: {} records</p>', table.name, f"{len(table):,}")
    text(" ".join(table.notes), quiet=True)
    for warning in filter(None, (table.damage, *table.warnings)):
        notice(warning, "warning")
    _profile(table)
    key = showing(f"id-{place}", table.id_column or "")
    ids = {"": "None: number the rows"} | {name: name for name in table.cells.columns}
    choose("Id column", ids, key=key, on_change=on_value(key, lambda name: use(uploads.with_id(upload, name or None))))
    if table.encoding:
        _encoding(table.encoding, place, lambda codec: use(uploads.with_encoding(upload, codec)))
    with st.expander("First rows"):
        st.dataframe(table.cells.head(50), hide_index=True, placeholder="")


def _among_many(project: Project, place: int, upload: Upload, use: Callable[[Upload], None]) -> None:
    key = showing(f"no-duplicates-{place}", upload.options.no_duplicates)
    st.checkbox(
        "This table has no duplicates of its own",
        key=key,
        on_change=on_value(key, lambda mark: use(upload.changed(no_duplicates=mark))),
        help="Two of its records then never match, and a cluster holds at most one of them.",
    )
    with st.container(horizontal=True, vertical_alignment="center"):
        text(f"Label and match files write its ids as “{upload.table_name}:ID”.", quiet=True)
        if st.button("Rename", f"rename-table-{place}", icon=":material/edit:", type="tertiary"):
            about, rename = "It can change until a label uses it.", partial(rename_table, project, place, upload)
            ask_name("The table's name", upload.table_name, about, rename, uploads.LONGEST_NAME)


def _removal(visit: Visit, project: Project, place: int, upload: Upload, count: int) -> None:
    def remove() -> None:
        uploads.require_unmoved(project, place, upload)
        uploads.remove_table(project, place)
        visit.unread.clear()

    label, title, then = (
        ("Remove it", f"Remove table {place + 1}?", "go on with the other tables. Its labels and the rules")
        if count > 2
        else (
            "Remove it, and find duplicates in the left table",
            "Remove the right table?",
            "look for duplicates in the left table instead. The labels and rules for linking",
        )
    )
    if st.button(label, f"remove-{place}"):
        words = f"stay, but are of no use until you upload {upload.name} again, so keep your own copy of it."
        confirm(title, f"Katmatch will {then} {words}", "Remove the table", remove)


def _unread(visit: Visit, place: int, use: Callable[[Upload], None]) -> None:
    """Why a file is not in use, right below the box that it was put in."""
    upload, error = visit.unread[place]
    choices = error.choices if isinstance(error, ChoiceNeeded) else ()
    with revealed(f"unread-{place}", (visit.uploads, error)):
        notice(str(error), "warning" if choices else "error")
        with st.container(horizontal=True, vertical_alignment="bottom"):
            if choices:
                choice = choose("How should it be read?", {one: one.label for one in choices}, key=f"choice-{place}")
                chosen = replace(upload, options=upload.options.choosing(choice))
                st.button("Read it this way", f"read-{place}", type="primary", on_click=act(use, chosen))
            st.button("Never mind", f"forget-{place}", on_click=act(visit.unread.pop, place, None))


def _encoding(now: str, place: int, change: Callable[[str], None]) -> None:
    others = {codec: label for codec, label in ENCODINGS.items() if label != encoding_name(now)}
    key = showing(f"encoding-{place}", now)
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
