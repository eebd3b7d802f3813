"""Small files in the layouts that other tools write, each with the figure that is right for it.

The figures are those of the `krippendorff` package and, for multi-selects, of NLTK.
"""

import csv
import io
import json
import re
import shlex
import tracemalloc

import openpyxl
import pytest
from openpyxl.styles import Font

import dissent
from dissent.cli.arguments import open_sources
from dissent.errors import DissentError
from dissent.files.options import Need, ReadOptions
from tests.support.files import CASES, agreement, alpha, figures
from tests.support.programs import run_here

BASE = (0.742, 30, 10, 3)
WITH_NO_OPTIONS = {
    "00-base.csv": BASE,
    "01-prodigy-choice.jsonl": BASE,
    "03-row-number-named-annotation.csv": BASE,
    "04-counts-per-label-unequal.csv": (0.758, 32, 10, 0),
    "08-ls-spans.csv": (1, 20, 10, 2),
    "09-ls-spans-and-choice.json": BASE,
    "09b-ls-spans-only.json": (1, 30, 10, 3),
    "10-one-file-each-ls": BASE,
    "12-mturk-rejected.csv": BASE,
    "14-appen-tainted.csv": BASE,
    "15-appen-checkboxes.csv": (0.451, 18, 6, 3),
    "16-qualtrics.csv": BASE,
    "17-argilla-flat.json": BASE,
    "18-potato-one-hot.tsv": BASE,
    "20-list-of-votes.jsonl": (0.742, 30, 10, 0),
    "22-mturk-two-items-a-hit.csv": BASE,
    "24-gaps-as-NA.csv": (0.742, 30, 10, 4),
    "26-ls-storage-annotations.json": BASE,
    "27-one-text-differs.csv": BASE,
    "30-tiny-table-drops-annotator.csv": (1, 7, 3, 3),
}
TABLES = [name for name in WITH_NO_OPTIONS if name.endswith(".csv")]


def said(path, *options):
    """Return the notices, or the message of a refusal."""
    try:
        return " ".join(agreement(path, *options)["notices"])
    except DissentError as error:
        return str(error)


@pytest.mark.parametrize(("name", "right"), WITH_NO_OPTIONS.items())
def test_a_file_is_read_right_with_no_options(name, right):
    assert figures(agreement(CASES / name)) == right


@pytest.mark.parametrize(
    ("name", "named", "options"),
    [
        ("06-raters-in-rows.csv", "--annotators-in-rows", ""),
        ("07-wide-with-reference.csv", "--exclude", "SourceCorpus"),
        ("23-two-column-key.csv", "--task-column doc --task-column system", ""),
        ("25-gaps-as-minus-one.csv", "--missing -1", ""),
        ("25b-matrix.txt", "--missing -1", "--no-header"),
        (
            "19-zooniverse.csv",
            "--task-column subject_ids --annotator-column user_name --label-column annotations",
            "",
        ),
    ],
)
def test_the_message_names_the_options_that_give_the_right_figure(name, named, options):
    assert named in said(CASES / name)
    found = agreement(CASES / name, *shlex.split(f"{named} {options}"))
    assert figures(found)[:3] == BASE[:3]


def test_a_fault_in_a_column_that_was_guessed_names_the_column():
    options = "--task-column", "subject_ids", "--label-column", "annotations"
    assert "'user_id'" in said(CASES / "19-zooniverse.csv", *options)


@pytest.mark.parametrize(
    ("name", "cause"), [("12-mturk-rejected.csv", "rejected"), ("14-appen-tainted.csv", "tainted")]
)
def test_rejected_work_is_counted_out_unless_it_is_asked_for(name, cause):
    assert agreement(CASES / name)["read"]["left_out"] == {cause: 10}
    assert "--keep-rejected" in said(CASES / name)
    assert figures(agreement(CASES / name, "--keep-rejected"))[:2] == (-0.04, 40)


def test_spans_beside_a_choice_are_a_question_and_a_choice_on_a_region_is_not():
    assert list(agreement(CASES / "09-ls-spans-and-choice.json")["questions"]) == ["tone", "entity"]
    assert list(agreement(CASES / "33-ls-choices-per-region.json")["questions"]) == ["l"]
    with pytest.raises(DissentError, match="for each region"):
        agreement(CASES / "33-ls-choices-per-region.json", "--label-column", "s")


def test_one_odd_text_does_not_cost_the_export_its_texts(tmp_path, home):
    run_here("export", CASES / "27-one-text-differs.csv", "--out", tmp_path / "labels.jsonl")
    first = json.loads((tmp_path / "labels.jsonl").read_text().splitlines()[0])
    assert first["text"] == "The parcel came early"
    assert "another 'text'" in said(CASES / "27-one-text-differs.csv")


