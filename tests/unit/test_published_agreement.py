"""Published values, through the Python API."""

import json

import pandas as pd
import pytest

import dissent
from dissent.coefficients.distances import between_sets

ALPHA = "krippendorff_alpha"
NAMES = {
    "fleiss": "fleiss_kappa",
    "fleiss_generalised": "fleiss_kappa",
    "scott_pi": "fleiss_kappa",
    "percent_agreement": "observed",
    "ac1": "gwet_ac1",
    "unweighted": "cohen_kappa",
    "linear": "cohen_kappa_linear",
    "quadratic": "cohen_kappa_quadratic",
    "ac2_linear": "gwet_ac2_linear",
    "ac2_quadratic": "gwet_ac2",
    "alpha_nltk_definition": ALPHA,
    **{f"ICC({case},{form})": f"icc_{case}_{form}" for case in "123" for form in "1k"},
}


def long_table(given):
    if "raters_by_units" in given:
        units = zip(*given["raters_by_units"], strict=True)
    elif "confusion" in given:
        units = [
            (a, b)
            for a, row in enumerate(given["confusion"])
            for b, n in enumerate(row)
            for _ in range(n)
        ]
    elif "units_by_category_counts" in given:
        units = [
            [x for x, n in enumerate(row) for _ in range(n)]
            for row in given["units_by_category_counts"]
        ]
    else:
        units = given.get("units_by_raters") or given["units_by_votes"]
    rows = [(t, a, label) for t, unit in enumerate(units) for a, label in enumerate(unit)]
    return pd.DataFrame(rows, columns=["task", "rater", "label"])


def test_every_published_case(shared):
    cases = json.loads((shared / "reference/agreement-cases.json").read_text())["cases"]
    checked = set()
    for case in cases:
        given, expected = case["input"], dict(case["recomputed"])
        if "distance" in expected:
            masi = between_sets([given["a"], given["b"]], masi=True)
            assert masi.between([0], [1]) == pytest.approx(expected["distance"])
            checked.add(case["id"])
            continue
        expected.pop("alpha_dkpro_variant", None)
        for name in ("linear", "quadratic") if "declared_scale" in given else ():
            expected[name] = expected.pop(f"{name}_on_declared_scale")
        quoted = {k: v for k, v in case.get("published_not_recomputed", {}).items() if k in NAMES}
        for key, value in (expected | quoted).items():
            ordered = "linear" in key or "quadratic" in key
            level = (
                key
                if key not in NAMES
                else "interval"
                if "ICC" in key
                else "ordinal"
                if ordered
                else "nominal"
            )
            report = dissent.agreement(
                long_table(given), level=level, labels=given.get("declared_scale", ())
            )
            found = report.coefficients[NAMES.get(key, ALPHA)]
            assert found.value == pytest.approx(value, abs=5e-4 if key in quoted else 1e-8), (
                case["id"],
                key,
            )
            if interval := case.get("recomputed_ci95", {}).get(key):
                assert [found.low, found.high] == pytest.approx(interval, abs=1e-6), (
                    case["id"],
                    key,
                )
            checked.add(case["id"])
    assert len(checked) == len(cases) > 10


@pytest.mark.parametrize(
    ("name", "alpha"),
    [
        ("popquorn", 0.2865),
        ("md-agreement", 0.3587),
        ("hs-brexit", 0.3475),
        ("sbic", 0.7145),
        ("politeness", 0.4236),
        ("dynasent-sst", 0.5883),
        ("csc", 0.3506),
    ],
)
def test_the_alpha_of_each_public_data_set(shared, name, alpha):
    report = dissent.agreement(shared / "data" / name, only=[ALPHA])
    assert report.coefficients[ALPHA].value == pytest.approx(alpha, abs=6e-5)
