"""The background job that finds a project's candidates and measures its pool."""

import io
from importlib.metadata import version
from pathlib import Path

import numpy as np

from engine.blocking.candidates import find_candidates, settings_for
from engine.cleaning.records import line_up
from engine.data.pairs import Pairs
from engine.data.records import Records
from engine.errors import KatmatchError
from engine.io.writing import write_atomically
from engine.learning.pool import Pool, build_pool
from engine.measures.catalogue import parse_measure
from engine.measures.scorer import Scorer
from store import jobs
from store.project import Project
from ui.workflow.data.hif_job import update_training
from ui.workflow.data.uploads import Setup, current_setup, save_pairing
from ui.workflow.jobs import cancel_job, start_job
from ui.workflow.users import User
from ui.workflow.worker import Progress


def cache_file(project: Project, setup: Setup) -> Path:
    return project.subfolder("cache") / f"pool-{version('katmatch')}-{setup.key}.npz"


def start_preparing(project: Project, user: User, setup: Setup) -> None:
    """Confirms the tables and their pairing."""
    if not setup.attributes:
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
    records = line_up(*setup.tables(project), setup.attributes)
    progress(0.2, "Finding candidate pairs")
    scorer = Scorer(records, find_candidates(records, setup.candidates or settings_for(records)))
    progress(0.6, f"Measuring a sample of the {len(scorer.candidates):,} candidate pairs")
    pool = build_pool(scorer)
    buffer = io.BytesIO()
    np.savez(
        buffer,
        candidates=scorer.candidates.keys,
        measures=[measure.name for measure in pool.measures],
        pairs=pool.pairs.keys,
        values=pool.values,
        weights=pool.weights,
        kept_names=list(scorer.kept),
        kept=list(scorer.kept.values()),
    )
    for old in project.subfolder("cache").glob("pool-*.npz"):
        old.unlink()
    write_atomically(cache_file(project, setup), buffer.getvalue())
    update_training(project, User("Katmatch"), setup)


def load_pool(path: Path, records: Records) -> Pool:
    with np.load(path) as saved:
        kept = dict(zip(saved["kept_names"].tolist(), saved["kept"], strict=True))
        scorer = Scorer(records, Pairs.from_keys(saved["candidates"]), kept)
        measures = tuple(map(parse_measure, saved["measures"].tolist()))
        return Pool(scorer, measures, Pairs.from_keys(saved["pairs"]), saved["values"], saved["weights"])
