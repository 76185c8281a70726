"""A project's trained model and the pairs that it has scored, as they are stored."""

import io
import secrets
import shutil
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from engine.data.arrays import Bools
from engine.data.pairs import Pairs
from engine.io.writing import write_atomically
from engine.kaer.card import Card, read_card
from engine.kaer.opinions import Opinions
from store.project import Project
from ui.workflow.memo import remembered
from ui.workflow.workspace import Workspace

_SCORES, _TAUGHT = "scores.parquet", "taught.parquet"


@dataclass(frozen=True, eq=False)
class Scores:
    folder: Path
    card: Card
    frame: pl.DataFrame
    """`key`, `weight`, `probability`, and the two texts as read."""
    opinions: Opinions
    candidate: Bools
    """Which of the scored pairs are candidates today. The others weigh nothing."""
    labelled: Pairs
    guessed: Pairs
    """The pairs that it learned from, by whose answer it was given."""
    limit: int
    """How many candidates it was asked to score, besides the labelled ones."""


def scores(workspace: Workspace) -> Scores | None:
    """None if there is no model, or it was trained for other tables or columns. The candidates may have changed."""
    stored = workspace.project.setting("kaer_model")
    if not stored or workspace.setup.key not in stored["tables"]:
        return None
    folder = workspace.project.subfolder("models") / Path(stored["folder"]).name
    return _load(workspace, folder, stored["revision"], stored["limit"]) if (folder / _SCORES).exists() else None


@remembered(1)
def _load(workspace: Workspace, folder: Path, revision: str, limit: int) -> Scores:
    frame, taught = pl.read_parquet(folder / _SCORES), pl.read_parquet(folder / _TAUGHT)
    pairs = Pairs.from_keys(frame["key"])
    candidate = workspace.candidates.find(pairs) >= 0
    opinions = Opinions(pairs, frame["probability"].to_numpy(), frame["weight"].to_numpy() * candidate)
    labelled, guessed = (Pairs.from_keys(taught.filter(labelled=kind)["key"]) for kind in (True, False))
    return Scores(folder, read_card(folder), frame, opinions, candidate, labelled, guessed, limit)


def new_folder(project: Project) -> Path:
    return project.subfolder("models") / f"kaer-{secrets.token_hex(6)}"


def save_taught(folder: Path, labelled: Pairs, guessed: Pairs) -> None:
    kinds = [True] * len(labelled) + [False] * len(guessed)
    _write(folder / _TAUGHT, pl.DataFrame({"key": (labelled + guessed).keys, "labelled": kinds}))


def publish(workspace: Workspace, folder: Path, frame: pl.DataFrame, limit: int) -> None:
    """Makes this the project's model. Until now the one before stood, so a cancelled job loses nothing."""
    _write(folder / _SCORES, frame)
    stored = {"folder": folder.name, "tables": [workspace.setup.key], "limit": limit, "revision": secrets.token_hex(6)}
    workspace.project.save_settings(kaer_model=stored)
    for old in folder.parent.glob("*kaer-*"):
        if old != folder:
            shutil.rmtree(old, ignore_errors=True)


def _write(path: Path, frame: pl.DataFrame) -> None:
    frame.write_parquet(buffer := io.BytesIO())
    write_atomically(path, buffer.getvalue())
