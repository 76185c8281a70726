"""How many of the rules' mistakes an expert finds in 100 answers, with and without KAER.

python -m benchmarks.kaer.second_look [SET …] [--seeds N]

The rules and KAER learn from the same 100 simulated answers, and KAER scores the 2,000 pairs that the app would.
Those pairs and the guide's pool, less the labelled ones, are ranked by the chance that the rules' verdict is wrong.
"""

import argparse
from collections import defaultdict
from statistics import mean

import numpy as np

from benchmarks.floors import Floors
from benchmarks.kaer.sets import DataSet
from benchmarks.sets import DATA
from engine.data.arrays import Bools, Floats
from engine.io.label_files import read_pairs
from engine.kaer.blend import blend, likeliest_wrong
from engine.kaer.knowledge.augment import Augmenter, gather_knowledge
from engine.kaer.model import train_kaer
from engine.kaer.opinions import FIRST_SCORED, THRESHOLD, Opinions, choose_pairs, guide_on
from engine.kaer.options import TrainOptions
from engine.learning.active_sampler import simulated_labels
from engine.learning.guide import fit_guide
from engine.learning.learner import LearnOptions
from engine.pipeline import learn
from engine.rules.evaluator import decide

LABELS, ANSWERS, FLOOR = 100, 100, 45


def run(data: DataSet, seed: int) -> dict[str, int]:
    pool, truth = data.pool, read_pairs(DATA / data.name / "matches.csv", data.records)
    labels, candidates = simulated_labels(pool, truth, LABELS, seed), data.prepared.candidates
    rule_set, fitted = learn(data.prepared, pool, labels, LearnOptions(seed=seed)), fit_guide(pool, labels)
    guide = guide_on(fitted, candidates)
    augmenter = Augmenter(gather_knowledge(data.records))
    model, _ = train_kaer(data.records, labels, augmenter, TrainOptions(seed=seed), pool=lambda: pool)
    values = pool.scorer.on_candidates(rule_set.measures)
    scored, weights = choose_pairs(rule_set, candidates, values, guide, labels.pairs, FIRST_SCORED)
    kaer = Opinions(scored, model.decide(data.records, scored)["probability"].to_numpy(), weights).on(candidates)
    guide[~np.isnan(kaer)] = fitted.probabilities(pool.values_of(candidates[~np.isnan(kaer)]))

    matched, unlabelled = decide(rule_set, pool.scorer).where("match"), labels.pairs.find(candidates) < 0
    wrong = matched != (truth.find(candidates) >= 0)
    judged = unlabelled & ~np.isnan(guide)
    disputed = unlabelled & ~np.isnan(kaer) & ((kaer >= THRESHOLD) != matched)

    def found(chances: Floats, among: Bools, answers: int = ANSWERS) -> int:
        """Pairs without a chance come last."""
        return int(wrong[among][likeliest_wrong(chances[among], matched[among])[:answers]].sum())

    blended = np.full(len(candidates), np.nan)
    blended[judged] = blend(guide[judged], kaer[judged])
    return {
        "Mistakes": int(wrong[unlabelled].sum()),
        "By the guide": found(guide, unlabelled),
        "By KAER": found(kaer, unlabelled),
        "By the blend": found(blended, unlabelled),
        "Disagreements": int(disputed.sum()),
        "Of those, by KAER": found(kaer, disputed),
        "Of those, by the blend": found(blended, disputed),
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
        floors.at_least(f"{data.name}, by the blend", mean(figures["By the blend"]), FLOOR)
    floors.exit()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*", default=["abt-buy", "amazon-google", "dblp-scholar"])
    parser.add_argument("--seeds", type=int, default=3)
    given = parser.parse_args()
    main(given.sets, given.seeds)
