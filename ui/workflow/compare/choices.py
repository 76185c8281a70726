"""What the user has chosen for KAER's next training, and how its jobs are started."""

import os
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from engine.errors import KatmatchError
from engine.kaer import settings
from engine.kaer.estimate import Hardware, estimate_seconds
from engine.kaer.knowledge.columns import Typed
from engine.kaer.knowledge.glossary import read_glossary
from engine.kaer.knowledge.wikidata import API, WikidataAccess
from engine.kaer.opinions import FIRST_SCORED
from engine.kaer.options import TrainOptions
from store.project import Project
from ui.workflow.data.uploads import Upload, keep_file
from ui.workflow.jobs import start_job
from ui.workflow.label.book import label_book
from ui.workflow.users import User
from ui.workflow.workspace import Workspace

JOB = "kaer"
"""The one kind of job for surveying, training and scoring, so that only one of them runs at a time."""


class Survey(BaseModel):
    setup: str
    types: dict[str, Typed]
    hardware: Hardware

    @property
    def first_scored(self) -> int:
        return 25 * FIRST_SCORED if self.hardware.gpu else FIRST_SCORED


class Choices(BaseModel):
    """Wikidata is not among them: it is asked for anew with each job."""

    column_types: bool = True
    corrections: dict[str, str | None] = {}
    glossary: Upload | None = None
    use_glossary: bool = True
    ner: bool = False
    options: TrainOptions = TrainOptions()


def encoders() -> dict[str, str]:
    """Those on offer. Whoever runs the server may name another, by hub name or folder."""
    own = os.environ.get("KATMATCH_KAER_ENCODER")
    return {
        "": "Best for these tables",
        settings.SMALL_ENCODER: "Small, English (MiniLM)",
        settings.SMALL_MULTILINGUAL_ENCODER: "Small, many languages (multilingual MiniLM)",
        settings.PAPER_ENCODER: "Large, English (RoBERTa, as in the paper)",
        settings.MULTILINGUAL_ENCODER: "Large, many languages (XLM-RoBERTa)",
        **({own: f"This server's own ({own})"} if own else {}),
    }


def survey(workspace: Workspace) -> Survey | None:
    stored = workspace.project.setting("kaer_survey")
    return Survey.model_validate(stored) if stored and stored["setup"] == workspace.setup.key else None


def choices(project: Project) -> Choices:
    stored = Choices.model_validate(project.setting("kaer_choices", {}))
    if (stored.options.encoder or "") in encoders():
        return stored
    # A project from another server may name an encoder, or a folder, that this one does not offer.
    return stored.model_copy(update={"options": stored.options.model_copy(update={"encoder": None})})


def change(project: Project, **fields: Any) -> None:
    """`fields` are those of `Choices` or of its options."""
    now = choices(project).model_dump()
    for name, value in fields.items():
        (now["options"] if name in TrainOptions.model_fields else now)[name] = value
    if "encoder" in fields and fields["encoder"] not in encoders():
        raise KatmatchError("That encoder is not on offer. Choose one from the list.")
    project.save_settings(kaer_choices=Choices.model_validate(now).model_dump(mode="json"))


def column_types(workspace: Workspace, found: Survey) -> dict[str, Typed]:
    corrections = choices(workspace.project).corrections
    return {
        name: Typed(corrections[name], "Your choice") if name in corrections else one
        for name, one in found.types.items()
    }


def correct(project: Project, attribute: str, kind: str | None) -> None:
    change(project, corrections=choices(project).corrections | {attribute: kind or None})


def use_glossary(project: Project, name: str, content: bytes) -> None:
    upload = keep_file(project, name, content)
    glossary_terms(project, upload)
    change(project, glossary=upload, use_glossary=True)


def glossary_terms(project: Project, upload: Upload) -> dict[str, str]:
    return read_glossary(project.subfolder("tables") / Path(upload.file).name, upload.name)


def time_needed(workspace: Workspace, found: Survey) -> str:
    scored = min(found.first_scored, len(workspace.candidates))
    options, labels = choices(workspace.project).options, len(label_book(workspace).training)
    return settings.duration(estimate_seconds(workspace.records, options, found.hardware, labels, labels + scored))


def wikidata_access(contact: str | None) -> WikidataAccess | None:
    return None if contact is None else WikidataAccess(contact.strip(), os.environ.get("KATMATCH_WIKIDATA_URL", API))


def start_survey(project: Project, user: User) -> None:
    start_job(project, user, JOB, step="survey")


def start_training(workspace: Workspace, user: User, contact: str | None = None) -> None:
    """With a `contact`, names in the cells are sent to Wikidata."""
    label_book(workspace).training.require_both_kinds()
    _allow(user, contact)
    start_job(workspace.project, user, JOB, step="train", contact=contact)


def start_scoring(project: Project, user: User, limit: int, contact: str | None = None) -> None:
    _allow(user, contact)
    start_job(project, user, JOB, step="score", limit=limit, contact=contact)


def _allow(user: User, contact: str | None) -> None:
    if wikidata_access(contact):
        user.require_expert("send cell text to Wikidata")
