"""Making, moving and deleting projects, and the samples."""

import io
from dataclasses import dataclass
from datetime import UTC, datetime
from importlib.resources import files

from engine.data.snapshots import is_snapshot
from engine.data.table_names import require_count, require_names
from engine.errors import KatmatchError
from engine.kaer.card import CARD_FILE, read_card
from engine.kaer.knowledge.ner import NER_MODEL
from engine.rules.files import find_weights, from_json
from engine.rules.wording import counted
from store import archive, deliveries, home, jobs, labels, versions
from store.project import Project
from ui.workflow.compare import choices
from ui.workflow.data import uploads
from ui.workflow.data.preparation import start_preparing
from ui.workflow.jobs import cancel_job
from ui.workflow.users import User


@dataclass(frozen=True)
class Sample:
    folder: str
    name: str
    about: str
    files: dict[str, str]
    """For each file in its folder, what the project calls it."""
    no_duplicates: tuple[str, ...] = ()


SAMPLES = (
    Sample(
        "products",
        "Product catalogues",
        "Link a shop's catalogue to a supplier's. Codes are spelled in many ways, and sibling models look alike.",
        {"left.csv": "shop.csv", "right.csv": "supplier.csv"},
    ),
    Sample(
        "people",
        "Customer list",
        "Find the people who are in one list twice, despite typos, gaps and relatives at one address.",
        {"left.csv": "customers.csv"},
    ),
    Sample(
        "systems",
        "Three systems",
        "Make one customer list from a CRM, a web shop and billing, each with its own headers, formats and gaps.",
        {name: name for name in ("crm.csv", "shop.csv", "billing.csv")},
        ("shop.csv", "billing.csv"),
    ),
)


def load_sample(user: User, sample: Sample) -> Project:
    project = home.create_project(sample.name)
    for place, (file, name) in enumerate(sample.files.items()):
        upload = uploads.keep_file(project, name, (files("assets") / "samples" / sample.folder / file).read_bytes())
        uploads.use_table(project, place, upload.changed(no_duplicates=name in sample.no_duplicates))
    setup = uploads.current_setup(project)
    assert setup
    start_preparing(project, user, setup)
    return project


def delete_project(project: Project, user: User) -> None:
    user.require_expert("delete a project")
    for job in jobs.running_jobs(project):
        cancel_job(project, job)
    home.delete_project(project)


def import_project(user: User, name: str, content: bytes) -> Project:
    """Always a new project. Nothing proves who gave the approvals in an archive, so an expert answers for it."""
    user.require_expert("import a project")
    key = home.new_key(name.removesuffix(".zip"))
    with archive.unpacked(io.BytesIO(content), name, key) as project:
        project.save_settings(
            name=project.name[: home.LONGEST_NAME], imported=f"imported by {user.name}, {datetime.now(UTC):%Y-%m-%d}"
        )
        _read_through(project, name)
        _vet_models(project, name)
    return home.open_project(key)


def _read_through(project: Project, source: str) -> None:
    """Reads all that pages will read, so that a damaged archive fails now and not later."""
    about(project)
    progress(project)
    labels.batches(project)
    versions.moves(project)
    for delivered in deliveries.deliveries(project):
        deliveries.contents(project, delivered)
    uploads.current_setup(project)
    stored = uploads.stored_uploads(project)
    require_count(len(stored))
    require_names([upload.table_name for upload in stored])
    for upload in stored:
        upload.read(project)
    versions.approvals(project)
    for version in versions.history(project):
        if weights := from_json(version.document, f"Version {version.id} in {source}").hif:
            find_weights(weights, project.subfolder("models"))
    for event in labels.label_events(project):
        for saved in (event.left_record, event.right_record):
            if not is_snapshot(saved):
                raise KatmatchError(f"{source} holds a damaged label. Export the project again.")


def _vet_models(project: Project, source: str) -> None:
    """An archive may not choose which folder or hub model this server loads."""
    choices.choices(project)
    for card in project.folder.glob(f"models/*/{CARD_FILE}"):
        if read_card(card.parent).knowledge.ner not in (None, NER_MODEL):
            raise KatmatchError(f"{source} holds a KAER model that the app did not train. Export the project again.")


def about(project: Project) -> str:
    """One line on a project's tables and where it came from."""
    names = [upload.name for upload in uploads.stored_uploads(project)]
    return " · ".join(filter(None, [(", " if len(names) > 2 else " and ").join(names), project.setting("imported")]))


def progress(project: Project) -> dict[str, bool]:
    """The steps of a project in words, and whether each is taken."""
    tables, head = bool(uploads.stored_uploads(project)), versions.head(project)
    counts, approved = labels.count_answers(project), versions.latest(project, "approved")
    labelled, checked = counts.get("train", 0), counts.get("check", 0)
    signed = f"Approved {approved.at:%Y-%m-%d}" if approved else "Not approved"
    return {
        "Tables" if tables else "No tables": tables,
        counted(labelled, "label"): labelled > 0,
        "Rules" if head else "No rules": head is not None,
        f"{checked:,} checked": checked > 0,
        signed + ", with a newer draft" * bool(approved and head != approved): approved is not None,
    }
