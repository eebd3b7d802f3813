"""Agreement, rounds, annotators and exports on a real project."""

import time

import pandas as pd

from tests.support.programs import Dissent


def test_reports_follow_each_sync(admin, people, manager, tmp_path):
    a, b = people[:2]
    tasks = [
        {"data": {"text": f"text {n}", "source": "new" if n > 7 else "old"}} for n in range(16)
    ]
    project, task_ids = admin.new_project(tasks, maximum_annotations=2)
    manager.connect(project, advise_only=True)
    dissent, labels = Dissent(manager.home.settings.home), ["Negative", "Positive"]
    for n, task in enumerate(task_ids):
        if n == 8:
            manager.sync(project)
            assert dissent.json("agreement", project)["coefficients"]["observed"]["value"] == 0.25
            dissent.run("round", project, "Guidelines v2")
            time.sleep(0.1)
        a.vote(task, labels[n % 2], lead_time=0.4)
        b.vote(task, labels[(n + (n < 6)) % 2], lead_time=9)
    assert list(manager.sync(project)["annotator_warnings"]) == [a.email]

    report = dissent.json("agreement", project, "--by", "pair", "--by-column", "source")
    assert report["coefficients"]["observed"]["value"] == 10 / 16
    assert [(r["name"], r["alpha"]["tasks"], r["verdict"]) for r in report["rounds"]] == [
        ("(start)", 8, None),
        ("Guidelines v2", 8, "rose"),
    ]
    assert [(g["name"], g["alpha"]["value"] == 1) for g in report["by_column"]["source"]] == [
        ("new", True),
        ("old", False),
    ]
    assert {report["by_pair"][0][key] for key in ("first", "second")} == {a.email, b.email}
    assert "exists" in dissent.error("round", project, "Guidelines v2")

    dissent.run("export", project, "--out", tmp_path / "labels.csv")
    exported = pd.read_csv(tmp_path / "labels.csv").set_index("task_id").flag.to_dict()
    assert exported == {i: task["data"]["dissent_flag"] for i, task in admin.tasks(project).items()}
