"""The guided inducer: a beam search over small monotone trees, each retuned as a whole whenever it grows.

Greedy splitting fixes the first question before it knows the second. Here every question is chosen again, given the
others, on just the examples whose verdict it settles.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice

import numpy as np

from engine.data.arrays import Bools, Floats, Ints
from engine.data.batches import once
from engine.learning.induction.splits import Splitter
from engine.measures.catalogue import Measure
from engine.rules.listing import as_list
from engine.rules.tree import (
    Node,
    Path,
    Question,
    Tree,
    depth,
    graft,
    has_evidence,
    nodes,
    simplified,
    walk,
    with_question,
)

BEAM, MOST_MATCH_RULES, MOST_LEAVES = 5, 6, 12
_OF_MATCHES, _OF_DOUBTS, _LEAST_PAIRS, _EFFORT = 0.0003, 0.005, 1.0, 0.25
"""A question must earn the most of: this share of the matches, this share of the errors that the guide expects of
itself, and one pair. It must earn a quarter more for each step of its measure's effort."""


@lru_cache(maxsize=4096)
def admissible(tree: Tree) -> bool:
    """Whether it reads as a few match rules, each with a sign of likeness, and then “otherwise no match”.

    Such a tree is monotone: more likeness never undoes a match.
    """
    if len(nodes(tree)) >= MOST_LEAVES or any(map(_asks_again, nodes(tree).values())):
        return False
    *rules, (_, otherwise) = as_list(tree)
    matching = all(verdict == "match" and has_evidence(steps) for steps, verdict in rules)
    return matching and otherwise == "no_match" and len(rules) <= MOST_MATCH_RULES


def _asks_again(node: Node) -> bool:
    """Whether its question comes again further down, if only with another answer for an empty value."""
    asked = [(one.question.measure, one.question.threshold) for one in nodes(node).values()]
    return asked[0] in asked[1:]


def search_tree(splitter: Splitter, most_depth: int, cut: float) -> Tree:
    """The best tree found. A pair is worth matching when its chance of being one is above `cut`."""
    search = Search(splitter, cut)
    best: Tree = "no_match"
    beam: list[Tree] = [best]
    for _ in range(3 * most_depth):
        grown = search.ranked(tree for start in beam for tree in search.grown(start, most_depth))
        varied: dict[frozenset[Measure], Tree] = {}
        for tree in grown:
            varied.setdefault(frozenset(node.question.measure for node in nodes(tree).values()), tree)
        beam = search.ranked(search.polished(tree) for tree in islice(varied.values(), BEAM))
        if not beam or search.score(beam[0]) <= search.score(best):
            break
        best = beam[0]
    return best


