"""The settings of the search for candidates, which a rule set carries."""

from pydantic import BaseModel, ConfigDict, Field


class CandidateSettings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    neighbours: int = Field(4, ge=1, le=100, description="Nearest neighbours that every record keeps.")
    most_neighbours: int = Field(60, ge=1, le=500, description="Neighbours kept at most, where many are close.")
    closeness: float = Field(0.5, ge=0, le=1, description="A further neighbour's least score, as a share of the best.")
    least_score: float = Field(0.1, ge=0, le=1, description="A further neighbour's least score in itself.")
    letter_budget: int = Field(5_000_000, ge=0, le=10**9, description="Steps spent on the search by letter groups.")
    rare_words: int = Field(
        7, ge=1, le=12, description="How many of a record's rarest words form keys in large tables."
    )
    largest_key: int = Field(100, ge=2, le=1000, description="A key that more records share is dropped.")
    lone_key: int = Field(
        4, ge=2, le=1000, description="In large tables, one key alone makes a candidate if at most this many share it."
    )
