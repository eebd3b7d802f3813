"""What was released keeps working. Commit ab995dd wrote the fixtures, from simulated votes."""

import json
import tarfile

import pandas as pd
import pytest

from dissent.store.profiles import forgotten
from dissent.store.rounds import rounds_of
from dissent.store.tasks import StoredTasks
from tests.support.programs import ROOT, run_here
from tests.support.surface import surface

RELEASE = ROOT / "tests/fixtures/ab995dd"
KEPT = ("votes", "annotators", "flags", "extra_votes", "krippendorff_alpha", "audit", "profiles")


def recorded(name):
    return json.loads((RELEASE / name).read_text())


@pytest.fixture
def unpacked(tmp_path):
    with tarfile.open(RELEASE / "home.tar.gz") as archive:
        archive.extractall(tmp_path / "home", filter="data")


def released_keys(now, then):
    """Return a document without the keys that were added since."""
    return {k: released_keys(now[k], then[k]) for k in then} if isinstance(then, dict) else now


def check_it_is_whole(home, tmp_path):
    then, now = recorded("status.json"), json.loads(run_here("status", 1, "--json"))
    for key in KEPT:
        assert now[key] == (pytest.approx(then[key]) if "alpha" in key else then[key]), key
    assert now["model"]["versions"] == then["model"]["versions"]
    assert released_keys(now["model"]["card"], then["model"]["card"]) == then["model"]["card"]
    run_here("export", 1, "--out", tmp_path / "labels.csv")
    ours, released = (pd.read_csv(folder / "labels.csv") for folder in (tmp_path, RELEASE))
    # The release took these from a model of its own, and not from the one behind the flags.
    modelled = ["consensus", "confidence", *(name for name in ours if name.startswith("share_"))]
    assert (list(ours)[: released.shape[1]], now["goal"]) == (list(released), "label")
    kept = (
        table[list(released)].drop(columns=[*modelled, "flag_reason"]) for table in (ours, released)
    )
    pd.testing.assert_frame_equal(*kept)
    assert ours.label.equals(ours.consensus)
    assert (ours.consensus == released.consensus).mean() > 0.9
    stored = StoredTasks(home, home.project(1))
    assert sorted(each.votes is None for each in stored.overrides.read().values()) == [False, True]
    assert (list(rounds_of(home, 1)), len(forgotten(home))) == (["second"], 1)
    assert stored.project.undo.sampling == "Sequential sampling"


@pytest.mark.usefixtures("unpacked")
def test_its_home_opens_whole(request, tmp_path):
    check_it_is_whole(request.getfixturevalue("home"), tmp_path)


def test_its_backup_is_restored_whole(any_home, tmp_path):
    run_here("restore", RELEASE / "backup.tar.gz")
    check_it_is_whole(any_home, tmp_path)


@pytest.mark.usefixtures("unpacked")
def test_its_commands_options_routes_keys_and_columns_are_all_there(
    request, exported_encoder, tmp_path
):
    now = surface(request.getfixturevalue("home"), exported_encoder, tmp_path)
    gone = {
        where: set(names) - set(now[where]) for where, names in recorded("surface.json").items()
    }
    changed_default = {"commands": {"dissent replay --goal = label"}}
    assert {where: names for where, names in gone.items() if names} == changed_default
