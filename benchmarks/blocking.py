"""What the search loses: the pairs that the rules would match, found by comparing some records with every other.

In one table a pair is lost only if its records end in different clusters.
"""

import argparse

import numpy as np

from benchmarks.floors import Floors
from benchmarks.job import Job
from benchmarks.report import row, table
from benchmarks.whole_job import FLOORS
from engine import pipeline
from engine.data.pairs import Pairs
from engine.rules.evaluator import decide

MOST_LOST = 1


def run(name: str, count: int, floors: Floors) -> list[object]:
    job = Job(name)
    rule_set, records = job.learn(), job.prepared.records
    outcome = pipeline.resolve(rule_set, job.prepared)
    ours, theirs = (
        records.distinct[(records.distinct >= span.start) & (records.distinct < span.stop)] for span in records.sides
    )
    drawn, matched, lost, true = np.random.default_rng(0).permutation(ours)[:count], 0, 0, 0
    for some in np.array_split(drawn, len(drawn) * len(theirs) // 2_000_000 + 1):
        pairs = Pairs.of(some.repeat(len(theirs)), np.tile(theirs, len(some)))
        found = decide(rule_set, outcome.scorer, pairs[(pairs.a != pairs.b) & records.layout.allows(pairs)]).matches
        missed = outcome.decisions.pairs.places(found) < 0
        if not records.linking:
            missed &= outcome.clusters[found.a] != outcome.clusters[found.b]
        matched, lost = matched + len(found), lost + int(missed.sum())
        true += int((job.true_pairs.find(found[missed]) >= 0).sum())
    floors.at_most(name, 100 * lost / matched, MOST_LOST)
    per_record = len(outcome.decisions.pairs) / len(records)
    shares = lost / matched, true / matched, outcome.audit.share
    return [name, f"{per_record:.1f}", f"{matched:,}", *(f"{share:.2%}" for share in shares)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*", default=list(FLOORS), help="names of public sets, or folders")
    parser.add_argument("--records", type=int, default=2000, help="how many are compared with every other")
    args, floors = parser.parse_args(), Floors()
    table("Set", "Candidates a record", "Pairs that the rules match", "Lost", "Lost and true", "The audit's estimate")
    for name in args.sets:
        row(*run(name, args.records, floors))
    floors.exit()


if __name__ == "__main__":
    main()
