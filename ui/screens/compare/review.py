"""The pairs on which the rules and KAER disagree."""

import streamlit as st

from engine.data.pairs import Pairs
from engine.rules.wording import VERDICTS
from ui.screens.pair_view import pair_list, show_why
from ui.screens.parts import choose, html, notice, text
from ui.workflow.compare.second_opinion import Reading, SecondOpinion

_TAUGHT = {"label": "It learned from this pair's label.", "guess": "It learned from Katmatch's guess on this pair."}


def show(opinion: SecondOpinion) -> None:
    rules = {rule.id: f"Rule {rule.id}: {VERDICTS[rule.verdict]}" for rule in opinion.rule_set.rules}
    with st.container(horizontal=True, vertical_alignment="bottom", gap="large"):
        rule_id = choose("Decided by", {"": "Any rule", **rules}, key="kaer-rule", width=240)
        pairs = opinion.disagreements(rule_id)
        for_rules, for_kaer = opinion.settled(pairs)
        st.metric("Disagreements", f"{len(pairs):,}", width="content")
        st.metric("Labelled as the rules say", for_rules, width="content")
        st.metric("Labelled as KAER says", for_kaer, width="content")
    if not len(pairs):
        notice("They agree on every scored pair here.", "good")
        return
    st.caption("Those of which KAER is surest come first. Your label overrules both in the results.")
    pair_list(opinion.workspace, pairs, f"disagreement-{rule_id}", lambda pair: _both_views(opinion, pair))


def _both_views(opinion: SecondOpinion, pair: Pairs) -> None:
    rules, kaer = st.columns(2, gap="medium")
    with rules:
        show_why(opinion.workspace, opinion.rule_set, pair)
    if reading := opinion.reading(pair):
        with kaer, st.container(gap="xsmall"):
            say(reading)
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
