"""The rules and KAER on the same labelled pairs. Every figure is counted on those pairs, and on no others."""

from dataclasses import dataclass

from engine.data.arrays import Bools
from engine.evaluation.intervals import proportion
from engine.evaluation.scores import Score
from engine.kaer.significance import paired_t_test
from engine.rules.document import Estimate

_LEVEL = 0.05
_FEWEST_DIFFERING = 6
"""Of two equal models, one wins five pairs out of five once in 16 times, though the t-test may call that rare."""


@dataclass(frozen=True)
class Figures:
    score: Score

    @property
    def mistakes(self) -> int:
        return self.score.found + self.score.true - 2 * self.score.right

    @property
    def precision(self) -> Estimate | None:
        return proportion(self.score.right, self.score.found)

    @property
    def recall(self) -> Estimate | None:
        return proportion(self.score.right, self.score.true)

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
    only_rules_right: int
    only_kaer_right: int
    p: float | None
    """Of the paper's paired t-test. None where the two differ on too few pairs for a test."""

    @property
    def conclusion(self) -> str:
        """One sentence on which did better."""
        rules, kaer = self.only_rules_right, self.only_kaer_right
        if not rules + kaer:
            return "These pairs cannot tell which is better: the rules and KAER gave the same answer on every one."
        finding = "These pairs cannot tell which is better"
        if self.p is not None and self.p < _LEVEL:
            finding = "The rules did better than KAER" if rules > kaer else "KAER did better than the rules"
        return f"{finding}: where the two differ, the rules are right on {rules:,} and KAER on {kaer:,}."


def compare(rules_match: Bools, kaer_match: Bools, truth: Bools) -> Comparison:
    rules, kaer = rules_match == truth, kaer_match == truth
    return Comparison(
        Figures(Score.of(rules_match, truth)),
        Figures(Score.of(kaer_match, truth)),
        int((rules & ~kaer).sum()),
        int((kaer & ~rules).sum()),
        paired_t_test(rules, kaer) if (rules != kaer).sum() >= _FEWEST_DIFFERING else None,
    )
