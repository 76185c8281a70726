"""The meaning of those words in a rule set that a reader cannot guess."""

from collections.abc import Iterable
from itertools import compress

from engine.data.attribute import Attribute, Kind
from engine.errors import quoted
from engine.measures.lead import UNSEEN_RIVAL
from engine.measures.levels import RARE_USES, Level, rungs
from engine.rules import wording
from engine.rules.document import WORTHWHILE, Learning, RuleSet, Survivor

KINDS: dict[Kind, tuple[str, str]] = {
    "given_name": ("first name", "case, accents and titles: Dr José is jose"),
    "surname": ("surname", "case, accents and punctuation: O'Brien is obrien"),
    "full_name": ("full name", "case, accents, titles and order: SMITH, Dr John is john smith"),
    "organisation": ("organisation", "legal forms and short forms: K.R.T. Manufacturing Ltd is krt mfg"),
    "address": ("address", "short forms, and where the flat stands: 3 High Street, Flat 2 is 2/3 High St"),
    "phone": ("phone number", "punctuation and country prefix: +44 20 7946 0018 is 020 79460018"),
    "email": ("email address", "case and display name: Ann <ANN@example.com> is ann@example.com"),
    "identifier": ("identifier", "case, punctuation and leading zeros: 73-1937264 is 731937264"),
    "postcode": ("postcode", "case, spaces and leading zeros: 02134 is 2134"),
    "date": ("date", "format and time of day: 26.05.1973 is 1973-05-26"),
    "amount": ("amount", "currency and separators: $1,200.00 is 1200"),
    "place": ("place", "the form of latitude and longitude: (52.35, 4.9) is 52.35 4.90"),
    "category": ("category", "case, accents and punctuation: São Paulo is sao paulo"),
    "text": ("text", "case, accents and punctuation, but C, C++ and C# stay apart"),
}
"""Each kind's name on a page, and what comparing ignores."""

_LETTER_GROUPS = "Letter groups are runs of three letters, so typos and the order of words matter little."
_FOUND = "A word is “found” if it stands in any column of the other record. Rare words count for more."
_MEANINGS = {
    "overall": "“Similar overall” averages several comparisons of the whole records and of the column that is named. "
    "Unrelated records score near 0%, and identical ones 100%.",
    "rare_letters": _LETTER_GROUPS,
    "jaccard_letters": _LETTER_GROUPS,
    "rare_words": "By “rare words”, a shared word counts for more the fewer records have it.",
    "shared_rarity": "A word that only these two records have is worth 1. Commoner words are worth less.",
    "codes": "A code is a word with digits, such as a model number or a postcode. Its spaces and dashes are ignored.",
    **dict.fromkeys(("found_either", "found_both", "found_left", "found_right", "opening"), _FOUND),
}
_LEAD = (
    "A rival candidate is another record that one of the two could be matched with. A copy is no rival. If the pair "
    "is 70% similar and the best rival 64%, that rival is 6% worse. A batch with under a tenth of the other "
    "table's records lacks its rivals, so one is assumed: as good in points as the best that is known, or "
    f"{UNSEEN_RIVAL:.0%} more similar."
)
_LEVELS = (
    "Two values are different, resemble each other, are close, or are the same. A closer level meets a condition too. "
    "“Does not differ” also holds if a value is empty. A placeholder, such as 1900-01-01, counts as empty."
)
_RARE = f"A value is rare if at most {RARE_USES} different records have it."


def glossary(rule_set: RuleSet) -> list[str]:
    measures = [*rule_set.measures, *(row.measure for row in rule_set.points)]
    cuts = {(question.measure, question.threshold) for rule in rule_set.rules for question, _ in rule.steps}
    cuts |= {(row.measure, cut) for row in rule_set.points for cut in row.cuts}
    levels = {(measure.attribute, cut) for measure, cut in cuts if measure.metric.unit == "level"}
    notes = [_weights_note(rule_set), _LEVELS * bool(levels), _RARE * any(cut == Level.RARE for _, cut in levels)]
    for attribute in rule_set.attributes:
        notes += [
            _level_note(attribute, level)
            for level in (Level.CLOSE, Level.RESEMBLES)
            if (attribute.name, level) in levels
        ]
        notes += [f"In “{attribute.name}”, “{short}” is read as “{full}”." for short, full in attribute.equivalents]
    notes += [_MEANINGS.get(measure.metric.name, "") for measure in measures]
    notes += [_LEAD for measure in measures if measure.lead]
    return list(dict.fromkeys(filter(None, notes)))


