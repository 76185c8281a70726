"""The settings of the search for candidates, which a rule set carries."""

from dataclasses import dataclass
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field


class CandidateSettings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    neighbours: int = Field(4, ge=1, le=100, description="Nearest neighbours that every record keeps.")
    most_neighbours: int = Field(60, ge=1, le=500, description="Neighbours kept at most, where many are close.")
    closeness: float = Field(0.5, ge=0, le=1, description="A further neighbour's least score, as a share of the best.")
    least_score: float = Field(0.1, ge=0, le=1, description="A further neighbour's least score in itself.")
    pair_budget: int = Field(40, ge=0, le=1000, description="Pairs that the keys may add for each record.")
    least_budget: int = Field(300_000, ge=0, le=10**9, description="Pairs that they may add besides.")
    rare_words: int = Field(
        7, ge=1, le=12, description="How many of a record's rarest words form keys in large tables."
    )
    largest_key: int = Field(100, ge=2, le=1000, description="A key that more records share is dropped.")
    lone_key: int = Field(
        4, ge=2, le=1000, description="In large tables, one key alone makes a candidate if at most this many share it."
    )


Form = Literal["same", "head", "tail", "words", "typo", "nicknames", "names", "window"]


@dataclass(frozen=True)
class Part:
    attribute: str
    form: Form
    size: float = 0
    """The length of a head or a tail, or the width of a window."""
    other: str = ""
    """For `names`, the attribute with which this one may have been swapped."""


Key = tuple[Part, ...]
