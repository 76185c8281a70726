"""How many of 100 answers under “Second look” correct the result. Mean of five seeds.

The rules are learned from 100 simulated labels. As in the app, the guide learns from each further answer.
"""

import argparse
from collections.abc import Callable
from statistics import mean

from benchmarks.floors import Floors
from benchmarks.sets import DATA, read_set
from engine.data.arrays import Floats
from engine.data.labels import NO_LABELS, Labels
from engine.data.pairs import Pairs
from engine.evaluation.scores import score_pairs
from engine.io.label_files import read_pairs
from engine.learning.active_sampler import simulated_labels
from engine.learning.guide import Guide, fit_guide
from engine.learning.learner import LearnOptions
from engine.learning.pool import Pool
from engine.learning.second_look import second_look
from engine.pipeline import Prepared, learn, prepare, resolve

FLOORS = {"abt-buy": 45, "amazon-google": 45, "dblp-scholar": 45}
LABELS, ANSWERS = 100, 100


def answered(
    pool: Pool, labels: Labels, matches: Pairs, truth: Pairs, chances: Callable[[Guide, Labels], Floats]
) -> Labels:
    """The further answers. `chances` gives those of the pool's pairs, from the latest guide and the answers so far."""
    more = NO_LABELS
    for _ in range(ANSWERS):
        known = labels + more
        pair = second_look(pool, chances(fit_guide(pool, known), more), matches, known.pairs)[:1]
        more += Labels(pair, truth.find(pair) >= 0)
    return more


def errors_among(answers: Labels, matches: Pairs) -> int:
    return int((answers.match != (matches.find(answers.pairs) >= 0)).sum())


def run(prepared: Prepared, truth: Pairs, seed: int) -> tuple[int, float, float]:
    """The errors found, and F1 before and after. Labels overrule the rules in both."""
    pool, records = prepared.pool(seed), prepared.records
    labels = simulated_labels(pool, truth, LABELS, seed)
    rule_set = learn(prepared, pool, labels, LearnOptions(seed=seed))
    before = resolve(rule_set, prepared, labels).matches
    more = answered(pool, labels, before.pairs, truth, lambda guide, _: guide.on_pool())
    was, now = (
        100 * score_pairs(matches.frame(records), records.id_frame(truth), one_table=not records.linking).f1
        for matches in (before, resolve(rule_set, prepared, labels + more).matches)
    )
    return errors_among(more, before.pairs), was, now


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*", default=list(FLOORS), help="names of public sets, or folders")
    parser.add_argument("--seeds", type=int, default=5)
    args = parser.parse_args()
    print("| Set | Floor | Errors, mean (each seed) | F1 before | F1 after |\n" + "|---" * 5 + "|")
    floors = Floors()
    for name in args.sets:
        prepared = prepare(read_set(name))
        truth = read_pairs(DATA / name / "matches.csv", prepared.records)
        errors, was, now = zip(*(run(prepared, truth, seed) for seed in range(args.seeds)), strict=True)
        floors.at_least(name, mean(errors), FLOORS.get(name, 0))
        found = f"{mean(errors):.0f} ({', '.join(map(str, errors))})"
        print(f"| {name} | {FLOORS.get(name, '')} | {found} | {mean(was):.1f} | {mean(now):.1f} |", flush=True)
    floors.exit()


if __name__ == "__main__":
    main()
