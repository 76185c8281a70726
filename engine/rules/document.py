"""The rule-set document. Its JSON Schema is generated from these classes."""

import hashlib
import json
from collections.abc import Sequence
from datetime import datetime
from functools import cached_property
from typing import Any, Literal, Self, TypedDict

from pydantic import BaseModel, ConfigDict, Field, PositiveInt, field_validator, model_validator

from engine.data.attribute import Attribute
from engine.data.search_settings import CandidateSettings, Key
from engine.data.table import ReadOptions
from engine.measures.catalogue import Measure, Row, parse_measure
from engine.rules import wording
from engine.rules.listing import OTHERWISE, as_list, takers
from engine.rules.profile import Profile
from engine.rules.tree import Node, Path, Question, Step, Tree, Verdict, nodes

SEMANTICS = 2
"""Numbers all that decides and lives in code: cleaning, measures, the search and clustering.

Raise it with any change that can alter a result. tests/engine/test_semantics.py pins their values to it.
"""
SIGNED = {
    "semantics",
    "task",
    "rules",
    "linkage",
    "attributes",
    "reading",
    "branches",
    "score",
    "candidates",
    "keys",
    "clusters",
    "survivors",
    "hif",
}
WORTHWHILE = 0.01
"""The F1 that points, or HIF, must be expected to add before a learned rule uses them."""

Task = Literal["deduplicate", "link", "combine"]
Method = Literal["guided", "id3", "xgboost"]
Linkage = Literal["many_to_many", "many_to_one", "one_to_many", "one_to_one"]
Keep = Literal["commonest", "longest", "newest", "trusted"]
Comparison = Literal[">=", "<", "<=", ">"]

_COMPARISONS: dict[tuple[bool, bool], Comparison] = {
    (False, True): ">=",
    (False, False): "<",
    (True, True): "<=",
    (True, False): ">",
}
"""By whether the measure is a distance, and the answer to its question."""


class Part(BaseModel):
    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, validate_by_name=True, serialize_by_alias=True
    )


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
    source: Literal["expert", "tree"] = Field(description="An expert's rules come first, then the tree's.")
    verdict: Verdict
    text: str = Field(description="The rule as a sentence. Only the conditions decide.")
    conditions: tuple[Condition, ...] = Field(max_length=100)

    @classmethod
    def of(cls, id: str, source: Literal["expert", "tree"], verdict: Verdict, steps: Sequence[Step]) -> Self:
        conditions = tuple(Condition.of(*step) for step in steps)
        return cls(id=id, source=source, verdict=verdict, text=wording.sentence(verdict, steps), conditions=conditions)

    @cached_property
    def steps(self) -> tuple[Step, ...]:
        return tuple(condition.step for condition in self.conditions)

    @property
    def sentence(self) -> str:
        """Worded afresh, so that it cannot differ from the conditions."""
        return wording.sentence(self.verdict, self.steps)


class Branch(Part):
    """A node of the tree. A pair that meets the condition goes to `yes`."""

    condition: Condition
    yes: "Branch | Verdict"
    no: "Branch | Verdict"


def _written(tree: Tree) -> Branch | Verdict:
    if not isinstance(tree, Node):
        return tree
    return Branch(condition=Condition.of(tree.question, True), yes=_written(tree.yes), no=_written(tree.no))


def _read(branch: Branch | Verdict) -> Tree:
    if not isinstance(branch, Branch):
        return branch
    question, answer = branch.condition.step
    return Node(question, *(_read(branch.yes), _read(branch.no))[:: 1 if answer else -1])


class ClusterSettings(Part):
    support: float = Field(
        0.25, ge=0, lt=1, description="Two clusters merge only if over this share of the pairs between them match."
    )
    least_score: float | None = Field(
        None, description="With less support, down to 15%, they merge if those pairs average this score."
    )


