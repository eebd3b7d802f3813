"""A manager finishes a project in Chromium, without a terminal. All its votes are simulated."""

import csv
import io
import zipfile

import numpy as np

from dissent.reports.status import project_status
from dissent.settings import Settings
from dissent.store.home import Home
from tests.e2e.test_first_day import go
from tests.support import browser
from tests.support.accounts import choice
from tests.support.programs import Dissent, wait_for

LABELS = ("Negative", "Positive")
CLEAR, SPLIT, ALONE, UNVOTED = 50, 24, 3, 6


def load(admin, sound, guesser):
    """Return a project, and the right answer of each of its tasks."""
    rng, rows = np.random.default_rng(0), []
    for n in range(CLEAR + SPLIT + ALONE + UNVOTED):
        votes = [(p, (n + (n >= CLEAR and i % 2)) % 2) for i, p in enumerate(sound)]
        votes = votes * (n < CLEAR + SPLIT) + [(guesser, rng.integers(2))] * (
            n < CLEAR + SPLIT + ALONE
        )
        notes = [
            {"completed_by": p.id, "result": choice(LABELS[v]), "ground_truth": False}
            for p, v in votes
        ]
        rows.append({"data": {"text": f"Review {n}", "ref": f"r{n}"}, "annotations": notes})
    project, ids = admin.new_project(rows, title="Reviews")
    return project, {task: LABELS[n % 2] for n, task in enumerate(ids)}


def invite(page, person):
    go(page, "Qualification")
    page.get_by_label("The email with which").fill(person.email)
    page.get_by_role("button", name="Invite with a link").click()
    return page.input_value("#address")


def served(page, act):
    with page.expect_response(lambda response: "id=next_task" in response.url) as reply:
        act()
    return reply.value.json().get("id")


def decisions(page):
    go(page, "Settings")
    with page.expect_download() as download:
        page.get_by_role("button", name="Download").click()
    with zipfile.ZipFile(download.value.path()) as archive:
        rows = list(csv.DictReader(io.TextIOWrapper(archive.open("labels.csv"), "utf-8-sig")))
        statement = " ".join(archive.read("statement.txt").decode().split())
    assert "Of 2 newcomers tested on known answers, 1 passed" in statement
    assert "The votes of 1 annotator were excluded" in statement
    assert all(row["ref"] == f"r{row['text'].split()[1]}" for row in rows)
    made = (row for row in rows if row["decided_by"])
    return {int(r["task_id"]): (r["label"] or r["label_source"], r["review_note"]) for r in made}