@dataclass(frozen=True, eq=False)
class Search:
    splitter: Splitter
    cut: float

    def _gains(self, cut: float) -> Floats:
        """What matching each example earns."""
        return self.splitter.examples.weights * (self.splitter.examples.chances - cut)

    @once
    def gains(self) -> Floats:
        return self._gains(self.cut)

    @once
    def costs(self) -> dict[Measure, float]:
        examples = self.splitter.examples
        matches, doubts = float(examples.weights @ examples.chances), examples.doubts
        cost = max(_OF_MATCHES * matches, _OF_DOUBTS * doubts, min(_LEAST_PAIRS, matches / 50))
        return {one: cost * (1 + _EFFORT * (one.metric.effort + bool(one.lead))) for one in examples.measures}

    @once
    def matched(self) -> Callable[[Tree], Bools]:
        """Which examples a tree matches. Trees share most of their branches."""

        @lru_cache(maxsize=500)
        def matched(tree: Tree) -> Bools:
            if isinstance(tree, Node):
                yes = self.splitter.answers(tree.question)
                return (yes & matched(tree.yes)) | (~yes & matched(tree.no))
            return np.full(len(self.gains), tree == "match")

        return matched

    def score(self, tree: Tree) -> float:
        cost = sum(self.costs[node.question.measure] for node in nodes(tree).values())
        return float(np.einsum("i,i", self.gains, self.matched(tree))) - cost

    def ranked(self, trees: Iterable[Tree]) -> list[Tree]:
        return sorted(dict.fromkeys(trees), key=self.score, reverse=True)

    def sway(self, tree: Tree, path: Path, yes: Tree, no: Tree) -> Ints:
        """1 for the examples that match only if they go to `yes` at this place, -1 if only by `no`, else 0."""
        sway = self.matched(yes).view(np.int8) - self.matched(no).view(np.int8)
        for way in path:
            assert isinstance(tree, Node)
            answers = self.splitter.answers(tree.question)
            sway *= (answers if way == "y" else ~answers).view(np.int8)
            tree = tree.yes if way == "y" else tree.no
        return sway

    def questions(self, gains: Floats) -> Iterator[Question]:
        return self.splitter.ranked(gains, np.array(list(self.costs.values())))

    def placed(self, tree: Tree, path: Path, yes: Tree, no: Tree) -> Iterator[Tree]:
        """The tree with each good question at this place, where that keeps it monotone."""
        questions = islice(self.questions(self.gains * self.sway(tree, path, yes, no)), 8)
        return filter(admissible, (graft(tree, path, Node(question, yes, no)) for question in questions))

    def grown(self, tree: Tree, most_depth: int) -> Iterator[Tree]:
        """Trees with one more question: at a leaf, or above a subtree as “and”, “or” or a choice of strictness."""
        for path, _, subtree in walk(tree):
            if len(path) + depth(subtree) >= most_depth:
                continue
            ways: list[tuple[Tree, Tree]] = [("match", "no_match")]
            if isinstance(subtree, Node):
                loose, strict = (self._at_cut(tree, path, subtree, cut) for cut in (self.cut / 4, (3 + self.cut) / 4))
                ways = [(loose, "no_match"), ("match", strict), (loose, strict)]
            elif subtree == "no_match" and len(path) + 2 <= most_depth and path:
                yield from self._with_two(tree, path)
            for yes, no in ways:
                yield from map(self.retuned, islice(self.placed(tree, path, yes, no), 2 if nodes(tree) else BEAM))

    def _with_two(self, tree: Tree, path: Path) -> Iterator[Tree]:
        """A new rule of two questions at this leaf, of which neither would pay on its own."""
        reaching = self.sway(tree, path, "match", "no_match")
        for first in islice(self.questions(self._gains(self.cut / 10) * reaching), 2):
            opened = graft(tree, path, Node(first, "match", "no_match"))
            yield from islice(self.placed(opened, path + "y", "match", "no_match"), 1)

    def _at_cut(self, tree: Tree, path: Path, subtree: Tree, cut: float) -> Tree:
        """The subtree with the thresholds that it would have if matching took this chance."""
        gains = self._gains(cut)
        for inner in nodes(subtree):
            node = nodes(subtree)[inner]
            sway = self.sway(graft(tree, path, subtree), path + inner, node.yes, node.no)
            subtree = with_question(subtree, inner, self.splitter.retuned(node.question, gains, sway))
        return subtree

    def retuned(self, tree: Tree) -> Tree:
        """Each threshold chosen again. Only one of a measure that is asked twice can make a tree inadmissible."""
        asked = Counter(node.question.measure for node in nodes(tree).values())
        for path in nodes(tree):
            node = nodes(tree)[path]
            question = self.splitter.retuned(node.question, self.gains, self.sway(tree, path, node.yes, node.no))
            if question != node.question:
                trial = with_question(tree, path, question)
                tree = trial if asked[question.measure] == 1 or admissible(trial) else tree
        return simplified(tree)

    def polished(self, tree: Tree) -> Tree:
        """Each question chosen again, and one dropped if it does not earn its cost."""
        for _ in range(2):
            start = tree
            for path in nodes(tree):
                node = nodes(tree)[path]
                tree = max([tree, *islice(self.placed(tree, path, node.yes, node.no), 1)], key=self.score)
            if (tree := self.retuned(tree)) == start:
                break
        cut_back = [graft(tree, path, branch) for path, node in nodes(tree).items() for branch in (node.yes, node.no)]
        return simplified(max([tree, *filter(admissible, cut_back)], key=self.score))
