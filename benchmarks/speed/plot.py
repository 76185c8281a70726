"""The growth plot: plot.py OUT SIZES KATMATCH SPLINK, the last three in JSON."""

import json
import sys

from matplotlib import rc_context
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter, StrMethodFormatter


def main(out: str, *given: str) -> None:
    sizes, *series = map(json.loads, given)
    figure = Figure(figsize=(8, 3.2), layout="constrained")
    titles = {"seconds": "Files to clusters (seconds)", "gigabytes": "Peak memory (GB)"}
    for axes, (field, title) in zip(figure.subplots(1, 2), titles.items(), strict=True):
        for tool, colour, runs in zip(("Katmatch", "Splink"), ("#0f766e", "#9ca3af"), series, strict=True):
            axes.loglog(sizes, [run[field] for run in runs], "o-", color=colour, label=tool)
        axes.set(title=title, xlabel="Synthetic people")
        axes.set_xticks(sizes, [f"{size:,}" for size in sizes])
        axes.yaxis.set(major_locator=LogLocator(subs=(1, 2, 5)), minor_formatter=NullFormatter())
        axes.yaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
        axes.grid(alpha=0.3)
        axes.legend(frameon=False)
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "growth"}):
        figure.savefig(out, metadata={"Date": None})


if __name__ == "__main__":
    main(*sys.argv[1:])
