"""The check sample and the test set: how good the rules really are."""

import streamlit as st

from engine.data.labels import NO_LABELS
from engine.evaluation.check_sample import WANTED_WIDTH, more_checks
from ui.screens import label_batches
from ui.screens.pair_view import ask
from ui.screens.parts import act, notice, text
from ui.screens.rules.bench import Bench
from ui.workflow.label import answers
from ui.workflow.label.book import label_book
from ui.workflow.results.exports import is_vague, percent
from ui.workflow.rules import checks


def show(bench: Bench) -> None:
    workspace, user = bench.workspace, bench.visit.user
    main, side = st.columns([3, 1], gap="large")
    waiting = len(checks.waiting(workspace))
    with main:
        if len(answers.check_pairs(workspace)):
            st.subheader(f"Same thing? {waiting} left to check" if waiting else "The check sample is fully labelled")
            ask(workspace, checks.pair_to_check(workspace, user), "check")
        else:
            st.markdown(
                "The pairs that you labelled were chosen for being hard, so they cannot say how good the rules are. "
                "A **check sample** can: it is drawn at random from every rule, and nothing is learned from it. "
                "The rules' verdict is hidden while you answer."
            )
            if earlier := len(label_book(workspace).agreed("check")):
                notice(
                    f"{earlier:,} pairs were checked before the tables, their columns or the search changed. Those "
                    "answers still overrule the rules, but they are no random sample of today's candidates."
                )
        if not waiting:
            with st.container(horizontal=True, vertical_alignment="bottom"):
                count = st.number_input("Pairs to check", 10, 2000, 100, 10, width=170)
                st.button(
                    "Draw the pairs",
                    f"draw-{len(answers.check_pairs(workspace))}",
                    type="secondary" if len(answers.check_pairs(workspace)) else "primary",
                    on_click=act(checks.draw_more, workspace, user, bench.version, count),
                )
    with side, st.container(border=True):
        _figures(bench)
    _test_set(bench)


def _figures(bench: Bench) -> None:
    figures = checks.figures(bench.workspace, bench.rule_set)
    st.metric("Checked", figures.checked if figures else 0)
    text(bench.workspace.outcome(bench.rule_set, NO_LABELS).audit.sentence, quiet=True)
    if figures is None:
        return
    if is_vague(figures.precision):
        notice("Too few are checked to tell yet.", "warning")
    text(f"{percent(figures.precision)} of the matches are right.")
    text(f"{percent(figures.recall)} of the true matches are found.")
    more, points = more_checks(figures), round(WANTED_WIDTH * 50)
    advice = (
        f"About {more:,} more checks would narrow both to ±{points} points."
        if more
        else f"Both are within ±{points} points."
    )
    st.caption(
        f"The truth very likely lies in the brackets (95% intervals). Recall counts what the search missed. {advice} "
        "Each rule's own figure is under “Tree and rules”."
    )
    if figures.tuned:
        notice(
            "The rules have changed since the sample was drawn. The figures are for the rules as they are now, "
            "but are somewhat too good if you tuned the rules to raise them.",
            "warning",
        )


def _test_set(bench: Bench) -> None:
    workspace = bench.workspace
    test = checks.agreement(workspace, bench.rule_set, label_book(workspace).agreed("test"))
    with st.expander("Test set from a file", expanded=bool(len(test.labels))):
        if len(test.labels):
            text(
                f"On the {len(test.labels):,} pairs of the test set, {percent(test.precision)} of the matches are "
                f"right, and {percent(test.recall)} of the true matches are found."
            )
        st.caption("Pairs that were labelled elsewhere. Nothing is learned from them.")
        label_batches.import_box(bench.visit, workspace, "test-set", "test")
        st.caption("To take a file back, undo it on the Label page, under “Import and export”.")
