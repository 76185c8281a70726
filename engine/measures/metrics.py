"""Every metric: its stable name, its wording, its direction and its one implementation."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, get_args

from engine.data.arrays import Floats
from engine.data.attribute import AttributeType
from engine.measures import blends, containment, embedding, levels, overlap, quantities, spelling

Scope = AttributeType | Literal["record"]
Unit = Literal["share", "yes_no", "count", "amount", "level", "points"]


@dataclass(frozen=True, eq=False)
class Metric:
    name: str
    compute: Callable[..., Floats]
    """Takes a `Comparison`, and then the weights of a measure that has some."""
    scopes: tuple[Scope, ...]
    """The attribute types that it is offered for."""
    title: str
    """A few plain words, for menus."""
    phrase: str
    """The wording of a condition. {subject} is the attribute, {bound} is such as “at least 80%”."""
    exact: str
    """Its name in the literature."""
    unit: Unit = "share"
    distance: bool = False
    """True where less means more alike."""
    effort: int = 1
    """How hard it is to picture, from 0 to 3. On a tie, a tree asks the plainer question."""
    table_one: tuple[Scope, ...] = ()
    """The types that HIF-KAT's Table 1 lists it for."""
    denial: str = ""
    """For a yes-or-no measure, the wording of no."""
    one_sided: bool = False
    """Offered only for two tables, since one table has no left and right."""
    lacking: str = ""
    """The wording of a missing result, where that is more than an empty cell."""
    rival_by: str = "the likeness of {subject}"
    """What a lead by this metric is said to go by."""
    noun: str = ""
    """Its name in a sentence, where the attribute and the title would mislead."""
    needs_hif: bool = False
    evidence: bool = True
    """Whether a yes shows likeness in itself."""

    @property
    def on_records(self) -> bool:
        return not self.needs_hif


TEXT: tuple[Scope, ...] = ("word", "short_text", "medium_text", "long_text")
PHRASES = TEXT[1:]
_ALL: tuple[Scope, ...] = get_args(AttributeType)

