"""A project's tables and how their columns pair up."""

import hashlib
import json
import os
import re
import threading
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from datetime import date
from functools import lru_cache
from pathlib import Path, PurePath
from typing import Any

from cachetools import LRUCache, cached
from pydantic import TypeAdapter

from engine.cleaning.records import with_placeholders
from engine.data.attribute import Attribute
from engine.data.headers import header_key, unique_names
from engine.data.search_settings import CandidateSettings
from engine.data.table import ReadOptions, Table
from engine.data.table_names import require_count, require_names
from engine.errors import ChoiceNeeded, KatmatchError
from engine.io.writing import write_atomically
from engine.rules.migration import RELEASE_YEAR, settings_of_format_1
from engine.schema.attribute_values import attribute_values
from engine.schema.column_pairing import make_attribute, pair_columns
from engine.schema.tables import read_table
from store.project import Project
from store.sweeping import spare_files
from ui.workflow.data.succession import inherited, renamed_columns, with_names, with_table, without_table

_LARGE = 200 * 10**6
"""Memory keeps six tables of this many bytes or more, or up to 48 smaller ones."""
LONGEST_NAME = 60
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

    @property
    def table_name(self) -> str:
        """What ids call the table among three or more. It stays when the file is replaced."""
        return self.options.name or PurePath(self.name).stem.replace(":", "-").strip()[:LONGEST_NAME].strip() or "table"

    def changed(self, **options: Any) -> "Upload":
        return replace(self, options=replace(self.options, **options))


_UPLOAD = TypeAdapter(Upload)


