"""The Projects page."""

from functools import partial

import streamlit as st

from store import archive, home
from store.project import Project
from ui.screens import session
from ui.screens.parts import download, guarded, header, html, text, upload_box
from ui.screens.session import Visit
from ui.workflow.projects import lifecycle
from ui.workflow.results.exports import file_name


def show() -> None:
    visit = header("Projects")
    st.markdown(
        "Katmatch finds the records that describe the same thing. You **upload** tables and **label** some pairs; "
        "it learns a few if-then **rules** for you to read, change and approve."
    )
    new, *samples = st.columns(1 + len(lifecycle.SAMPLES), border=True)
    with new, st.form("new", border=False):
        st.subheader("Your own tables")
        name = st.text_input("Project name", max_chars=home.LONGEST_NAME, placeholder="Suppliers, March")
        if st.form_submit_button("Create project", type="primary"):
            with guarded():
                visit.enter(home.create_project(name))
    for column, sample in zip(samples, lifecycle.SAMPLES, strict=True):
        with column:
            st.subheader(f"Sample: {sample.name.lower()}")
            st.markdown(sample.about)
            if st.button("Try this sample", f"sample-{sample.folder}"):
                visit.enter(lifecycle.load_sample(visit.user, sample))

    if keys := home.project_keys():
        st.header("Your projects")
    for key in keys:
        with st.container(border=True, horizontal=True, vertical_alignment="center"), guarded():
            project = home.open_project(key)
            html(
                '<p class="km-text"><b>{}</b> <span class="km-quiet">{}</span></p>',
                project.name,
                lifecycle.about(project),
            )
            if st.button("Open", f"open-{key}"):
                visit.enter(project)
            download(
                "Export",
                f"export-{key}",
                file_name(project, "project.zip"),
                partial(archive.write_archive, project),
                help="One file with its tables, labels, rules and models, as a backup or for another server.",
                type="tertiary",
            )
            if visit.user.is_expert and st.button("Delete", f"delete-{key}", icon=":material/delete:", type="tertiary"):
                _confirm_deletion(project)
    if visit.user.is_expert:
        with st.expander("Import a project"):
            upload_box("A file made by Export. It becomes a new project.", "archive", partial(_import, visit), ["zip"])


def _import(visit: Visit, name: str, content: bytes) -> None:
    project = lifecycle.import_project(visit.user, name, content)
    visit.notices.append((f"Imported “{project.name}”.", "good"))


@st.dialog("Delete this project?")
def _confirm_deletion(project: Project) -> None:
    visit = session.current()
    text(f"“{project.name}” will be deleted with its tables, labels and approved rules. This cannot be undone.")
    if st.button("Delete for good", type="primary"):
        with guarded():
            lifecycle.delete_project(project, visit.user)
            if visit.project_key == project.key:
                visit.project_key = None
            st.rerun()
