"""What offering HIF does to the whole job: full tables, 100 simulated labels, F1 against every true match."""

from statistics import mean

from benchmarks.job import score
from benchmarks.paper.methods import METHODS
from benchmarks.paper.protocol import Task
from engine.io.label_files import read_columns, read_pairs
from engine.learning.active_sampler import simulated_labels
from engine.learning.learner import LearnOptions
from engine.pipeline import learn, resolve


def whole_job_f1(method: str, task: Task, seeds: int) -> float:
    (prepared, pool), path = METHODS[method].set_up(task), task.folder / "matches.csv"
    truth, true_pairs = read_columns(path, ("left_id", "right_id")), read_pairs(path, task.records)
    rule_sets = [
        learn(prepared, pool, simulated_labels(pool, true_pairs, 100, s), LearnOptions(seed=s)) for s in range(seeds)
    ]
    return mean(100 * score(resolve(rule_set, prepared), truth).f1 for rule_set in rule_sets)
