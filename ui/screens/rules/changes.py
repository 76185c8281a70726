"""The difference between two versions: in words, in pairs that flip, and in labels that are contradicted."""

import streamlit as st

from engine.rules.differences import differences
from engine.rules.document import RuleSet
from store import versions
from ui.screens.compare import on_rules
from ui.screens.pair_view import pair_list
from ui.screens.parts import text
from ui.screens.rules.bench import Bench
from ui.workflow.results.exports import percent
from ui.workflow.rules import checks, effects


def show_latest(bench: Bench) -> None:
    version, project = bench.version, bench.workspace.project
    if version.kind != "edited" or version.parent is None:
        st.caption("Edit the rules, and the pairs that change their verdict appear here.")
        return
    base = versions.origin(project, version.id).id
    if st.toggle(f"Only the last edit, not all since version {base}", key="last-edit"):
        base = version.parent
    show(bench, versions.version(project, base).rule_set, bench.rule_set, "latest")


def show(bench: Bench, old: RuleSet, new: RuleSet, place: str) -> None:
    workspace = bench.workspace
    sentences = differences(old, new) or ["The rules are the same."]
    folded = sum(map(len, sentences)) > 700
    with st.expander(f"{len(sentences)} changes, in words") if folded else st.container(gap="xsmall"):
        for sentence in sentences:
            text(sentence)
    if not (workspace.suits(old) and workspace.suits(new)):
        return
    flips = effects.flips(workspace, old, new)
    before, after = (checks.agreement(workspace, one, bench.labels).contradicted.pairs for one in (old, new))
    lists = {
        "Now match": flips.gained,
        "No longer match": flips.lost,
        "Labels now contradicted": after[before.find(after) < 0],
    }
    with st.container(horizontal=True, key=f"flips-{place}"):
        for name, pairs in lists.items():
            st.metric(name, f"{len(pairs):,}")
    was, now = (checks.figures(workspace, one) for one in (old, new))
    if was and now:
        text(f"Right (precision): {percent(was.precision)} → {percent(now.precision)}")
        text(f"Found (recall): {percent(was.recall)} → {percent(now.recall)}")
    if flips.others:
        st.caption(f"{flips.others:,} more went between no match and review.")
    if flips.held:
        st.caption(
            f"For {flips.held:,} more, the rules changed their mind, but a label or the limit on partners decides."
        )
    note = on_rules.view_of_flips(workspace, new, flips)
    if filled := [name for name, pairs in lists.items() if len(pairs)]:
        key = f"list-{place}-{len(filled)}-{filled[0]}"
        shown = st.segmented_control(
            "Show", filled, default=filled[0], required=True, key=key, label_visibility="collapsed"
        )
        pair_list(workspace, lists[shown], f"flip-{place}-{list(lists).index(shown)}", note)
