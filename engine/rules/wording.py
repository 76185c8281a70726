"""Questions and rules in plain words."""

from collections.abc import Mapping, Sequence

import numpy as np

from engine.measures.catalogue import Measure, Row
from engine.rules.listing import OTHERWISE
from engine.rules.tree import Question, Step, Verdict, spans

VERDICTS: dict[Verdict, str] = {"match": "match", "no_match": "no match", "review": "review"}

_WHOSE = {
    "left": "the left-hand record",
    "right": "the right-hand record",
    "both": "both records",
    "either": "one of the records",
}
_RIVALS = {
    "left": ("the left-hand record's best rival candidate",) * 2,
    "right": ("the right-hand record's best rival candidate",) * 2,
    "both": ("the best rival candidate",) * 2,
    "either": ("one record's best rival candidate", "each record's best rival candidate"),
}
LEVELS = ("different", "resembles", "close", "the same", "the same and rare")
_AT_LEVEL = {
    1: ("at least resembles", "differs"),
    2: ("is close", "is not close"),
    3: ("is the same", "is not the same"),
    4: ("is the same and rare", "is not the same and rare"),
}
DOES_NOT_DIFFER = "does not differ"


def subject(measure: Measure) -> str:
    return f"“{measure.attribute}”" if measure.attribute else "whole record"


def title(measure: Measure) -> str:
    """A measure's name in a menu."""
    lead = f", against the rival candidates of {_WHOSE[measure.lead]}" if measure.lead else ""
    return f"{measure.attribute or 'Whole record'}: {measure.metric.title}{lead}"


def amount(measure: Measure, value: float) -> str:
    """A measured value, in the measure's own unit."""
    if np.isnan(value):
        return "empty" if measure.attribute and not measure.metric.lacking else "missing"
    if measure.lead:
        return f"the best rival is {gap(measure, value)}"
    match measure.metric.unit:
        case "yes_no":
            return "yes" if value > 0 else "no"
        case "level":
            return LEVELS[int(np.clip(value, 0, 4))]
        case "points":
            return counted(round(value), "point")
        case "share":
            return f"{round(value * 100, 2):g}%"
    return f"{round(value, 4):,.10g}"


def gap(measure: Measure, lead: float) -> str:
    """How the best rival stands to a pair with this lead."""
    if not lead or np.isnan(lead):
        return "as good"
    return f"{amount(measure.base, abs(lead))} {'better' if lead < 0 else 'worse'}"


def bound(question: Question, answer: bool = True) -> str:
    """A threshold in the very words that the rule has, for sliders and menus too."""
    measure, threshold = question.measure, question.threshold
    if measure.lead:
        if not threshold:
            return "no better" if answer else "better"
        words = ("at least", "less than") if threshold > 0 else ("at most", "more than")
        return f"{words[not answer]} {gap(measure, threshold)}"
    if measure.metric.unit == "level":
        level = int(np.clip(np.ceil(threshold), 1, 4))
        return DOES_NOT_DIFFER if (level, answer, question.missing) == (1, True, True) else _AT_LEVEL[level][not answer]
    if measure.metric.unit == "yes_no":
        return "yes" if answer else "no"
    utmost = threshold == 0 if measure.metric.distance else (measure.metric.unit, threshold) == ("share", 1)
    return (
        amount(measure, threshold) if utmost and answer else f"{bounds(measure)[answer]} {amount(measure, threshold)}"
    )


def bounds(measure: Measure) -> dict[bool, str]:
    """How each answer relates a value to its threshold."""
    if measure.metric.unit == "yes_no":
        return {False: "no", True: "yes"}
    return {False: "more than", True: "at most"} if measure.metric.distance else {False: "less than", True: "at least"}


def phrase(question: Question, answer: bool = True) -> str:
    """What is true of a pair that gives this answer, missing values aside."""
    measure, metric = question.measure, question.measure.metric
    if measure.lead:
        return f"{_RIVALS[measure.lead][not answer]} is {bound(question, answer)} ({_rival_by(measure)})"
    if metric.unit == "yes_no":
        return _fill(metric.phrase if answer else metric.denial, measure, "")
    return _fill(metric.phrase.replace("(s)", "" if question.threshold == 1 else "s"), measure, bound(question, answer))


