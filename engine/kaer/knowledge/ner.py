"""Entity types from a pretrained named-entity model."""

import re
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from engine.errors import KatmatchError
from engine.kaer.knowledge.mentions import MentionCache, Mentions
from engine.kaer.serialise import Mention
from engine.kaer.settings import Progress

NER_MODEL = "dslim/bert-base-NER"
_TYPES = {"PER": "person", "ORG": "organisation", "LOC": "location", "MISC": "name"}
_SURE = 0.7


class NamedEntities:
    def __init__(self, model: str = NER_MODEL, cache: Path | None = None) -> None:
        self.model, self.cache = model, MentionCache(f"ner {model}", cache)

    def link(self, values: Sequence[str], progress: Progress) -> list[Mentions]:
        return self.cache.get(values, self._find, 64, progress, "Finding names")

    @cached_property
    def _pipeline(self) -> Any:
        import transformers

        from engine.kaer.pretrained import load_pretrained

        model, tokenizer = load_pretrained(transformers.AutoModelForTokenClassification, self.model)
        if "O" not in model.config.label2id:
            raise KatmatchError(f"“{self.model}” is not a named-entity model. Name one that is, such as {NER_MODEL}.")
        return transformers.pipeline(
            "token-classification", model, tokenizer=tokenizer, aggregation_strategy="first", device=model.device
        )

    def _find(self, values: list[str]) -> list[Mentions]:
        return [
            tuple(
                Mention(
                    int(one["start"]), int(one["end"]), _TYPES.get(one["entity_group"], one["entity_group"].lower())
                )
                for one in found
                if one["score"] >= _SURE
            )
            for found in self._pipeline([_cased(value) for value in values], batch_size=16)
        ]


def _cased(value: str) -> str:
    """Such models go by capitals, and find little in text of one case. Every character keeps its place."""
    if not (value.islower() or value.isupper()):
        return value
    cased = re.sub(r"[^\W\d_][\w']*", lambda word: word.group().capitalize(), value)
    return cased if len(cased) == len(value) else value
