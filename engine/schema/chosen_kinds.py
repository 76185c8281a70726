"""Kinds that a user chooses, in place of the guessed ones."""

from collections.abc import Mapping, Sequence
from itertools import chain
from typing import get_args

from engine.data.attribute import Attribute, Kind
from engine.data.headers import header_key
from engine.errors import KatmatchError, quoted


def with_kind(attribute: Attribute, kind: str) -> Attribute:
    """The placeholders that were found for its old kind go with that."""
    wanted = kind.strip().lower().replace("-", "_").replace(" ", "_")
    if wanted not in get_args(Kind):
        raise KatmatchError(f"There is no kind called “{kind}”. The kinds are: {', '.join(get_args(Kind))}.")
    if wanted == attribute.kind:
        return attribute
    return attribute.changed(kind=wanted, placeholders=(), type="date" if wanted == "date" else attribute.type)


def with_kinds(attributes: Sequence[Attribute], kinds: Mapping[str, str]) -> tuple[Attribute, ...]:
    """`kinds` are by an attribute's name, or by any of its columns."""
    chosen = list(attributes)
    for column, kind in kinds.items():
        names = [{header_key(name) for name in (one.name, *chain(*one.columns))} for one in attributes]
        places = [place for place, own in enumerate(names) if header_key(column) in own]
        if not places:
            compared = quoted([one.name for one in attributes])
            raise KatmatchError(f"A kind was given for “{column}”, which is not compared. These are: {compared}.")
        named = [place for place in places if attributes[place].name == column]
        for place in named or places:
            chosen[place] = with_kind(chosen[place], kind)
    return tuple(chosen)
