"""Writes the pages that come from the code: `python docs/generate.py`. A test fails when they are out of date."""

import html
import json
import re
from pathlib import Path

from engine.data.attribute import Kind
from engine.measures.levels import Level, rungs
from engine.measures.metrics import METRICS, Metric
from engine.rules.files import json_schema
from engine.rules.glossary import KINDS

MEASURES = Path(__file__).with_name("measures.md")


def kind_row(kind: Kind) -> str:
    close, resembles = (
        "; ".join(dict.fromkeys(rung.reason for rung in rungs(kind) if rung.level == level))
        for level in (Level.CLOSE, Level.RESEMBLES)
    )
    return f"| `{kind}` | {html.escape(KINDS[kind][1], quote=False)} | {close} | {resembles} |\n"


def metric_row(metric: Metric) -> str:
    bound = "is close, …" if metric.unit == "level" else "at most …" if metric.distance else "at least …"
    phrase = metric.phrase.format(subject="*X*", bound=bound)
    return f"| `{metric.name}` | {phrase} | {metric.exact} | {', '.join(metric.table_one)} |\n"


def measures_page() -> str:
    tables = iter(["".join(map(kind_row, KINDS)), "".join(map(metric_row, METRICS.values()))])
    return re.sub(r"(?<=-\|\n)(\|.*\n)+", lambda _: next(tables), MEASURES.read_text(encoding="utf-8"))


def pages() -> dict[Path, str]:
    return {
        MEASURES: measures_page(),
        Path(__file__).with_name("rule-set.schema.json"): json.dumps(json_schema(), indent=2, ensure_ascii=False)
        + "\n",
    }


if __name__ == "__main__":
    for path, content in pages().items():
        path.write_text(content, encoding="utf-8")