class Survivor(Part):
    """Which of a cluster's values goes into its merged record. A tie goes to the commonest."""

    column: str = Field(description="An attribute, or a column that is not compared.")
    keep: Keep
    by: str | None = Field(None, description="For “newest”, the column of dates.")
    tables: tuple[PositiveInt, ...] = Field(
        (), description="For “trusted”, the tables' places, counted from 1, the most trusted first."
    )

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if (self.keep == "newest") != bool(self.by):
            raise ValueError("“newest”, and nothing else, takes a column of dates under “by”")
        if (self.keep == "trusted") != bool(self.tables):
            raise ValueError("“trusted”, and nothing else, takes an order of tables under “tables”")
        return self


class Learning(Part):
    method: Method
    depth: int | None = Field(description="Null is unlimited.")
    seed: int
    labels: int
    matches: int = Field(description="How many of the labels said match.")
    precision: float | None = Field(None, description="The precision that was asked for, if any.")
    recall: tuple[float, float] | None = Field(None, description="The recall expected without that aim, and with it.")
    hif_gain: float | None = Field(None, description="The F1 that HIF was expected to add, if it was on offer.")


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
    recall: Estimate | None = Field(description="Of all true matches, those that the search missed included.")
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
    task: Task = Field(description="For one table, for two, or for three or more.")
    rules: tuple[Rule, ...] = Field(min_length=1, description="The first whose conditions all hold decides.")
    branches: Branch | Verdict = Field(alias="tree", description="The tree's rules as a tree. The two must agree.")
    score: str = Field("rare_letters", description="The measure that ranks matches, for partner limits and clusters.")
    linkage: Linkage = Field("many_to_many", description="many_to_one gives each left record at most one partner.")
    attributes: tuple[Attribute, ...] = Field(min_length=1)
    reading: tuple[ReadOptions, ...] = Field((), description="For each table, the choices made in reading it.")
    candidates: CandidateSettings = CandidateSettings()
    keys: tuple[Key, ...] = Field((), max_length=100, description="Blocking keys that these rules were found to need.")
    clusters: ClusterSettings = ClusterSettings()
    survivors: tuple[Survivor, ...] = Field(
        (), description="For merged records. Other columns keep their commonest value, and prose its longest."
    )
    hif: Weights | None = Field(None, description="The HIF model, if a rule uses it.")
    learning: Learning | None = None
    profile: Profile | None = Field(None, description="What the tables were like, so that a shift can be told.")
    check: CheckFigures | None = None
    approvals: tuple[Approval, ...] = ()

    @field_validator("rules")
    @classmethod
    def _rules_are_in_order(cls, rules: tuple[Rule, ...]) -> tuple[Rule, ...]:
        if len({rule.id for rule in rules}) < len(rules):
            raise ValueError("two rules have the same id")
        if [rule.source for rule in rules] != sorted(rule.source for rule in rules):
            raise ValueError("an expert's rules must come before the tree's")
        return rules

    @model_validator(mode="after")
    def _measures_exist(self) -> Self:
        if self.task != "link" and self.linkage != "many_to_many":
            raise ValueError("partners can be limited only when two tables are linked")
        names = [attribute.name for attribute in self.attributes]
        if len(set(names)) < len(names):
            raise ValueError("two attributes have the same name")
        self.leaf_rules  # noqa: B018
        if not {name for key in self.keys for part in key for name in (part.attribute, part.other) if name} <= set(
            names
        ):
            raise ValueError("a key names an attribute that is not listed under “attributes”")
        for measure in (*self.measures, self.scored_by):
            if not set(measure.attributes) <= set(names):
                raise ValueError(f"the measure {measure.name} names an attribute that is not listed under “attributes”")
            if measure.attribute is None and not measure.metric.on_records:
                raise ValueError(f"the measure {measure.name} needs an attribute")
        return self

    @model_validator(mode="after")
    def _tables_agree(self) -> Self:
        if task_for(self.table_count) != self.task or (
            self.task == "combine" and not all(one.name for one in self.reading)
        ):
            raise ValueError("rules that combine tables must name three or more under “reading”")
        if any(len(attribute.columns) != max(self.table_count, 2) for attribute in self.attributes):
            raise ValueError(f"each attribute must list its columns in {self.table_count} table(s)")
        return self

    @model_validator(mode="after")
    def _survivors_fit(self) -> Self:
        if len({one.column for one in self.survivors}) < len(self.survivors):
            raise ValueError("a column is listed twice under “survivors”")
        if any(place > self.table_count for one in self.survivors for place in one.tables):
            raise ValueError(f"a survivor trusts a table beyond the {self.table_count} of these rules")
        return self

    @property
    def table_count(self) -> int:
        return {"deduplicate": 1, "link": 2, "combine": len(self.reading)}[self.task]

    @property
    def limited(self) -> tuple[bool, ...]:
        """For each table, whether a record may have only one partner in it."""
        if self.task == "combine":
            return tuple(options.no_duplicates for options in self.reading)
        return (self.linkage.startswith("one"), self.linkage.endswith("one"))[: self.table_count]

    @property
    def expert_rules(self) -> tuple[Rule, ...]:
        return tuple(rule for rule in self.rules if rule.source == "expert")

    @cached_property
    def tree(self) -> Tree:
        return _read(self.branches)

    @cached_property
    def leaf_rules(self) -> dict[Path, Rule]:
        """The rule of each leaf that a pair can reach. Several leaves may share one."""
        rules = self.rules[len(self.expert_rules) :]
        found = takers(self.tree, [(rule.steps, rule.verdict) for rule in rules])
        if found is None:
            raise ValueError(
                "the rules and the tree disagree. A change by hand must be made in both, wherever the condition stands"
            )
        return {path: rules[place] for path, place in found.items()}

    def paths(self, id: str) -> list[Path]:
        """The ways to a rule's leaves."""
        return [path for path, rule in self.leaf_rules.items() if rule.id == id]

    def below(self, path: Path) -> list[Rule]:
        """The rules that have a leaf under this node."""
        ids = {rule.id for leaf, rule in self.leaf_rules.items() if leaf.startswith(path)}
        return [rule for rule in self.rules if rule.id in ids]

    @property
    def scored_by(self) -> Measure:
        return parse_measure(self.score)

    @cached_property
    def measures(self) -> list[Measure]:
        asked = [question for rule in self.rules for question, _ in rule.steps]
        return list(
            dict.fromkeys(one.measure for one in (*asked, *(node.question for node in nodes(self.tree).values())))
        )

    @property
    def points(self) -> tuple[Row, ...]:
        """The table of points, if a rule asks about their total."""
        return next((measure.table for measure in self.measures if measure.table), ())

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
        return self.changed(status="draft", semantics=SEMANTICS, check=None, approvals=(), **fields)

    def with_tree(self, tree: Tree) -> "RuleSet":
        return self.edited(**of_tree(tree, self.expert_rules))


def task_for(tables: int) -> Task:
    return "deduplicate" if tables < 2 else "link" if tables == 2 else "combine"


class TreeFields(TypedDict):
    rules: tuple[Rule, ...]
    branches: Branch | Verdict


def of_tree(tree: Tree, expert_rules: tuple[Rule, ...] = (), rules: Sequence[Rule] | None = None) -> TreeFields:
    """A rule set's fields for this tree. Unless its `rules` are given, they are numbered from 1."""
    if rules is None:
        rules = [
            Rule.of(str(n) if steps else OTHERWISE, "tree", verdict, steps)
            for n, (steps, verdict) in enumerate(as_list(tree), 1)
        ]
    return {"rules": (*expert_rules, *rules), "branches": _written(tree)}


def digest_of(content: object) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True, separators=(",", ":")).encode()).hexdigest()
