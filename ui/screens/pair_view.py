"""Pairs on the screen: side by side, with the buttons that label them and the reason for their verdict."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial

import polars as pl
import streamlit as st
from markupsafe import Markup

from engine.data.answers import Answer, Labelled, Purpose
from engine.data.pairs import Pairs
from engine.entities.exports import pair_table
from store.labels import Queue
from ui.screens import session
from ui.screens.parts import act, html, page_of, revealed, text
from ui.screens.session import Visit
from ui.workflow.label import answers, batches
from ui.workflow.label.batches import Receipt
from ui.workflow.label.book import label_book
from ui.workflow.label.side_by_side import Marked, side_by_side
from ui.workflow.workspace import Workspace

ANSWERS: dict[Answer, tuple[str, str, str]] = {
    "match": ("Match", ":material/check:", "Y"),
    "no_match": ("No match", ":material/close:", "N"),
    "unsure": ("Unsure", ":material/question_mark:", "U"),
}
_PURPOSES: dict[Purpose, str] = {"train": "", "check": " (check sample)", "test": " (test set)"}

Note = Callable[[Pairs], None]


def show_pair(workspace: Workspace, pair: Pairs, small: bool = False) -> None:
    view = side_by_side(workspace.records, pair, brief=small)
    row = Markup("<tr><th>{}</th><td>{}</td><td>{}</td></tr>")
    body = Markup().join(row.format(name, _value(left), _value(right)) for name, left, right in view.rows)
    html(
        '<table class="km-pair km-records {}"><tr><th></th><th>{}</th><th>{}</th></tr>{}</table>',
        "small" * small,
        *view.headings,
        body,
    )


def _value(pieces: Marked | None) -> Markup:
    if pieces is None:
        return Markup()
    shown = Markup().join(Markup("<mark>{}</mark>").format(piece) if differs else piece for piece, differs in pieces)
    return shown or Markup("<i>empty</i>")


def ask(workspace: Workspace, pair: Pairs, queue: Queue) -> None:
    """One pair, to be answered by key. Each button belongs to this pair, so a late key press cannot reach the next."""
    visit = session.current()
    key = int(pair.keys[0]) if len(pair) else None
    with st.container(horizontal=True, key="answers"):
        for answer, (label, icon, shortcut) in ANSWERS.items():
            st.button(
                label,
                f"{queue}-{answer}-{key}",
                on_click=act(answers.answer, workspace, visit.user, pair, answer, queue),
                icon=icon,
                shortcut=shortcut,
                disabled=key is None,
                width=150,
            )
        st.space("stretch")
        st.button(
            "Undo answer" if queue == "check" else "Undo",
            f"undo-{queue}",
            on_click=act(answers.undo, workspace, visit.user, queue),
            icon=":material/undo:",
            shortcut="Z",
        )
    if key is not None:
        with st.container(key="asked"):
            show_pair(workspace, pair)


def label_buttons(workspace: Workspace, pair: Pairs, place: str, purpose: Purpose = "train") -> None:
    """Labels a pair on the spot. An expert's answer replaces other people's."""
    visit, key = session.current(), int(pair.keys[0])

    def label_it(answer: Answer) -> None:
        action = answers.correct(workspace, visit.user, pair, answer, purpose)
        done = "Labelled {} and {} “{}”.".format(*workspace.records.id_frame(pair).row(0), answers.WORDS[answer])
        report(visit, workspace, Receipt(done, action, answers.outranked(workspace, pair, answer)))

    with st.container(horizontal=True, vertical_alignment="center"):
        for answer in ("match", "no_match"):
            label, icon, _ = ANSWERS[answer]
            st.button(
                label,
                f"{place}-{answer}-{key}",
                on_click=act(label_it, answer),
                icon=icon,
                size="small",
                disabled=not visit.with_labels,
            )
        if given := label_book(workspace).on(pair):
            text(f"Labelled {credits(given)}", quiet=True)


def credits(labels: Sequence[Labelled]) -> str:
    return ", ".join(f"{answers.WORDS[one.answer]} by {one.author}{_PURPOSES[one.purpose]}" for one in labels)


def report(visit: Visit, workspace: Workspace, receipt: Receipt) -> None:
    """Says what an action did to the labels, and offers to undo it and then to redo it."""

    def turn(action: int, withdrawn: bool) -> None:
        batches.set_withdrawn(workspace, visit.user, action, author, withdrawn)
        if withdrawn:
            visit.say(f"Undone: {receipt.done}", "info", ("Redo", partial(turn, action, False)))
        else:
            report(visit, workspace, receipt)

    author = visit.user.name
    undo = ("Undo this", partial(turn, receipt.action, True)) if receipt.action else None
    visit.say(" ".join([receipt.done, *receipt.cautions]), "warning" if receipt.cautions else "good", undo)


def pair_grid(workspace: Workspace, pairs: Pairs, place: str, note: Note, **first: pl.Series) -> None:
    """Pairs as the rows of a table. The one that is ticked opens below it."""
    records = workspace.records
    table, names = pair_table(records, pairs, **first), dict[str, str]()
    sides = [one.name for one in records.tables] if records.linking else ["first", "second"]
    for side, title in zip(("left_", "right_"), sides, strict=True):
        names |= {name: f"{name.removeprefix(side)} ({title})" for name in table.columns if name.startswith(side)}
    for row in ticked(table, names):
        with revealed(place, pairs.keys[row]):
            pair_list(workspace, pairs[[row]], place, note)


def ticked(table: pl.DataFrame, titles: Mapping[str, str] = {}) -> list[int]:
    chosen = st.dataframe(
        table,
        hide_index=True,
        on_select="rerun",
        selection_mode="single-row",
        placeholder="",
        column_config=dict(titles),
    )
    return list(chosen.selection.rows)


def pair_list(workspace: Workspace, pairs: Pairs, place: str, note: Note = lambda pair: None, size: int = 3) -> None:
    """Pairs a page at a time, each labellable. `note` adds something under each."""
    shown = pairs[page_of(len(pairs), size, place)]
    for at in range(len(shown)):
        with st.container(border=True, gap="small"):
            show_pair(workspace, shown[[at]], small=True)
            note(shown[[at]])
            label_buttons(workspace, shown[[at]], place)
