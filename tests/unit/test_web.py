import pytest

from dissent.web.app import create_app
from dissent.web.protocol import MOST_ANSWERED, Answers
from tests.support.stored import add_project


@pytest.fixture
def woken():
    return []


@pytest.fixture
def client(home, woken):
    add_project(home, 1)
    add_project(home, 2, serving={"sentiment": 4})

    def score(project_id, tasks):
        return [None if text == "slow" else len(text) / 10 for (text,) in tasks]

    return create_app(
        Answers(home, lambda p, train=False: woken.append((p, train)), score)
    ).test_client()


def predict(client, project, *tasks):
    rows = [{"data": {"text": task}} if isinstance(task, str) else task for task in tasks]
    return client.post("/predict", json={"project": f"{project}.1798191145", "tasks": rows}).json[
        "results"
    ]


def test_each_project_has_its_own_version_and_it_is_a_string(client):
    versions = [client.post("/setup", json={"project": f"{p}.17"}).json for p in (1, 2, 99)]
    assert [v["model_version"] for v in versions] == ["dissent-v0", "dissent-v4", "dissent-v0"]
    assert client.get("/versions").json == {"versions": ["dissent-v0", "dissent-v4"]}


def test_without_a_model_predict_gives_an_empty_answer_for_each_task(client):
    assert predict(client, 1, "a", "b") == predict(client, 99, "a", "b") == [[], []]


def test_a_prediction_scores_agreement_and_fills_only_the_read_only_control(client):
    older = {"data": {"text": "a"}, "predictions": [{"model_version": "dissent-v3"}]}
    answer, late, held = predict(client, 2, "abc", "slow", older)
    assert (answer["score"], answer["model_version"], late, held) == (0.7, "dissent-v4", [], [])
    [shown] = answer["result"]
    assert (shown["from_name"], shown["readonly"]) == ("dissent_disagreement", True)


def test_of_a_huge_request_the_rest_is_left_to_the_sync(client, woken):
    results = predict(client, 2, *["abc"] * 10_000)
    assert (len(results), sum(map(bool, results)), woken) == (10_000, MOST_ANSWERED, [(2, False)])


@pytest.mark.parametrize(
    "action", ["ANNOTATION_CREATED", "ANNOTATIONS_DELETED", "NEW_IN_2030", "START_TRAINING"]
)
def test_any_action_wakes_the_sync(client, woken, action):
    assert client.post("/webhook", json={"action": action, "project": {"id": 2}}).status_code == 200
    assert client.post("/webhook", json={"action": action}).status_code == 200
    client.post("/webhook", json={"action": action}, headers={"X-Dissent-Project": "1"})
    assert woken == [(project, action == "START_TRAINING") for project in (2, 1)]


@pytest.mark.parametrize(
    ("route", "body"),
    [
        ("/webhook", "{}"),
        ("/webhook", '{"action": 5}'),
        ("/webhook", "[]"),
        ("/webhook", "[" * 100_000),
        ("/setup", "not json"),
        ("/setup", '{"project": "99999999999999999999999"}'),
        ("/predict", '{"project": "2.1", "tasks": [1]}'),
        ("/predict", '{"tasks": []}'),
    ],
    ids=lambda value: value[:20],
)
def test_a_malformed_body_gets_400_with_the_cause(client, route, body):
    response = client.post(route, data=body)
    assert response.status_code == 400
    assert "must" in response.json["error"]


@pytest.mark.parametrize(
    ("route", "lists"), [("/webhook", 800_000), ("/setup", 800_000), ("/predict", 2_000_001)]
)
def test_a_body_that_would_swell_in_memory_gets_413(client, route, lists):
    assert client.post(route, data=f"[{'[],' * lists}[]]").status_code == 413
