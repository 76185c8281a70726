"""The rule set as a JSON file, and whether a file is still what was approved."""

import hashlib
import json
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import ValidationError

from engine.errors import KatmatchError, NotApproved
from engine.rules.document import SEMANTICS, RuleSet, Weights
from engine.rules.migration import from_format_1

LARGEST_FILE = 20_000_000
_HIGHEST = {"share": 1.001, "yes_no": 1.001, "level": 4.001}
_PRESENT_OR_NOT = 1e28
"""The paper's inducers use a threshold above this to ask only whether a value is missing."""


def to_json(rule_set: RuleSet) -> str:
    return rule_set.model_dump_json(indent=2) + "\n"


def json_schema() -> dict[str, Any]:
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **RuleSet.model_json_schema()}


def from_json(content: bytes | str, source: str) -> RuleSet:
    """`source` is what an error calls the file."""
    if len(content) > LARGEST_FILE:
        raise KatmatchError(f"{source} is over {LARGEST_FILE // 10**6} MB, too large to be a rule set.")
    try:
        document = json.loads(content)
    except (ValueError, RecursionError) as error:
        raise KatmatchError(f"{source} is not valid JSON ({error}). Export the rule set again.") from error
    if not isinstance(document, dict) or document.get("format") != "katmatch-rules":
        raise KatmatchError(f"{source} is not a Katmatch rule set: its “format” is not “katmatch-rules”.")
    if isinstance(version := document.get("version"), int) and version > 2:
        raise KatmatchError(f"{source} is a rule set of version {version}, from a newer Katmatch. Upgrade to use it.")
    if isinstance(semantics := document.get("semantics"), int) and semantics > SEMANTICS:
        raise KatmatchError(f"{source} was made by a newer Katmatch, which compares differently. Upgrade to use it.")
    try:
        return from_format_1(document) if version in (1, None) else RuleSet.model_validate(document)
    except ValueError as error:
        first = error.errors()[0] if isinstance(error, ValidationError) else {"loc": (), "msg": str(error)}
        place = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in first["loc"]).lstrip(".")
        problem = str(first["msg"]).removeprefix("Value error, ")
        state = "was edited since its approval, and " if document.get("status") == "approved" else ""
        raise KatmatchError(
            f"{source} {state}is not a valid rule set{f' at {place}' * bool(place)}: {problem}."
        ) from error


def from_users_file(content: bytes, source: str) -> RuleSet:
    """`from_json` for a file that may have been edited by hand, in which 60 may be meant as 60%."""
    rule_set = from_json(content, source)
    for rule in rule_set.rules:
        for question, _ in rule.steps:
            most = _HIGHEST.get(question.measure.metric.unit, np.inf) * (1 + question.measure.metric.distance)
            if most < abs(question.threshold) < _PRESENT_OR_NOT:
                raise KatmatchError(
                    f"In {source}, rule {rule.id} has the threshold {question.threshold:g} for "
                    f"{question.measure.name}, which never exceeds {most:.0f}. "
                    "A share is written as a fraction: 0.6 for 60%."
                )
    return rule_set


def read_rule_set(path: Path) -> RuleSet:
    try:
        with path.open("rb") as file:
            return from_users_file(file.read(LARGEST_FILE + 1), path.name)
    except OSError as error:
        raise KatmatchError(f"Could not read {path}: {error.strerror}.") from error


def require_replaceable(path: Path) -> None:
    """A draft must not take the place of a file that holds approvals, whichever release wrote it."""
    with suppress(OSError, ValueError, AttributeError):
        if path.is_file() and path.stat().st_size <= LARGEST_FILE and json.loads(path.read_bytes()).get("approvals"):
            raise KatmatchError(f"{path} holds approved rules, which a draft would replace. Choose another name.")


def is_signed(rule_set: RuleSet) -> bool:
    """Whether exactly these rules were approved as a set."""
    return rule_set.status == "approved" and any(
        (approval.rule, approval.decision, approval.digest) == (None, "approved", rule_set.digest)
        for approval in rule_set.approvals
    )


def require_approval(rule_set: RuleSet, source: str) -> None:
    if not is_signed(rule_set):
        state = "is a draft" if rule_set.status == "draft" else "has been edited since its approval"
        raise NotApproved(f"{source} {state}. Have it approved in the app.")


def outdated(rule_set: RuleSet) -> str:
    """A sentence for rules that were approved under earlier semantics, or nothing."""
    if rule_set.status != "approved" or rule_set.semantics == SEMANTICS:
        return ""
    return "These rules were approved with an earlier Katmatch, which compared a little differently. Check them again."


def weights_of(content: bytes) -> Weights:
    """The entry that names a HIF model's file. The name holds its hash, so two rule sets can share a folder."""
    digest = hashlib.sha256(content).hexdigest()
    return Weights(file=f"hif-{digest[:12]}.safetensors", sha256=digest)


def find_weights(weights: Weights | None, folder: Path) -> Path:
    """The file of a rule set that uses HIF."""
    if weights is None:
        raise KatmatchError("These rules use HIF, but name no file under “hif”. Export them again.")
    path = folder / weights.file
    if not path.is_file():
        raise KatmatchError(f"These rules use HIF, and its file {weights.file} is not beside them. Copy it there.")
    if weights_of(path.read_bytes()).sha256 != weights.sha256:
        raise KatmatchError(f"{weights.file} is not the file that these rules were made with. Export both again.")
    return path
