"""Approving or rejecting each rule, then the set."""

from functools import partial

import streamlit as st

from engine.rules.files import to_json
from engine.rules.glossary import glossary, weights_note
from store.project import Project
from store.versions import Version
from ui.screens.parts import link, notice, on_value, scroll_to, text
from ui.screens.rules.bench import Bench
from ui.screens.rules.overview import rule_notes, show_rule
from ui.workflow.results import exports
from ui.workflow.rules import approvals, checks


def show(bench: Bench) -> None:
    version, approved = bench.version, bench.rule_set.status == "approved"
    if approved:
        notice(
            f"{version.author} approved this version on {version.at:%Y-%m-%d at %H:%M} UTC. "
            "It will never change: an edit starts a new draft.",
            "good",
        )
        with st.container(horizontal=True, key="approved"):
            scroll_to("approved", str(version.id))
            rule_downloads(bench.workspace.project, version)
            link("Results", "See the results")
    elif bench.locked:
        notice("Only an expert can approve rules.")
    else:
        st.markdown("Approve or reject each rule, then the set. A rejected rule's pairs go to review.")
    for note in filter(None, [weights_note(bench.rule_set), *glossary(bench.rule_set)]):
        text(note, quiet=True)
    notes = rule_notes(bench)
    for rule in bench.rule_set.rules:
        with st.container(border=True, horizontal=True, wrap=False, key=f"judge-{rule.id}"):
            show_rule(rule, notes[rule.id])
            if not approved and not bench.locked:
                with st.form(
                    f"judge-form-{rule.id}", clear_on_submit=True, enter_to_submit=False, border=False, width=300
                ):
                    key = f"comment-{rule.id}"
                    st.text_input(
                        f"Comment on rule {rule.id}", key=key, placeholder="Comment", label_visibility="collapsed"
                    )
                    with st.container(horizontal=True):
                        for label, judge in (("Approve", approvals.approve_rule), ("Reject", approvals.reject_rule)):
                            st.form_submit_button(label, on_click=on_value(key, partial(judge, bench.desk, rule.id)))
    if not approved and not bench.locked:
        with st.form("approve-set", enter_to_submit=False):
            if (figures := checks.figures(bench.workspace, bench.rule_set)) is None:
                notice("No check sample has been labelled, so nobody knows yet how good these rules are.", "warning")
            elif exports.is_vague(figures.precision):
                notice("Too few pairs are checked to tell how good these rules are. Check more first.", "warning")
            st.text_input("Comment on the whole set", key="comment")
            text(
                f"You sign as {bench.visit.user.name}. This also approves the rules that are not yet judged.",
                quiet=True,
            )
            sign = on_value("comment", partial(approvals.approve_set, bench.desk, bench.workspace))
            st.form_submit_button("Approve the rule set", type="primary", on_click=sign)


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
        st.download_button(
            "Download its HIF file",
            lambda: exports.hif_file(project, rule_set),
            rule_set.hif.file,
            help="These rules compare meanings. Keep this file beside the rule set.",
            icon=":material/download:",
            on_click="ignore",
        )
