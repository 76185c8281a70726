"""One zip file from which the command line gives the result on the screen."""

import io
import shlex
import zipfile
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from engine.data.table import ReadOptions
from engine.entities.master_list import MasterList
from engine.errors import KatmatchError
from engine.io.table_formats import table_bytes, write_pages
from engine.rules.document import RuleSet
from engine.rules.files import to_json
from ui.workflow.data.uploads import Upload
from ui.workflow.label.batches import export_labels
from ui.workflow.results.exports import hif_file
from ui.workflow.workspace import Workspace


@dataclass(frozen=True)
class Bundle:
    workspace: Workspace
    rule_set: RuleSet
    with_labels: bool
    note: str = ""

    @property
    def tables(self) -> dict[str, Upload]:
        uploads = self.workspace.setup.uploads  # A user's own name for a table need not be fit for a file.
        stems = self.workspace.records.names if len(uploads) < 3 else [f"table-{n + 1}" for n in range(len(uploads))]
        return {stem + Path(upload.file).suffix: upload for stem, upload in zip(stems, uploads, strict=True)}

    @property
    def command(self) -> str:
        words = ["katmatch", "apply", "rules.json", *self.tables, *["--labels", "labels.csv"] * self.with_labels]
        if any(upload.options.encoding for upload in self.tables.values()):
            words += [word for one in self.workspace.records.tables for word in ("--encoding", one.encoding or "utf-8")]
        words += ["--draft"] * (self.rule_set.status == "draft")
        words += ["--out", "matches.csv", "--clusters", "clusters.csv", *["--previous", "clusters.csv"] * self._has_ids]
        return shlex.join([*words, "--merged", "merged.csv", "--review", "review.csv"])

    @property
    def _has_ids(self) -> bool:
        return all(table.id_column for table in self.workspace.records.tables)

    @property
    def notes(self) -> str:
        unlike = "A table has no id column, so the command derives the clusters' ids anew, and they may differ."
        return " ".join(filter(None, [self.note, unlike * (not self._has_ids)]))

    def content(self, master: MasterList, progress: Callable[[float], object] = lambda share: None) -> bytes:
        project, buffer = self.workspace.project, io.BytesIO()
        with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            archive.writestr(
                "README.txt", f"Unpack this file, and run in its folder:\n\n{self.command}\n\n{self.notes}"
            )
            archive.writestr("rules.json", to_json(self.rule_set))
            if self.rule_set.hif:
                archive.writestr(self.rule_set.hif.file, hif_file(project, self.rule_set))
            if self.with_labels:
                archive.writestr("labels.csv", table_bytes(export_labels(self.workspace), "csv"))
            if self._has_ids:
                with archive.open("clusters.csv", "w") as file:
                    write_pages(file, [master.cluster_frame], "csv")
            for done, (name, upload) in enumerate(self.tables.items(), 1):
                archive.write(project.subfolder("tables") / upload.file, name)
                progress(done / len(self.tables))
        return buffer.getvalue()


def bundle(workspace: Workspace, rule_set: RuleSet, with_labels: bool) -> Bundle:
    """The command reads tables as the rule set says, and the app as the Data page says. Here the two must agree."""
    reading = workspace.records.reading
    if rule_set.status == "draft":
        return Bundle(workspace, rule_set.changed(reading=reading), with_labels)
    signed = rule_set.reading or (ReadOptions(),) * len(reading)
    if all(_reads_alike(workspace, *own) for own in zip(workspace.setup.uploads, reading, signed, strict=False)):
        return Bundle(workspace, rule_set, with_labels)
    note = (
        "These tables are read otherwise than those on which the rules were approved: by another name, id column, "
        "sheet, date order or decimal mark. So the rules in this file are a draft that reads them as the app does."
    )
    return Bundle(workspace, rule_set.edited(reading=reading), with_labels, note)


def _reads_alike(workspace: Workspace, upload: Upload, lasting: ReadOptions, signed: ReadOptions) -> bool:
    ours = upload.read(workspace.project)
    if signed == lasting or signed.name != lasting.name:
        return signed == lasting
    with suppress(KatmatchError):
        theirs = replace(upload, options=replace(signed, encoding=upload.options.encoding)).read(workspace.project)
        return theirs.id_column == ours.id_column and theirs.values.equals(ours.values)
    return False
