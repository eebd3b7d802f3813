"""The main job, with a real Label Studio, Redis, encoder and Chromium, on hs-brexit."""

import numpy as np

from dissent.files.dataset import read_dataset
from dissent.files.label_configs import ready_config
from dissent.files.options import ReadOptions
from dissent.studio import loading
from dissent.studio.client import Studio
from tests.support import browser
from tests.support.programs import Dissent, wait_for


def test_the_live_loop(admin, people, shared, observed, redis_program, sharing_exports, tmp_path):
    a, b, c, d = people
    data = read_dataset(shared / "data/hs-brexit", ReadOptions())
    config = loading.label_config({"label": data.corpus}, ready_config("offensiveness"))
    project = loading.load_project(
        Studio(admin.url, admin.token), "hs-brexit", config, {"label": data.corpus}, data.test
    )
    source_id = dict(zip(admin.tasks(project), data.corpus.task_ids, strict=True))
    dissent = Dissent(sharing_exports(tmp_path / "home"), admin)

    with dissent.serving() as service:
        dissent.run("connect", project, "--retrain-votes", 8, "--audit-share", 0)
        dissent.run("roster", project, *(word for one in people for word in ("--add", one.email)))
        status = dissent.status_when(project, lambda s: s["model"]["version"] and s["up_to_date"])
        assert (status["votes"], dissent.json("status")["service"]["runner"]) == (
            5712,
            "RQ on a private Redis",
        )

        # The unseen tasks are ranked by their real controversy.
        unseen = {i: task for i, task in admin.tasks(project).items() if not task["annotations"]}
        truth = observed("hs-brexit")
        real = [truth[source_id[i]] for i in unseen]
        predicted = {i: task["data"]["dissent_disagreement"] for i, task in unseen.items()}
        scores = [task["predictions"][0]["score"] for task in unseen.values()]
        assert len(unseen) == 168
        assert np.corrcoef(list(predicted.values()), real)[0, 1] >= 0.4
        assert np.corrcoef(scores, real)[0, 1] <= -0.4

        # An annotator is served the most controversial one, with nothing ticked.
        with browser.logged_in(admin.url, a.email) as page:
            task = browser.start_labelling(page, project)["id"]
            assert predicted[task] == max(predicted.values())
            assert browser.ticked(page) == 0
            badge = page.locator("input[name=dissent_disagreement]")
            assert (badge.is_disabled(), float(badge.input_value())) == (True, predicted[task])
            page.locator(".lsf-choices input").first.click()
            with page.expect_response(
                lambda r: r.request.method == "POST" and "/annotations" in r.url
            ):
                page.get_by_role("button", name="Submit").first.click()
            page.goto(f"/projects/{project}/data?task={min(predicted, key=predicted.get)}")
            assert browser.ticked(page) == 0

        # Two accounts vote differently, and a third is served that task.
        b.vote(task, "1")
        wait_for(lambda: admin.task(project, task)["overlap"] == 3)
        dissent.status_when(project, lambda s: s["votes"] == 5714 and s["up_to_date"])
        assert admin.task(project, task)["data"]["dissent_flag"] == "needs_more"
        assert c.next_task(project) == task

        # New votes cause a retrain in the RQ worker.
        others = [i for i in unseen if i != task]
        for other in others[:6]:
            d.vote(other, "0")
        status = dissent.status_when(
            project, lambda s: len(s["model"]["versions"]) == 2 and s["up_to_date"]
        )
        assert (status["jobs"]["train"]["runner"], status["retrain"]["new_votes"]) == (
            "RQ worker",
            0,
        )
        still_open = [t for t in admin.tasks(project).values() if not t["is_labeled"]]
        versions = {task["predictions"][0]["model_version"] for task in still_open}
        assert versions == {admin.project(project)["model_version"]}

    # With the backend down, work goes on, and the votes arrive later.
    late = others[-1]
    a.vote(late, "0")
    b.vote(late, "1")
    assert d.next_task(project) is not None
    with dissent.serving(service.port):
        dissent.status_when(project, lambda s: s["votes"] == 5722 and s["up_to_date"])
        assert admin.task(project, late)["data"]["dissent_flag"] == "needs_more"
