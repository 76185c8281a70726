"""An attribute is one thing that records are compared on, and the columns that hold it in each table."""

from typing import Any, Literal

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

_KIND_OF_TYPE: dict[str, Kind] = {"date": "date", "number": "amount", "boolean": "category"}


class Attribute(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    name: str = Field(min_length=1)
    left: tuple[str, ...] = Field(min_length=1, description="Columns of the left table, joined with spaces.")
    right: tuple[str, ...] = Field(min_length=1, description="The same for the right table.")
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

    def changed(self, **fields: Any) -> "Attribute":
        return Attribute.model_validate(self.model_dump() | fields)

    @property
    def is_prose(self) -> bool:
        """Titles, descriptions and the like: text that is best compared word by word."""
        return self.kind == "text" and self.type in ("medium_text", "long_text")


SEVERAL: tuple[Kind, ...] = ("phone", "email", "identifier", "postcode")
"""The kinds of which a cell may hold several values."""
