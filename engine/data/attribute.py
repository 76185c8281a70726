"""An attribute is one thing that records are compared on, and the columns that hold it in each table."""

from collections.abc import Sequence
from typing import Any, Literal, Self, TypedDict

from pydantic import BaseModel, ConfigDict, Field, model_validator

AttributeType = Literal["boolean", "number", "date", "word", "short_text", "medium_text", "long_text"]
"""The six types of HIF-KAT's Table 1 (text of 1, 2-5, 6-10 and more words), and dates."""

Kind = Literal[
    "given_name",
    "surname",
    "full_name",
    "organisation",
    "address",
    "phone",
    "email",
    "identifier",
    "postcode",
    "date",
    "amount",
    "place",
    "category",
    "text",
]
"""What a column holds. It decides how values are cleaned, searched and compared."""

Columns = tuple[str, ...]
"""The columns of one table that hold an attribute."""

_KIND_OF_TYPE: dict[str, Kind] = {"date": "date", "number": "amount", "boolean": "category"}


class Attribute(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    name: str = Field(min_length=1)
    left: Columns = Field(description="Columns of the left, or first, table, joined with spaces.")
    right: Columns = Field(description="The same for the right, or second, table.")
    further: tuple[Columns, ...] = Field(
        (),
        exclude_if=lambda further: not further,
        description="The same for each further table. Of three or more tables, some may have no such column.",
    )
    type: AttributeType
    kind: Kind = Field("text", description="Left out, it follows from the type.")
    placeholders: tuple[str, ...] = Field((), description="Values that count as empty, besides those found in a run.")
    restored: tuple[str, ...] = Field((), description="Values that never count as placeholders.")
    equivalents: tuple[tuple[str, str], ...] = Field((), description="The first of each pair is read as the second.")

    @model_validator(mode="before")
    @classmethod
    def _kind_follows_type(cls, fields: Any) -> Any:
        if isinstance(fields, dict) and "kind" not in fields:
            return fields | {"kind": _KIND_OF_TYPE.get(str(fields.get("type")), "text")}
        return fields

    @model_validator(mode="after")
    def _has_columns(self) -> Self:
        if not (any(self.columns) if self.further else all(self.columns)):
            raise ValueError(f"the attribute “{self.name}” lacks its columns")
        return self

    @property
    def columns(self) -> tuple[Columns, ...]:
        """By table. A single table stands twice, as the left and the right one."""
        return self.left, self.right, *self.further

    def changed(self, **fields: Any) -> "Attribute":
        return Attribute.model_validate(self.model_dump() | fields)

    @property
    def is_prose(self) -> bool:
        """Titles, descriptions and the like: text that is best compared word by word."""
        return self.kind == "text" and self.type in ("medium_text", "long_text")


class ColumnFields(TypedDict):
    left: Columns
    right: Columns
    further: tuple[Columns, ...]


def column_fields(columns: Sequence[Columns]) -> ColumnFields:
    """An attribute's fields for these columns, given by table."""
    return {"left": columns[0], "right": columns[:2][-1], "further": tuple(columns[2:])}


SEVERAL: tuple[Kind, ...] = ("phone", "email", "identifier", "postcode")
"""The kinds of which a cell may hold several values."""
