"""From the survey to the right person's tab, with real accounts, Redis and Chromium.

The history is simulated: on these reviews one camp is far more negative than the other.
"""

import re
from dataclasses import replace

import numpy as np

from dissent.domain.votes import Votes
from dissent.studio import loading
from dissent.studio.client import Studio
from tests.support import browser
from tests.support.accounts import CONFIG, answer
from tests.support.programs import Dissent, wait_for

CAMPS = ("Liberal", "Conservative")
UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")


def load_history(admin, sample, folder):
    rng, corpus = np.random.default_rng(0), sample.corpus.of_tasks(np.arange(360) < 160)
    rows = [
        (task, f"camp{p}", float(lean + (2.5, -2.5)[p % 2] + rng.logistic() > 0))
        for task, lean in enumerate(rng.normal(size=150))
        for p in rng.permutation(8)[:5]
    ]
    votes = replace(Votes.from_rows(rows, 160), labels=corpus.scale.names())
    studio, left_open = Studio(admin.url, admin.token), np.arange(160) >= 150
    project = loading.load_project(
        studio, "Reviews", CONFIG, {"label": replace(corpus, votes=votes)}, left_open
    )
    people = "".join(f"camp{p}@votes.example.com,{CAMPS[p % 2]}\n" for p in range(8))
    (folder / "people.csv").write_text(f"email,politics\n{people}")
    return project, [i for i, task in admin.tasks(project).items() if not task["annotations"]]


def test_a_task_reaches_the_viewpoint_that_it_lacks(
    admin, people, sample, exported_encoder, redis_program, tmp_path
):
    a, b, c, d = people
    project, (task, second, *_) = load_history(admin, sample, tmp_path)
    dissent = Dissent(tmp_path / "home", admin, DISSENT_ENCODER=exported_encoder)
    before = admin.setup_of(project)["tabs"]

    def shown(task, column):
        return admin.task(project, task)["data"].get(f"dissent_{column}")

    def profiles_are(*accounts):
        listed = dissent.json("profiles", "list")["people"]
        return [e for e in listed if "votes" not in e] == [x.email for x in accounts]

    with dissent.serving() as service:
        dissent.run("profiles", "import", tmp_path / "people.csv")
        link = dissent.run("profiles", "survey").stdout.splitlines()[1].strip()
        survey = int(link.split("/")[-2])
        dissent.run("connect", project, "--audit-share", 0)
        dissent.run("roster", project, *(word for one in people for word in ("--add", one.email)))
        a.vote(next(iter(admin.tasks(survey))), answer(politics=CAMPS[0], gender="Non-binary"))
        wait_for(lambda: profiles_are(a))
        dissent.run("sync", project)

        # One camp votes, and then someone of the other answers the survey.
        a.vote(task, "Positive")
        a.vote(second, "Positive")
        with browser.logged_in(admin.url, c.email) as page:
            page.goto(link)
            page.get_by_text("May your answers be stored").wait_for()
            assert not page.get_by_text("Political leaning").is_visible()
            page.get_by_text("Yes", exact=False).first.click()
            for choice in (CAMPS[1], "50-59"):
                page.get_by_text(choice).first.click()
            browser.screenshot(page, "survey")
            with page.expect_response(
                lambda r: r.request.method == "POST" and "/annotations" in r.url
            ):
                page.get_by_role("button", name="Submit").first.click()

            wait_for(lambda: shown(task, "for") == f"user {c.id}")
            assert shown(task, "flag") == "needs_different"
            assert task in c.tab_tasks(project, f"For you: {c.email}")
            page.goto(f"/projects/{project}/data")
            page.get_by_text(f"For you: {c.email}").click()
            page.get_by_text("People who may see it differently").first.wait_for()
            browser.screenshot(page, "for-you")

        # A request that is not answered passes to another of that camp.
        d.vote(next(iter(admin.tasks(survey))), answer(politics=CAMPS[1]))
        dissent.run("connect", project, "--reroute-after", "1s")
        wait_for(lambda: shown(task, "for") == f"user {d.id}")
        assert task in d.tab_tasks(project, f"For you: {d.email}")
        assert task not in c.tab_tasks(project, f"For you: {c.email}")

        # Only that camp's vote clears the flag.
        admin.vote(task, "Positive")
        dissent.run("sync", project)
        assert shown(task, "flag") == "needs_different"
        d.vote(task, "Negative")
        wait_for(lambda: shown(task, "flag") != "needs_different" and shown(task, "for") == "")

        readable = (b.everything(project, survey) + service.log.read_text()).casefold()
        assert "needs_different" in readable
        readable = UUID.sub("", readable)  # Label Studio's random ids can hold "50-59".
        answers = (*CAMPS, "non-binary", "50-59", "politics")
        assert [word for word in answers if word.casefold() in readable] == []
        politics = dissent.json("profiles", "report", project)["attributes"][-1]
        assert (politics["attribute"], politics["used"]) == ("politics", True)

        # With both gone, nobody fits, and the manager is told whom to recruit.
        for person in (c, d):
            dissent.run("profiles", "forget", person.email)
        assert profiles_are(a)
        assert "people whose politics is 'conservative'" in dissent.run("sync", project).stdout
        assert c.tab_tasks(project, f"For you: {c.email}") == []
    dissent.run("disconnect", project)
    assert admin.setup_of(project)["tabs"] == before
