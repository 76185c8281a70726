"""An expert's always and never rules, built from menus."""

import streamlit as st

from engine.errors import KatmatchError
from engine.measures.catalogue import Measure
from engine.measures.levels import Level
from engine.rules import edits, wording
from engine.rules.tree import Question, Step, Verdict
from ui.screens.parts import choose, notice
from ui.screens.rules import changes
from ui.screens.rules.bench import Bench
from ui.screens.rules.overview import rule_notes, show_rule
from ui.workflow.rules import drafts, effects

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
    steps = [_condition(bench, number, verdict) for number in range(1, count + 1)]
    try:
        said, refused = effects.reach(bench.workspace, bench.rule_set, verdict, steps), False
    except KatmatchError as error:
        said, refused = str(error), True
    notice(f"{wording.sentence(verdict, steps)} {said}", "warning" if refused else "info")
    bench.button(
        "Add this rule", "add-rule", bench.edit, edits.add_rule, verdict, steps, type="primary", disabled=refused
    )
    st.header("What changed")
    changes.show_latest(bench)


def show_removal(bench: Bench) -> None:
    """All that can be offered while an always rule keeps the set from running."""
    for rule in bench.rule_set.expert_rules:
        with st.container(border=True, horizontal=True):
            show_rule(rule, "")
            without = edits.remove_rule(bench.rule_set, rule.id)
            bench.button("Remove", f"remove-{rule.id}", drafts.edit, bench.desk, without)


def _condition(bench: Bench, number: int, verdict: Verdict) -> Step:
    """It starts as the obvious one: “differs” for a never rule, and “is the same” for the others."""
    never = verdict == "no_match"
    with st.container(horizontal=True, key=f"condition-{number}"):
        attributes = {one.name: one.name for one in bench.rule_set.attributes} | {"": "Whole record"}
        attribute = choose("Column", attributes, key=f"attribute-{number}", width=200)
        own = [one for one in effects.measures_on_offer(bench.workspace) if (one.attribute or "") == attribute]
        levels = _level_steps(own[0]) if attribute else {}
        measures = {wording.title(one).removeprefix(f"{attributes[attribute]}: "): one for one in own[bool(levels) :]}
        titles = {words: words for words in levels} | {title: f"by {title}" for title in measures}
        key = f"{number}-{attribute}-{never}"
        chosen = choose("Condition", titles, index=int(never and bool(levels)), key=f"own-measure-{key}")
        return levels.get(chosen) or _by_measure(bench, measures[chosen], f"{key}-{chosen}", never)


def _level_steps(level: Measure) -> dict[str, Step]:
    """An empty value meets none of them but “does not differ”."""
    steps = [
        (Question(level, Level.SAME), True),
        (Question(level, Level.RESEMBLES, missing=True), False),
        (Question(level, Level.CLOSE), True),
        (Question(level, Level.RESEMBLES, missing=True), True),
        (Question(level, Level.RARE), True),
        (Question(level, Level.RESEMBLES), True),
        (Question(level, Level.SAME, missing=True), False),
        (Question(level, Level.CLOSE, missing=True), False),
    ]
    return {wording.bound(*step): step for step in steps}


def _by_measure(bench: Bench, measure: Measure, key: str, never: bool) -> Step:
    label = "Answer" if measure.metric.unit == "yes_no" else "Is"
    answer = choose(label, wording.bounds(measure), index=int(not never), key=f"bound-{key}", width=150)
    stops = {stop: wording.amount(measure, stop) for stop in effects.stops(bench.workspace, bench.rule_set, measure)}
    threshold = next(iter(stops))
    if measure.metric.unit in ("count", "amount"):
        middle, step = list(stops)[len(stops) // 2], 1.0 if measure.metric.unit == "count" else 0.1
        threshold = st.number_input("Threshold", 0.0, 1e15, max(middle, 0.0), step, "%g", key=f"stop-{key}", width=150)
    elif measure.metric.unit != "yes_no":
        threshold = choose("Threshold", stops, index=len(stops) // 2, key=f"stop-{key}", width=150)
    holds = choose("If it is empty", {False: "skip this rule", True: "count it as met"}, key=f"empty-{key}", width=170)
    return Question(measure, threshold, missing=holds == answer), answer
