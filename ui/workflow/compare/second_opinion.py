"""KAER's stored opinions set against the rules as they stand."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from engine.data.arrays import Ints
from engine.data.labels import Labels
from engine.data.pairs import Pairs
from engine.kaer import comparison, opinions
from engine.kaer.comparison import Comparison
from engine.kaer.opinions import Agreement
from engine.rules.document import RuleSet
from engine.rules.evaluator import first_rule
from engine.rules.tree import Path, Question
from store.draws import draws
from ui.workflow.compare.scores import Scores, scores
from ui.workflow.label.answers import check_pairs
from ui.workflow.label.book import label_book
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
        candidates, scored = self.workspace.scorer.candidates, self.scores.opinions.pairs
        count = self.workspace.remember("kaer coverage", self.scores, lambda: (candidates.find(scored) >= 0).sum(), 1)
        return int(count), len(candidates)

    @property
    def unscored_held_out(self) -> int:
        pairs = (check_pairs(self.workspace) + label_book(self.workspace).asked("test")).unique()
        return int((self.scores.opinions.pairs.find(pairs) < 0).sum())

    @property
    def new_labels(self) -> int:
        pairs = label_book(self.workspace).training.pairs
        return int(((self.scores.labelled + check_pairs(self.workspace)).find(pairs) < 0).sum())

    def held_out(self) -> list[HeldOut]:
        """On the check sample and on the test set, once KAER has scored them whole."""
        workspace, views, found = self.workspace, self.scores.opinions, []
        sets = {"check sample": checks.check_answers(workspace), "test set": label_book(workspace).agreed("test")}
        for name, everything in sets.items():
            answers = everything[self.scores.labelled.find(everything.pairs) < 0]
            if len(answers) and ((places := views.pairs.find(answers.pairs)) >= 0).all():
                if name == "test set":
                    rules_match = opinions.rules_say(self.rule_set, self._rule[places])[0]
                    compared = comparison.on_test_set(rules_match, views.match[places], answers.match)
                else:
                    compared = self._on_check_sample(answers)
                found.append(HeldOut(name, compared, len(answers), len(everything) - len(answers)))
        return found

    def _on_check_sample(self, answers: Labels) -> Comparison:
        workspace = self.workspace
        ids = tuple(draw.version for draw in draws(workspace.project, workspace.digest))
        strata, decisions = checks.strata(workspace, ids), workspace.decisions(self.rule_set)
        key = self.scores, ids, self.rule_set.digest, answers.pairs.keys.tobytes(), answers.match.tobytes()
        return workspace.remember(
            "kaer figures", key, lambda: comparison.on_check_sample(strata, decisions, self.scores.opinions, answers), 1
        )

    def agreement(self) -> tuple[Agreement, dict[str, Agreement]]:
        return opinions.agreement(self.scores.opinions, self.rule_set, self._rule)

    def disagreements(self, rule_id: str | None = None) -> Pairs:
        """The most confident first. Not those whose label KAER has learned, nor held-out pairs, which stay blind."""
        rows = opinions.disagreements(self.scores.opinions, self.rule_set, self._rule)
        if rule_id:
            rows = rows[np.array([rule.id == rule_id for rule in self.rule_set.rules])[self._rule[rows]]]
        pairs = self.scores.opinions.pairs[rows]
        hidden = self.scores.labelled + check_pairs(self.workspace) + label_book(self.workspace).asked("test")
        return pairs[hidden.find(pairs) < 0]

    def settled(self, pairs: Pairs) -> tuple[int, int]:
        """Of these disagreements, how many have a label that sides with the rules, and how many with KAER."""
        labels, views = label_book(self.workspace).training, self.scores.opinions
        labels = labels[pairs.find(labels.pairs) >= 0]
        kaer = int((views.match[views.pairs.find(labels.pairs)] == labels.match).sum())
        return len(labels) - kaer, kaer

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


def second_opinion(workspace: Workspace, rule_set: RuleSet) -> SecondOpinion | None:
    found = scores(workspace)
    return SecondOpinion(workspace, rule_set, found) if found else None
