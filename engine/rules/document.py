"""The rule-set document. Its JSON Schema is generated from these classes."""

import hashlib
import json
from collections.abc import Sequence
from datetime import datetime
from functools import cached_property
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator

from engine.data.attribute import Attribute
from engine.data.search_settings import CandidateSettings
from engine.data.table import ReadOptions
from engine.measures.catalogue import Measure, parse_measure
from engine.rules import wording
from engine.rules.tree import Node, Question, Step, Tree, Verdict, leaves

SEMANTICS = 2
"""Numbers all that decides and lives in code: cleaning, measures, the search and clustering.

Raise it with any change that can alter a result. tests/engine/test_semantics.py pins their values to it.
"""
SIGNED = {"semantics", "task", "rules", "linkage", "attributes", "reading", "candidates", "clusters", "hif"}

Method = Literal["guided", "id3", "xgboost"]
Linkage = Literal["many_to_many", "many_to_one", "one_to_many", "one_to_one"]
Comparison = Literal[">=", "<", "<=", ">"]

_COMPARISONS: dict[tuple[bool, bool], Comparison] = {
    (False, True): ">=",
    (False, False): "<",
    (True, True): "<=",
    (True, False): ">",
}
"""By whether the measure is a distance, and the answer to its question."""


class Part(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Condition(Part):
    measure: str = Field(description="METRIC[.lead_SIDE][:ATTRIBUTE]. With no attribute, the whole record.")
    comparison: Comparison = Field(description="A similarity takes >= or <, and a distance <= or >.")
    threshold: float = Field(ge=-1e30, le=1e30)
    missing: Literal["holds", "fails"] = Field(description="What the condition does when the measure cannot be taken.")

    @model_validator(mode="after")
    def _comparison_suits_measure(self) -> Self:
        distance = parse_measure(self.measure).metric.distance
        allowed = _COMPARISONS[distance, True], _COMPARISONS[distance, False]
        if self.comparison not in allowed:
            raise ValueError(f"{self.measure} is compared with {' or '.join(allowed)}")
        return self

    @classmethod
    def of(cls, question: Question, answer: bool) -> Self:
        return cls(
            measure=question.measure.name,
            comparison=_COMPARISONS[question.measure.metric.distance, answer],
            threshold=question.threshold,
            missing="holds" if question.missing == answer else "fails",
        )

    @property
    def step(self) -> Step:
        answer = self.comparison in (">=", "<=")
        return Question(parse_measure(self.measure), self.threshold, (self.missing == "holds") == answer), answer


class Rule(Part):
    id: str = Field(pattern=r"^[A-Za-z0-9]{1,12}$")
    source: Literal["expert", "tree"] = Field(description="An expert's rules come first, in order, then the tree's.")
    verdict: Verdict
    text: str = Field(description="The rule as a sentence. Only the conditions decide.")
    conditions: tuple[Condition, ...] = Field(max_length=100)

    @classmethod
    def of(cls, id: str, source: Literal["expert", "tree"], verdict: Verdict, steps: Sequence[Step]) -> Self:
        conditions = tuple(Condition.of(*step) for step in steps)
        return cls(id=id, source=source, verdict=verdict, text=wording.sentence(verdict, steps), conditions=conditions)

    @property
    def steps(self) -> tuple[Step, ...]:
        return tuple(condition.step for condition in self.conditions)

    @property
    def sentence(self) -> str:
        """Worded afresh, so that it cannot differ from the conditions."""
        return wording.sentence(self.verdict, self.steps)


class ClusterSettings(Part):
    support: float = Field(
        0.25, ge=0, lt=1, description="Two clusters merge only if over this share of the pairs between them match."
    )


class Learning(Part):
    method: Method
    depth: int | None = Field(description="Null is unlimited.")
    seed: int
    labels: int
    matches: int = Field(description="How many of the labels said match.")
    precision: float | None = Field(None, description="The precision that was asked for, if any.")


class Weights(Part):
    file: str = Field(pattern=r"^[\w-][\w.-]*\.safetensors$", description="A file beside the rule set.")
    sha256: str = Field(pattern=r"^[0-9a-f]{64}$")


class Estimate(Part):
    value: float
    low: float
    high: float = Field(description="With `low`, a 95% interval.")


class CheckFigures(Part):
    checked: int = Field(description="Pairs of the check sample that have an answer.")
    precision: Estimate | None
    recall: Estimate | None = Field(description="Among candidates.")
    rules: dict[str, Estimate] = Field(description="By rule id, the share of its pairs that are true matches.")
    tallies: dict[str, tuple[int, int]] = Field({}, description="By rule id, its checked pairs and their matches.")
    tuned: bool = Field(description="Whether the rules were changed after the sample was drawn.")


class Approval(Part):
    by: str
    at: datetime
    comment: str = ""
    rule: str | None = Field(None, description="The id of the rule that was judged. Null for the whole set.")
    decision: Literal["approved", "rejected"] = "approved"
    digest: str = Field(description="SHA-256 of exactly what was judged.")


class RuleSet(Part):
    """If-then rules that give each pair of records exactly one verdict. It holds no record's values."""

    format: Literal["katmatch-rules"] = "katmatch-rules"
    version: Literal[2] = 2
    semantics: int = Field(
        SEMANTICS, ge=1, description="Which of Katmatch's ways of comparing the rules were made for."
    )
    status: Literal["draft", "approved"] = "draft"
    task: Literal["link", "deduplicate"]
    rules: tuple[Rule, ...] = Field(min_length=1)
    linkage: Linkage = Field("many_to_many", description="many_to_one gives each left record at most one partner.")
    attributes: tuple[Attribute, ...] = Field(min_length=1)
    reading: tuple[ReadOptions, ...] = Field((), description="For each table, the choices made in reading it.")
    candidates: CandidateSettings = CandidateSettings()
    clusters: ClusterSettings = ClusterSettings()
    hif: Weights | None = Field(None, description="The HIF model, if a rule uses it.")
    learning: Learning | None = None
    shares: dict[str, float] = Field({}, description="By rule id, its share of the candidates at approval.")
    check: CheckFigures | None = None
    approvals: tuple[Approval, ...] = ()

    @field_validator("rules")
    @classmethod
    def _rules_cover_each_pair_once(cls, rules: tuple[Rule, ...]) -> tuple[Rule, ...]:
        if len({rule.id for rule in rules}) < len(rules):
            raise ValueError("two rules have the same id")
        if [rule.source for rule in rules] != sorted(rule.source for rule in rules):
            raise ValueError("an expert's rules must come before the tree's")
        _grow([rule for rule in rules if rule.source == "tree"], 0)
        return rules

    @model_validator(mode="after")
    def _measures_exist(self) -> Self:
        if self.task == "deduplicate" and self.linkage != "many_to_many":
            raise ValueError("partners can be limited only when two tables are linked")
        names = [attribute.name for attribute in self.attributes]
        if len(set(names)) < len(names):
            raise ValueError("two attributes have the same name")
        for measure in self.measures:
            if not set(measure.attributes) <= set(names):
                raise ValueError(f"the measure {measure.name} names an attribute that is not listed under “attributes”")
            if measure.attribute is None and not measure.metric.on_records:
                raise ValueError(f"the measure {measure.name} needs an attribute")
        if len({measure.weights for measure in self.measures if measure.weights}) > 1:
            raise ValueError("weighted_agreement must have the same weights in every rule")
        if any(question.measure.weights for rule in self.expert_rules for question, _ in rule.steps):
            raise ValueError("only the tree's rules may use weighted_agreement")
        return self

    @property
    def expert_rules(self) -> tuple[Rule, ...]:
        return tuple(rule for rule in self.rules if rule.source == "expert")

    @cached_property
    def tree(self) -> Tree:
        return _grow([rule for rule in self.rules if rule.source == "tree"], 0)

    @cached_property
    def paths(self) -> dict[str, str]:
        """For each of the tree's rules, by id, the way to its leaf."""
        tree_rules = (rule for rule in self.rules if rule.source == "tree")
        return {rule.id: "".join("ny"[answer] for _, answer in rule.steps) for rule in tree_rules}

    @cached_property
    def measures(self) -> list[Measure]:
        return list(dict.fromkeys(question.measure for rule in self.rules for question, _ in rule.steps))

    @property
    def weights(self) -> dict[str, int]:
        """Those of the weighted columns, if a rule asks about them."""
        return {name: weight for measure in self.measures for name, weight in measure.weights}

    @property
    def uses_hif(self) -> bool:
        return any(measure.metric.needs_hif for measure in self.measures)

    @cached_property
    def digest(self) -> str:
        """Covers all that decides, and the sentences that an expert read."""
        return digest_of(self.model_dump(mode="json", include=SIGNED))

    def rule_digest(self, rule: Rule) -> str:
        """Covers what the rule says and what its measures read, so an edit to another rule leaves it alone."""
        hif = self.hif.sha256 if self.hif and any(q.measure.metric.needs_hif for q, _ in rule.steps) else None
        context = self.model_dump(mode="json", include={"semantics", "task", "attributes", "candidates"})
        return digest_of([rule.model_dump(mode="json", exclude={"id", "text"}), context, hif])

    def changed(self, **fields: Any) -> "RuleSet":
        return RuleSet.model_validate({name: getattr(self, name) for name in RuleSet.model_fields} | fields)

    def edited(self, **fields: Any) -> "RuleSet":
        """A draft with these changes, and without the figures and signatures that belonged to the old rules."""
        return self.changed(status="draft", semantics=SEMANTICS, shares={}, check=None, approvals=(), **fields)

    def with_tree(self, tree: Tree) -> "RuleSet":
        return self.edited(rules=self.expert_rules + tree_rules(tree))


def tree_rules(tree: Tree) -> tuple[Rule, ...]:
    """One rule per leaf, numbered from 1."""
    return tuple(Rule.of(str(i), "tree", verdict, steps) for i, (steps, verdict) in enumerate(leaves(tree).values(), 1))


def _grow(rules: list[Rule], level: int) -> Tree:
    """The tree whose leaves these rules are. That there is one proves that they cover each pair once."""
    if not rules:
        raise ValueError("the tree's rules leave some pairs without a verdict; a rule seems to have been removed")
    if len(rules) == 1 and len(rules[0].conditions) == level:
        return rules[0].verdict
    steps = [rule.conditions[level].step if level < len(rule.conditions) else None for rule in rules]
    for rule, step in list(zip(rules, steps, strict=True))[1:]:
        if not step or not steps[0] or step[0] != steps[0][0]:
            raise ValueError(
                f"rules {rules[0].id} and {rule.id} disagree in condition {level + 1}. It is one question of the tree, "
                "so an edited measure or threshold must be changed in every rule that has it"
            )
    assert steps[0]
    branches = (
        [rule for rule, step in zip(rules, steps, strict=True) if step and step[1] == way] for way in (True, False)
    )
    return Node(steps[0][0], *(_grow(branch, level + 1) for branch in branches))


def digest_of(content: object) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True, separators=(",", ":")).encode()).hexdigest()
