"""How many of the rules' mistakes an expert finds in 100 answers, with and without KAER.

python -m benchmarks.kaer.second_look [SET …] [--seeds N]

The rules and KAER learn from the same 100 simulated answers, and KAER scores the 2,000 pairs that the app would.
“Second look” is then answered as in `benchmarks.second_look`. The disagreements are ranked once.
"""

import argparse
from collections import defaultdict
from collections.abc import Callable
from statistics import mean

from benchmarks.floors import Floors
from benchmarks.kaer.sets import DataSet
from benchmarks.second_look import ANSWERS, FLOORS, LABELS, answered, errors_among
from benchmarks.sets import DATA
from engine.data.arrays import Floats
from engine.data.labels import NO_LABELS, Labels
from engine.io.label_files import read_pairs
from engine.kaer.blend import fit_blend
from engine.kaer.knowledge.augment import Augmenter, gather_knowledge
from engine.kaer.model import train_kaer
from engine.kaer.opinions import FIRST_SCORED, Opinions, choose_pairs, guide_on
from engine.kaer.options import TrainOptions
from engine.learning.active_sampler import simulated_labels
from engine.learning.guide import Guide, fit_guide
from engine.learning.learner import LearnOptions
from engine.learning.second_look import likeliest_wrong
from engine.pipeline import learn, resolve


def run(data: DataSet, seed: int) -> dict[str, int]:
    prepared, records = data.prepared, data.records
    pool, truth = prepared.pool(seed), read_pairs(DATA / data.name / "matches.csv", records)
    labels = simulated_labels(pool, truth, LABELS, seed)
    rule_set, guide = learn(prepared, pool, labels, LearnOptions(seed=seed)), fit_guide(pool, labels)
    model, _ = train_kaer(
        records, labels, Augmenter(gather_knowledge(records)), TrainOptions(seed=seed), pool=lambda: pool
    )
    values, doubts = prepared.scorer.on_candidates(rule_set.measures), guide_on(guide, prepared.candidates)
    scored, weights = choose_pairs(rule_set, prepared.candidates, values, doubts, labels.pairs, FIRST_SCORED)
    kaer = Opinions(scored, model.decide(records, scored)["probability"].to_numpy(), weights)
    matches = resolve(rule_set, prepared, labels).matches.pairs
    disputed = kaer[(kaer.match != (matches.find(scored) >= 0)) & (labels.pairs.find(scored) < 0)]

    def among_disputed(chances: Floats) -> int:
        first = disputed.pairs[likeliest_wrong(chances, ~disputed.match)[:ANSWERS]]
        return errors_among(Labels(first, truth.find(first) >= 0), matches)

    def in_second_look(chances: Callable[[Guide, Labels], Floats]) -> int:
        return errors_among(answered(pool, labels, matches, truth, chances), matches)

    def blended(latest: Guide, answers: Labels) -> Floats:
        return fit_blend(latest, kaer, answers).chances(pool.pairs, latest.on_pool())

    both = fit_blend(guide, kaer, NO_LABELS).chances(
        disputed.pairs, guide.probabilities(pool.values_of(disputed.pairs))
    )
    return {
        "Second look, by the guide": in_second_look(lambda latest, _: latest.on_pool()),
        "Second look, by the fixed mean": in_second_look(lambda latest, _: blended(latest, NO_LABELS)),
        "Second look, by the blend": in_second_look(blended),
        "Disagreements": len(disputed.pairs),
        "Those, by KAER": among_disputed(disputed.probabilities),
        "Those, by the blend": among_disputed(both),
    }


def main(names: list[str], seeds: int) -> None:
    floors = Floors()
    for data in map(DataSet, names):
        figures = defaultdict(list)
        for seed in range(seeds):
            for name, count in run(data, seed).items():
                figures[name].append(count)
        if data.name == names[0]:
            print(f"| Set | {' | '.join(figures)} |\n" + "|---" * (len(figures) + 1) + "|")
        cells = (f"{mean(counts):.0f} ({', '.join(map(str, counts))})" for counts in figures.values())
        print(f"| {data.name} | {' | '.join(cells)} |", flush=True)
        floors.at_least(
            f"{data.name}, by the blend", mean(figures["Second look, by the blend"]), FLOORS.get(data.name, 0)
        )
    floors.exit()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*", default=list(FLOORS))
    parser.add_argument("--seeds", type=int, default=5)
    given = parser.parse_args()
    main(given.sets, given.seeds)
