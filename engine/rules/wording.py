"""Questions and rules in plain words."""

from collections.abc import Mapping, Sequence

import numpy as np

from engine.measures.catalogue import Measure
from engine.rules.tree import Question, Step, Verdict, spans

VERDICTS: dict[Verdict, str] = {"match": "match", "no_match": "no match", "review": "review"}

_WHOSE = {
    "left": "the left-hand record",
    "right": "the right-hand record",
    "both": "both records",
    "either": "either record",
}
_LEADS = {
    "left": ("this is the left-hand record's best candidate", "the left-hand record has"),
    "right": ("this is the right-hand record's best candidate", "the right-hand record has"),
    "both": ("each record is the other's best candidate", "one of the records has"),
    "either": ("one of the records is the other's best candidate", "both records have"),
}


def subject(measure: Measure) -> str:
    return f"“{measure.attribute}”" if measure.attribute else "whole record"


def title(measure: Measure) -> str:
    """A measure's name in a menu."""
    lead = f", lead over rivals for {_WHOSE[measure.lead]}" if measure.lead else ""
    return f"{measure.attribute or 'Whole record'}: {measure.metric.title}{lead}"


def amount(measure: Measure, value: float) -> str:
    """A value or a threshold, in the measure's own unit."""
    if np.isnan(value):
        return "missing"
    if measure.lead:
        return f"{round(value * 100, 2):+g} points"
    if measure.metric.unit == "yes_no":
        return "yes" if value > 0 else "no"
    return f"{round(value * 100, 2):g}%" if measure.metric.unit == "share" else f"{round(value, 4):,.10g}"


def bounds(measure: Measure) -> dict[bool, str]:
    """How each answer relates a value to its threshold."""
    if measure.metric.unit == "yes_no":
        return {False: "no", True: "yes"}
    return {False: "more than", True: "at most"} if measure.metric.distance else {False: "less than", True: "at least"}


def phrase(question: Question, answer: bool = True) -> str:
    """What is true of a pair that gives this answer, missing values aside."""
    measure, metric = question.measure, question.measure.metric
    if measure.lead:
        return _lead_phrase(question, answer)
    if metric.unit == "yes_no":
        return _fill(metric.phrase if answer else metric.denial, measure, "")
    template = metric.phrase.replace("(s)", "" if question.threshold == 1 else "s")
    if metric.distance and answer and question.threshold == 0:
        return _fill(template, measure, amount(measure, 0))
    return _fill(template, measure, f"{bounds(measure)[answer]} {amount(measure, question.threshold)}")


def _fill(template: str, measure: Measure, bound: str) -> str:
    if measure.attribute is None:
        template = template.replace("one side's {subject}", "one record").replace(
            "each side's {subject}", "each record"
        )
        template = template.replace("{subject} is {b", "the {subject} is {b").replace(
            "{subject} has", "the {subject} has"
        )
    return template.format(subject=subject(measure), bound=bound)


def _lead_phrase(question: Question, answer: bool) -> str:
    assert question.measure.lead
    points = f"{abs(round(question.threshold * 100, 2)):g}"
    points += " point" if points == "1" else " points"
    best, beaten = _LEADS[question.measure.lead]
    if question.threshold > 0:
        yes, no = f"{best} by {points} or more", f"{beaten} another candidate that is better, or under {points} behind"
    elif question.threshold < 0:
        yes, no = f"{best}, give or take {points}", f"{beaten} a candidate that is over {points} better"
    else:
        yes, no = best, f"{beaten} a better candidate"
    return f"{yes if answer else no} ({_rival_by(question.measure)})"


def _rival_by(measure: Measure) -> str:
    return "by " + measure.metric.rival_by.format(subject=subject(measure) if measure.attribute else "the whole record")


def noun(measure: Measure) -> str:
    """A measure's name in a sentence."""
    if measure.lead:
        return f"the lead over rivals for {_WHOSE[measure.lead]} ({_rival_by(measure)})"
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
        clause = " but ".join(phrase(Question(measure, measure.sign * cut + 0.0), answer) for cut, answer in cuts)
        found.append(clause + (_or_missing(measure) if span.missing else ""))
    return found


def _lacking(measure: Measure) -> str:
    if measure.metric.lacking:
        return f"{measure.metric.lacking} in {subject(measure) if measure.attribute else 'the records'}"
    return f"{noun(measure)} cannot be measured"


def _or_missing(measure: Measure) -> str:
    if measure.metric.lacking:
        return f" (or {measure.metric.lacking})"
    if measure.attribute is None or measure.metric.name == "overall":  # Missing only for a record with no text at all.
        return ""
    return f" (or {subject(measure)} is empty)"


def sentence(verdict: Verdict, steps: Sequence[Step]) -> str:
    outcome = VERDICTS[verdict].capitalize()
    return f"{outcome} if {', and '.join(clauses(steps))}." if steps else f"{outcome} in every case."


def question(asked: Question) -> str:
    """A node of the tree, to be answered yes or no."""
    return capital(clauses([(asked, True)])[0]) + "?"


def weighting(weights: Mapping[str, int]) -> str:
    return ", ".join(f"“{name}” {weight}" for name, weight in weights.items())


def counted(count: int, thing: str) -> str:
    return f"{count:,} {thing}{'' if count == 1 else 's'}"


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]
