"""KAER's stored opinions set against the rules as they stand."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from engine.data.arrays import Floats, Ints
from engine.data.pairs import Pairs
from engine.kaer import opinions
from engine.kaer.blend import fit_blend
from engine.kaer.comparison import Comparison, compare
from engine.kaer.opinions import Agreement
from engine.learning.guide import Guide, fit_guide
from engine.learning.second_look import likeliest_wrong
from engine.rules.document import RuleSet
from engine.rules.evaluator import first_rule
from engine.rules.tree import Path, Question
from ui.workflow.compare.scores import Scores, scores
from ui.workflow.label.answers import check_pairs
from ui.workflow.label.book import label_book
from ui.workflow.memo import remembered
from ui.workflow.rules import checks, effects
from ui.workflow.workspace import Workspace


@dataclass(frozen=True)
class HeldOut:
    name: str
    comparison: Comparison
    pairs: int
    trained_on: int
    """Pairs left out because KAER had learned from their labels before they were held out."""


@dataclass(frozen=True)
class Disagreements:
    """The scored candidates on which KAER contradicts the rules. Each is open, settled or blind."""

    open: Pairs
    """First those on which the rules are likeliest to be wrong, by the blend."""
    settled: Pairs
    """Those that have a label, the last labelled first."""
    for_kaer: int
    """How many of those labels side with KAER."""
    blind: int
    """Pairs of the check sample or the test set. Showing them would sway their answers, so they are only counted."""

    def __len__(self) -> int:
        return len(self.open) + len(self.settled) + self.blind


@dataclass(frozen=True)
class Reading:
    """What KAER made of one pair."""

    probability: float
    match: bool
    texts: tuple[str, str]
    taught: str | None


@dataclass(frozen=True)
class SecondOpinion:
    workspace: Workspace
    rule_set: RuleSet
    scores: Scores

    @cached_property
    def _values(self) -> opinions.Values:
        return self.workspace.values_on(self.rule_set, self.scores.opinions.pairs)

    @cached_property
    def _rule(self) -> Ints:
        return first_rule(self.rule_set.rules, self._values, len(self.scores.opinions.pairs))

    @property
    def coverage(self) -> tuple[int, int]:
        """How many candidates are scored, and how many there are."""
        return int(self.scores.candidate.sum()), len(self.workspace.candidates)

    @cached_property
    def _blind(self) -> Pairs:
        return (check_pairs(self.workspace) + label_book(self.workspace).asked("check", "test")).unique()

    @property
    def unscored_held_out(self) -> int:
        return int((self.scores.opinions.pairs.find(self._blind) < 0).sum())

    @property
    def new_labels(self) -> int:
        pairs = label_book(self.workspace).training.pairs
        return int(((self.scores.labelled + self._blind).find(pairs) < 0).sum())

    def held_out(self) -> list[HeldOut]:
        """On the check sample and on the test set, once KAER has scored them whole."""
        workspace, views, found = self.workspace, self.scores.opinions, []
        sets = {"check sample": checks.check_answers(workspace), "test set": label_book(workspace).agreed("test")}
        for name, everything in sets.items():
            answers = everything[self.scores.labelled.find(everything.pairs) < 0]
            if len(answers) and ((places := views.pairs.find(answers.pairs)) >= 0).all():
                rules_match = opinions.rules_say(self.rule_set, self._rule[places])[0]
                compared = compare(rules_match, views.match[places], answers.match)
                found.append(HeldOut(name, compared, len(answers), len(everything) - len(answers)))
        return found

    def agreement(self) -> tuple[Agreement, dict[str, Agreement]]:
        candidate = self.scores.candidate
        return opinions.agreement(self.scores.opinions[candidate], self.rule_set, self._rule[candidate])

    def disagreements(self, rule_id: str | None = None) -> Disagreements:
        views = self.scores.opinions
        listed = self.scores.candidate & opinions.disagreeing(views, self.rule_set, self._rule)
        if rule_id:
            listed &= np.array([rule.id == rule_id for rule in self.rule_set.rules])[self._rule]
        shown = views[listed & (self._blind.find(views.pairs) < 0)]
        labels = label_book(self.workspace).training
        labels = labels[shown.pairs.find(labels.pairs) >= 0]
        unlabelled = shown[labels.pairs.find(shown.pairs) < 0]
        guide = current_guide(self.workspace).probabilities(self.workspace.pool.values_of(unlabelled.pairs))
        chances = blended(self.workspace, unlabelled.pairs, guide)
        return Disagreements(
            open=unlabelled.pairs[likeliest_wrong(chances, ~unlabelled.match)],
            settled=labels.pairs[::-1],
            for_kaer=int((shown.match[shown.pairs.find(labels.pairs)] == labels.match).sum()),
            blind=int(listed.sum()) - len(shown.pairs),
        )

    def reading(self, pair: Pairs) -> Reading | None:
        if (place := int(self.scores.opinions.pairs.find(pair)[0])) < 0:
            return None
        row, learned = self.scores.frame.row(place, named=True), self.scores
        sources = ("label", learned.labelled), ("guess", learned.guessed)
        taught = next((source for source, pairs in sources if pairs.find(pair)[0] >= 0), None)
        return Reading(row["probability"], bool(learned.opinions.match[place]), (row["text_1"], row["text_2"]), taught)

    def votes(self, pairs: Pairs) -> tuple[int, int]:
        """How many of these pairs KAER has scored, and how many of those it matches."""
        places = self.scores.opinions.pairs.find(pairs)
        return int((places >= 0).sum()), int(self.scores.opinions.match[places[places >= 0]].sum())

    def suggested_threshold(self, path: Path, question: Question) -> float | None:
        offered = effects.stops(self.workspace, self.rule_set, question.measure)
        return opinions.suggest_threshold(self.scores.opinions, self.rule_set, path, self._values, offered)

    def frame(self) -> pl.DataFrame:
        views, ids = self.scores.opinions, pl.Series([rule.id for rule in self.rule_set.rules])
        verdicts = pl.Series([rule.verdict for rule in self.rule_set.rules])
        return self.workspace.records.id_frame(views.pairs).with_columns(
            rule=ids[self._rule], verdict=verdicts[self._rule], kaer_probability=views.probabilities
        )


_guide = remembered(1)(fit_guide)


def current_guide(workspace: Workspace) -> Guide:
    return _guide(workspace.pool, label_book(workspace).training)


def blended(workspace: Workspace, pairs: Pairs, guide: Floats) -> Floats:
    """The guide's chances of a match for these pairs, blended with KAER's once it is trained."""
    if (kaer := scores(workspace)) is None:
        return guide
    labels = label_book(workspace).training
    since = labels[kaer.labelled.find(labels.pairs) < 0]
    return fit_blend(current_guide(workspace), kaer.opinions, since).chances(pairs, guide)


def second_opinion(workspace: Workspace, rule_set: RuleSet) -> SecondOpinion | None:
    found = scores(workspace)
    return SecondOpinion(workspace, rule_set, found) if found else None
