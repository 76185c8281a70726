"""Writes the pages that come from the code: `python docs/generate.py`. A test fails when they are out of date."""

import json
from pathlib import Path

from engine.measures.metrics import METRICS, Metric
from engine.rules.files import json_schema

INTRODUCTION = """\
# Measures

<!-- Generated from engine/measures/metrics.py by docs/generate.py. -->

A measure turns a pair of records into one number, rounded to four decimals. It ignores case and accents. Where it
cannot be taken, as when a value is empty, it is *missing*: never 0, and never equal to another missing value.

A rule set names a measure as `METRIC[.lead_SIDE][:ATTRIBUTE]`. Without an attribute, it reads the whole record.

- **Rarity** is a word's or letter group's inverse document frequency in the tables being matched. A letter group is
  three letters of a word, counting its two ends.
- **Lead** is a pair's value less that of the best other candidate of the `left` record, the `right`, `both` (the
  smaller lead) or `either` (the larger). A point is a hundredth. Trees are offered the leads of `rare_letters` on the
  whole record, and of `overall`.
- **Weighted agreement** names its columns with weights from 1 to 9, percent-encoded as in a URL's query:
  `weighted_agreement:date_of_birth=5&last_name=2`. A column's agreement is 1 if either value's words all stand in
  the other record, and otherwise falls from 1 to 0 as its Levenshtein similarity falls from 1 to 0.5. An empty column
  counts 0.5. Learning weighs up to eight columns of `short_text` or shorter, if at least three count, and also offers
  the lead.
- **Key attributes** are the one or two text attributes that best tell records apart, by entropy and fill rate.
- **Types** of text go by mean length: `word` (one word), `short_text` (2 to 5), `medium_text` (6 to 10), `long_text`.
- The last column marks the metrics of Table 1 in the HIF-KAT paper. Those that are not offered add time and nothing
  that their neighbours lack; a rule set may still name them.

| Metric | In a rule | Exact name | Offered for | Paper's types |
|---|---|---|---|---|
"""


def row(metric: Metric) -> str:
    phrase = metric.phrase.format(subject="*X*", bound="at most …" if metric.distance else "at least …")
    offered = ", ".join(metric.scopes) or ("" if metric.table_one else "key attributes")
    offered = "weighted columns" if metric.name == "weighted_agreement" else offered
    offered = "all, once HIF is trained" if metric.needs_hif else offered
    return f"| `{metric.name}` | {phrase} | {metric.exact} | {offered} | {', '.join(metric.table_one)} |\n"


def pages() -> dict[Path, str]:
    return {
        Path(__file__).with_name("measures.md"): INTRODUCTION + "".join(map(row, METRICS.values())),
        Path(__file__).with_name("rule-set.schema.json"): json.dumps(json_schema(), indent=2, ensure_ascii=False)
        + "\n",
    }


if __name__ == "__main__":
    for path, content in pages().items():
        path.write_text(content, encoding="utf-8")
