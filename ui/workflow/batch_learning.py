"""Learning from files to a file, with no project."""

from collections.abc import Callable
from pathlib import Path

from engine import hif
from engine.data.table import Table
from engine.io.label_files import read_labels, read_true_matches
from engine.io.writing import write_atomically
from engine.learning.active_sampler import simulate
from engine.learning.learner import LearnOptions, learn_rules, prepare
from engine.learning.pool import build_pool
from engine.rules.document import RuleSet
from engine.rules.files import to_json, weights_of
from ui.workflow import last_search


def learn_to_file(
    left: Table,
    right: Table | None,
    source: Path,
    budget: int | None,
    options: LearnOptions,
    with_hif: bool,
    out: Path,
    say: Callable[[str], None],
) -> RuleSet:
    """`source` holds labels or, given a `budget`, the true matches from which that many questions are answered."""
    scorer = prepare(left, right)
    say(scorer.summary)
    labels = None if budget else read_labels(source, scorer.records)
    if labels is not None:
        labels.require_both_kinds()
    content = b""
    if with_hif:
        model = hif.train_hif(
            scorer.records,
            seed=options.seed,
            candidates=scorer.candidates,
            progress=lambda _, step: say(f"HIF: {step}"),
        )
        content = hif.hif_bytes(model)
        scorer = hif.with_hif(scorer, model)
    pool = build_pool(scorer, options.seed)
    if labels is None:
        labels = simulate(pool, read_true_matches(source, scorer.records), budget or 0, options.seed)
    say(f"Learning from {len(labels):,} labels, of which {labels.match.sum():,} are matches.")
    rule_set = learn_rules(pool, labels, options)
    if rule_set.uses_hif:
        weights = weights_of(content)
        rule_set = rule_set.changed(hif=weights)
        write_atomically(out.with_name(weights.file), content)
        say(f"The rules use HIF, so keep {weights.file} beside them.")
    write_atomically(out, to_json(rule_set).encode())
    last_search.keep(scorer.records, rule_set.candidates, scorer.candidates)
    return rule_set
