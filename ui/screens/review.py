"""The Results page's two queues: the pairs sent to review, and the second look."""

from functools import partial

import streamlit as st

from engine.data.pairs import Pairs
from engine.entities.outcome import Outcome
from engine.rules.wording import counted
from store.labels import Queue
from ui.screens.pair_view import ask, pair_list
from ui.screens.parts import notice, revealed, text
from ui.screens.reasons import show_why
from ui.screens.session import Visit
from ui.workflow.results import review
from ui.workflow.workspace import Workspace

_SWITCHED_OFF = "Switch on “People's labels overrule the rules” to answer pairs."


def show_review(visit: Visit, workspace: Workspace, outcome: Outcome) -> None:
    if not visit.with_labels:
        notice(_SWITCHED_OFF)
        return
    pair, unsettled = review.pair_to_review(workspace, visit.user, outcome), review.unsettled(workspace, outcome)
    waiting = len(outcome.review.pairs) - len(unsettled)
    st.caption("The rules leave these pairs to a person. Do the two records describe the same thing?")
    _ask(workspace, outcome, pair, "review")
    with st.container():
        if waiting and not len(pair):
            notice("The last pairs are on other people's screens.")
        elif not len(outcome.review.pairs):
            notice(
                "Nothing is waiting. To look at a doubtful rule's pairs here, open it on the Rules page "
                "and set its verdict to review. “Second look” finds likely mistakes under any rule."
            )
    if len(unsettled):
        st.header(f"Answered, but still waiting: {len(unsettled):,}")
        st.caption("People were unsure of these, or disagree. They are not asked again, and are not among the matches.")
        pair_list(workspace, unsettled, "unsettled", partial(show_why, workspace, outcome.decisions.rule_set))


def show_second_look(visit: Visit, workspace: Workspace, outcome: Outcome) -> None:
    if not visit.with_labels:
        notice(_SWITCHED_OFF)
        return
    main, side = st.columns([3, 1], gap="large")
    with main:
        pair = review.pair_to_look_at(workspace, visit.user, outcome)
        _ask(workspace, outcome, pair, "second_look")
        if not len(pair):
            notice("No pair is left to look at.")
    with side, st.container(border=True):
        found = review.second_look_yield(workspace, outcome)
        st.metric("Corrected", f"{found.corrected:,}")
        st.caption(f"by {counted(found.answered, 'answer')}")
        text("These are the pairs that the rules most likely got wrong. Each answer goes straight into the results.")
        if found.exhausted:
            notice("The rules have been right on nearly all of a run of these, so you can stop here.", "good")


def _ask(workspace: Workspace, outcome: Outcome, pair: Pairs, queue: Queue) -> None:
    """The rules' view is folded away, so that it does not sway the answer."""
    with revealed("queue", queue):
        ask(workspace, pair, queue)
    if len(pair) and st.toggle("Show what the rules say", key=f"why-{queue}"):
        show_why(workspace, outcome.decisions.rule_set, pair)
