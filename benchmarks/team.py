"""People label at once on one real server, as fast as it answers: `python -m benchmarks.team`."""

import os
import statistics
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from importlib.resources import files

import polars as pl
import typer

from benchmarks.app_client import Person, prepared_sample, running_server
from store.labels import label_events
from store.project import Project


@dataclass(frozen=True)
class Load:
    acknowledged: int
    lost: int
    asked_twice: int
    seconds: list[float]
    """From each answer to the next pair."""


def label(person: Person, truth: set[tuple[str, ...]]) -> tuple[str, str, str, str]:
    """Answers the pair on the screen. Returns the author, the ids and the answer, once they are acknowledged."""
    pair = person.pair
    person.click("Match" if pair in truth else "No match")
    return person.name, *pair, "match" if pair in truth else "no_match"


def stored_labels(project: Project) -> set[tuple[str, str, str, str]]:
    return {(event.author, event.left_id, event.right_id, event.answer) for event in label_events(project)}


def true_matches() -> set[tuple[str, ...]]:
    return set(pl.read_csv((files("assets") / "samples/products/matches.csv").read_bytes(), infer_schema=False).rows())


def label_together(project: Project, people: int, each: int) -> Load:
    truth, seconds = true_matches(), list[float]()

    def work(number: int) -> list[tuple[str, str, str, str]]:
        given = []
        with closing(Person(port, project, f"Person {number}", "label")) as person:
            for _ in range(each):
                start = time.perf_counter()
                given.append(label(person, truth))
                seconds.append(time.perf_counter() - start)
        return given

    with running_server() as (_, port), ThreadPoolExecutor(people) as pool:
        given = [one for own in pool.map(work, range(people)) for one in own]
    pairs = {(left, right) for _, left, right, _ in given}
    return Load(len(given), len(set(given) - stored_labels(project)), len(given) - len(pairs), seconds)


def main(people: int = 10, each: int = 50) -> None:
    with tempfile.TemporaryDirectory() as os.environ["KATMATCH_HOME"]:
        load = label_together(prepared_sample(0), people, each)
    print(f"{people} people gave {load.acknowledged} labels: {load.lost} lost, {load.asked_twice} pairs asked twice.")
    median, slow = statistics.median(load.seconds), statistics.quantiles(load.seconds, n=20)[-1]
    print(f"Answer to next pair: median {median:.2f} s, p95 {slow:.2f} s.")
    raise typer.Exit(bool(load.lost or load.asked_twice))


if __name__ == "__main__":
    typer.run(main)
