"""The rules and KAER on the same held-out pairs."""

from dataclasses import dataclass

import numpy as np

from engine.data.arrays import Bools
from engine.data.labels import Labels
from engine.entities.matches import STRENGTH
from engine.evaluation.check_sample import Strata, check_figures
from engine.evaluation.intervals import proportion
from engine.evaluation.scores import Score
from engine.kaer.opinions import Opinions
from engine.kaer.significance import paired_t_test
from engine.rules.document import Estimate, tree_rules
from engine.rules.evaluator import Decisions
from engine.rules.tree import Node, Question


@dataclass(frozen=True)
class Figures:
    precision: Estimate | None
    recall: Estimate | None

    @property
    def f1(self) -> Estimate | None:
        """Its bounds join the bounds of precision and of recall, so they are on the wide side."""
        if not (self.precision and self.recall):
            return None
        pairs = {name: (value, getattr(self.recall, name)) for name, value in self.precision}
        return Estimate(**{name: 2 * p * r / (p + r) if p + r else 0 for name, (p, r) in pairs.items()})


@dataclass(frozen=True)
class Comparison:
    rules: Figures
    kaer: Figures
    rules_right: Bools
    kaer_right: Bools

    @property
    def conclusion(self) -> str:
        """The paper's paired t-test, in plain words."""
        rules, kaer = (self.rules_right & ~self.kaer_right).sum(), (self.kaer_right & ~self.rules_right).sum()
        if not rules + kaer:
            return "The two gave the same answer on every one of these pairs, so they cannot be told apart."
        counts = f"Where they differ on these pairs, the rules are right on {rules:,} and KAER on {kaer:,}."
        p = paired_t_test(self.rules_right, self.kaer_right)
        test = f"(paired t-test, {'p < 0.001' if p < 0.001 else f'p = {p:.3f}' if p < 0.1 else f'p = {p:.2f}'})"
        if p >= 0.05:
            return f"{counts} A gap like that can be chance, so neither is shown to be better {test}."
        better = "the rules are" if rules > kaer else "KAER is"
        return f"{counts} A gap like that is unlikely to be chance: {better} right more often {test}."


def on_test_set(rules_match: Bools, kaer_match: Bools, truth: Bools) -> Comparison:
    scores = Score.of(rules_match, truth), Score.of(kaer_match, truth)
    rules, kaer = (Figures(proportion(one.right, one.found), proportion(one.right, one.true)) for one in scores)
    return Comparison(rules, kaer, rules_match == truth, kaer_match == truth)


def on_check_sample(strata: Strata, decisions: Decisions, opinions: Opinions, answers: Labels) -> Comparison:
    """Both by the check sample's own estimator. `decisions` cover all candidates, and `opinions` all `answers`."""
    both = decisions, _as_decisions(strata, decisions, opinions)
    places = decisions.pairs.find(answers.pairs)
    figures = [check_figures(strata, one, answers) for one in both]
    rules, kaer = (Figures(one.precision, one.recall) for one in figures)
    return Comparison(rules, kaer, *(one.where("match")[places] == answers.match for one in both))


def _as_decisions(strata: Strata, decisions: Decisions, opinions: Opinions) -> Decisions:
    """KAER's verdicts as those of two rules. A stratum's unscored pairs match as often as its sampled ones."""
    places = decisions.pairs.find(opinions.pairs)
    known = places >= 0
    stratum, match, count = strata.of_pair[places[known]], opinions.match[known], len(strata.hunch)
    # A pair stands for itself and `weight - 1` unscored ones. The trace serves a stratum that the sample missed.
    others = (opinions.weights[known] - 1).clip(min=1e-6)
    share = np.bincount(stratum, others * match, count) / np.bincount(stratum, others, count).clip(min=1e-12)
    verdicts = np.random.default_rng(0).random(len(strata.of_pair)) < share[strata.of_pair]
    verdicts[places[known]] = match
    two_rules = decisions.rule_set.edited(rules=tree_rules(Node(Question(STRENGTH, 0), "match", "no_match")))
    return Decisions(two_rules, decisions.pairs, np.where(verdicts, 0, 1))
