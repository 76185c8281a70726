"""The whole job's accuracy: full tables in, simulated labelling, F1 against every true match. Mean of five seeds.

It makes the calls that `katmatch learn --simulate` and `katmatch apply` make, reading each set once.
"""

import argparse
from collections import Counter, defaultdict
from statistics import mean

from benchmarks.floors import Floors
from benchmarks.job import Job
from benchmarks.report import row, table
from benchmarks.sets import WITHOUT_DUPLICATES

FLOORS = {
    "customers": 95.5,
    "vendors": 95.5,
    "transactions": 95,
    "patent-companies": 92,
    "name-list": 93,
    "settlements": 95.5,
    "splink-historical-50k": 93,
    "febrl4": 99.8,
    "dblp-acm": 98.8,
    "dblp-acm-dirty": 98.8,
    "abt-buy": 93.5,
    "amazon-google": 68,
    "dblp-scholar": 91,
    "cora": 88,
}
VARIANTS = {"100 labels": (100, 0.0, 0), "30 labels": (30, 0.0, 4), "5% wrong": (100, 0.05, 1.5)}
"""Each with its budget, its share of wrong answers, and the most F1 that it may lose."""
MOST_RULES, MOST_CONDITIONS = 6, 5


def run(name: str, seeds: int, variants: list[str], floors: Floors) -> list[object]:
    job, scores, sizes, shapes = Job(name), defaultdict(list), [], Counter[object]()
    for seed in range(seeds):
        for variant in variants:
            rule_set = job.learn(seed, *VARIANTS[variant][:2])
            scores[variant].append(job.f1(rule_set))
            if name in WITHOUT_DUPLICATES:
                floors.at_most(f"{name}, records of one table in one cluster", job.crowded(rule_set), 0)
            if variant == variants[0]:
                rules = [rule for rule in rule_set.rules if rule.verdict == "match"]
                sizes.append((len(rules), max(len(rule.conditions) for rule in rules)))
                shapes[frozenset((m.metric.name, m.attribute, m.lead) for m in rule_set.measures)] += 1
    usual, rules_at_most, conditions = mean(scores[variants[0]]), *map(max, zip(*sizes, strict=True))
    floors.at_least(name, usual, FLOORS.get(name, 0))
    for variant in variants[1:]:
        floors.at_most(f"{name}, loss with {variant}", usual - mean(scores[variant]), VARIANTS[variant][2])
    floors.at_most(f"{name}, match rules", rules_at_most, MOST_RULES)
    floors.at_most(f"{name}, conditions", conditions, MOST_CONDITIONS)
    size = f"{mean(count for count, _ in sizes):.1f} ({rules_at_most}) of at most {conditions}"
    same = f"{max(shapes.values())} of {seeds}"
    return [name, FLOORS.get(name, ""), *(f"{mean(scores[variant]):.2f}" for variant in variants), size, same]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*", default=list(FLOORS), help="names of public sets, or folders")
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--quick", action="store_true", help="100 right labels only")
    args = parser.parse_args()
    variants, floors = list(VARIANTS)[: 1 if args.quick else None], Floors()
    table("Set", "Floor", *variants, "Match rules, mean (most)", "Seeds with the same questions")
    for name in args.sets:
        row(*run(name, args.seeds, variants, floors))
    floors.exit()


if __name__ == "__main__":
    main()
