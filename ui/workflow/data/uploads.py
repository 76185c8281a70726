"""A project's tables and how their columns pair up."""

import hashlib
import json
import os
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from datetime import date
from functools import lru_cache
from pathlib import Path
from typing import Any, Literal

from pydantic import TypeAdapter

from engine.cleaning.records import with_placeholders
from engine.data.attribute import Attribute
from engine.data.headers import header_key, unique_names
from engine.data.search_settings import CandidateSettings
from engine.data.table import ReadOptions, Table
from engine.errors import ChoiceNeeded, KatmatchError
from engine.io.writing import write_atomically
from engine.rules.migration import RELEASE_YEAR, settings_of_format_1
from engine.schema.attribute_values import attribute_values
from engine.schema.column_pairing import make_attribute, pair_columns
from engine.schema.tables import read_table
from store.project import Project
from store.sweeping import spare_files
from ui.workflow.data.succession import inherited, renamed_columns, with_names

Side = Literal["left", "right"]
SIDES: tuple[Side, Side] = ("left", "right")
_CHOSEN = ("id_column", "number_rows", "sheet", "day_first", "decimal_comma", "encoding")


@dataclass(frozen=True)
class Upload:
    name: str
    """The file's name on the user's machine."""
    file: str
    """Its name in the project: a hash of its content."""
    options: ReadOptions = ReadOptions()

    def __post_init__(self) -> None:
        # Settings can come from an archive, and must not point outside the project.
        if not re.fullmatch(r"[0-9a-f]{32}(\.[a-z0-9]{1,8})?", self.file):
            raise KatmatchError("The project names a file that is not its own. Upload that file again.")

    def read(self, project: Project) -> Table:
        return _read(project.subfolder("tables") / self.file, self.options, self.name)


_UPLOAD = TypeAdapter(Upload)


@lru_cache(maxsize=6)
def _read(path: Path, options: ReadOptions, name: str) -> Table:
    return read_table(path, options, name, accept_damage=True)  # A table that a project already has must open.


def keep_file(project: Project, name: str, content: bytes) -> Upload:
    """Saves an uploaded file. It replaces nothing until `use_table` has read it."""
    suffix = re.search(r"\.[a-z0-9]{1,8}\Z", name.lower())
    file = hashlib.sha256(content).hexdigest()[:32] + (suffix[0] if suffix else "")
    write_atomically(project.subfolder("tables") / file, content)
    return Upload(name, file, ReadOptions(year=date.today().year))


def use_table(project: Project, side: Side, upload: Upload) -> dict[str, str]:
    """Labels, approvals and the pairing of columns are kept. Returns the compared columns that have new names."""
    before = stored_upload(project, side)
    try:
        upload = _with_earlier_choices(project, upload, before) if before else upload
        if (damage := upload.read(project).damage) and not (before and before.file == upload.file):
            raise KatmatchError(damage)
    except KatmatchError as error:
        if not isinstance(error, ChoiceNeeded):
            discard(project, upload)
        raise
    renamed = _follow_renames(project, side, before, upload) if before else {}
    _replace(project, side, upload)
    return renamed


def _with_earlier_choices(project: Project, upload: Upload, before: Upload) -> Upload:
    path = project.subfolder("tables") / upload.file
    options = inherited(upload.options, before.options, path, lambda options: _read(path, options, upload.name))
    return replace(upload, options=options)


def _follow_renames(project: Project, side: Side, before: Upload, upload: Upload) -> dict[str, str]:
    if not (saved := project.setting("pairing")) or (side == "right" and not saved["linking"]):
        return {}
    try:
        renamed = renamed_columns(before.read(project), upload.read(project))
    except KatmatchError:  # The old file is lost or unreadable, which is a good reason to replace it.
        return {}
    sides = (side,) if saved["linking"] else SIDES
    attributes = [with_names(Attribute(**one), sides, renamed) for one in saved["attributes"]]
    project.save_settings(pairing=saved | {"attributes": [one.model_dump() for one in attributes]})
    return {old: new for old, new in renamed.items() if any(new in getattr(one, side) for one in attributes)}


def remove_right(project: Project) -> None:
    _replace(project, "right", None)


def _replace(project: Project, side: Side, upload: Upload | None) -> None:
    if before := stored_upload(project, side):
        with suppress(OSError):  # Others may still be reading it, so its day of grace starts now.
            os.utime(project.subfolder("tables") / before.file)
    project.save_settings(**{side: upload and asdict(upload)})


def discard(project: Project, upload: Upload) -> None:
    """Deletes a file that has served its turn, unless the project uses the same file for something else."""
    path = project.subfolder("tables") / upload.file
    with project.reading() as db:
        if path in spare_files(project, db):
            path.unlink(missing_ok=True)


def stored_upload(project: Project, side: Side) -> Upload | None:
    if not (stored := project.setting(side)):
        return None
    return _UPLOAD.validate_python(stored | {"options": {"year": RELEASE_YEAR} | stored["options"]})


def with_id(upload: Upload, column: str | None) -> Upload:
    """None numbers the rows."""
    return replace(upload, options=replace(upload.options, id_column=column, number_rows=column is None))


