"""KAER's background job: it surveys the columns and the hardware, trains, or scores more pairs."""

import os
import time
from pathlib import Path

import polars as pl

from engine.errors import KatmatchError
from engine.kaer.card import replacing
from engine.kaer.estimate import measure_hardware
from engine.kaer.knowledge.augment import Augmenter, gather_knowledge
from engine.kaer.knowledge.columns import type_columns
from engine.kaer.knowledge.ner import NER_MODEL
from engine.kaer.knowledge.wikidata import WikidataAccess
from engine.kaer.model import Kaer, load_kaer, train_kaer
from engine.kaer.opinions import choose_pairs, guide_on
from engine.kaer.settings import Progress, part
from store import versions
from store.project import Project
from ui.workflow.compare import choices, scores
from ui.workflow.compare.second_opinion import current_guide
from ui.workflow.label.answers import check_pairs
from ui.workflow.label.book import label_book
from ui.workflow.workspace import Workspace, open_workspace


def run(project: Project, progress: Progress, step: str, limit: int = 0, contact: str | None = None) -> None:
    # Threads that spin while they wait would take the cores from the app, and from each other.
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
    workspace, access, progress = open_workspace(project), choices.wikidata_access(contact), _throttled(progress)
    if workspace is None:
        raise KatmatchError("The tables have changed. Confirm them on the Data page, then try again.")
    if step == "survey":
        _survey(workspace, progress)
    elif step == "train":
        _train(workspace, access, progress)
    elif earlier := scores.scores(workspace):
        progress(0, "Loading the model")
        kaer = load_kaer(earlier.folder, access, project.subfolder("cache"))
        _score(workspace, kaer, earlier.folder, limit, progress, earlier.frame)


def _survey(workspace: Workspace, progress: Progress) -> choices.Survey:
    progress(0, "Reading the columns")
    found = choices.Survey(
        setup=workspace.setup.key, types=type_columns(workspace.records), hardware=measure_hardware()
    )
    workspace.project.save_settings(kaer_survey=found.model_dump(mode="json"))
    return found


def _train(workspace: Workspace, access: WikidataAccess | None, progress: Progress) -> None:
    project, book = workspace.project, label_book(workspace)
    chosen, found = choices.choices(project), choices.survey(workspace) or _survey(workspace, progress)
    knowledge = gather_knowledge(
        workspace.records,
        column_types=chosen.column_types,
        corrections={name: one.type for name, one in choices.column_types(workspace, found).items()},
        glossary=choices.glossary_terms(project, chosen.glossary) if chosen.glossary and chosen.use_glossary else None,
        ner=NER_MODEL if chosen.ner else None,
        wikidata=os.environ.get("KATMATCH_WIKIDATA_LANGUAGE", "en") if access else None,
    )
    kaer, syllabus = train_kaer(
        workspace.records,
        book.training,
        Augmenter(knowledge, access, project.subfolder("cache")),
        chosen.options,
        unseen=check_pairs(workspace) + book.asked("check", "test"),
        pool=lambda: workspace.pool,
        progress=part(progress, 0, 0.8),
    )
    folder = scores.new_folder(project)
    with replacing(folder) as partial:
        kaer.save(partial)
        scores.save_taught(partial, syllabus.labels.pairs, syllabus.guessed)
    _score(workspace, kaer, folder, found.first_scored, part(progress, 0.8, 1))


def _score(
    workspace: Workspace, kaer: Kaer, folder: Path, limit: int, progress: Progress, earlier: pl.DataFrame | None = None
) -> None:
    head = versions.head(workspace.project)
    if head is None or not workspace.suits(head.rule_set):
        raise KatmatchError("There are no rules for these columns to compare with. Learn them on the Rules page.")
    scorer, labelled = workspace.scorer_for(head.rule_set), label_book(workspace).asked("train", "check", "test")
    values = scorer.on_candidates(head.rule_set.measures)
    guide, labelled = guide_on(current_guide(workspace), scorer.candidates), labelled + check_pairs(workspace)
    pairs, weights = choose_pairs(head.rule_set, scorer.candidates, values, guide, labelled, limit)
    wanted = pl.DataFrame({"key": pairs.keys, "weight": weights})
    new = pairs if earlier is None else pairs[~wanted["key"].is_in(earlier["key"].implode()).to_numpy()]
    known = kaer.decide(workspace.records, new, progress, explain=True).drop("match").with_columns(key=new.keys)
    if earlier is not None:
        known = pl.concat([known, earlier.select(known.columns)])
    # Pairs scored before and not chosen now keep their opinion, but stand for none in the estimates.
    frame = known.join(wanted, on="key", how="left").with_columns(pl.col("weight").fill_null(0)).sort("key")
    scores.publish(workspace, folder, frame, limit)


def _throttled(progress: Progress) -> Progress:
    """Each report is a write to the database."""
    last = float("-inf")

    def report(fraction: float, message: str) -> None:
        nonlocal last
        if time.monotonic() - last > 0.5:
            last = time.monotonic()
            progress(fraction, message)

    return report