METRICS = {
    metric.name: metric
    for metric in (
        Metric(
            "level",
            levels.level,
            (),
            "agreement",
            "{subject} {bound}",
            "Agreement level",
            "level",
            effort=0,
        ),
        Metric(
            "points",
            blends.points,
            (),
            "points",
            "the columns earn {bound}",
            "Sum of whole match weights",
            "points",
            effort=1,
            rival_by="points",
            noun="the total of points",
        ),
        Metric(
            "exact",
            spelling.exact,
            ("boolean", "number", "date", "word", "short_text"),
            "is the same",
            "{subject} is the same",
            "Exact match",
            "yes_no",
            effort=0,
            table_one=("boolean", "number", "word"),
            denial="{subject} is different",
        ),
        Metric(
            "edit_distance",
            spelling.edit_distance,
            ("number", "date", "word"),
            "characters that differ",
            "{subject} differs in {bound} character(s)",
            "Levenshtein distance",
            "count",
            distance=True,
            effort=0,
            table_one=("number", "word", "short_text", "medium_text"),
        ),
        Metric(
            "edit_similarity",
            spelling.edit_similarity,
            ("number", "date", "word", "short_text", "medium_text"),
            "spelling",
            "{subject} is {bound} alike in spelling",
            "Levenshtein similarity",
            table_one=("number", "word", "short_text", "medium_text"),
        ),
        Metric(
            "same_start",
            spelling.same_start,
            (),
            "first characters that are the same",
            "{subject} begins with {bound} same character(s)",
            "Length of the common prefix",
            "count",
            effort=1,
        ),
        Metric(
            "jaro",
            spelling.jaro,
            (),
            "letters in nearly the same order",
            "{subject} is {bound} alike in the order of its letters",
            "Jaro similarity",
            effort=3,
            table_one=("word",),
        ),
        Metric(
            "jaro_winkler",
            spelling.jaro_winkler,
            ("word",),
            "spelling, first letters counting most",
            "{subject} is {bound} alike in spelling (first letters count most)",
            "Jaro-Winkler similarity",
            effort=2,
            table_one=("word",),
        ),
        Metric(
            "monge_elkan",
            spelling.monge_elkan,
            ("short_text",),
            "spelling, word by word",
            "{subject} is {bound} alike in spelling, word by word",
            "Monge-Elkan similarity with Jaro-Winkler",
            effort=2,
            table_one=("short_text", "medium_text"),
        ),
        Metric(
            "smith_waterman",
            spelling.smith_waterman,
            (),
            "longest similar stretch",
            "{bound} of the shorter {subject} lines up with the other",
            "Smith-Waterman similarity",
            effort=3,
            table_one=("short_text",),
        ),
        Metric(
            "jaccard_letters",
            overlap.jaccard_letters,
            TEXT,
            "shared letter groups",
            "{subject} has {bound} of its letter groups in common",
            "Jaccard similarity of letter trigrams",
            effort=2,
            table_one=TEXT,
        ),
        Metric(
            "jaccard_words",
            overlap.jaccard_words,
            (*PHRASES, "record"),
            "shared words",
            "{subject} has {bound} of its words in common",
            "Jaccard similarity of words",
            table_one=("short_text",),
        ),
        Metric(
            "cosine_words",
            overlap.cosine_words,
            (),
            "similar words",
            "{subject} is {bound} similar (words)",
            "Cosine similarity of words",
            effort=2,
            table_one=PHRASES,
        ),
        Metric(
            "rare_letters",
            overlap.rare_letters,
            (*TEXT, "record"),
            "similar letter groups, rare ones counting most",
            "{subject} is {bound} similar (letter groups)",
            "TF-IDF cosine of letter trigrams",
            rival_by="letter groups of {subject}",
        ),
        Metric(
            "rare_words",
            overlap.rare_words,
            (*PHRASES, "record"),
            "similar words, rare ones counting most",
            "{subject} is {bound} similar (rare words)",
            "TF-IDF cosine of words",
            rival_by="rare words of {subject}",
        ),
        Metric(
            "shared_rarity",
            overlap.shared_rarity,
            ("record",),
            "worth of the shared words",
            "the words that the records share are worth {bound} unique word(s)",
            "Sum of the shared words' inverse document frequencies",
            "amount",
            effort=2,
        ),
        Metric(
            "found_either",
            containment.found_either,
            (*TEXT, "number", "record"),
            "words found anywhere, one way",
            "{bound} of one side's {subject} is found in the other record",
            "IDF-weighted containment, the larger direction",
        ),
        Metric(
            "found_both",
            containment.found_both,
            (*PHRASES, "record"),
            "words found anywhere, both ways",
            "{bound} of each side's {subject} is found in the other record",
            "IDF-weighted containment, the smaller direction",
        ),
        Metric(
            "found_left",
            containment.found_left,
            PHRASES,
            "left words found in the right record",
            "{bound} of the left-hand {subject} is found in the right-hand record",
            "IDF-weighted containment, left in right",
            one_sided=True,
        ),
        Metric(
            "found_right",
            containment.found_right,
            PHRASES,
            "right words found in the left record",
            "{bound} of the right-hand {subject} is found in the left-hand record",
            "IDF-weighted containment, right in left",
            one_sided=True,
        ),
        Metric(
            "opening",
            containment.opening,
            (),
            "first words found anywhere",
            "{bound} of the first four words of each side's {subject} is found in the other record",
            "IDF-weighted containment of the first four words, the smaller direction",
        ),
        Metric(
            "numbers_either",
            containment.numbers_either,
            (*PHRASES, "record"),
            "numbers found anywhere, one way",
            "{bound} of the numbers in one side's {subject} are found in the other record",
            "IDF-weighted containment of words with digits, the larger direction",
            lacking="there are no numbers",
            evidence=False,
        ),
        Metric(
            "numbers_both",
            containment.numbers_both,
            (*PHRASES, "record"),
            "numbers found anywhere, both ways",
            "{bound} of the numbers in each side's {subject} are found in the other record",
            "IDF-weighted containment of words with digits, the smaller direction",
            lacking="there are no numbers",
            evidence=False,
        ),
        Metric(
            "codes",
            containment.codes,
            TEXT,
            "codes agree",
            "the code in {subject} is found in the other record",
            "Rarest code as a substring, ignoring punctuation and spaces",
            "yes_no",
            effort=0,
            denial="the code in {subject} is not found in the other record",
            lacking="there is no code",
        ),
        Metric(
            "difference",
            quantities.difference,
            ("number",),
            "difference",
            "{subject} differs by {bound}",
            "Absolute difference",
            "amount",
            distance=True,
            effort=0,
            table_one=("number",),
        ),
        Metric(
            "relative_difference",
            quantities.relative_difference,
            ("number",),
            "difference in percent",
            "{subject} differs by {bound}",
            "Difference divided by the larger amount",
            distance=True,
            effort=0,
        ),
        Metric(
            "days_apart",
            quantities.difference,
            ("date",),
            "days apart",
            "{subject} is {bound} day(s) apart",
            "Difference of dates in days",
            "count",
            distance=True,
            effort=0,
        ),
        Metric(
            "not_earlier",
            quantities.not_earlier,
            (),
            "the right-hand date is not the earlier",
            "the right-hand {subject} is not before the left-hand one",
            "Order of dates",
            "yes_no",
            effort=0,
            denial="the right-hand {subject} is before the left-hand one",
            evidence=False,
        ),
        Metric(
            "not_later",
            quantities.not_later,
            (),
            "the right-hand date is not the later",
            "the right-hand {subject} is not after the left-hand one",
            "Order of dates",
            "yes_no",
            effort=0,
            denial="the right-hand {subject} is after the left-hand one",
            evidence=False,
        ),
        Metric(
            "km_apart",
            quantities.km_apart,
            (),
            "kilometres apart",
            "{subject} is {bound} km apart",
            "Great-circle distance",
            "amount",
            distance=True,
            effort=0,
        ),
        Metric(
            "agreeing",
            blends.agreeing,
            ("record",),
            "columns that agree",
            "the records agree, or nearly, in {bound} column(s)",
            "Attributes with a Levenshtein similarity of 0.75 or more",
            "count",
            effort=0,
        ),
        Metric(
            "differing",
            blends.differing,
            ("record",),
            "columns that clearly differ",
            "the records clearly differ in {bound} column(s)",
            "Attributes with a Levenshtein similarity below 0.5",
            "count",
            distance=True,
            effort=0,
        ),
        Metric(
            "mean_spelling",
            blends.mean_spelling,
            ("record",),
            "spelling of the filled-in columns",
            "the columns filled in on both sides are {bound} alike in spelling",
            "Mean Levenshtein similarity, attributes weighted by their entropy",
        ),
        Metric(
            "weighted_agreement",
            blends.weighted_agreement,
            (),
            "weighted agreement",
            "the weighted columns agree {bound}",
            "Weighted mean of the columns' agreement, from Levenshtein similarity and containment",
            effort=2,
            rival_by="the weighted columns",
            noun="the agreement of the weighted columns",
        ),
        Metric(
            "overall",
            blends.overall,
            (),
            "overall similarity",
            "the records are {bound} similar overall ({subject} counting most)",
            "Weighted mean of rare_letters and jaccard_words on the record, and of rare_letters, found_either, "
            "jaccard_letters, numbers_either and codes on the attribute",
            effort=2,
            rival_by="overall similarity, {subject} counting most",
            noun="the overall similarity ({subject} counting most)",
        ),
        Metric(
            "hif_cosine",
            embedding.hif_cosine,
            _ALL,
            "similar in meaning",
            "{subject} is {bound} similar in meaning (read with the rest of its record)",
            "Cosine of HIF embeddings",
            effort=3,
            lacking="a record has no words",
            needs_hif=True,
        ),
        Metric(
            "hif_distance",
            embedding.hif_distance,
            _ALL,
            "distance in meaning",
            "{subject} is {bound} apart in meaning (read with the rest of its record)",
            "L2 distance of HIF embeddings",
            "amount",
            distance=True,
            effort=3,
            lacking="a record has no words",
            needs_hif=True,
        ),
        Metric(
            "hif_pearson",
            embedding.hif_pearson,
            _ALL,
            "related in meaning",
            "{subject} is {bound} related in meaning (read with the rest of its record)",
            "Pearson correlation of HIF embeddings",
            effort=3,
            lacking="a record has no words",
            needs_hif=True,
        ),
    )
}