def with_encoding(upload: Upload, encoding: str) -> Upload:
    return replace(upload, options=replace(upload.options, encoding=encoding))


@dataclass(frozen=True)
class Setup:
    """Everything that fixes a project's records and candidates."""

    left: Upload
    right: Upload | None
    attributes: tuple[Attribute, ...]
    candidates: CandidateSettings | None
    """None takes the defaults."""

    @property
    def uploads(self) -> list[Upload]:
        return [upload for upload in (self.left, self.right) if upload]

    def tables(self, project: Project) -> tuple[Table, ...]:
        return _tables(project, self.left, self.right)

    @property
    def key(self) -> str:
        """Identifies the records and their order. Stored models are filed under it, so its form must not change."""
        uploads = [[one.file, {name: getattr(one.options, name) for name in _CHOSEN}] for one in self.uploads]
        parts = [uploads, list(map(_as_keyed, self.attributes)), self.candidates and _search_as_keyed(self.candidates)]
        return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:24]


def _as_keyed(attribute: Attribute) -> dict[str, Any]:
    """Its name, columns and type, and whatever else does not follow from those."""
    basic = attribute.model_dump(include={"name", "left", "right", "further", "type"})
    return basic if Attribute(**basic) == attribute else attribute.model_dump()


def _search_as_keyed(settings: CandidateSettings) -> dict[str, Any]:
    items = list(settings.model_dump(exclude={"pair_budget", "least_budget"}).items())
    return dict([*items[:4], ("letter_budget", 125_000 * settings.pair_budget), *items[4:]])


def _tables(project: Project, *uploads: Upload | None) -> tuple[Table, ...]:
    return tuple(upload.read(project) for upload in uploads if upload)


def current_setup(project: Project) -> Setup | None:
    """None until a table is uploaded."""
    left, right = (stored_upload(project, side) for side in SIDES)
    if left is None:
        return None
    saved, candidates = _saved_pairing(project, bool(right))
    if attributes := tuple(one for one in saved if _fits(project, left, right, one)):
        return Setup(left, right, attributes, candidates)
    return Setup(left, right, _suggested(project, left, right), None)


def _saved_pairing(project: Project, linking: bool) -> tuple[list[Attribute], CandidateSettings | None]:
    saved = project.setting("pairing")
    if not saved or saved["linking"] != linking:
        return [], None
    candidates = saved["candidates"] and settings_of_format_1(saved["candidates"])
    return [Attribute(**one) for one in saved["attributes"]], candidates


def lapsed(project: Project, setup: Setup) -> list[str]:
    """The attributes that were compared, and whose columns these tables lack."""
    saved, _ = _saved_pairing(project, bool(setup.right))
    return [one.name for one in saved if not _fits(project, setup.left, setup.right, one)]


@lru_cache(maxsize=32)
def _suggested(project: Project, left: Upload, right: Upload | None) -> tuple[Attribute, ...]:
    try:
        tables = _tables(project, left, right)
        return with_placeholders(tables, pair_columns(tables))
    except KatmatchError:  # The Data page then asks the user to pair them.
        return ()


@lru_cache(maxsize=2048)
def _fits(project: Project, left: Upload, right: Upload | None, attribute: Attribute) -> bool:
    try:
        require_columns(project, left, right, [attribute])
    except KatmatchError:
        return False
    return True


def require_columns(project: Project, left: Upload, right: Upload | None, attributes: Sequence[Attribute]) -> None:
    for attribute in attributes:
        attribute_values(left.read(project), attribute.left)
        if right:
            attribute_values(right.read(project), attribute.right)


def unpaired(project: Project, setup: Setup) -> list[str]:
    """The columns that no attribute reads."""
    names = []
    for side, table in enumerate(setup.tables(project)):
        used = {header_key(name) for one in setup.attributes for name in (one.left, one.right)[side]}
        names += [name for name in table.values.columns if header_key(name) not in used]
    return names


def save_pairing(project: Project, setup: Setup) -> None:
    attributes = [attribute.model_dump() for attribute in setup.attributes]
    candidates = setup.candidates and setup.candidates.model_dump()
    project.save_settings(pairing={"linking": bool(setup.right), "attributes": attributes, "candidates": candidates})


def pair_by_hand(project: Project, setup: Setup, pairs: Sequence[tuple[Sequence[str], Sequence[str]]]) -> Setup:
    """Each pair is the left table's columns and the right's. One with an empty side is left out.

    An attribute whose columns stay keeps its name and type, so that rules made for it still suit.
    """
    chosen = [(tuple(left), tuple(right)) for left, right in pairs if left and right]
    if not chosen:
        raise KatmatchError("Records need something to be compared on. Keep at least one pair of columns.")
    known = {(one.left, one.right): one for one in setup.attributes}
    attributes = [known.get(pair) or make_attribute(setup.tables(project), *pair) for pair in dict.fromkeys(chosen)]
    names = unique_names(one.name for one in attributes)
    named = tuple(one.model_copy(update={"name": name}) for one, name in zip(attributes, names, strict=True))
    named = with_placeholders(setup.tables(project), named, but=setup.attributes)
    save_pairing(project, setup := replace(setup, attributes=named))
    return setup
