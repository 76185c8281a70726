"""A tree read as a list, in which the first rule that fits decides.

Taken yes-branch first, a leaf needs none of the tests that it failed: the pairs that pass them were taken earlier. A
leaf is then left out if a later rule gives all its pairs the same verdict, so most no-match leaves fold into the last.
"""

from collections.abc import Mapping, Sequence

from engine.measures.catalogue import Measure
from engine.rules.tree import Path, Question, Span, Step, Tree, Verdict, leaves, possible, spans

_ANY = Span()
OTHERWISE = "otherwise"
"""The id of the last rule, which has no condition."""
Entry = tuple[tuple[Step, ...], Verdict]
Region = Mapping[Measure, Span]


def as_list(tree: Tree) -> list[Entry]:
    """The last entry has no condition."""
    *others, last = leaves(tree).values()
    ends = [*(end for end in others if possible(end[0])), last]
    entries = [(_passed(steps), verdict) for steps, verdict in ends]
    regions, kept = [spans(steps) for steps, _ in entries], [len(ends) - 1]
    for place in reversed(range(len(ends) - 1)):
        taker = _taker(spans(ends[place][0]), [regions[later] for later in kept])
        if taker is None or ends[kept[taker]][1] != ends[place][1]:
            kept.insert(0, place)
    return [entries[place] for place in kept]


def takers(tree: Tree, entries: Sequence[Entry]) -> dict[Path, int] | None:
    """For each leaf, the entry that decides all its pairs. None unless the list and the tree say the same."""
    regions, found = [spans(steps) for steps, _ in entries], {}
    for path, (steps, verdict) in leaves(tree).items():
        if not possible(steps):  # An edit has left this leaf without pairs.
            continue
        taker = _taker(spans(steps), regions)
        if taker is None or entries[taker][1] != verdict:
            return None
        found[path] = taker
    return found


def _passed(steps: tuple[Step, ...]) -> tuple[Step, ...]:
    """The questions that were answered yes, and of several on one measure only the strictest."""
    passed = spans(tuple(step for step in steps if step[1]))
    return tuple(
        (Question(measure, measure.sign * span.low + 0.0, span.missing), True) for measure, span in passed.items()
    )


def _taker(leaf: Region, regions: Sequence[Region]) -> int | None:
    """The first region that has any of the leaf's pairs, provided that it has them all."""
    for place, region in enumerate(regions):
        if all(leaf.get(measure, _ANY).meets(span) for measure, span in region.items()):
            return place if all(leaf.get(measure, _ANY).within(span) for measure, span in region.items()) else None
    return None
