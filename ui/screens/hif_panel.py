"""The Data page's panel on HIF: whether it is wanted, how its training goes, and what it has learned."""

from collections.abc import Sequence
from dataclasses import asdict

import altair as alt
import numpy as np
import polars as pl
import streamlit as st

from engine.entities.exports import written
from engine.rules.document import Weights
from store.jobs import Job
from store.project import Project
from ui.screens.parts import act, choose, guarded, job_progress, notice, on_value, showing, text
from ui.screens.session import Visit
from ui.workflow.data import hif
from ui.workflow.data.hif_job import hif_job, hif_wanted
from ui.workflow.results import tables
from ui.workflow.rules.drafts import offered_hif
from ui.workflow.workspace import Workspace

_DETAILS = "Show the technical details"


def hif_panel(visit: Visit, project: Project, workspace: Workspace | None) -> None:
    st.header("Meaning (optional)")
    key = showing("hif-wanted", hif_wanted(project))
    wanted = st.checkbox(
        "Learn what the values mean, so that rules can see past synonyms and values in the wrong column",
        key=key,
        on_change=on_value(key, lambda value: hif.want_hif(project, visit.user, value)),
        help="The method is called HIF, Heterogeneous Information Fusion. It needs no labels.",
    )
    st.caption(
        "The first time, this downloads a language model from Hugging Face: 90 MB, or 480 MB for scripts other than "
        "Latin. Untick it to download nothing. Your tables stay on this machine."
    )
    if not wanted:
        return
    if workspace is None:
        st.caption("It starts by itself once the candidate pairs are found. You need not wait for it.")
    elif weights := offered_hif(workspace):
        with guarded():
            _learned(workspace, weights)
    elif (job := hif_job(project, workspace.setup)) and job.status == "running":
        job_progress(project, "hif", _training)
    else:
        if job:
            _stopped(job)
        st.button("Try again" if job else "Start learning", on_click=act(hif.want_hif, project, visit.user, True))


def _stopped(job: Job) -> None:
    if job.status == "cancelled":
        notice("Learning what the values mean was cancelled.")
        return
    why = "Its model could not be downloaded." if "Hugging Face" in job.message else "It did not finish."
    notice(f"Katmatch has not learned what the values mean. {why} You can go on without it.", "warning")
    with st.expander("What went wrong"):
        text(job.message, quiet=True)


def _training(job: Job) -> None:
    if st.toggle(_DETAILS, key="hif-training"):
        _loss_curve(job.details.get("curve", []))


def _learned(workspace: Workspace, weights: Weights) -> None:
    model = workspace.hif_model(weights)
    text(f"Learned from {model.records:,} records. The next rules that you learn may compare by meaning.", quiet=True)
    if not st.toggle(_DETAILS, key="hif-details"):
        return
    training, sources = st.columns(2, gap="large")
    with training:
        st.subheader("How training went")
        st.caption(
            "Lower is better. Some records are set aside as a test, and the round that does best on them is kept."
        )
        _loss_curve([asdict(one) for one in model.curve])
    with sources:
        st.subheader("Which columns draw on which")
        st.caption("Each row shows where that column's meaning comes from.")
        _reliance(hif.reliance_table(model))
    if st.toggle("Show a record's nearest neighbours"):
        _neighbours(workspace, weights)


def _loss_curve(curve: Sequence[dict[str, float]]) -> None:
    names = {"training": "Records learned from", "held_out": "Records set aside"}
    points = [(number, loss, names[kind]) for number, one in enumerate(curve, 1) for kind, loss in one.items()]
    if points:
        chart = alt.Chart(pl.DataFrame(points, ["Round", "Error", "On"], orient="row"), height=260)
        lines = chart.mark_line(point=True).encode(
            alt.X("Round:Q", axis=alt.Axis(tickMinStep=1), scale=alt.Scale(zero=False)),
            alt.Y("Error:Q", title="Error (loss)"),
            alt.Color("On:N", title=None, legend=alt.Legend(orient="bottom")),
            alt.StrokeDash("On:N", legend=None),
        )
        st.altair_chart(lines, width="stretch")


def _reliance(table: pl.DataFrame) -> None:
    count = table["column"].n_unique()
    cells = alt.Chart(table, height=alt.Step(max(170 // count, 22))).encode(
        alt.X("source:N", title="draws on", sort=None, axis=alt.Axis(labelAngle=-30, labelOverlap=False)),
        alt.Y("column:N", title=None, sort=None),
        tooltip=["column:N", alt.Tooltip("source:N", title="draws on"), alt.Tooltip("share:Q", format=".0%")],
    )
    shades = cells.mark_rect().encode(alt.Color("share:Q", legend=None, scale=alt.Scale(scheme="blues", domain=[0, 1])))
    ink = alt.when(alt.datum.share > 0.5).then(alt.value("white")).otherwise(alt.value("black"))
    figures = cells.mark_text().encode(alt.Text("share:Q", format=".0%"), color=ink)
    st.altair_chart(shades + figures if count <= 12 else shades, width="stretch")


def _neighbours(workspace: Workspace, weights: Weights) -> None:
    records = workspace.records
    searching, choosing, comparing = st.columns([1, 2, 1])
    query = searching.text_input(
        "Find a left record" if records.linking else "Find a record", placeholder="Id or words"
    )
    if not (found := tables.find_records(records, 0, query)):
        st.caption("No record has that.")
        return
    with choosing:
        position = choose("Record", found)
    with comparing:
        attribute = choose("Nearest by", {"": "The whole record"} | {one.name: one.name for one in records.attributes})
    with st.spinner("Comparing records"):
        table = hif.nearest_records(workspace, weights, position, attribute or None)
    bar = st.column_config.ProgressColumn(format="percent", min_value=0, max_value=1, width=130)
    st.dataframe(written(records, np.array([position]), 0), hide_index=True, placeholder="")
    st.dataframe(table, hide_index=True, placeholder="", column_config={table.columns[0]: bar})
