"""dedupe, from dblp-acm's files to the first pair that it wants labelled: dedupe_first_pair.py FOLDER"""

import csv
import os
import re
import sys
from pathlib import Path

from dedupe import RecordLink, variables


def tidy(text):
    """As in dedupe's examples: lower case, little punctuation, and None for nothing."""
    return " ".join(re.sub("[/:]", " ", re.sub("[-',]", "", text.lower())).split()) or None


def read(path):
    with path.open(newline="", encoding="utf-8") as file:
        return {path.stem + row.pop("id"): {c: tidy(text) for c, text in row.items()} for row in csv.DictReader(file)}


def main(folder):
    left, right = (read(Path(folder, f"{side}.csv")) for side in ("left", "right"))

    def variable(kind, column):
        values = [record[column] for table in (left, right) for record in table.values()]
        corpus = {"corpus": list(filter(None, values))} if kind is variables.Text else {}
        return kind(column, has_missing=not all(values), **corpus)

    model = [variable(kind, column) for kind in (variables.String, variables.Text) for column in ("title", "authors")]
    model += [variable(variables.ShortString, "venue"), variable(variables.Exact, "year")]
    linker = RecordLink(model, num_cores=os.cpu_count())
    linker.prepare_training(left, right)
    print(linker.uncertain_pairs()[0])


if __name__ == "__main__":
    main(sys.argv[1])
