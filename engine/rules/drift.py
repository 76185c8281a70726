"""Whether tables have shifted since their rules were made, by figures that do not depend on a batch's size."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np

from engine.data.attribute import Attribute
from engine.data.pairs import Pairs
from engine.data.records import Records
from engine.rules.document import RuleSet
from engine.rules.profile import ODD_SHARE, ColumnFigures, Profile, Sample, agreement, samples

_SURPRISE = 8
"""In nats. Healthy data is so surprising less than once in a thousand columns."""
_KINSHIP = 0.04
"""How alike the records of one batch are taken to be. They often share a source, so they count as at most 25."""
_FEWER, _GROWN, _STOCKED = 0.5, 2, 0.05


def shifts(rule_set: RuleSet, records: Records, matches: Pairs) -> list[str]:
    """A sentence for each sign that an export is damaged. `matches` are the rules' own."""
    then, said = rule_set.profile, []
    for place, (table, own) in enumerate(zip(records.tables, samples(records), strict=True)):
        own = {one.name: own[one.name] for one in records.attributes if one.columns[place]}
        known = then.tables[place].columns if then and place < len(then.tables) else {}
        signs = [_emptied(name, sample, known.get(name)) for name, sample in own.items()]
        for attribute in records.attributes:
            if (sample := own.get(attribute.name)) and sample.texts.len() and (was := known.get(attribute.name)):
                signs += [_garbled(attribute.name, sample, was), _stock(attribute, records, sample, was)]
        signs += _swapped({name: sample for name, sample in own.items() if name in known}, known)
        said += [f"{table.name} has shifted: {sign}." for sign in signs if sign]
    return said + ([f"The data has shifted: {sign}." for sign in _in_matches(then, records, matches)] if then else [])


def size_notes(rule_set: RuleSet, records: Records, matches: int) -> list[str]:
    """On tables with far fewer records than the rules were made on, or so many more that look-alikes creep in."""
    if not (then := rule_set.profile):
        return []
    before, now = [table.records for table in then.tables], [len(table) for table in records.tables]
    notes = [
        f"{table.name} has {len(table):,} records, against {was:,} when the rules were made. "
        "Unless it is meant as a batch, check that the export is whole."
        for table, was in zip(records.tables, before, strict=False)
        if len(table) < _FEWER * was
    ]
    growth, expected = max(now) / max(before), then.matches * min(now) / min(before)
    if growth >= _GROWN and matches > 1.05 * expected + 3 * np.sqrt(expected * (1 + min(now) / min(before))):
        notes.append(
            f"These tables are {growth:.0f} times as large as those of the rules, and a record has "
            f"{matches / min(now):.2f} matches, against {then.matches / min(before):.2f} then. "
            f"Unless there are really more, about {1 - expected / matches:.0%} of the matches are look-alikes. "
            "Check the rules on these tables."
        )
    return notes


def _surprise(share: float, expected: float, count: int, kinship: float = _KINSHIP) -> float:
    """Minus the log of about the chance of seeing this share among so many."""
    seen, usual = np.clip([share, 1 - share], 1e-9, 1), np.clip([expected, 1 - expected], 0.003, 1)
    return float(count / (1 + kinship * (count - 1)) * (seen @ np.log(seen / usual)))


def _emptied(name: str, sample: Sample, was: ColumnFigures | None) -> str:
    share, expected = len(sample.slots) / sample.size, was.filled if was else 0.5
    if not share and (sample.size * expected > 30 or _surprise(0, expected, sample.size) > _SURPRISE):
        return f"it has no values in “{name}”, which the rules compare"
    if (
        was
        and share < expected
        and _surprise(share, expected, sample.size, _KINSHIP if sample.size < 500 else 0.004) > _SURPRISE
    ):
        return f"“{name}” has a real value in {share:.0%} of the records, against {expected:.0%} before"
    return ""


def _garbled(name: str, sample: Sample, was: ColumnFigures) -> str:
    share, count = float(np.mean(sample.rarities(was.spelling) > was.odd + 0.05)), len(np.unique(sample.slots))
    if share > 0.4 and _surprise(share, ODD_SHARE, count) > _SURPRISE:
        return f"{share:.0%} of the values in “{name}” do not look like those that it had"
    share = max(np.mean(sample.lengths > 2 * was.length + 2), np.mean(sample.lengths < was.length / 2 - 1))
    if share > 0.7 and _surprise(float(share), 0.2, count) > _SURPRISE:
        return f"its values in “{name}” have about {np.median(sample.lengths):.0f} characters, against {was.length:.0f}"
    return ""


def _stock(attribute: Attribute, records: Records, sample: Sample, was: ColumnFigures) -> str:
    """A batch may well be of one day or one town."""
    share, found = sample.commonest / sample.size, records.placeholders[attribute.name]
    emptier = was.filled - len(sample.slots) / sample.size > _STOCKED / 2
    for value, count in found.items():
        if emptier and value not in attribute.placeholders and count >= max(_STOCKED * sample.size, 5):
            return f"{count:,} records have the new placeholder “{value}” in “{attribute.name}”"
    if attribute.kind == "category" or (
        attribute.kind == "date" and not records.columns[attribute.name].spans_lifetimes
    ):
        return ""
    common = share > max(_STOCKED, 3 * was.commonest) and sample.commonest >= 5
    return (
        f"{share:.0%} of the records have one and the same “{attribute.name}”, against {was.commonest:.0%} before"
        * common
    )


def _swapped(own: dict[str, Sample], known: dict[str, ColumnFigures]) -> Iterator[str]:
    def fits_better(name: str, other: str) -> bool:
        gains = own[name].rarities(known[name].spelling) - own[name].rarities(known[other].spelling)
        share = float(np.mean(gains > 0)) if len(gains) else 0
        return share > 0.6 and _surprise(share, 0.25, len(np.unique(own[name].slots))) > _SURPRISE / 2

    for one, other in combinations(list(own)[:30], 2):
        if fits_better(one, other) and fits_better(other, one):
            yield f"“{one}” and “{other}” seem to have changed places"


def _in_matches(then: Profile, records: Records, matches: Pairs) -> Iterator[str]:
    for name, (share, count) in agreement(records, matches).items():
        expected = then.agreement.get(name, 0)
        if share < expected / 2 and _surprise(share, expected, count) > _SURPRISE:
            yield f"“{name}” agrees in {share:.0%} of the matches, against {expected:.0%} before"
    whole = all(len(table) >= _FEWER * was.records for table, was in zip(records.tables, then.tables, strict=False))
    if whole and then.matches >= 30 and len(matches) < then.matches / 5:
        yield f"the rules match {len(matches):,} pairs, against {then.matches:,} in tables of about this size"
