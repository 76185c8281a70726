"""Inducing the tree again with other settings, and comparing the result with the rules as they stand."""

from functools import partial

import streamlit as st

from engine.learning.learner import LearnOptions
from engine.rules.diagram import draw
from engine.rules.document import Method
from engine.rules.glossary import learning_notes
from ui.screens.parts import act, choose, notice, revealed, text
from ui.screens.rules import changes
from ui.screens.rules.bench import Bench
from ui.workflow.rules import drafts

_METHODS: dict[Method, str] = {
    "guided": "Guided: also learns from unlabelled pairs (best)",
    "id3": "ID3: the labels alone",
    "xgboost": "One XGBoost tree: the labels alone",
}


def show(bench: Bench) -> None:
    st.markdown("Learn a new tree from the labels as they are now. It overwrites nothing: you get a draft to compare.")
    with st.container(horizontal=True):
        depths = {depth: str(depth) for depth in range(1, 7)} | {0: "No limit"}
        depth = choose("Conditions per rule, at most", depths, index=4, width=220)
        method = choose("Method", _METHODS)
        aims = {0.0: "A balance of right and found"} | {p: f"{p:.0%} of matches right" for p in (0.8, 0.9, 0.95, 0.99)}
        precision = choose(
            "Aim for", aims, disabled=method != "guided", help="An estimate; the check sample has the last word."
        )
    names = [attribute.name for attribute in bench.rule_set.attributes]
    chosen = st.multiselect("Use only these columns", names, placeholder="All")
    options = LearnOptions(
        method,
        depth or None,
        precision=precision or None if method == "guided" else None,
        attributes=tuple(chosen) or None,
    )
    st.button(
        "Learn a new tree", type="primary", on_click=act(drafts.learn, bench.desk, bench.workspace, options, True)
    )


def show_proposal(bench: Bench) -> None:
    proposed = drafts.proposal(bench.workspace.project)
    if proposed is None or not bench.workspace.suits(proposed.rule_set):
        return
    with revealed("proposal", proposed.id, border=True):
        with st.container(horizontal=True, vertical_alignment="center"):
            notice(
                f"A new draft by {proposed.author} is waiting. {proposed.note} It keeps your always and never rules."
            )
            settle = partial(drafts.settle_proposal, bench.desk, proposed)
            bench.button("Use the new draft", f"adopt-{proposed.id}", settle, True, type="primary")
            bench.button("Keep the present rules", f"decline-{proposed.id}", settle, False)
        for note in learning_notes(proposed.rule_set.learning):
            text(note)
        merged = drafts.merged(bench.rule_set, proposed.rule_set)
        tree, difference = st.columns(2)
        tree.graphviz_chart(draw(merged, bench.workspace.decisions(merged).counts), alt="The new draft as a tree")
        with difference:
            changes.show(bench, bench.rule_set, merged, "proposal")
