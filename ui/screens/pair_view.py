"""Pairs on the screen: side by side, with the buttons that label them and the reason for their verdict."""

from collections.abc import Callable

import streamlit as st
from markupsafe import Markup

from engine.data.pairs import Pairs
from engine.rules.diagram import FILLS, SIGNS
from engine.rules.document import Rule, RuleSet
from engine.rules.explanations import explain
from engine.rules.wording import VERDICTS
from store.labels import Answer, Purpose
from ui.screens import session
from ui.screens.parts import act, html, page_of, text
from ui.workflow.label import answers
from ui.workflow.label.book import label_book
from ui.workflow.label.side_by_side import Marked, side_by_side
from ui.workflow.workspace import Workspace

ANSWERS: dict[Answer, tuple[str, str, str]] = {
    "match": ("Match", ":material/check:", "Y"),
    "no_match": ("No match", ":material/close:", "N"),
    "unsure": ("Unsure", ":material/question_mark:", "U"),
}


def show_pair(workspace: Workspace, pair: Pairs, small: bool = False) -> None:
    view = side_by_side(workspace.records, pair, brief=small)
    row = Markup("<tr><th>{}</th><td>{}</td><td>{}</td></tr>")
    body = Markup().join(row.format(name, _value(left), _value(right)) for name, left, right in view.rows)
    html(
        '<table class="km-pair {}"><tr><th></th><th>{}</th><th>{}</th></tr>{}</table>',
        "small" * small,
        *view.headings,
        body,
    )


def _value(pieces: Marked | None) -> Markup:
    if pieces is None:
        return Markup()
    shown = Markup().join(Markup("<mark>{}</mark>").format(piece) if differs else piece for piece, differs in pieces)
    return shown or Markup("<i>empty</i>")


def ask(workspace: Workspace, pair: Pairs, purpose: Purpose) -> None:
    """One pair, to be answered by key. Each button belongs to this pair, so a late key press cannot reach the next."""
    visit = session.current()
    key = int(pair.keys[0]) if len(pair) else None
    with st.container(horizontal=True):
        for answer, (label, icon, shortcut) in ANSWERS.items():
            labelled = act(answers.answer, workspace, visit.user, pair, answer, purpose)
            st.button(
                label,
                f"{purpose}-{answer}-{key}",
                on_click=labelled,
                icon=icon,
                shortcut=shortcut,
                disabled=key is None,
                width=150,
            )
        st.space("stretch")
        st.button(
            "Undo" if purpose == "train" else "Undo answer",
            f"undo-{purpose}",
            on_click=act(_undo, workspace, purpose),
            icon=":material/undo:",
            shortcut="Z",
        )
    if key is not None:
        with st.container(key="asked"):
            show_pair(workspace, pair)


def _undo(workspace: Workspace, purpose: Purpose) -> None:
    visit = session.current()
    if (count := answers.undo(workspace, visit.user, purpose)) != 1:
        visit.notices.append((f"Withdrew {count:,} labels." if count else "You have no label to undo.", "info"))


def label_buttons(workspace: Workspace, pair: Pairs, place: str, purpose: Purpose = "train") -> None:
    """Labels a pair on the spot. An expert's answer replaces other people's."""
    user, key = session.current().user, int(pair.keys[0])
    standing = label_book(workspace).answers[purpose].get(key, [])
    with st.container(horizontal=True, vertical_alignment="center"):
        for answer in ("match", "no_match"):
            label, icon, _ = ANSWERS[answer]
            settles = user.is_expert and any(event.author != user.name for event in standing)
            labelled = act(answers.record, workspace, user, pair, [answer], purpose, settles)
            st.button(label, f"{place}-{answer}-{key}", on_click=labelled, icon=icon, size="small")
        if standing:
            text(
                "Labelled " + ", ".join(f"{ANSWERS[one.answer][0].lower()} by {one.author}" for one in standing),
                quiet=True,
            )


def pair_list(
    workspace: Workspace, pairs: Pairs, place: str, note: Callable[[Pairs], None] = lambda pair: None, size: int = 3
) -> None:
    """Pairs a page at a time, each labellable. `note` adds something under each."""
    shown = pairs[page_of(len(pairs), size, place)]
    for at in range(len(shown)):
        with st.container(border=True, gap="small"):
            show_pair(workspace, shown[[at]], small=True)
            note(shown[[at]])
            label_buttons(workspace, shown[[at]], place)


def badge(rule: Rule) -> Markup:
    template = Markup('<span class="km-badge" style="background:{}">{} Rule {}: {}</span>')
    return template.format(FILLS[rule.verdict], SIGNS[rule.verdict], rule.id, VERDICTS[rule.verdict])


def show_why(workspace: Workspace, rule_set: RuleSet, pair: Pairs) -> None:
    """The pair's way through the rules."""
    why = explain(rule_set, workspace.scorer_for(rule_set), pair)
    row = Markup("<tr><td>{}</td><td>{}</td><td>{}</td><td><b>{}</b></td></tr>")
    rows = Markup().join(
        row.format(r.question, r.value, r.threshold, "yes" if r.answer else "no") for r in why.readings
    )
    html(
        '{}<table class="km-pair small"><tr><th style="width:58%">Question</th><th>Measured</th><th>Threshold</th>'
        '<th>Answer</th></tr>{}</table><p class="km-text km-quiet">{}</p>',
        badge(why.rule),
        rows,
        f"{why.earned} {why.reversal}",
    )
