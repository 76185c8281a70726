"""What KAER's opinion rests on, how good it and the rules are, and how far they agree."""

from collections.abc import Iterable

import streamlit as st
from markupsafe import Markup

from engine.kaer.opinions import Agreement
from ui.screens import session
from ui.screens.compare.training import ask_contact
from ui.screens.frame import link
from ui.screens.parts import act, html, notice, table_download, text
from ui.screens.reasons import badge
from ui.workflow.compare import choices
from ui.workflow.compare.second_opinion import HeldOut, SecondOpinion
from ui.workflow.results.exports import percent


def show_basis(opinion: SecondOpinion, busy: bool) -> None:
    card, limit, (scored, candidates) = opinion.scores.card, opinion.scores.limit, opinion.coverage
    waiting = opinion.unscored_held_out
    covered = f"KAER has scored all {candidates:,} candidate pairs."
    if scored < candidates:
        covered = (
            f"KAER has scored {scored:,} of {candidates:,} candidate pairs: labelled, borderline and sampled ones."
        )
    newer = f" Labels added since: {opinion.new_labels:,}." if opinion.new_labels else ""
    with st.container():
        contact = (
            ask_contact(busy, "kaer-scoring") if card.knowledge.wikidata and (waiting or scored < candidates) else None
        )

    def score(count: int) -> None:
        choices.start_scoring(opinion.workspace.project, session.current().user, count, contact() if contact else None)

    with st.container(horizontal=True, vertical_alignment="center"):
        text(f"{covered} {card.summary}{newer}")
        if waiting:
            st.button(
                f"Score {waiting:,} new pairs to compare on", type="primary", disabled=busy, on_click=act(score, limit)
            )
        elif scored < candidates:
            st.button("Score more pairs", disabled=busy, on_click=act(score, 2 * limit))


def show(opinion: SecondOpinion) -> None:
    quality, agreement = st.columns(2, gap="large")
    with quality:
        sets = opinion.held_out()
        for one in sets:
            _held_out(one)
        if not sets:
            st.subheader("Which is better?")
            if opinion.unscored_held_out:
                st.markdown("Some pairs were drawn or imported after KAER ran. Score them with the button above.")
            else:
                st.markdown("That takes pairs that neither learned from. Label some under **Check** on the Rules page.")
                link("Rules", "Go to Rules")
    with agreement:
        _agreement(opinion)
    table_download("Scored pairs", opinion.workspace.project, "kaer", opinion.frame)


def _held_out(held: HeldOut) -> None:
    compared = held.comparison
    st.subheader(f"On {held.pairs:,} pairs of the {held.name}")
    notice(compared.conclusion)
    rows = [
        (name, f"{one.mistakes:,}", percent(one.precision), percent(one.recall), percent(one.f1))
        for name, one in (("Rules", compared.rules), ("KAER", compared.kaer))
    ]
    _table(("", "Mistakes", "Right (precision)", "Found (recall)", "Both in one (F1)"), rows)
    notes = ["The figures count these pairs only, with 95% intervals. A pair sent to review counts as no match."]
    if held.name == "check sample":
        notes.append("The sample leans toward hard pairs, so the Check tab's estimates for all pairs differ.")
    if held.trained_on:
        notes.append(f"{held.trained_on:,} more are left out here, because KAER had learned from their labels.")
    if compared.p is not None:
        notes.append(f"The paired t-test gives {'p < 0.001' if compared.p < 0.001 else f'p = {compared.p:.3f}'}.")
    st.caption(" ".join(notes))


def _agreement(opinion: SecondOpinion) -> None:
    def row(name: str, one: Agreement) -> tuple[str, ...]:
        return name, f"{one.scored:,}", f"{one.disagreements:,}", "–" if one.share is None else f"{one.share:.1%}"

    overall, by_rule = opinion.agreement()
    st.subheader("How far they agree")
    rows = [row(badge(rule), by_rule[rule.id]) for rule in opinion.rule_set.rules]
    _table(("", "Scored", "Disagreements", "KAER agrees"), [*rows, row("All rules", overall)], first="38%")
    scored, candidates = opinion.coverage
    if scored < candidates:
        st.caption("“KAER agrees” is estimated for all of a rule's pairs. The scored ones lean toward hard cases.")
    if opinion.scores.card.guessed:
        st.caption(
            "The two opinions are not independent: KAER and the rules both learned from Katmatch's guesses, "
            "so they can share a mistake. Trust their disagreements more than their agreement."
        )


def _table(headings: Iterable[str], rows: Iterable[tuple[str, ...]], first: str = "13%") -> None:
    top = Markup().join(Markup("<th>{}</th>").format(one) for one in list(headings)[1:])
    body = Markup().join(
        Markup("<tr><th style='opacity:1'>{}</th>" + "<td>{}</td>" * (len(row) - 1) + "</tr>").format(*row)
        for row in rows
    )
    html('<table class="km-pair"><tr><th style="width:{}"></th>{}</tr>{}</table>', first, top, body)