def _room(table: Table) -> int:
    return min(max(int(table.cells.estimated_size() + table.values.estimated_size()), _LARGE // 8), _LARGE)


@cached(LRUCache(6 * _LARGE, _room), lock=threading.Lock())
def _read(path: Path, options: ReadOptions, name: str) -> Table:
    return read_table(path, options, name, accept_damage=True)  # A table that a project already has must open.


def keep_file(project: Project, name: str, content: bytes) -> Upload:
    """Saves an uploaded file. It replaces nothing until `use_table` has read it."""
    suffix = re.search(r"\.[a-z0-9]{1,8}\Z", name.lower())
    file = hashlib.sha256(content).hexdigest()[:32] + (suffix[0] if suffix else "")
    write_atomically(project.subfolder("tables") / file, content)
    return Upload(name, file, ReadOptions(year=date.today().year))


def use_table(project: Project, place: int, upload: Upload) -> dict[str, str]:
    """Replaces the table at this place, or adds one. Returns the compared columns that have new names.

    Labels, approvals and the pairing of columns are kept.
    """
    listed = stored_uploads(project)
    before = listed[place] if place < len(listed) else None
    try:
        upload = _with_earlier_choices(project, upload, before) if before else _as_newcomer(upload, listed)
        if (damage := upload.read(project).damage) and not (before and before.file == upload.file):
            raise KatmatchError(damage)
    except KatmatchError as error:
        if not isinstance(error, ChoiceNeeded):
            discard(project, upload)
        raise
    if before is None:
        _add(project, listed, upload)
        return {}
    renamed = _follow_renames(project, place, before, upload)
    _retire(project, before)
    save_uploads(project, (*listed[:place], upload, *listed[place + 1 :]))
    return renamed


def _as_newcomer(upload: Upload, listed: Sequence[Upload]) -> Upload:
    require_count(len(listed) + 1)
    named = _named([*listed, upload])
    require_names([one.table_name for one in named])
    return named[-1]


def _named(uploads: Sequence[Upload]) -> tuple[Upload, ...]:
    """Two tables need no names yet, so they may come from files that are called the same."""
    names = [one.table_name for one in uploads]
    if len(names) == 2 and names[0].casefold() == names[1].casefold():
        names[1] += "-2"
    return tuple(one.changed(name=name) for one, name in zip(uploads, names, strict=True))


def _add(project: Project, listed: tuple[Upload, ...], upload: Upload) -> None:
    saved, _ = _saved_pairing(project, len(listed))
    save_uploads(project, listed := (*listed, upload))
    if saved and len(listed) > 2:
        save_pairing(project, Setup(listed, with_table(saved, _suggested(project, listed)), None))


def _with_earlier_choices(project: Project, upload: Upload, before: Upload) -> Upload:
    path = project.subfolder("tables") / upload.file
    if upload.options.name is None:  # It is a new file, not the same with another choice.
        upload = upload.changed(name=before.options.name, no_duplicates=before.options.no_duplicates)
    options = inherited(upload.options, before.options, path, lambda options: _read(path, options, upload.name))
    return replace(upload, options=options)


def _follow_renames(project: Project, place: int, before: Upload, upload: Upload) -> dict[str, str]:
    if not (saved := project.setting("pairing")) or place >= saved["tables"]:
        return {}
    try:
        renamed = renamed_columns(before.read(project), upload.read(project))
    except KatmatchError:  # The old file is lost or unreadable, which is a good reason to replace it.
        return {}
    places = (place,) if saved["tables"] > 1 else (0, 1)
    attributes = [with_names(Attribute(**one), places, renamed) for one in saved["attributes"]]
    project.save_settings(pairing=saved | {"attributes": [one.model_dump() for one in attributes]})
    return {old: new for old, new in renamed.items() if any(new in one.columns[place] for one in attributes)}


def remove_table(project: Project, place: int) -> None:
    listed = stored_uploads(project)
    saved, _ = _saved_pairing(project, len(listed))
    rest = listed[:place] + listed[place + 1 :]
    _retire(project, listed[place])
    save_uploads(project, rest := rest if len(rest) > 2 else tuple(one.changed(no_duplicates=False) for one in rest))
    if saved and len(listed) > 2:
        save_pairing(project, Setup(rest, without_table(saved, place), None))


def require_unmoved(project: Project, place: int, shown: Upload | None) -> None:
    """A page knows a table by its place, which changes when someone adds or removes one."""
    now = [one.table_name for one in stored_uploads(project)[place : place + 1]]
    if now != ([shown.table_name] if shown else []):
        raise KatmatchError("Someone added, renamed or removed a table meanwhile, so your change was not saved.")


def _retire(project: Project, upload: Upload) -> None:
    with suppress(OSError):  # Others may still be reading it, so its day of grace starts now.
        os.utime(project.subfolder("tables") / upload.file)


def save_uploads(project: Project, uploads: Sequence[Upload]) -> None:
    project.save_settings(tables=[asdict(one) for one in uploads])


def discard(project: Project, upload: Upload) -> None:
    """Deletes a file that has served its turn, unless the project uses the same file for something else."""
    path = project.subfolder("tables") / upload.file
    with project.reading() as db:
        if path in spare_files(project, db):
            path.unlink(missing_ok=True)


def stored_uploads(project: Project) -> tuple[Upload, ...]:
    stored = (one | {"options": {"year": RELEASE_YEAR} | one["options"]} for one in project.setting("tables", []))
    return _named([_UPLOAD.validate_python(one) for one in stored])


def with_id(upload: Upload, column: str | None) -> Upload:
    """None numbers the rows."""
    return upload.changed(id_column=column, number_rows=column is None)


def with_encoding(upload: Upload, encoding: str) -> Upload:
    return upload.changed(encoding=encoding)


@dataclass(frozen=True)
class Setup:
    """Everything that fixes a project's records and candidates."""

    uploads: tuple[Upload, ...]
    attributes: tuple[Attribute, ...]
    candidates: CandidateSettings | None
    """None takes the defaults."""

    def tables(self, project: Project) -> tuple[Table, ...]:
        return tuple(upload.read(project) for upload in self.uploads)

    @property
    def key(self) -> str:
        """Identifies the records and their order. Stored models are filed under it, so its form must not change."""
        uploads: list[Any] = [
            [one.file, {name: getattr(one.options, name) for name in _CHOSEN}] for one in self.uploads
        ]
        uploads += [[place] for place, one in enumerate(self.uploads) if one.options.no_duplicates]
        parts = [uploads, list(map(_as_keyed, self.attributes)), self.candidates and _search_as_keyed(self.candidates)]
        return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:24]


def _as_keyed(attribute: Attribute) -> dict[str, Any]:
    """Its name, columns and type, and whatever else does not follow from those."""
    basic = attribute.model_dump(include={"name", "left", "right", "further", "type"})
    return basic if Attribute(**basic) == attribute else attribute.model_dump()


def _search_as_keyed(settings: CandidateSettings) -> dict[str, Any]:
    items = list(settings.model_dump(exclude={"pair_budget", "least_budget"}).items())
    return dict([*items[:4], ("letter_budget", 125_000 * settings.pair_budget), *items[4:]])


def current_setup(project: Project) -> Setup | None:
    """None until a table is uploaded."""
    if not (uploads := stored_uploads(project)):
        return None
    saved, candidates = _saved_pairing(project, len(uploads))
    if attributes := tuple(one for one in saved if _fits(project, uploads, one)):
        return Setup(uploads, attributes, candidates)
    return Setup(uploads, _suggested(project, uploads), None)


def _saved_pairing(project: Project, tables: int) -> tuple[list[Attribute], CandidateSettings | None]:
    saved = project.setting("pairing")
    if not saved or saved["tables"] != tables:
        return [], None
    candidates = saved["candidates"] and settings_of_format_1(saved["candidates"])
    return [Attribute(**one) for one in saved["attributes"]], candidates


def lapsed(project: Project, setup: Setup) -> list[str]:
    """The attributes that were compared, and whose columns these tables lack."""
    saved, _ = _saved_pairing(project, len(setup.uploads))
    return [one.name for one in saved if not _fits(project, setup.uploads, one)]


@lru_cache(maxsize=32)
def _suggested(project: Project, uploads: tuple[Upload, ...]) -> tuple[Attribute, ...]:
    try:
        tables = [upload.read(project) for upload in uploads]
        return with_placeholders(tables, pair_columns(tables))
    except KatmatchError:  # The Data page then asks the user to pair them.
        return ()


@lru_cache(maxsize=2048)
def _fits(project: Project, uploads: tuple[Upload, ...], attribute: Attribute) -> bool:
    try:
        require_columns(project, uploads, [attribute])
    except KatmatchError:
        return False
    return True


def require_columns(project: Project, uploads: Sequence[Upload], attributes: Sequence[Attribute]) -> None:
    for attribute in attributes:
        for upload, columns in zip(uploads, attribute.columns, strict=False):
            attribute_values(upload.read(project), columns)


def left_out(setup: Setup) -> list[str]:
    """The tables of which no column is compared, so that their records can match nothing."""
    return [one.name for at, one in enumerate(setup.uploads) if not any(a.columns[at] for a in setup.attributes)]


def unpaired(project: Project, setup: Setup) -> list[str]:
    """The columns that no attribute reads."""
    names = []
    for place, table in enumerate(setup.tables(project)):
        used = {header_key(name) for one in setup.attributes for name in one.columns[place]}
        names += [name for name in table.values.columns if header_key(name) not in used]
    return names


def save_pairing(project: Project, setup: Setup) -> None:
    attributes = [attribute.model_dump() for attribute in setup.attributes]
    candidates = setup.candidates and setup.candidates.model_dump()
    project.save_settings(pairing={"tables": len(setup.uploads), "attributes": attributes, "candidates": candidates})


def is_compared(row: Sequence[Sequence[str]]) -> bool:
    return sum(map(bool, row)) > 1


def pair_by_hand(project: Project, setup: Setup, rows: Sequence[Sequence[Sequence[str]]]) -> Setup:
    """Each row has every table's columns, as `Attribute.columns` does. One that fewer than two fill is left out.

    An attribute whose columns stay keeps its name and type, so that rules made for it still suit.
    """
    chosen = [tuple(map(tuple, row)) for row in rows if is_compared(row)]
    if not chosen:
        raise KatmatchError("Records need something to be compared on. Keep at least one pair of columns.")
    known = {one.columns: one for one in setup.attributes}
    attributes = [known.get(row) or make_attribute(setup.tables(project), *row) for row in dict.fromkeys(chosen)]
    names = unique_names(one.name for one in attributes)
    named = tuple(one.model_copy(update={"name": name}) for one, name in zip(attributes, names, strict=True))
    named = with_placeholders(setup.tables(project), named, but=setup.attributes)
    save_pairing(project, setup := replace(setup, attributes=named))
    return setup
