"""The meaning of those words in a rule set that a reader cannot guess."""

from engine.rules import wording
from engine.rules.document import RuleSet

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
    "A record's candidates are the other records that are alike enough to compare it with. A pair that is 70% "
    "similar, where the next candidate is 64% similar, is best by 6 points."
)


def weights_note(rule_set: RuleSet) -> str:
    """Empty unless a rule asks about the weighted columns."""
    if not (weights := rule_set.weights):
        return ""
    total = sum(weights.values())
    return (
        f"Some rules add up how far these columns agree, by weight: {wording.weighting(weights)}. A column earns its "
        f"whole weight if it is the same, part for a typo, half if it is empty, and nothing if it clearly differs. "
        f"All {total} make 100%."
    )


def glossary(rule_set: RuleSet) -> list[str]:
    notes = [_MEANINGS.get(measure.metric.name, "") for measure in rule_set.measures]
    notes += [_LEAD for measure in rule_set.measures if measure.lead]
    return list(dict.fromkeys(filter(None, notes)))
