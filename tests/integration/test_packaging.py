"""Dissent as users install it, and under `label-studio-ml`, against a real Label Studio."""

import os
import shutil
import signal
import subprocess
import sys
import sysconfig
import venv

import httpx
import psutil
import pytest

from dissent.studio.local import free_port
from tests.support.accounts import choice
from tests.support.programs import ROOT, Dissent, answers, is_alive, wait_for

SOURCES = (
    "pyproject.toml",
    "README.md",
    "LICENSE",
    ".gitignore",
    "ml_backend",
    "label_configs",
    "plugin",
)


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    folder = tmp_path_factory.mktemp("repository")
    for name in SOURCES:
        (shutil.copytree if (ROOT / name).is_dir() else shutil.copy)(ROOT / name, folder / name)
    git = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.com"]
    for step in (["init", "-q"], ["add", "."], ["commit", "-qm", "Sources"]):
        subprocess.run([*git, *step], cwd=folder, check=True)
    return folder


def test_an_installed_package_runs_the_main_job_outside_the_checkout(
    admin, people, repository, tmp_path, monkeypatch
):
    """pip builds a wheel from what git has, so this finds a file that either leaves out."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("PYTHONPATH", raising=False)
    venv.create("env", symlinks=True)
    pip, wanted = [sys.executable, "-m", "pip", "--quiet"], f"git+{repository.as_uri()}"
    subprocess.run([*pip, "--python", "env/bin/python", "install", "--no-deps", wanted], check=True)
    # The libraries are borrowed. A folder that is added this way does not bring the checkout.
    [packages] = tmp_path.glob("env/lib/*/site-packages")
    (packages / "libraries.pth").write_text(sysconfig.get_path("purelib"))
    where = subprocess.check_output(
        ["env/bin/python", "-c", "import dissent; print(dissent.__file__)"], text=True
    )
    assert where.startswith(str(packages))

    dissent = Dissent(tmp_path / "home", admin)
    dissent.program = str(tmp_path / "env/bin/dissent")
    dissent.run("configs", "--out", "copies")
    for name in ("label_configs", "plugin"):
        assert sorted(os.listdir(f"copies/{name}")) == sorted(os.listdir(ROOT / name))  # noqa: PTH208
    vote = {
        "completed_by": people[0].id,
        "result": choice("Negative", "sentiment"),
        "ground_truth": False,
    }
    tasks = [{"data": {"text": f"text {n}"}, "annotations": [vote]} for n in range(12)]
    project, _ = admin.new_project(
        tasks, (tmp_path / "copies/label_configs/sentiment.xml").read_text()
    )
    with dissent.serving() as service:
        dissent.run("connect", project, "--min-votes", 2, "--budget", 1)
        assert "dissent-v1" in dissent.run("sync", project).stdout
        assert people[1].next_task(project) is not None
        assert all(
            httpx.get(service.url + path).is_success for path in ("/login", "/static/live.js")
        )
    dissent.run("report", project, "--out", "report.html")


def test_label_studio_ml_connects_predicts_retrains_and_serves_the_next_task(
    admin, people, sample_project, exported_encoder, tmp_path
):
    pytest.importorskip("label_studio_tools")
    project, port, secret = sample_project(), free_port(), "a-secret-for-this-test"
    dissent = Dissent(
        tmp_path / "home", admin, DISSENT_ENCODER=exported_encoder, DISSENT_SECRET=secret
    )
    path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
    url, log = f"http://127.0.0.1:{port}", tmp_path / "log"

    with log.open("w") as output:
        server = psutil.Popen(
            ["label-studio-ml", "start", "ml_backend", "--port", str(port)],
            cwd=ROOT,
            env=os.environ | dissent.variables | {"PATH": path},
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
    try:
        wait_for(lambda: answers(f"{url}/health"))
        dissent.run("connect", project, "--retrain-votes", 1, "--budget", 0)
        dissent.status_when(project, lambda s: s["model"]["version"] and s["up_to_date"])
        client = httpx.Client(base_url=url, auth=("dissent", secret), timeout=100)
        body = {
            "project": f"{project}.1",
            "tasks": [{"data": {"text": "The soup was new."}}],
            "params": 7,
        }
        reply = client.post("/predict", json=body).json()
        assert (reply["model_version"], 0.5 < reply["results"][0]["score"] < 1) == (
            "dissent-v1",
            True,
        )
        too_long = body | {"tasks": [{"data": {"text": "x" * 2_000_001}}]}
        refused = [
            client.post("/predict", json=too_long),
            client.post("/webhook", json={}),
            httpx.post(f"{url}/setup", json=body),
        ]
        assert [(each.status_code, *each.json()) for each in refused] == [
            (422, "error"),
            (400, "error"),
            (401, "error"),
        ]

        people[0].vote(people[0].next_task(project), "Positive")
        dissent.status_when(project, lambda s: len(s["model"]["versions"]) == 2 and s["up_to_date"])
        # With the backend as the project's model, Label Studio asks it before each task.
        admin.call("PATCH", f"/api/projects/{project}/", {"model_version": "Dissent"})
        assert people[1].next_task(project) is not None
        assert [b["model_version"][:9] for b in admin.get("/api/ml/", project=project)] == [
            "dissent-v"
        ]
    finally:
        family = [server, *server.children(recursive=True)]
        os.killpg(server.pid, signal.SIGINT)  # As a terminal does on Ctrl-C.
        wait_for(lambda: not any(map(is_alive, family)), 30)
        print(log.read_text())
    assert "Traceback" not in log.read_text()
