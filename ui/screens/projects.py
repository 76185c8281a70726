"""The Projects page."""

from functools import partial

import streamlit as st
from markupsafe import Markup

from store import archive, home
from store.project import Project
from ui.screens.dialogs import ask_name, confirm
from ui.screens.frame import header
from ui.screens.parts import act, download, guarded, html, upload_box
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
        st.text_input("Project name", key="project-name", max_chars=home.LONGEST_NAME, placeholder="Suppliers, March")
        create = act(lambda: visit.enter(home.create_project(st.session_state["project-name"])))
        st.form_submit_button("Create project", type="primary", on_click=create)
    for column, sample in zip(samples, lifecycle.SAMPLES, strict=True):
        with column:
            st.subheader(f"Sample: {sample.name.lower()}")
            st.markdown(sample.about)
            st.button("Try this sample", f"sample-{sample.folder}", on_click=act(_try, visit, sample))
    st.caption(
        "The first time, a sample downloads a 90 MB language model from Hugging Face in the background. "
        "It works without it too, and your tables stay on this machine."
    )

    if keys := home.project_keys():
        st.header("Your projects")
    for key in keys:
        with st.container(border=True, horizontal=True, vertical_alignment="center", key=f"project-{key}"), guarded():
            _project(visit, home.open_project(key))
    if visit.user.is_expert:
        with st.expander("Import a project"):
            upload_box("A file made by Export. It becomes a new project.", "archive", partial(_import, visit), ["zip"])


def _try(visit: Visit, sample: lifecycle.Sample) -> None:
    visit.enter(lifecycle.load_sample(visit.user, sample))


def _project(visit: Visit, project: Project) -> None:
    key, step = project.key, Markup('<span class="{}">{} {}</span>')
    steps = Markup(" ").join(
        step.format("km-done" * taken, "✓" if taken else "○", words)
        for words, taken in lifecycle.progress(project).items()
    )
    html(
        '<p class="km-text"><b>{}</b> <span class="km-quiet">{}</span></p><p class="km-text km-steps">{}</p>',
        project.name,
        lifecycle.about(project),
        steps,
    )
    st.button("Open", f"open-{key}", on_click=act(visit.enter, project))
    if st.button("Rename", f"rename-{key}", icon=":material/edit:", type="tertiary"):
        rename = partial(home.rename_project, project)
        ask_name("The project's name", project.name, "Links to it keep working.", rename, home.LONGEST_NAME)
    download(
        "Export",
        f"export-{key}",
        file_name(project, "project.zip"),
        partial(archive.write_archive, project),
        help="One file with its tables, labels, rules and models, as a backup or for another server.",
        type="tertiary",
    )
    if visit.user.is_expert and st.button("Delete", f"delete-{key}", icon=":material/delete:", type="tertiary"):
        confirm(
            "Delete this project?",
            f"“{project.name}” will be deleted with its tables, labels and approved rules. This cannot be undone.",
            "Delete for good",
            partial(_delete, visit, project),
        )


def _import(visit: Visit, name: str, content: bytes) -> None:
    project = lifecycle.import_project(visit.user, name, content)
    visit.say(f"Imported “{project.name}”.", "good")


def _delete(visit: Visit, project: Project) -> None:
    lifecycle.delete_project(project, visit.user)
    if visit.project_key == project.key:
        visit.project_key = None
