"""An attribute is one thing that records are compared on, and the columns that hold it in each table."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

AttributeType = Literal["boolean", "number", "date", "word", "short_text", "medium_text", "long_text"]
"""The six types of HIF-KAT's Table 1 (text of 1, 2-5, 6-10 and more words), and dates."""


class Attribute(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    name: str = Field(min_length=1)
    left: tuple[str, ...] = Field(min_length=1, description="Columns of the left table, joined with spaces.")
    right: tuple[str, ...] = Field(min_length=1, description="The same for the right table.")
    type: AttributeType
