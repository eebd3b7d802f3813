"""Reading files of votes as the command does, and one set of votes to save in many shapes."""

import csv
import json

from tests.support.programs import ROOT, run_here

CASES = ROOT / "tests/fixtures/cases"
with (CASES / "27-one-text-differs.csv").open(newline="") as _file:
    VOTES = [
        (int(task), who, label, text.rstrip("!"))
        for task, who, label, text in [*csv.reader(_file)][1:]
    ]
"""Task, annotator, label and text. Their alpha is 0.742."""
PEOPLE = list(dict.fromkeys(vote[1] for vote in VOTES))
TEXTS = {task: text for task, _, _, text in VOTES}
LABELS = {task: [vote[2] for vote in VOTES if vote[0] == task] for task in TEXTS}
"""Each task's, in the order of `PEOPLE`."""


def agreement(path, *options):
    return json.loads(run_here("agreement", path, *options, "--json"))


def alpha(report):
    return round(report["coefficients"]["krippendorff_alpha"]["value"], 3)


def figures(report):
    return alpha(report), report["votes"], report["tasks"], report["annotators"]


def table(header, rows, separator=","):
    lines = [header.split(","), *rows]
    quoted = (['"' + str(cell).replace('"', '""') + '"' for cell in line] for line in lines)
    return "".join(separator.join(line) + "\n" for line in quoted)


def lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


def saved(folder, files):
    """Write files, given by name. Return the path of the only one, or else of their folder."""
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder if len(files) > 1 else folder / name
