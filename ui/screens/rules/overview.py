"""The tree beside its rules, and below them the thresholds beside what they change."""

import streamlit as st
from markupsafe import Markup

from engine.rules import edits, margins, wording
from engine.rules.diagram import draw, is_large
from engine.rules.document import Rule
from engine.rules.glossary import glossary, learning_notes
from engine.rules.tree import Node, walk
from ui.screens.pair_view import pair_list
from ui.screens.parts import act, choose, html, on_value, revealed, showing, text
from ui.screens.reasons import badge, show_why
from ui.screens.rules import changes, points, thresholds
from ui.screens.rules.bench import Bench
from ui.workflow.results.exports import checked
from ui.workflow.rules import checks, effects
from ui.workflow.rules.drafts import standing

MOST_SHOWN = 32


def show(bench: Bench) -> None:
    rule_set, lit = bench.rule_set, bench.visit.lit_rule
    large = is_large(rule_set)
    with st.container():
        points.show(bench)
        for note in learning_notes(rule_set.learning):
            text(note, quiet=True)
    tree, rules = (st.container(key="large-tree"), st.container()) if large else st.columns([3, 2], gap="medium")
    with tree:
        source = draw(rule_set, bench.decisions.counts, lit)
        st.graphviz_chart(source, alt="The rules as a tree", width="stretch" if len(rule_set.rules) > 3 else "content")
    rules.caption("The first rule that a pair meets decides it. Open a rule to see examples or to change it.")
    with rules, st.container(height=560 if len(rule_set.rules) > 3 else "content", border=False, gap="xsmall"):
        notes = rule_notes(bench)
        for rule in rule_set.rules:
            with st.container(border=True, horizontal=True, wrap=False, key=f"rule-{rule.id}"):
                show_rule(rule, notes[rule.id])
                choice = None if rule.id == lit else rule.id
                st.button(
                    "Close" if rule.id == lit else "Open",
                    f"light-{rule.id}",
                    size="small",
                    on_click=act(setattr, bench.visit, "lit_rule", choice),
                )
    with st.container():
        if notes_on_words := glossary(rule_set):
            with st.expander("What the words in these rules mean"):
                for note in notes_on_words:
                    text(note)
    with st.container():
        for rule in rule_set.rules:
            if rule.id == lit:
                _opened(bench, rule)

    sliders, flips = st.columns(2, gap="medium")
    with sliders:
        st.header("Thresholds")
        st.caption("Bars show the pairs that reach each question; blue ones answer yes. ✓ and ✗ are your labels.")
        questions = [(path, steps, node) for path, steps, node in walk(rule_set.tree) if isinstance(node, Node)]
        for path, steps, node in questions[:MOST_SHOWN]:
            thresholds.show(bench, path, steps, node.question)
    with flips, st.container(key="changes"):
        st.header("What changed")
        changes.show_latest(bench)


def rule_notes(bench: Bench) -> dict[str, str]:
    """By rule id: how many pairs it decides, how right it is, and who has signed it."""
    workspace, rule_set = bench.workspace, bench.rule_set
    figures, judged = checks.figures(workspace, rule_set), standing(workspace.project, rule_set)
    idle, counts = margins.idle_rules(bench.decisions, workspace.scorer_for(rule_set)), bench.decisions.counts
    notes = {}
    for rule in rule_set.rules:
        decides = f"Decides {wording.counted(counts[rule.id], 'pair')}."
        parts = [f"⚠ {idle[rule.id]}" if rule.id in idle else decides, checked(rule, figures)]
        if signed := judged.get(rule.id):
            parts.append(f"{signed.decision.capitalize()} by {signed.by}. {signed.comment}")
        notes[rule.id] = " ".join(filter(None, parts))
    return notes


def show_rule(rule: Rule, note: str) -> None:
    clauses = wording.clauses(rule.steps)
    lines = Markup().join(
        Markup("<li><b>{}</b>{}</li>").format("and" if i else "if", one) for i, one in enumerate(clauses)
    )
    html('<div class="km-rule">{}<ul>{}</ul><span class="km-quiet">{}</span></div>', badge(rule), lines, note)


def _opened(bench: Bench, rule: Rule) -> None:
    workspace, rule_set = bench.workspace, bench.rule_set
    with revealed("rule", rule.id, border=True):
        st.header(wording.rule_name(rule.id))
        with st.container(horizontal=True, vertical_alignment="bottom"):
            key = showing(f"verdict-{rule.id}", rule.verdict)
            changed = on_value(key, lambda verdict: bench.edit(edits.set_verdict, rule.id, verdict))
            choose("Verdict", wording.VERDICTS, key=key, on_change=changed, disabled=bench.locked, width=160)
            if rule.source == "tree":
                _split(bench, rule)
        typical, borderline = margins.examples(bench.decisions, workspace.scorer_for(rule_set), rule.id, 6)
        shown = {"Typical pairs": typical, "Borderline pairs" if rule.steps else "Near misses": borderline}
        for column, (title, found) in zip(st.columns(2), shown.items(), strict=True):
            with column:
                st.subheader(title)
                pair_list(
                    workspace,
                    bench.decisions.pairs[found],
                    f"{title.split()[0]}-{rule.id}",
                    lambda pair: show_why(workspace, rule_set, pair),
                    2,
                )


def _split(bench: Bench, rule: Rule) -> None:
    suggestions = effects.split_suggestions(bench.workspace, bench.rule_set, rule)
    if not suggestions:
        return
    question = choose("Split it by a suggested question", suggestions, key=f"split-{rule.id}")
    yes = choose("If yes", wording.VERDICTS, index=0, width=130)
    no = choose("If no", wording.VERDICTS, index=1, width=130)
    bench.button("Split", "split", bench.edit, edits.split, rule.id, question, yes, no)
