"""KAER's part of the Rules page. Without a trained model, it shows nothing."""

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

import streamlit as st

from engine.data.pairs import Pairs
from engine.rules import edits, wording
from engine.rules.document import RuleSet
from engine.rules.tree import Path, Question
from ui.screens.compare.review import say
from ui.screens.parts import text
from ui.workflow.compare.second_opinion import second_opinion
from ui.workflow.rules.effects import Flips
from ui.workflow.workspace import Workspace

if TYPE_CHECKING:
    from ui.screens.rules.bench import Bench


def view_of_flips(workspace: Workspace, rule_set: RuleSet, flips: Flips) -> Callable[[Pairs], None]:
    """Sums up KAER's view, and returns the note to put under each pair."""
    opinion = second_opinion(workspace, rule_set)
    if opinion is None:
        return lambda pair: None
    for pairs, change, match in ((flips.gained, "now match", True), (flips.lost, "no longer match", False)):
        scored, matches = opinion.votes(pairs)
        if scored:
            agreed = matches if match else scored - matches
            text(f"Of the pairs that {change}, KAER has scored {scored:,}, and agrees with the change on {agreed:,}.")
    return lambda pair: say(opinion.reading(pair))


def suggestion(bench: "Bench", path: Path, question: Question) -> None:
    opinion = second_opinion(bench.workspace, bench.rule_set)
    threshold = opinion.suggested_threshold(path, question) if opinion else None
    if threshold is None:
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        if threshold == question.threshold:
            text("KAER would keep this threshold.", quiet=True)
            return
        text(f"KAER would put this threshold at “{wording.bound(replace(question, threshold=threshold))}”.", quiet=True)
        move = bench.edit, edits.set_question, path, replace(question, threshold=threshold)
        bench.button("Move it there", f"kaer-threshold-{path}", *move, size="small")
