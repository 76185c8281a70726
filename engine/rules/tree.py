"""The Key Attribute Tree. Each node asks whether a pair is alike enough by one measure."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Literal, NamedTuple

import numpy as np

from engine.data.arrays import Bools, Floats
from engine.measures.catalogue import Measure

Verdict = Literal["match", "no_match", "review"]

Path = str
"""The answers that lead from the root to a node, such as "yn". The root is ""."""


@dataclass(frozen=True)
class Question:
    """Is the pair at least this alike? For a distance: at most this far apart?"""

    measure: Measure
    threshold: float
    missing: bool = False
    """The answer when the measure cannot be taken."""

    def __hash__(self) -> int:
        return hash((self.measure.name, self.threshold, self.missing))

    def answers(self, values: Floats) -> Bools:
        threshold = np.float32(self.threshold)
        alike = values <= threshold if self.measure.metric.distance else values >= threshold
        return alike | np.isnan(values) if self.missing else alike


@dataclass(frozen=True)
class Node:
    question: Question
    yes: "Tree"
    no: "Tree"

    def __hash__(self) -> int:
        return self._hash

    @cached_property
    def _hash(self) -> int:
        """Induction looks up thousands of trees that share their branches."""
        return hash((self.question, self.yes, self.no))

    @cached_property
    def inner(self) -> dict[Path, "Node"]:
        ways = (("y", self.yes), ("n", self.no))
        return {"": self} | {way + path: node for way, branch in ways for path, node in nodes(branch).items()}


Tree = Node | Verdict
Step = tuple[Question, bool]


def walk(tree: Tree, path: Path = "", steps: tuple[Step, ...] = ()) -> Iterator[tuple[Path, tuple[Step, ...], Tree]]:
    """Every subtree with the way to it, parents first and yes before no."""
    yield path, steps, tree
    if isinstance(tree, Node):
        yield from walk(tree.yes, path + "y", (*steps, (tree.question, True)))
        yield from walk(tree.no, path + "n", (*steps, (tree.question, False)))


def nodes(tree: Tree) -> dict[Path, Node]:
    return tree.inner if isinstance(tree, Node) else {}


def leaves(tree: Tree) -> dict[Path, tuple[tuple[Step, ...], Verdict]]:
    return {path: (steps, subtree) for path, steps, subtree in walk(tree) if not isinstance(subtree, Node)}


def depth(tree: Tree) -> int:
    return 1 + max(depth(tree.yes), depth(tree.no)) if isinstance(tree, Node) else 0


def graft(tree: Tree, path: Path, subtree: Tree) -> Tree:
    """The tree with `subtree` in place of what stands at `path`."""
    if not path:
        return subtree
    assert isinstance(tree, Node)
    if path[0] == "y":
        return Node(tree.question, graft(tree.yes, path[1:], subtree), tree.no)
    return Node(tree.question, tree.yes, graft(tree.no, path[1:], subtree))


def with_question(tree: Tree, path: Path, question: Question) -> Tree:
    return graft(tree, path, replace(nodes(tree)[path], question=question))


class Span(NamedTuple):
    """The values of one measure that pass some steps: `low` <= likeness < `high`, and perhaps a missing one."""

    low: float = -np.inf
    high: float = np.inf
    missing: bool = True

    @property
    def has_numbers(self) -> bool:
        return self.low < self.high

    def meets(self, other: "Span") -> bool:
        return (self.missing and other.missing) or max(self.low, other.low) < min(self.high, other.high)

    def within(self, other: "Span") -> bool:
        inside = not self.has_numbers or (other.low <= self.low and self.high <= other.high)
        return inside and (other.missing or not self.missing)

    def narrowed(self, question: Question, answer: bool) -> "Span":
        cut = question.measure.sign * question.threshold
        low, high = (max(self.low, cut), self.high) if answer else (self.low, min(self.high, cut))
        return Span(low, high, self.missing and question.missing == answer)


@lru_cache(maxsize=20_000)
def spans(steps: tuple[Step, ...]) -> Mapping[Measure, Span]:
    if not steps:
        return {}
    before, (question, answer) = spans(steps[:-1]), steps[-1]
    return {**before, question.measure: before.get(question.measure, Span()).narrowed(question, answer)}


def possible(steps: tuple[Step, ...]) -> bool:
    return all(span.has_numbers or span.missing for span in spans(steps).values())


def simplified(tree: Tree, steps: tuple[Step, ...] = ()) -> Tree:
    """The same verdicts, without questions that are already answered or whose answer changes nothing."""
    if not isinstance(tree, Node):
        return tree
    ways = [(branch, (*steps, (tree.question, answer))) for branch, answer in ((tree.yes, True), (tree.no, False))]
    branches = [simplified(branch, way) for branch, way in ways if possible(way)]
    return branches[0] if branches[0] == branches[-1] else Node(tree.question, *branches)


def has_evidence(steps: tuple[Step, ...]) -> bool:
    """Whether something must be alike. Emptiness, “does not differ”, stray numbers, order and lead are not enough."""
    return any(
        np.isfinite(span.low) and not span.missing and not measure.lead and measure.metric.evidence
        for measure, span in spans(steps).items()
    )
