"""The Compare page."""

import streamlit as st

from store import jobs
from ui.screens.compare import figures, review, training
from ui.screens.frame import first, prepared_page, tabs
from ui.screens.parts import job_progress, notice
from ui.workflow.compare.choices import JOB
from ui.workflow.compare.second_opinion import second_opinion


def show() -> None:
    visit, workspace = prepared_page("Compare")
    version = visit.desk.open()
    if version is None or not workspace.suits(version.rule_set):
        first("KAER gives a second opinion on your rules. Learn the rules first.", "Rules")
    job = jobs.latest_job(workspace.project, JOB)
    busy = job is not None and job.status == "running"
    with st.container():
        if busy:
            job_progress(workspace.project, JOB)
        elif job and job.status == "failed":
            notice(f"KAER did not finish. {job.message}", "error")
    opinion = second_opinion(workspace, version.rule_set)
    if opinion is None:
        training.show(workspace, busy)
        return
    figures.show_basis(opinion, busy)
    tabs(
        {
            "How they compare": lambda: figures.show(opinion),
            "Disagreements": lambda: review.show(opinion),
            "Train again": lambda: training.show(workspace, busy),
        }
    )
