"""Whether the check sample's 95% intervals cover the truth: simulated checks, answered from the true matches.

Each run draws a sample under the learned rules. It is judged for those rules, and again after their first threshold
has been moved, which the sample must survive.
"""

import argparse
from dataclasses import replace

import numpy as np

from benchmarks.floors import Floors
from benchmarks.job import Job
from benchmarks.report import row, table
from benchmarks.whole_job import FLOORS
from engine.data.labels import Labels
from engine.data.pairs import NO_PAIRS
from engine.entities.clusters import components
from engine.entities.outcome import Outcome
from engine.evaluation.check_sample import check_figures, draw_sample, stratify
from engine.pipeline import resolve
from engine.rules.document import RuleSet
from engine.rules.edits import set_question
from engine.rules.tree import nodes

COVERED = 92
"""In percent of the draws."""


def truth_of(outcome: Outcome, job: Job) -> tuple[float, float]:
    """Precision and recall. Identical records count once, and a pair that is in one cluster needs no search."""
    true, pairs = job.prepared.records.of_originals(job.true_pairs).unique(), outcome.decisions.pairs
    right, unsought = int((true.places(outcome.decisions.matches) >= 0).sum()), true[pairs.places(true) < 0]
    if not outcome.records.linking:
        group = components(pairs[true.places(pairs) >= 0], len(outcome.records))
        unsought = unsought[group[unsought.a] != group[unsought.b]]
    return right / len(outcome.decisions.matches), right / (int((pairs.places(true) >= 0).sum()) + len(unsought))


def stricter(rule_set: RuleSet) -> RuleSet:
    """With the first threshold on the way to a match moved a little."""
    question = nodes(rule_set.tree)[""].question
    step = {"share": 0.05, "level": 1 if question.threshold < 3 else -1}.get(question.measure.metric.unit, 2)
    return set_question(rule_set, "", replace(question, threshold=round(question.threshold + step, 2)))


def run(name: str, runs: int, checks: int, floors: Floors) -> list[str]:
    job = Job(name)
    learned, true = job.learn(), job.prepared.records.of_originals(job.true_pairs).unique()
    outcomes = [resolve(rule_set, job.prepared) for rule_set in (learned, stricter(learned))]
    strata, truths = stratify([outcomes[0].decisions], outcomes[0].scorer), [truth_of(one, job) for one in outcomes]
    covered, widths = np.zeros((2, 2, 2))
    for seed in range(runs):
        pairs = draw_sample(strata, outcomes[0].decisions, NO_PAIRS, checks, seed)
        for at, outcome in enumerate(outcomes):
            figures = check_figures(strata, outcome.decisions, outcome.audit, Labels(pairs, true.places(pairs) >= 0))
            for column, estimate in enumerate((figures.precision, figures.recall)):
                assert estimate
                covered[at, column] += 100 / runs * (estimate.low <= round(truths[at][column], 4) <= estimate.high)
                widths[at, column] += 100 / runs * (estimate.high - estimate.low)
    floors.at_least(name, round(covered.min(), 1), COVERED)
    return [f"{hits:.1f}% ({width:.0f})" for hits, width in zip(covered.flat, widths.flat, strict=True)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*", default=list(FLOORS))
    parser.add_argument("--runs", type=int, default=200)
    parser.add_argument("--checks", type=int, default=100, help="pairs in each sample")
    args, floors = parser.parse_args(), Floors()
    print("Share of runs that cover the truth (mean width in points)")
    table("Set", "Precision", "Recall", "Precision, threshold moved", "Recall, threshold moved")
    for name in args.sets:
        row(name, *run(name, args.runs, args.checks, floors))
    floors.exit()


if __name__ == "__main__":
    main()
