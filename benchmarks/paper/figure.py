"""The paper's figure 3: F1 against the share of labels, as more and more values are dropped."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from benchmarks.paper.methods import METHODS
from benchmarks.paper.protocol import Task

SET = "itunes-amazon"
DROPPED = (0, 0.1, 0.2, 0.3, 0.4)
SHARES = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6)
LINES = {"Default": "#0072b2", "HIF+KAT (XGB)": "#d55e00", "HIF-ALONE": "#cc79a7", "String measures alone": "#777777"}


def plot(tasks: Sequence[Task], draws: int, path: Path) -> None:
    figure = Figure(figsize=(12, 3.2), layout="constrained")
    panels = figure.subplots(1, len(tasks), sharey=True, squeeze=False)[0]
    for task, panel in zip(tasks, panels, strict=True):
        for (name, colour), marker in zip(LINES.items(), "os^d", strict=True):
            scores = [np.mean(METHODS[name].scores(task, share, draws)) for share in SHARES]
            print(f"{task.dropped:.0%} dropped, {name}:", *(f"{score:.1f}" for score in scores), flush=True)
            panel.plot([100 * share for share in SHARES], scores, marker=marker, color=colour, label=name)
        panel.set(title=f"{task.dropped:.0%} of values dropped", xlabel="Pairs labelled (%)")
        panel.grid(alpha=0.3)
    panels[0].set_ylabel(f"F1 on {SET}")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=len(LINES), frameon=False)
    figure.savefig(path, dpi=110)
