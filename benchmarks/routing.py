"""Whether tasks that need another group hear from it, in a live project.

Usage: python -m benchmarks.routing DATASET [links|queue]...

The data set must have two groups of annotators, who each voted on every task. Its training votes
are imported. Then a simulated annotator for each person submits their recorded votes on the test
tasks, all at once and one group four times as fast, until the project is finished. With `links`
they work by their personal links. With `queue` they press "Label All Tasks", and open their link
only when that has nothing for them.
"""

import re
import sys
import threading
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pandas as pd

from benchmarks.setting import PATIENCE, Setting, label_studio
from dissent.planning.flags import Flag
from dissent.reports.ending import ending
from dissent.settings import Settings
from dissent.store.home import Home
from dissent.store.tasks import StoredTasks
from tests.support.accounts import CONFIG, Account, choice
from tests.support.programs import Dissent

READING_SECONDS = (1.0, 4.0)


def work(
    account: Account, link: str, labels: dict, seconds: float, queue: int | None, over
) -> None:
    """Label until the project is over. `queue` is its id, for those who use its own queue."""
    tab = None
    while not over.is_set():
        task = (queue and account.next_task(queue)) or (tab and account.next_in(tab))
        if task:
            time.sleep(seconds)
            account.vote(task, labels[task], lead_time=seconds)
        elif not isinstance(tab := account.follow(link), dict):
            tab = None
            over.wait(3)


def run(setting: Setting, folder: Path, how: str) -> None:
    """Take one project to its end, and print who was heard."""
    tasks, votes, people = (
        pd.read_csv(folder / f"{n}.csv", dtype=str) for n in ("tasks", "votes", "annotators")
    )
    group, owner = people.set_index("annotator").iloc[:, 0], setting.owner
    accounts = {name: owner.sign_up(f"{how}-{name.lower()}@example.com") for name in group.index}
    recorded = votes.pivot(index="task_id", columns="annotator", values="label")

    def imported(task) -> list[dict]:
        each = recorded.loc[task.task_id].items() if task.split != "test" else ()
        return [
            {"completed_by": accounts[n].id, "result": choice(x), "ground_truth": False}
            for n, x in each
        ]

    options = "".join(f'<Choice value="{label}"/>' for label in sorted(set(votes.label)))
    config = re.sub(r"(<Choice [^>]*>)+", options, CONFIG)
    rows = [{"data": {"text": t.text}, "annotations": imported(t)} for t in tasks.itertuples()]
    project, ids = owner.new_project(rows, config)
    recorded = recorded.loc[tasks.task_id].set_axis(ids)[(tasks.split == "test").to_numpy()]
    dissent, over, flagged = Dissent(setting.folder / how, owner), threading.Event(), set()
    store = Home(Settings(home=dissent.home))
    with dissent.serving(), ThreadPoolExecutor(len(accounts)) as pool:
        dissent.run("connect", project, "--audit-share", 0, "--release-after", "1m")
        dissent.status_when(project, lambda status: status["up_to_date"], PATIENCE)
        links = {
            n: dissent.run("link", project, a.email).stdout.strip() for n, a in accounts.items()
        }
        pace = dict(zip(sorted(set(group)), READING_SECONDS, strict=True))
        queue, began = project if how == "queue" else None, time.monotonic()
        days = [
            pool.submit(work, a, links[n], recorded[n], pace[group[n]], queue, over)
            for n, a in accounts.items()
        ]
        try:
            while not ending(store, now := store.project(project))["finished"]:
                assert time.monotonic() - began < PATIENCE and not any(day.done() for day in days)
                flagged |= StoredTasks(store, now).states.read(flag=Flag.NEEDS_DIFFERENT).keys()
                time.sleep(0.5)
        finally:
            over.set()
            for day in days:
                day.result()

    heard, names = defaultdict(list), {account.id: name for name, account in accounts.items()}
    for task in (task for task in owner.tasks(project).values() if task["id"] in recorded.index):
        heard[task["id"]] = [group[names[each["completed_by"]]] for each in task["annotations"]]
    views = recorded.T.groupby(group).agg(lambda labels: labels.mode()[0])
    minutes, tally = (time.monotonic() - began) / 60, store.project(project).tally
    cast = sum(map(len, heard.values()))
    print(f"{how}: {cast} votes on {len(heard)} tasks in {minutes:.0f} minutes")
    print(f"  Most on a task: {max(map(len, heard.values()))}; not asked for: {tally.unasked}")
    for name, these in (
        ("Flagged", flagged),
        ("The groups differ", views.columns[views.nunique() > 1]),
    ):
        both = sum(len(set(heard[task])) > 1 for task in these)
        print(f"  {name}: {len(these)} tasks, of which {both} heard both groups", flush=True)


def main(dataset: str, *ways: str) -> None:
    """Run each way of working."""
    with label_studio() as setting:
        for how in ways or ("links", "queue"):
            run(setting, Path(dataset), how)


if __name__ == "__main__":
    main(*sys.argv[1:])
