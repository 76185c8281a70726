"""An expert's always and never rules, built from menus."""

import streamlit as st

from engine.rules import edits, wording
from engine.rules.tree import Question, Step, Verdict
from ui.screens.parts import choose, notice
from ui.screens.rules import changes
from ui.screens.rules.bench import Bench
from ui.screens.rules.overview import rule_notes, show_rule
from ui.workflow.rules import effects

_KINDS: dict[Verdict, str] = {"no_match": "Never match", "match": "Always match", "review": "Always send to review"}


def show(bench: Bench) -> None:
    st.markdown("Your own rules come first, in this order. The tree decides the pairs that they leave.")
    notes = rule_notes(bench)
    for place, rule in enumerate(bench.rule_set.expert_rules):
        with st.container(border=True, horizontal=True, key=f"own-rule-{rule.id}"):
            show_rule(rule, notes[rule.id])
            bench.button("Move up", f"up-{rule.id}", bench.edit, edits.move_up, rule.id, disabled=not place)
            bench.button("Remove", f"remove-{rule.id}", bench.edit, edits.remove_rule, rule.id)

    st.header("Add a rule")
    with st.container(horizontal=True):
        verdict = choose("What it does", _KINDS, width=260)
        count = choose("Conditions", {1: "1", 2: "2", 3: "3"}, width=120)
    steps = [_condition(bench, number) for number in range(1, count + 1)]
    notice(f"{wording.sentence(verdict, steps)} {effects.reach(bench.workspace, bench.rule_set, verdict, steps)}")
    bench.button("Add this rule", "add-rule", bench.edit, edits.add_rule, verdict, steps, type="primary")
    st.header("What changed")
    changes.show_latest(bench)


def _condition(bench: Bench, number: int) -> Step:
    measures = sorted(bench.workspace.pool.measures, key=lambda one: one.metric.effort + bool(one.lead))
    with st.container(horizontal=True, key=f"condition-{number}"):
        attributes = {one.name: one.name for one in bench.rule_set.attributes} | {"": "Whole record"}
        attribute = choose("Column", attributes, key=f"attribute-{number}", width=200)
        offered = {one.name: one for one in measures if (one.attribute or "") == attribute}
        titles = {name: wording.title(one).removeprefix(f"{attributes[attribute]}: ") for name, one in offered.items()}
        measure = offered[choose("Compare by", titles, key=f"own-measure-{number}-{attribute}")]
        key = f"{number}-{measure.name}"
        answer = choose(
            "Answer" if measure.metric.unit == "yes_no" else "Is",
            wording.bounds(measure),
            key=f"bound-{key}",
            width=150,
        )
        stops = {
            stop: wording.amount(measure, stop) for stop in effects.stops(bench.workspace, bench.rule_set, measure)
        }
        threshold = next(iter(stops))
        if measure.metric.unit in ("count", "amount"):
            middle, step = list(stops)[len(stops) // 2], 1.0 if measure.metric.unit == "count" else 0.1
            threshold = st.number_input(
                "Threshold", 0.0, 1e15, max(middle, 0.0), step, "%g", key=f"stop-{key}", width=150
            )
        elif measure.metric.unit != "yes_no":
            threshold = choose("Threshold", stops, index=len(stops) // 2, key=f"stop-{key}", width=150)
        holds = choose(
            "If it is empty", {False: "skip this rule", True: "count it as met"}, key=f"lacking-{key}", width=170
        )
    return Question(measure, threshold, missing=holds == answer), answer
