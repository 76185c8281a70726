"""The guided inducer: a beam search over small monotone trees, each retuned as a whole whenever it grows.

Greedy splitting fixes the first question before it knows the second. Here every question is chosen again, given the
others, on just the examples whose verdict it settles.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np

from engine.arrays import Bools, Floats
from engine.batches import once
from engine.induction.splits import Splitter
from engine.rules.tree import Node, Path, Question, Tree, depth, graft, monotone, nodes, simplified, walk, with_question

S = dict(beam=3, node=0.001, effort=0.0003, tries=2, cut=0.5, mono=True, fork=True)


def search_tree(splitter: Splitter, most_depth: int, cut: float = 0.5) -> Tree:
    """The best tree found. A pair is worth matching when its chance of being one is above `cut`."""
    examples = splitter.examples
    search = _Search(splitter, examples.weights * (examples.chances - S["cut"]), float(examples.weights @ examples.chances))
    best: Tree = "no_match"
    beam: list[Tree] = [best]
    for _ in range(2 * most_depth):
        grown = {tree for start in beam for tree in search.grown(start, most_depth)}
        ranked = sorted(grown, key=lambda tree: (-search.score(tree), repr(tree)))
        distinct = {frozenset(n.question.measure for n in nodes(tree).values()): tree for tree in reversed(ranked)}
        polished = {search.polished(tree) for tree in sorted(distinct.values(), key=ranked.index)[: S["beam"]]}
        beam = sorted(polished, key=lambda tree: (-search.score(tree), repr(tree)))
        if not beam or search.score(beam[0]) <= search.score(best):
            break
        best = beam[0]
    return best


@dataclass(frozen=True, eq=False)
class _Search:
    splitter: Splitter
    gains: Floats
    """What matching each example earns."""
    matches: float

    @once
    def costs(self) -> Floats:
        return np.array([self.cost(measure) for measure in self.splitter.examples.measures])

    def cost(self, measure) -> float:
        return self.matches * (S["node"] + S["effort"] * (measure.metric.effort + bool(measure.lead))) / 2

    def matched(self, tree: Tree) -> Bools:
        if isinstance(tree, Node):
            yes = self.splitter.answers(tree.question)
            return (yes & self.matched(tree.yes)) | (~yes & self.matched(tree.no))
        return np.full(len(self.gains), tree == "match")

    def score(self, tree: Tree) -> float:
        return float(self.gains @ self.matched(tree)) - sum(self.cost(n.question.measure) for n in nodes(tree).values())

    def stakes(self, tree: Tree, path: Path, yes: Tree, no: Tree, gains: Floats | None = None) -> Floats:
        """What each example earns by going to `yes` rather than `no` at this place."""
        sway = self.matched(yes).view(np.int8) - self.matched(no).view(np.int8)
        for way in path:
            assert isinstance(tree, Node)
            sway *= self.splitter.answers(tree.question) == (way == "y")
            tree = tree.yes if way == "y" else tree.no
        return (self.gains if gains is None else gains) * sway

    def placed(self, tree: Tree, path: Path, yes: Tree, no: Tree) -> Iterator[Tree]:
        """The tree with each good question at this place, where that keeps it monotone."""
        for question in islice(self.splitter.ranked(self.stakes(tree, path, yes, no), self.costs), 8):
            if ok(trial := graft(tree, path, Node(question, yes, no))):
                yield trial

    def grown(self, tree: Tree, most_depth: int) -> Iterator[Tree]:
        for path, _, subtree in walk(tree):
            if len(path) + depth(subtree) >= most_depth:
                continue
            if isinstance(subtree, Node):
                loose, strict = (self.shifted(tree, path, subtree, bias) for bias in (0.3, -0.3))
                ways = [(loose, "no_match"), ("match", strict), *([(loose, strict)] if S["fork"] else [])]
            else:
                ways = [("match", "no_match")]
            for yes, no in ways:
                yield from (self.retuned(one) for one in islice(self.placed(tree, path, yes, no), S["beam"] if tree == "no_match" else S["tries"]))

    def shifted(self, tree: Tree, path: Path, subtree: Tree, bias: float) -> Tree:
        gains = self.gains + bias * self.splitter.examples.weights * np.where(bias > 0, self.splitter.examples.chances * 10, 1 - self.splitter.examples.chances) * (1 if bias > 0 else 10)
        for inner in nodes(subtree):
            node = nodes(subtree)[inner]
            stakes = self.stakes(graft(tree, path, subtree), path + inner, node.yes, node.no, gains)
            subtree = with_question(subtree, inner, self.splitter.retuned(node.question, stakes))
        return subtree

    def retuned(self, tree: Tree) -> Tree:
        for path in nodes(tree):
            node = nodes(tree)[path]
            question = self.splitter.retuned(node.question, self.stakes(tree, path, node.yes, node.no))
            if question != node.question and ok(trial := with_question(tree, path, question)):
                tree = trial
        return simplified(tree)

    def polished(self, tree: Tree) -> Tree:
        for _ in range(2):
            start = tree
            for path in nodes(tree):
                node = nodes(tree)[path]
                tree = max([tree, *islice(self.placed(tree, path, node.yes, node.no), 1)], key=self.score)
            tree = self.retuned(tree)
            if tree == start:
                break
        cuts = [graft(tree, path, branch) for path, node in nodes(tree).items() for branch in (node.yes, node.no)]
        return simplified(max([tree, *filter(ok, cuts)], key=self.score))


def ok(tree):
    return not S["mono"] or monotone(tree)
