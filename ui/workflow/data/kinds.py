"""What each compared column holds, which of its values count as empty, and which words count as the same."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache

from engine.cleaning.records import line_up, with_placeholders
from engine.data.attribute import Attribute, Kind
from engine.errors import KatmatchError
from engine.schema.chosen_kinds import with_kind
from engine.schema.column_pairing import make_attribute
from store.project import Project
from ui.workflow.data.uploads import Setup, current_setup, save_pairing


def set_kinds(project: Project, kinds: dict[str, Kind]) -> None:
    """By attribute."""
    setup = _setup(project, list(kinds))
    changed = [with_kind(one, kinds.get(one.name, one.kind)) for one in setup.attributes]
    kept = with_placeholders(setup.tables(project), changed, but=setup.attributes)
    save_pairing(project, replace(setup, attributes=kept))


@lru_cache(maxsize=8)
def other_guesses(project: Project, setup: Setup) -> dict[str, Kind]:
    """The kinds that Katmatch would choose, where the project has another."""
    guesses = ((one, make_attribute(setup.tables(project), *one.columns).kind) for one in setup.attributes)
    return {one.name: guess for one, guess in guesses if guess != one.kind}


@lru_cache(maxsize=8)
def placeholders(project: Project, setup: Setup) -> dict[str, dict[str, float]]:
    """By attribute, each value that counts as empty, with the share of the records that hold it."""
    records = line_up(setup.tables(project), setup.attributes)
    return {
        one.name: {value: 0.0 for value in one.placeholders if value not in one.restored}
        | {value: count / len(records) for value, count in records.placeholders[one.name].items()}
        for one in setup.attributes
    }


def add_placeholder(project: Project, name: str, value: str) -> None:
    if not (value := value.strip()):
        raise KatmatchError("Type the value that should count as empty.")
    _change(project, name, lambda one: _moved(one, value, "restored", "placeholders"))


def restore(project: Project, name: str, value: str) -> None:
    _change(project, name, lambda one: _moved(one, value, "placeholders", "restored"))


def _moved(attribute: Attribute, value: str, source: str, target: str) -> Attribute:
    rest = {field: [one for one in getattr(attribute, field) if one != value] for field in (source, target)}
    return attribute.changed(**rest | {target: [*rest[target], value]})


def add_equivalent(project: Project, name: str, short: str, full: str) -> None:
    if not (short.strip() and full.strip()):
        raise KatmatchError("Type both words: the one to look for, and the one that it is read as.")
    pair = {short.strip(): full.strip()}
    _change(project, name, lambda one: one.changed(equivalents=tuple((dict(one.equivalents) | pair).items())))


def remove_equivalent(project: Project, name: str, short: str) -> None:
    _change(project, name, lambda one: one.changed(equivalents=[pair for pair in one.equivalents if pair[0] != short]))


def _change(project: Project, name: str, change: Callable[[Attribute], Attribute]) -> None:
    setup = _setup(project, [name])
    attributes = tuple(change(one) if one.name == name else one for one in setup.attributes)
    save_pairing(project, replace(setup, attributes=attributes))


def _setup(project: Project, names: Sequence[str]) -> Setup:
    setup = current_setup(project)
    if setup is None or not set(names) <= {one.name for one in setup.attributes}:
        raise KatmatchError("Someone changed the tables or their columns meanwhile, so your change was not saved.")
    return setup