def test_a_manager_qualifies_excludes_reviews_and_hands_over(
    admin, people, exported_encoder, tmp_path
):
    guesser, careful, careless = (
        admin.sign_up(f"{n}@example.com") for n in ("guesser", "new1", "new2")
    )
    project, right = load(admin, people, guesser)
    dissent = Dissent(tmp_path / "home", admin, DISSENT_ENCODER=exported_encoder)

    def log_in(page):
        page.goto(f"/projects/{project}")
        page.keyboard.type(dissent.run("password").stdout)
        page.get_by_role("heading", name="Overview", level=1).wait_for()

    def settled():
        return dissent.status_when(project, lambda status: status["up_to_date"])

    with dissent.serving() as service, browser.opened(service.url, admin.url) as page:
        dissent.run("connect", project, "--max-votes", 4, "--audit-share", 0, "--no-routing")
        settled()
        log_in(page)

        # Known answers, a test, and two newcomers.
        go(page, "Qualification")
        browser.fits_every_width(page, "qualification")
        page.get_by_role("button", name="Use the ticked tasks").click()
        page.get_by_label("Tasks to qualify on").fill("4")
        page.get_by_role("button", name="Save").click()
        links = [invite(page, person) for person in (careful, careless)]
        known = {task["task_id"] for task in dissent.json("known", project)["known"]}

        # One has used "Label All Tasks" before. They follow their link, and reload.
        own = browser.another_window(page, admin.url, service.url)
        browser.log_in_without_a_page(own.context, admin.url, careful.email)
        own.goto("/projects/")
        own.evaluate("localStorage.setItem('dm:labelstream:mode', 'all')")  # What that button does.
        task = served(own, lambda: own.goto(links[0], wait_until="commit"))
        assert browser.ticked(own) == 0
        assert served(own, own.reload) == task
        for _ in range(4):
            assert (task in known, browser.ticked(own)) == (True, 0)
            assert not any(person.email in own.content() for person in people)
            data = careful.task(project, task)["data"]
            assert not any(label in str(data) for label in LABELS)
            own.get_by_text(f"Review {list(right).index(task)}", exact=True).last.wait_for()
            own.locator(".lsf-choices input").nth(LABELS.index(right[task])).click()
            browser.screenshot(own, "personal-stream")
            task = served(own, own.get_by_role("button", name="Submit").first.click)
        own.goto(f"{service.url}/projects/{project}")
        assert "/login" in own.url

        while isinstance(tab := careless.follow(links[1]), dict):
            while task := careless.next_in(tab):
                careless.vote(task, LABELS[1 - LABELS.index(right[task])])
        own.goto(links[1])
        own.get_by_text("You failed with 0 of 4 right").wait_for()
        browser.screenshot(own, "personal-failed")
        go(page, "Annotators")
        page.get_by_text("passed with 4 of 4 right").wait_for()
        browser.fits_every_width(page, "roster")

        # Exclude whoever guesses, after seeing the cost.
        page.locator("#warnings li", has_text="random").get_by_role(
            "link", name=guesser.email
        ).click()
        page.get_by_role("button", name="Exclude…").click()
        assert f"{CLEAR + SPLIT + ALONE} votes would stay" in page.locator("#cost").inner_text()
        browser.fits_every_width(page, "person")
        page.get_by_role("button", name="Exclude them").click()
        alone = list(right)[CLEAR + SPLIT]
        wait_for(lambda: not admin.task(project, alone)["is_labeled"])

        # The one who passed does what is left by their link, beside someone who has none.
        def work():
            if task := people[0].next_task(project):
                people[0].vote(task, right[task])
            if isinstance(tab := careful.follow(links[0]), dict):
                while task := careful.next_in(tab):
                    careful.vote(task, right[task])
            elif "left a task open" in tab and (task := careful.next_task(project)):
                careful.vote(task, right[task])
            return project_status(store, project)["finished"]

        store = Home(Settings(home=dissent.home))
        wait_for(work, 180)
        assert "need not come back" in careful.follow(links[0])
        assert not settled()["extra_votes"]["beyond_plan"]
        alpha = settled()["krippendorff_alpha"]

        # Review twenty tasks by keyboard.
        go(page, "Review")
        page.keyboard.type("The manager\n")
        made = {}
        for key in "12sd1" * 4:
            task = int(page.locator("#task").get_attribute("data-task"))
            if note := "Sarcasm" * (not made):
                browser.fits_every_width(page, "review")
                for press in ("2", "u"):  # A slip, which is undone.
                    with page.expect_navigation():
                        page.keyboard.press(press)
                page.keyboard.type(f"n{note}\n")
            with page.expect_navigation():
                page.keyboard.press(key)
            made[task] = (
                {"1": LABELS[0], "2": LABELS[1], "s": "ambiguous", "d": "dropped"}[key],
                note,
            )
        assert (len(made), decisions(page)) == (20, made)
        wait_for(lambda: admin.task(project, task)["data"].get("dissent_final") == LABELS[0])
        assert settled()["krippendorff_alpha"] == alpha
        dissent.run("backup", tmp_path / "backup.tar.gz")

    # All of it comes through a restore into a new home, and connecting again.
    dissent = Dissent(tmp_path / "restored", admin, DISSENT_ENCODER=exported_encoder)
    dissent.run("restore", tmp_path / "backup.tar.gz")
    dissent.run("disconnect", project)
    assert not any(
        k.startswith("dissent") for t in admin.tasks(project).values() for k in t["data"]
    )
    with dissent.serving(service.port), browser.opened(service.url) as page:
        dissent.run("connect", project)
        assert "did not pass" in careless.follow(links[1])
        wait_for(lambda: admin.task(project, task)["data"].get("dissent_final") == LABELS[0])
        log_in(page)
        assert decisions(page) == made
