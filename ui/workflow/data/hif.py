"""Training a project's HIF model in the background, and showing what it has learned."""

from dataclasses import asdict

import numpy as np
import polars as pl

from engine import hif
from engine.data.headers import unique_names
from engine.entities.exports import written
from engine.errors import KatmatchError
from engine.hif.neighbours import nearest
from engine.io.writing import write_atomically
from engine.rules.document import Weights
from engine.rules.files import weights_of
from store.project import Project
from ui.workflow.data.hif_job import update_training
from ui.workflow.users import User
from ui.workflow.worker import Progress
from ui.workflow.workspace import Workspace, open_workspace


def want_hif(project: Project, user: User, wanted: bool) -> None:
    """Rules that use a model keep it either way. This decides what the next induction is offered."""
    project.save_settings(hif_wanted=wanted)
    workspace = open_workspace(project)
    update_training(project, user, workspace.setup if workspace else None)


def train_project(project: Project, progress: Progress, key: str) -> None:
    workspace = open_workspace(project)
    if workspace is None or workspace.setup.key != key:
        raise KatmatchError("The tables changed meanwhile.")
    curve = []

    def show(result: hif.Round) -> None:
        curve.append(asdict(result))
        progress.show(curve=curve)

    model = hif.train_hif(workspace.records, candidates=workspace.candidates, progress=progress, on_round=show)
    content = hif.hif_bytes(model)
    weights = weights_of(content)
    write_atomically(project.subfolder("models") / weights.file, content)
    project.save_settings(hif_model={"setup": key, "weights": weights.model_dump()})


def reliance_table(model: hif.Hif) -> pl.DataFrame:
    """For each attribute, the share of its embedding that is owed to each attribute."""
    names = np.array(model.attributes)
    columns = {"column": names.repeat(len(names)), "source": np.tile(names, len(names))}
    return pl.DataFrame(columns | {"share": model.reliance.ravel()})


def nearest_records(workspace: Workspace, weights: Weights, position: int, attribute: str | None) -> pl.DataFrame:
    """The records that HIF finds most like this one: among those that it could match."""
    records = workspace.with_hif(weights).records
    found, likeness = nearest(records, workspace.candidates, position, attribute)
    theirs = written(records, found, int(position < len(records.tables[0])))
    return theirs.insert_column(0, pl.Series(unique_names([*theirs.columns, "Similar"])[-1], likeness))
