"""Agreement on spans, boxes, rankings and text, beside slow and plain implementations."""

import json
import random
from functools import cache
from itertools import combinations, permutations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from nltk import edit_distance
from nltk.metrics.agreement import AnnotationTask
from scipy import stats

import dissent
from dissent.choices import Structure
from dissent.coefficients import distances
from dissent.structured import overlaps
from dissent.structured.structures import answers_of, spell
from tests.support.programs import ROOT

CASES = ROOT / "tests/fixtures/cases"


def cells(region):
    """Return the characters or pixels that a region covers."""
    if "x" not in region:
        return set(range(region["start"], region["end"]))
    across = range(region["x"], region["x"] + region["width"])
    return {(x, y) for x in across for y in range(region["y"], region["y"] + region["height"])}


def best_credit(one, other, credit):
    """Try every way to pair the regions."""
    one, other = sorted((json.loads(one), json.loads(other)), key=len)
    table = [
        [
            credit(len(cells(a) & cells(b)) / len(cells(a) | cells(b))) * (a["label"] == b["label"])
            for b in other
        ]
        for a in one
    ]
    ways = permutations(range(len(other)), len(one))
    return 2 * max(sum(row[x] for row, x in zip(table, way, strict=True)) for way in ways), len(
        one
    ) + len(other)


@cache
def region_distance(one, other):
    credit, regions = best_credit(one, other, float)
    return 1 - credit / regions if regions else 0


def table_of(answer, seed, tasks=14):
    """Return votes by two to four people. Each answer grows from a seed that its task has."""
    rng = random.Random(seed)
    rows = [
        (task, person, answer(random.Random(f"{seed} {task}"), rng))
        for task in range(tasks)
        for person in rng.sample("abcd", rng.randint(2, 4))
    ]
    return pd.DataFrame(rows, columns=["task", "annotator", "label"])


def pairs_in(table):
    return [pair for _, own in table.groupby("task") for pair in combinations(own.label, 2)]


def nltk_alpha(table, distance):
    return AnnotationTask([(a, t, x) for t, a, x in table.values], distance).alpha()


def some_regions(kind):
    def answer(task, person):
        found = {}
        for _ in range(task.randint(0, 4)):
            x, y, width, height = (task.randint(1, 9) + (person.random() < 0.25) for _ in range(4))
            where = (
                {"x": x, "y": y, "width": width, "height": height}
                if kind == "boxes"
                else {"start": 2 * x, "end": 2 * x + width}
            )
            region = where | {"label": "AB"[(task.random() < 0.5) ^ (person.random() < 0.15)]}
            found |= {str(region): region} if person.random() < 0.8 else {}
        return json.dumps(list(found.values()))

    return answer


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("kind", ["spans", "intervals", "boxes"])
def test_regions_match_a_search_of_every_pairing(kind, seed, monkeypatch):
    monkeypatch.setattr(overlaps, "EDGES_AT_ONCE", 5)
    monkeypatch.setattr(overlaps, "PAIRS_AT_ONCE", 500)
    table = table_of(some_regions(kind), seed)
    report = dissent.agreement(table, kind=kind, by=["pair"])
    tests = {"f1_exact": lambda x: x == 1, "f1_iou": lambda x: x >= 0.5, "f1_overlap": bool}

    def expected(votes, name):
        if name == "krippendorff_alpha":
            return nltk_alpha(votes, region_distance)
        return np.divide(*np.sum([best_credit(*x, tests[name]) for x in pairs_in(votes)], axis=0))

    only_b = table.assign(
        label=[json.dumps([x for x in json.loads(y) if x["label"] == "B"]) for y in table.label]
    )
    label, pair = report.by_label[1], report.by_pair[0]
    for votes, found in (
        (table, report.coefficients),
        (only_b, label.coefficients | {"krippendorff_alpha": label.alpha}),
        (table[table.annotator.isin([pair.first, pair.second])], pair.coefficients),
    ):
        assert {x: found[x].value for x in found} == pytest.approx(
            {x: expected(votes, x) for x in found}
        )


@pytest.mark.parametrize("seed", range(3))
def test_rankings_match_scipy(seed):
    def answer(task, person):
        return ">".join(sorted("vwxyz", key=lambda _: task.random() + person.gauss(0, 0.2)))

    def by(measure, one, other):
        return measure(*([each.index(item) for item in "vwxyz"] for each in (one, other)))

    def rho(one, other):
        return stats.spearmanr(one, other)[0]

    @cache
    def tau(one, other):
        return by(stats.kendalltau, one, other)[0]

    table = table_of(answer, seed, 8)
    found = dissent.agreement(table, kind="order").coefficients
    assert [each.value for each in found.values()] == pytest.approx(
        [
            nltk_alpha(table, lambda *pair: (1 - tau(*pair)) / 2),
            np.mean([tau(*pair) for pair in pairs_in(table)]),
            np.mean([by(rho, *pair) for pair in pairs_in(table)]),
        ]
    )


