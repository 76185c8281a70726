"""Whether the check sample's 95% intervals cover the truth: simulated checks, answered from the true matches.

Each run draws a sample under the learned rules. It is judged for those rules, and again after their first threshold
has been moved, which the sample must survive.
"""

import argparse
from dataclasses import replace

import numpy as np

from benchmarks.sets import DATA, read_set
from benchmarks.whole_job import FLOORS
from engine.data.labels import Labels
from engine.data.pairs import NO_PAIRS
from engine.evaluation.check_sample import check_figures, draw_sample, stratify
from engine.evaluation.scores import Score
from engine.io.label_files import read_pairs
from engine.learning.active_sampler import simulated_labels
from engine.pipeline import learn, prepare
from engine.rules.edits import set_question
from engine.rules.evaluator import decide
from engine.rules.tree import nodes


def run(name: str, runs: int, checks: int) -> list[str]:
    prepared = prepare(read_set(name))
    scorer = prepared.scorer
    truth = read_pairs(DATA / name / "matches.csv", scorer.records)
    true = truth.find(scorer.candidates) >= 0
    pool = prepared.pool()
    learned = learn(prepared, pool, simulated_labels(pool, truth, 100))
    path, node = next(item for item in nodes(learned.tree).items() if item[1].question.measure.metric.unit == "share")
    moved = set_question(learned, path, replace(node.question, threshold=round(node.question.threshold + 0.1, 2)))
    versions = [decide(rule_set, scorer) for rule_set in (learned, moved)]
    strata = stratify(versions[:1], scorer)
    scores = [Score.of(decisions.where("match"), true) for decisions in versions]
    covered, widths = np.zeros((2, 2, 2))
    for seed in range(runs):
        pairs = draw_sample(strata, versions[0], NO_PAIRS, checks, seed)
        answers = Labels(pairs, true[scorer.candidates.find(pairs)])
        for row, (decisions, score) in enumerate(zip(versions, scores, strict=True)):
            figures = check_figures(strata, decisions, answers)
            for column, (estimate, real) in enumerate(
                ((figures.precision, score.precision), (figures.recall, score.recall))
            ):
                assert estimate
                covered[row, column] += estimate.low <= round(real, 4) <= estimate.high
                widths[row, column] += estimate.high - estimate.low
    return [
        f"{hits / runs:.1%} ({100 * width / runs:.0f})" for hits, width in zip(covered.flat, widths.flat, strict=True)
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*", default=list(FLOORS))
    parser.add_argument("--runs", type=int, default=200)
    parser.add_argument("--checks", type=int, default=100, help="pairs in each sample")
    args = parser.parse_args()
    print("Share of runs that cover the truth (mean width in points)\n")
    print("| Set | Precision | Recall | Precision, threshold moved | Recall, threshold moved |\n|---|---|---|---|---|")
    for name in args.sets:
        print(f"| {name} |", " | ".join(run(name, args.runs, args.checks)), "|", flush=True)


if __name__ == "__main__":
    main()
