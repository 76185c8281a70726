"""Every version of the rules: comparing two, restoring one, importing another."""

import polars as pl
import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from store import versions
from ui.screens.parts import choose, on_value
from ui.screens.rules import changes
from ui.screens.rules.approve import rule_downloads
from ui.screens.rules.bench import Bench
from ui.screens.session import Visit
from ui.workflow.rules import drafts


def show(bench: Bench) -> None:
    project = bench.workspace.project
    history = {version.id: version for version in versions.history(project)}
    rows = [(id, what, by, f"{at:%Y-%m-%d %H:%M}", note) for id, what, by, at, note in drafts.chronicle(project)]
    st.caption("Every version, undo and redo, the latest first.")
    st.dataframe(pl.DataFrame(rows, ["Version", "What", "By", "When (UTC)", "Note"], orient="row"), hide_index=True)

    st.header("Compare two versions")
    names = {id: f"Version {id}: {one.kind} by {one.author}" for id, one in history.items()}
    ids, now = list(history), bench.version
    with st.container(horizontal=True, vertical_alignment="bottom"):
        old = history[choose("From", names, index=ids.index(now.parent or now.id))]
        new = history[choose("To", names, index=ids.index(now.id))]
        bench.button(f"Restore version {old.id}", f"restore-{old.id}", drafts.restore, bench.desk, old)
        rule_downloads(project, old)
    changes.show(bench, old.rule_set, new.rule_set, "history")

    st.header("Import a rule set")
    import_box(bench.visit)


def import_box(visit: Visit) -> None:
    def take(files: list[UploadedFile]) -> None:
        visit.uploads += 1
        drafts.import_rules(visit.desk, {file.name: file.getvalue() for file in files})
        visit.say("The rule set was imported as a draft.", "good")

    key = f"import-rules-{visit.uploads}"
    st.file_uploader(
        "A rule set's JSON file, together with its HIF file if it has one. It becomes a draft.",
        ["json", "safetensors"],
        accept_multiple_files=True,
        key=key,
        on_change=on_value(key, take),
        disabled=not visit.user.is_expert,
    )