@pytest.mark.parametrize("seed", range(3))
def test_texts_match_nltk_whatever_their_case_and_punctuation(seed):
    def answer(task, person):
        words = task.choices(["tea", "cup", "hot", "a", "the", "is"], k=task.randint(3, 8))
        return " ".join(person.choices([x, "um", f"{x} er"], [8, 1, 1])[0] for x in words)

    table = table_of(answer, seed)
    loud = table.assign(
        label=[
            f" {x.upper().replace(' ', ',  ')}! " if n % 2 else x for n, x in enumerate(table.label)
        ]
    )
    words = [(a.split(), b.split()) for a, b in pairs_in(table)]
    assert [
        each.value for each in dissent.agreement(loud, kind="text").coefficients.values()
    ] == pytest.approx(
        [
            nltk_alpha(
                table,
                lambda a, b: (
                    edit_distance(a.split(), b.split()) / max(len(a.split()), len(b.split()))
                ),
            ),
            2 * sum(edit_distance(*x) for x in words) / sum(len(a) + len(b) for a, b in words),
        ]
    )


def test_a_sample_of_pairs_stands_for_all_of_them(monkeypatch):
    table = table_of(some_regions("spans"), 0, 150)
    sampled = dissent.agreement(table, only=["krippendorff_alpha"]).coefficients[
        "krippendorff_alpha"
    ]
    monkeypatch.setattr(distances, "MOST_EXACT_ANSWERS", 10**6)
    exact = dissent.agreement(table, only=["krippendorff_alpha"]).coefficients["krippendorff_alpha"]
    assert sampled != exact
    assert (sampled.value, sampled.low) == pytest.approx((exact.value, exact.low), abs=0.003)


def test_differences_are_split_by_their_kind():
    def marked(*spans):
        return json.dumps(spans)

    answers = [
        (marked([0, 5, "A"], [9, 12, "A"], [20, 22, "A"]), marked([0, 5, "A"])),
        (marked([0, 5, "A"]), marked([0, 5, "B"])),
        (marked([0, 5, "A"]), marked([0, 8, "A"])),
    ]
    rows = [
        (task, who, x)
        for task, pair in enumerate(answers)
        for who, x in zip("ab", pair, strict=True)
    ]
    report = dissent.agreement(pd.DataFrame(rows, columns=["task", "rater", "label"]))
    assert list(vars(report.differences).values()) == [0.5, 0.25, 0.25, {}]
    assert [(each.labels, each.share) for each in report.confusions] == [(("A", "B"), 0.25)]


def test_a_trailing_space_is_no_disagreement_with_or_without_the_spans_words():
    rows = [
        (n, who, f"{'x' * n} cup", json.dumps([[0, n + gap, "A"]]))
        for n in range(1, 6)
        for gap, who in enumerate("ab")
    ]
    bare = pd.DataFrame(rows, columns=["task", "rater", "text", "spans"])
    for data in (bare, CASES / "08-ls-spans.csv", CASES / "09b-ls-spans-only.json"):
        assert {each.value for each in dissent.agreement(data).coefficients.values()} == {1}


def test_a_choice_on_a_region_is_never_a_vote_on_the_task():
    report = dissent.agreement(CASES / "33-ls-choices-per-region.json")
    assert (list(report.questions), report.coefficients["f1_exact"].value) == (["l"], 1)
    assert report.coefficients["krippendorff_alpha"].value is None
    assert report.differences.choices["s"].tasks == 24
    with pytest.raises(dissent.DissentError, match="'s': it is answered for each region"):
        dissent.agreement(CASES / "33-ls-choices-per-region.json", label_column="s")


places = (
    st.integers(0, 12) | st.floats(-1, 12) | st.sampled_from([None, "3", "2026-01-02", 1e300, []])
)
keys = [
    "start",
    "end",
    "x",
    "y",
    "width",
    "height",
    "rotation",
    "startOffset",
    "endOffset",
    "original_width",
]
regions = st.fixed_dictionaries(
    dict.fromkeys(keys[:6], places),
    optional=dict.fromkeys(keys[6:], places)
    | {"text": st.text(" ab", max_size=4), "labels": st.lists(st.sampled_from("AB"))},
)


@given(st.lists(st.lists(regions, max_size=3), min_size=2, max_size=2), st.sampled_from(Structure))
def test_whatever_is_read_keeps_its_spelling_and_has_a_distance(given_answers, structure):
    try:
        labels = [spell(each, structure) for each in given_answers]
    except ValueError:
        return
    assert [
        spell(x if structure is Structure.TEXT else json.loads(x), structure) for x in labels
    ] == labels
    there, back, same = answers_of(labels, structure).distance(
        np.array([0, 1, 0]), np.array([1, 0, 0])
    )
    assert (0 <= there <= 1, there, same) == (True, pytest.approx(back), pytest.approx(0, abs=1e-6))
