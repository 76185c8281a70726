"""The background job that finds a project's candidates and measures its pool."""

import io
from importlib.metadata import version
from pathlib import Path

import numpy as np

from engine import pipeline
from engine.blocking.candidates import Search, Searcher, settings_for
from engine.cleaning.records import line_up
from engine.data.pairs import Pairs
from engine.errors import KatmatchError
from engine.io.writing import write_atomically
from engine.learning.pool import Pool
from engine.measures.catalogue import parse_measure
from engine.rules.document import SEMANTICS
from store import jobs
from store.project import Project
from ui.workflow.data.hif_job import update_training
from ui.workflow.data.uploads import Setup, current_setup, left_out, save_pairing
from ui.workflow.jobs import cancel_job, start_job
from ui.workflow.users import User
from ui.workflow.worker import Progress


def cache_file(project: Project, setup: Setup) -> Path:
    return project.subfolder("cache") / f"pool-{version('katmatch')}-{SEMANTICS}-{setup.key}.npz"


def start_preparing(project: Project, user: User, setup: Setup) -> None:
    """Confirms the tables and their pairing."""
    if left_out(setup):
        raise KatmatchError("Records need something to be compared on. Pair up at least one column of each table.")
    save_pairing(project, setup)
    project.save_settings(confirmed=setup.key)
    if (job := jobs.latest_job(project, "prepare")) and job.arguments["key"] != setup.key:
        cancel_job(project, job)
    if not cache_file(project, setup).exists():
        start_job(project, user, "prepare", key=setup.key)


def preparing_job(project: Project, user: User, setup: Setup) -> jobs.Job | None:
    """The job for these tables, if they were confirmed. It runs again by itself when its cache has been deleted."""
    if project.setting("confirmed") != setup.key:
        return None
    job = jobs.latest_job(project, "prepare")
    if not job or job.status == "done" or job.arguments["key"] != setup.key:
        start_preparing(project, user, setup)
    return jobs.latest_job(project, "prepare")


def prepare_project(project: Project, progress: Progress, key: str) -> None:
    progress(0.05, "Reading the tables")
    setup = current_setup(project)
    if setup is None or setup.key != key:
        raise KatmatchError("The tables changed meanwhile.")
    tables = setup.tables(project)
    progress(0.2, "Finding candidate pairs")
    prepared = pipeline.prepare(tables, setup.attributes, setup.candidates)
    progress(0.6, f"Measuring a sample of the {len(prepared.candidates):,} candidate pairs")
    pool = prepared.pool()
    buffer = io.BytesIO()
    np.savez(
        buffer,
        **prepared.search.arrays(),
        measures=[measure.name for measure in pool.measures],
        pool=pool.pairs.keys,
        values=pool.values,
        pool_weights=pool.weights,
    )
    for old in project.subfolder("cache").glob("pool-*.npz"):
        old.unlink()
    write_atomically(cache_file(project, setup), buffer.getvalue())
    update_training(project, User("Katmatch"), setup)


def load_prepared(project: Project, setup: Setup) -> tuple[pipeline.Prepared, Pool]:
    records = line_up(setup.tables(project), setup.attributes)
    with np.load(cache_file(project, setup)) as saved:
        searcher = Searcher(records, setup.candidates or settings_for(records))
        prepared, pairs = pipeline.Prepared(searcher, Search.of_arrays(saved)), Pairs.from_keys(saved["pool"])
        measures = tuple(map(parse_measure, saved["measures"].tolist()))
        return prepared, Pool(prepared.scorer, measures, pairs, saved["values"], saved["pool_weights"])
