"""Approving or rejecting each rule, then the set."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from engine.rules.document import Rule, digest_of
from engine.rules.files import to_json
from engine.rules.glossary import reading_notes
from engine.rules.wording import VERDICTS, rule_name
from store.project import Project
from store.versions import Version
from ui.screens.frame import link
from ui.screens.parts import download, notice, revealed, showing, text
from ui.screens.rules.bench import Bench
from ui.screens.rules.overview import rule_notes, show_rule
from ui.workflow.results import exports
from ui.workflow.rules import approvals, checks
from ui.workflow.rules.drafts import Desk


def show(bench: Bench) -> None:
    version, approved = bench.version, bench.rule_set.status == "approved"
    if approved:
        notice(
            f"{version.author} approved this version on {version.at:%Y-%m-%d at %H:%M} UTC. "
            "It will never change: an edit starts a new draft.",
            "good",
        )
        with revealed("approved", version.id, horizontal=True):
            rule_downloads(bench.workspace.project, version)
            link("Results", "See the results")
    elif bench.locked:
        notice("Only an expert can approve rules.")
    else:
        st.markdown("Approve or reject each rule, then the set. A rejected rule's pairs go to review.")
    for note in reading_notes(bench.rule_set):
        text(note, quiet=True)
    notes, signing = rule_notes(bench), not approved and not bench.locked
    for rule in bench.rule_set.rules:
        with st.container(border=True, horizontal=True, key=f"judge-{rule.id}"):
            show_rule(rule, notes[rule.id])
            if signing:
                _judge(bench, rule)
    if signing:
        with st.container(border=True):
            _sign(bench)


def _comment_key(bench: Bench, rule: Rule | None) -> str:
    """A comment that is typed stays with its rule, also when an edit elsewhere gives that another number."""
    about = digest_of([rule.source, rule.id * (rule.source == "expert"), str(rule.conditions)]) if rule else "set"
    return f"comment-{bench.workspace.project.key}-{about}"


def _comment_box(bench: Bench, rule: Rule | None, label: str, **look: Any) -> None:
    st.text_input(label, key=_comment_key(bench, rule), on_change="ignore", persist_state="session", **look)


def _comment(bench: Bench, rule: Rule | None) -> str:
    return str(st.session_state.get(_comment_key(bench, rule), ""))


def _judge(bench: Bench, rule: Rule) -> None:
    def judge(save: Callable[[Desk, str, str], None]) -> None:
        save(bench.desk, rule.id, _comment(bench, rule))
        showing(_comment_key(bench, rule), "")

    with st.container(width=300):
        _comment_box(bench, rule, f"Comment on rule {rule.id}", placeholder="Comment", label_visibility="collapsed")
        with st.container(horizontal=True):
            bench.button("Approve", f"approve-{rule.id}", judge, approvals.approve_rule)
            bench.button("Reject", f"reject-{rule.id}", judge, approvals.reject_rule)
        if verdict := approvals.verdict_before_rejection(bench.workspace.project, bench.rule_set, rule.id):
            text(f"Approving it gives it back its verdict, “{VERDICTS[verdict]}”.", quiet=True)


def _sign(bench: Bench) -> None:
    rules, figures = bench.rule_set.rules, checks.figures(bench.workspace, bench.rule_set)
    failing = [rule for rule in rules if checks.fails(rule, figures)]
    accepted = f"despite-{bench.version.id}-{'-'.join(rule.id for rule in failing)}"

    def sign() -> None:
        despite = [rule.id for rule in failing if st.session_state.get(accepted)]
        on_rules = {rule.id: _comment(bench, rule) for rule in rules}
        approvals.approve_set(bench.desk, bench.workspace, _comment(bench, None), on_rules, despite)
        for rule in (*rules, None):
            showing(_comment_key(bench, rule), "")

    if figures is None:
        notice("No check sample has been labelled, so nobody knows yet how good these rules are.", "warning")
    elif exports.is_vague(figures.precision):
        notice("Too few pairs are checked to tell how good these rules are. Check more first.", "warning")
    for rule in failing:
        notice(
            f"{rule_name(rule.id)}. {exports.checked(rule, figures).removeprefix('⚠ ')} Reject or change it.", "warning"
        )
    if failing:
        st.checkbox("Sign it all the same", key=accepted)
    _comment_box(bench, None, "Comment on the whole set")
    text(
        f"You sign as {bench.visit.user.name}. This also approves the rules that are not yet judged, "
        "and saves the comments beside them.",
        quiet=True,
    )
    bench.button("Approve the rule set", "sign", sign, type="primary")


def rule_downloads(project: Project, version: Version) -> None:
    rule_set = version.rule_set
    name = exports.file_name(project, f"rules-{version.id}-{rule_set.status}.json")
    st.download_button(
        "Download the rule set",
        to_json(rule_set),
        name,
        "application/json",
        icon=":material/download:",
        on_click="ignore",
    )
    if rule_set.hif:
        download(
            "Download its HIF file",
            f"download-hif-{version.id}",
            rule_set.hif.file,
            lambda progress: exports.hif_file(project, rule_set),
            help="These rules compare meanings. Keep this file beside the rule set.",
        )