def points_notes(rule_set: RuleSet) -> list[str]:
    if not rule_set.points:
        return []
    heading = "Each column earns the points of the best step that it reaches. An empty one earns none."
    return [heading, *(f"{wording.points_line(row)}." for row in rule_set.points)]


def tables_notes(rule_set: RuleSet) -> list[str]:
    """With three or more tables: their order, which have no duplicates, and which lack a column."""
    if rule_set.task != "combine":
        return []
    names = [options.name or "" for options in rule_set.reading]

    def listed(which: Iterable[object]) -> str:
        return quoted(list(compress(names, which)), len(names))

    notes = [f"The tables are, in this order: {listed(names)}."]
    if any(rule_set.limited):
        notes.append(
            f"These have no duplicates of their own: {listed(rule_set.limited)}. A record has at most one partner in "
            "each of them, that with the most evidence, and a cluster holds at most one record of each."
        )
    return notes + [
        f"There is no column for “{one.name}” in {listed(not own for own in one.columns)}, so it counts as empty there."
        for one in rule_set.attributes
        if not all(one.columns)
    ]


def reading_notes(rule_set: RuleSet) -> list[str]:
    """All that a signer needs beside the rules."""
    merging = [survivor_sentence(rule_set, one) for one in rule_set.survivors]
    notes = [*points_notes(rule_set), *glossary(rule_set), *tables_notes(rule_set), *merging]
    return [*notes, *learning_notes(rule_set.learning)]


def survivor_sentence(rule_set: RuleSet, survivor: Survivor) -> str:
    sides = ["the left table", "the right table"]
    names = [f"the table “{one.name}”" for one in rule_set.reading] if rule_set.task == "combine" else sides
    column, trusted = f"“{survivor.column}”", ", or else of ".join(names[place - 1] for place in survivor.tables)
    kept = {"newest": f"the newest {column}, by “{survivor.by}”", "trusted": f"the {column} of {trusted}"}
    return f"A merged record keeps {kept.get(survivor.keep, f'the {survivor.keep} {column}')}."


def learning_notes(learning: Learning | None) -> list[str]:
    """What an aim at precision cost, and whether HIF helped."""
    notes = []
    if learning and learning.precision and learning.recall:
        usual, aimed = learning.recall
        notes.append(
            f"Aiming at {100 * learning.precision:g}% precision, these rules are expected to find {aimed:.0%} of the "
            f"true matches. Without that aim they would find {usual:.0%}."
        )
    if learning and learning.hif_gain is not None:
        notes.append(
            f"Comparing by meaning (HIF) is expected to add {learning.hif_gain:.0%} of accuracy, so these rules use it."
            if learning.hif_gain >= WORTHWHILE
            else "Comparing by meaning (HIF) did not help here, so these rules do without it."
        )
    return notes


def _level_note(attribute: Attribute, level: Level) -> str:
    reasons = dict.fromkeys(rung.reason for rung in rungs(attribute.kind) if rung.level == level)
    return f"“{wording.LEVELS[level].capitalize()}” for “{attribute.name}”: {'; '.join(reasons)}." if reasons else ""


def _weights_note(rule_set: RuleSet) -> str:
    if not (weights := rule_set.weights):
        return ""
    return (
        f"Some rules add up how far these columns agree, by weight: {wording.weighting(weights)}. A column earns its "
        f"whole weight if it is the same, part for a typo, half if it is empty, and nothing if it clearly differs. "
        f"All {sum(weights.values())} make 100%."
    )