def test_a_row_of_totals_is_no_task():
    options = CASES / "28-total-row.csv", "--level", "interval"
    assert figures(agreement(*options)) == (0.81, 15, 5, 3)
    assert "sums up the others" in said(*options)


def test_gaps_and_near_duplicates_get_a_notice():
    assert "no vote: 'NA'" in said(CASES / "24-gaps-as-NA.csv")
    assert "'good' and 'good.'" in said(CASES / "29-label-with-full-stop.csv")


def test_label_studios_csv_keeps_neither_deleted_users_nor_task_ids():
    assert figures(agreement(CASES / "31-ls-deleted-users.csv"))[1:] == (24, 12, 2)
    assert figures(agreement(CASES / "32-ls-own-id.csv"))[1:] == (36, 12, 3)


def test_nominal_codes_that_are_equal_as_numbers_stay_apart(tmp_path):
    (path := tmp_path / "codes.csv").write_text("item,ana,ben\n1,1.1,1.10\n2,1.2,1.2\n3,1.10,1.1\n")
    assert sorted(agreement(path)["read"]["labels"]) == ["1.1", "1.10", "1.2"]


def test_the_encoding_is_said_and_can_be_overruled(tmp_path):
    table = (CASES / "00-base.csv").read_text().replace("ben", "Iñigo")
    (path := tmp_path / "votes.csv").write_bytes(table.encode("cp1252"))
    assert "Iñigo" in run_here("annotators", path)
    assert "1252" in agreement(path)["read"]["encoding"]
    assert "If 'Iñigo' is misspelt, pass --encoding" in said(path)
    assert "Ińigo" in run_here("annotators", path, "--encoding", "cp1250")
    assert "cannot be read as utf-8" in said(path, "--encoding", "utf-8")
    assert "cannot be read as klingon" in said(path, "--encoding", "klingon")


def test_a_workbook_costs_what_its_filled_cells_cost(tmp_path):
    def peak(formatted):
        book = openpyxl.Workbook()
        book.active.append(["task", "annotator", "label"])
        for row in range(600):
            book.active.append([row // 3, f"p{row % 3}", "ab"[row % 5 % 2]])
        for row in range(formatted):
            book.active[f"XFD{row + 1}"].font = Font(bold=True)
        book.save(tmp_path / "votes.xlsx")
        tracemalloc.start()
        assert dissent.agreement(tmp_path / "votes.xlsx", only=["krippendorff_alpha"]).votes == 600
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    assert peak(0) > peak(600) / 2


def written(rows, separator=","):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows(rows)
    return text.getvalue()


AS_SAVED = {
    "semicolons": lambda rows: written(rows, ";").encode("utf-8-sig"),
    "tabs in UTF-16": lambda rows: written(rows, "\t").encode("utf-16"),
    "bars": lambda rows: written(rows, "|").encode(),
    "capitals": lambda rows: written([[x.upper() for x in rows[0]], *rows[1:]]).encode(),
    "lower case": lambda rows: written([[x.lower() for x in rows[0]], *rows[1:]]).encode(),
    "columns turned round": lambda rows: written(row[::-1] for row in rows).encode(),
    "a title": lambda rows: written([["Tone, März"], [], *rows]).encode("cp1252"),
    "blank rows": lambda rows: written(x for row in rows for x in (row, [""] * len(row))).encode(),
}


@pytest.mark.parametrize("name", TABLES)
def test_a_table_as_people_save_it_gives_the_same_figure(name, tmp_path):
    with (CASES / name).open(newline="", encoding="utf-8") as file:
        rows = list(csv.reader(file))
    found = {}
    for way, save in AS_SAVED.items():
        (path := tmp_path / f"{way}.csv").write_bytes(save(rows))
        report = dissent.agreement(path, only=["krippendorff_alpha"]).to_dict()
        found[way] = alpha(report), report["votes"]
    assert found == dict.fromkeys(AS_SAVED, WITH_NO_OPTIONS[name][:2])


def test_the_account_is_three_lines_beside_the_result(capsys):

    open_sources(CASES / "12-mturk-rejected.csv", ReadOptions(), Need.VOTES)
    layout, found, left_out = capsys.readouterr().err.splitlines()[:3]
    assert re.match("Read as an MTurk batch: .*'HITId'.*'WorkerId'.*'Answer.tone.label'", layout)
    assert (found, left_out) == ("Found 30 votes (nominal: bad, good).", "Left out: rejected 10.")