def _fill(template: str, measure: Measure, bound: str) -> str:
    if measure.attribute is None:
        template = template.replace("one side's {subject}", "one record").replace(
            "each side's {subject}", "each record"
        )
        template = template.replace("{subject} is {b", "the {subject} is {b").replace(
            "{subject} has", "the {subject} has"
        )
    return template.format(subject=subject(measure), bound=bound)


def _rival_by(measure: Measure) -> str:
    return "by " + measure.metric.rival_by.format(subject=subject(measure) if measure.attribute else "the whole record")


def noun(measure: Measure) -> str:
    """A measure's name in a sentence."""
    if measure.lead:
        return f"the standing of {_WHOSE[measure.lead]} against rival candidates ({_rival_by(measure)})"
    if measure.metric.noun:
        return measure.metric.noun.format(subject=subject(measure))
    return f"{subject(measure) if measure.attribute else 'the whole record'} ({measure.metric.title})"


def clauses(steps: Sequence[Step]) -> list[str]:
    """One clause per condition, less those that a stricter one on the same measure makes needless."""
    found = []
    for measure, span in spans(tuple(steps)).items():
        if not span.has_numbers:
            found.append(_lacking(measure) if span.missing else f"{noun(measure)} has an impossible value")
            continue
        cuts = [(cut, answer) for cut, answer in ((span.low, True), (span.high, False)) if np.isfinite(cut)]
        clause = " but ".join(
            phrase(Question(measure, measure.sign * cut + 0.0, span.missing), answer) for cut, answer in cuts
        )
        found.append(clause + (_or_missing(measure) if span.missing and not clause.endswith(DOES_NOT_DIFFER) else ""))
    return found


def _lacking(measure: Measure) -> str:
    if measure.metric.lacking:
        return f"{measure.metric.lacking} in {subject(measure) if measure.attribute else 'the records'}"
    return f"{subject(measure)} is empty" if measure.metric.unit == "level" else f"{noun(measure)} cannot be measured"


def _or_missing(measure: Measure) -> str:
    if measure.metric.lacking:
        return f" (or {measure.metric.lacking})"
    if measure.attribute is None or measure.metric.name == "overall":  # Missing only for a record with no text at all.
        return ""
    return " (or empty)" if measure.metric.unit == "level" else f" (or {subject(measure)} is empty)"


def sentence(verdict: Verdict, steps: Sequence[Step]) -> str:
    outcome = VERDICTS[verdict].capitalize()
    return f"{outcome} if {', and '.join(clauses(steps))}." if steps else f"Otherwise {VERDICTS[verdict]}."


def question(asked: Question) -> str:
    """A node of the tree, to be answered yes or no."""
    return capital(clauses([(asked, True)])[0]) + "?"


def weighting(weights: Mapping[str, int]) -> str:
    return ", ".join(f"“{name}” {weight}" for name, weight in weights.items())


def rule_name(id: str) -> str:
    return "Otherwise" if id == OTHERWISE else f"Rule {id}"


def rule_names(ids: Sequence[str]) -> str:
    """Such as “rules 1, 2”."""
    numbered = [id for id in ids if id != OTHERWISE]
    named = [f"rule{'s' * (len(numbered) > 1)} {', '.join(numbered)}"] * bool(numbered)
    return " and ".join(named + ["“otherwise”"] * (OTHERWISE in ids)) or "a branch that no pair reaches"


def points_steps(row: Row) -> list[tuple[str, int]]:
    """Each step of a line of points, from the least alike to the most, with what it earns."""
    measure = row.measure
    if measure.metric.unit == "level":
        names = [
            LEVELS[0] if row.cuts[0] <= 1 else "anything less",
            *(LEVELS[int(np.clip(cut, 0, 4))] for cut in row.cuts),
        ]
    else:
        names = [bound(Question(measure, row.cuts[0]), False), *(bound(Question(measure, cut)) for cut in row.cuts)]
    return list(zip(names, row.points, strict=True))


def points_subject(row: Row) -> str:
    return subject(row.measure) if row.measure.metric.unit == "level" else noun(row.measure)


def points_line(row: Row) -> str:
    return f"{points_subject(row)}: " + ", ".join(f"{name} {earned:+d}" for name, earned in reversed(points_steps(row)))


def counted(count: int, thing: str) -> str:
    return f"{count:,} {thing}{'' if abs(count) == 1 else 's'}"


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]
