"""Applying a rule set to tables, with no project."""

from collections.abc import Callable
from pathlib import Path

from engine.explaining import shifts
from engine.labels import NO_LABELS, read_labels
from engine.measures.scorer import Scorer
from engine.outcome import Outcome
from engine.rules.model import RuleSet
from engine.sparing import decide_sparingly

Say = Callable[[str], None]


def apply_to_tables(rule_set: RuleSet, scorer: Scorer, labels: Path | None, say: Say) -> Outcome:
    say(scorer.summary)
    outcome = Outcome(
        decide_sparingly(rule_set, scorer), scorer, read_labels(labels, scorer.records) if labels else NO_LABELS
    )
    for shift in shifts(outcome.decisions):
        say(shift)
    if waiting := len(outcome.review.pairs):
        say(f"The rules send {waiting:,} pairs to review. They are not among the matches; --review writes them.")
    return outcome
