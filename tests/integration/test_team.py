"""Simulated teams against `dissent serve`, on SQLite. The manager and a stranger never vote."""

import pytest

from dissent.settings import Settings
from dissent.store.home import Home
from tests.support.programs import Dissent, wait_for
from tests.support.stories import QUICK, check_the_end, mixed_team, recorded_votes, texts
from tests.support.team import Team, Worker


@pytest.fixture
def dissent(admin, exported_encoder, tmp_path):
    return Dissent(
        tmp_path / "home", admin, DISSENT_ENCODER=exported_encoder, DISSENT_SYNC_SECONDS="2"
    )


@pytest.fixture
def store(dissent):
    return Home(Settings(home=dissent.home))


def test_a_team_goes_from_the_first_vote_through_an_outage_and_an_import_to_the_end(
    admin, people, dissent, store
):
    admin.sign_up("stranger@example.com")
    project, task_ids = admin.new_project(texts(40))
    team = mixed_team(admin, project, task_ids, people)
    with dissent.serving() as service:
        dissent.run("connect", project, "--budget", 20, *QUICK)
        team.work_until(lambda: team.votes >= 18, 120)
    team.work_until(lambda: team.votes >= 26, 60)
    with dissent.serving(service.port):
        team.learn(recorded_votes(admin.add_tasks(project, texts(10, 40))))
        # Until a sync has seen an import, nothing can stop Label Studio from passing it over.
        wait_for(lambda: store.project(project).tally.tasks == 50)
        team.finish(store, 240)
        status, _ = check_the_end(admin, store, project, team, 20, slack=team.collisions())
    assert (len(team.abandoned), team.skipped > 0, team.extra_votes() >= 15) == (1, True, True)
    assert status["model"]["version"]
    listed = {person["email"] for person in status["roster"]["people"]}
    assert listed == {person.email for person in people}


@pytest.mark.parametrize(("size", "overlap", "tasks"), [(2, 1, 20), (3, 3, 16)])
def test_a_small_team_comes_to_an_end(admin, people, dissent, store, size, overlap, tasks):
    project, task_ids = admin.new_project(texts(tasks), maximum_annotations=overlap)
    team = Team(admin, project, recorded_votes(task_ids), list(map(Worker, people[:size])), 0.3)
    with dissent.serving():
        dissent.run("connect", project, "--max-votes", 4)
        team.finish(store, 180)
        _, flags = check_the_end(admin, store, project, team, 1000, overlap)
        split = {task for task, votes in team.cast.items() if len(set(votes)) > 1}
        assert {task for task, flag in flags.items() if flag == "contested"} == split != set()
        assert set(flags.values()) == {"contested", "settled"}

        admin.sign_up(f"latecomer{size}@example.com")
        assert "Finished" in dissent.run("sync", project).stdout
