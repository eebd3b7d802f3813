"""Ground truth, known answers and votes that were saved over: live, and in Label Studio's export."""

import json
import time

import pandas as pd

from tests.support.accounts import choice
from tests.support.programs import run_here
from tests.support.stored import tasks_of


def exported(source, out, *options):
    run_here("export", source, "--out", out, *options)
    return pd.read_csv(out).set_index("task_id")[["votes", "label", "label_source", "ref"]]


def test_a_project_and_its_export_are_read_alike(admin, people, manager, tmp_path):
    a, b, c, _ = people
    imported = [{"completed_by": c.id, "result": choice("Negative")}]  # Marked, by default.
    rows = [{"data": {"text": f"Case {n}", "ref": f"r{n}"}} for n in range(5)]
    rows[1]["annotations"], rows[2]["data"]["gold"] = imported, "positive"
    project, ids = admin.new_project(rows)
    overruled, _, _, seen, unseen = ids
    own = {task: a.vote(task, "Negative") for task in ids[:4]}
    b.vote(overruled, "Negative")
    manager.connect(project, budget=0)
    before = manager.sync(project)["krippendorff_alpha"]
    admin.vote(overruled, "Positive", ground_truth=True)
    assert manager.sync(project)["krippendorff_alpha"] == before
    assert admin.task(project, overruled)["data"]["dissent_final"] == "Positive"

    def both(*options):
        (tmp_path / "export.json").write_bytes(admin.download(project, "JSON"))
        sources = (project, ()), (tmp_path / "export.json", options)
        live, file = (exported(source, tmp_path / "l.csv", *more) for source, more in sources)
        pd.testing.assert_frame_equal(live, file.sort_index())
        scores = [
            sorted((p["gold_tasks"], p["accuracy"]["value"] or 0) for p in found["annotators"])
            for source, more in sources
            for found in [json.loads(run_here("annotators", source, "--json", *more))]
        ]
        assert scores[0] == scores[1]
        return live.values[:3, :3].tolist(), scores[0][-1]

    assert both() == (
        [
            [2, "Positive", "ground_truth"],
            [2, "Negative", "consensus"],
            [1, "Positive", "known_answer"],
        ],
        (3, 1 / 3),
    )
    for rule, row, expected in (("final", 1, [1, "Negative", "ground_truth"]), ("vote", 0, [3])):
        manager.connect(project, ground_truth=rule)
        manager.sync(project)
        assert both("--ground-truth", rule)[0][row][: len(expected)] == expected

    own[unseen] = a.vote(unseen, "Negative")
    time.sleep(1)
    for task in (seen, unseen):
        b.call("PATCH", f"/api/annotations/{own[task]}/", {"result": choice("Positive")})
    for _ in range(2):  # The second time, every task is read again.
        warnings = manager.sync(project)["warnings"]
        assert {vote for vote in manager.votes(project) if vote[0] >= seen} == {
            (seen, a.id, "Negative"),
            (seen, b.id, "Positive"),
            (unseen, b.id, "Positive"),
        }
        manager.home.update_project(project, pulled_until=None)
    assert f"{b.email} saved over the vote of {a.email} on task {seen}" in " ".join(warnings)
    (tmp_path / "export.json").write_bytes(admin.download(project, "JSON"))
    run_here("export", tmp_path / "export.json", "--table", "votes", "--out", tmp_path / "v.csv")
    assert pd.read_csv(tmp_path / "v.csv").set_index("task_id").annotator[unseen] == b.id


def test_checks_are_mixed_into_the_ordinary_queue_outside_the_budget(admin, people, manager):
    a, b = people[:2]
    rows = [
        {"data": {"text": f"Case {n}"} | ({"gold": "Positive"} if n < 3 else {})} for n in range(12)
    ]
    project, ids = admin.new_project(rows)
    before = admin.setup_of(project)
    manager.connect(project, team=[a, b], budget=0, check_share=0.25)
    manager.sync(project)
    served = []
    while task := a.next_task(project):
        a.vote(task, "Negative")
        served.append(task in ids[:3])
        status = manager.quick_pass(project)
    assert served == [False, False, False, True] * 2 + [False] * 3
    assert (status["votes"], status["not_votes"], status["extra_votes"]["cast"]) == (
        9,
        {"check": 2},
        0,
    )
    assert (status["open_tasks"], len(tasks_of(manager.home, project).answers())) == (0, 11)
    manager.disconnect(project)
    assert [t[:2] for t in admin.setup_of(project)["tasks"].values()] == [
        t[:2] for t in before["tasks"].values()
    ]
