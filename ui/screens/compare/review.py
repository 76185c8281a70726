"""The pairs on which the rules and KAER disagree."""

from functools import partial

import streamlit as st

from engine.data.pairs import Pairs
from engine.rules.wording import VERDICTS, rule_name
from ui.screens.pair_view import pair_list
from ui.screens.parts import choose, html, notice, text
from ui.screens.reasons import show_why
from ui.workflow.compare.second_opinion import Disagreements, Reading, SecondOpinion

_TAUGHT = {"label": "It learned from this pair's label.", "guess": "It learned from Katmatch's guess on this pair."}


def show(opinion: SecondOpinion) -> None:
    rules = {rule.id: f"{rule_name(rule.id)}: {VERDICTS[rule.verdict]}" for rule in opinion.rule_set.rules}
    with st.container(horizontal=True, vertical_alignment="bottom", gap="large"):
        rule_id = choose("Decided by", {"": "Any rule", **rules}, key="kaer-rule", width=240)
        found = opinion.disagreements(rule_id)
        st.metric("Open", f"{len(found.open):,}", width="content")
        st.metric("Labelled as the rules say", f"{len(found.settled) - found.for_kaer:,}", width="content")
        st.metric("Labelled as KAER says", f"{found.for_kaer:,}", width="content")
    if not len(found):
        notice("They agree on every scored pair here.", "good")
        return
    text(_account(found))
    views = partial(_both_views, opinion)
    if st.toggle("Show the labelled ones instead", key="kaer-settled"):
        pair_list(opinion.workspace, found.settled, f"settled-{rule_id}", views)
    elif len(found.open):
        st.caption("Those that the rules most likely got wrong come first. Your label overrules both in the results.")
        pair_list(opinion.workspace, found.open, f"disagreement-{rule_id}", views)
    else:
        notice("No disagreement is left to settle here.", "good")


def _account(found: Disagreements) -> str:
    counts = f"They disagree on {len(found):,} of the scored pairs: {len(found.open):,} open"
    if not found.blind:
        return f"{counts} and {len(found.settled):,} labelled."
    return (
        f"{counts}, {len(found.settled):,} labelled, and {found.blind:,} in the check sample or the test set. "
        "Pairs there are not listed, because seeing the verdicts would sway their answers."
    )


def _both_views(opinion: SecondOpinion, pair: Pairs) -> None:
    rules, kaer = st.columns(2, gap="medium")
    with rules:
        show_why(opinion.workspace, opinion.rule_set, pair)
    if reading := opinion.reading(pair):
        with kaer, st.container(gap="xsmall"):
            say(reading)
            with st.expander("The text that KAER read", key=f"kaer-read-{pair.keys[0]}"):
                for words in reading.texts:
                    html('<p class="km-text km-quiet" style="font-family:monospace;font-size:.8rem">{}</p>', words)


def say(reading: Reading | None) -> None:
    if reading is None:
        text("KAER has not scored this pair.", quiet=True)
        return
    html(
        '<p class="km-text"><b>KAER: {}</b>, with a {} chance of a match. <span class="km-quiet">{}</span></p>',
        "match" if reading.match else "no match",
        f"{min(max(reading.probability, 0.001), 0.999):.1%}",
        _TAUGHT.get(reading.taught or "", ""),
    )
