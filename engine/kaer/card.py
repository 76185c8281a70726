"""A trained model's folder: its weights, and a card with every setting needed to predict. No torch is needed here."""

import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, ValidationError

from engine.data.attribute import Attribute
from engine.data.table import ReadOptions
from engine.errors import KatmatchError
from engine.kaer.knowledge.augment import Knowledge
from engine.kaer.settings import Settings

CARD_FILE = "kaer.json"


class Card(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    format: Literal["katmatch-kaer"] = "katmatch-kaer"
    version: Literal[1] = 1
    settings: Settings
    knowledge: Knowledge
    attributes: tuple[Attribute, ...]
    reading: tuple[ReadOptions, ...]
    """For each table, the choices made in reading it."""
    labels: int
    guessed: int
    """Pairs whose answer was the guide's guess. With any, KAER and the rules are not independent."""
    copies: int
    """Pairs made of a record and a corrupted copy."""

    @property
    def summary(self) -> str:
        sources = (self.labels, "labels"), (self.guessed, "of Katmatch's guesses"), (self.copies, "altered copies")
        return f"It learned from {' and '.join(f'{count:,} {what}' for count, what in sources if count)}."

    def require_tables(self, count: int) -> None:
        if count != len(self.reading):
            own = {1: "one table", 2: "two tables"}.get(len(self.reading), f"{len(self.reading)} tables")
            raise KatmatchError(f"This model was trained on {own}, not {count}. Give as many, in the same order.")


def read_card(folder: Path) -> Card:
    try:
        return Card.model_validate_json((folder / CARD_FILE).read_bytes())
    except OSError as error:
        raise KatmatchError(
            f"{folder} has no {CARD_FILE}. Give the folder that `katmatch kaer train` wrote."
        ) from error
    except ValidationError as error:
        first = error.errors()[0]
        raise KatmatchError(
            f"{folder / CARD_FILE} is damaged or from a newer Katmatch ({'.'.join(map(str, first['loc']))}: "
            f"{first['msg']}). Train the model again."
        ) from error


@contextmanager
def replacing(folder: Path) -> Iterator[Path]:
    """A new folder to fill. Only once it is complete does it replace what `folder` held, which must be a model."""
    place = folder.resolve()
    partial = place.with_name(f".{place.name}.{secrets.token_hex(4)}.partial")
    try:
        held = {one.name for one in place.iterdir()} if place.exists() else set()
        if held and CARD_FILE not in held:
            raise KatmatchError(f"{folder} holds files that are not a KAER model. Choose a new or empty folder.")
        partial.mkdir(parents=True)
        yield partial
        place.mkdir(exist_ok=True)
        # Without its card a folder is no model, so the card goes first and comes back last.
        (place / CARD_FILE).unlink(missing_ok=True)
        for path in sorted(partial.iterdir(), key=lambda path: path.name == CARD_FILE):
            path.replace(place / path.name)
    except OSError as error:
        raise KatmatchError(
            f"Could not write the model to {folder}: {error.strerror}. Choose another place."
        ) from error
    finally:
        shutil.rmtree(partial, ignore_errors=True)
