"""All that programs can rely on: commands, options, routes, JSON keys, columns and metrics."""

import csv
import inspect
import json
import re

import typer

import dissent
from dissent.cli.main import app
from dissent.settings import Settings
from tests.support.programs import run_here
from tests.support.visitor import Visitor

PAGES = ("", "/tasks", "/tasks/1", "/agreement", "/annotators", "/model", "/settings")


def options(command, name="dissent"):
    """Yield each option with its default and choices, and each argument with its place."""
    arguments = [p for p in command.params if p.param_type_name == "argument"]
    for p in command.params:
        words = [f"argument {arguments.index(p)}"] if p in arguments else p.opts + p.secondary_opts
        yield from (f"{name} {word} = {p.default}" for word in words)
    listed = re.findall(r"(--[\w-]+) [\[<](\S+\|\S+)[\]>]", run_here(*name.split()[1:], "--help"))
    yield from (f"{name} {word} {each}" for word, choices in listed for each in choices.split("|"))
    for word, each in getattr(command, "commands", {}).items():
        yield from options(each, f"{name} {word}")


def keys(value, path=""):
    """Yield the path and type of everything in a JSON document. Numbers as keys are data."""
    if isinstance(value, dict):
        for key, each in value.items():
            yield from keys(each, f"{path}.{'*' if re.search('^[0-9]+$|@', key) else key}")
    for each in value if isinstance(value, list) else ():
        yield from keys(each, f"{path}[]")
    yield path


def columns(path):
    with path.open(encoding="utf-8-sig") as file:
        return [f"{place} {name}" for place, name in enumerate(next(csv.reader(file)))]


def python_names():
    for name in dissent.__all__:
        found = getattr(dissent, name)
        yield from (f"{name}.{member}" for member in vars(found) if member[0] != "_")
        if name != "DissentError":
            yield from (f"{name}({each})" for each in inspect.signature(found).parameters)


def surface(home, encoder, folder):
    """Return sorted names by where they appear. The home must have a project 1 with a model."""
    visitor, votes, model = Visitor(home), folder / "votes.csv", folder / "model"
    visitor.log_in()
    found = {
        "commands": options(typer.main.get_command(app)),
        "python": python_names(),
        "settings": Settings.model_fields,
        "routes": [f"{m} {r.rule}" for r in visitor.app.url_map.iter_rules() for m in r.methods],
        "metrics": re.findall(r"# TYPE (.*)", visitor.client.get("/metrics").text),
        "GET /api/projects": keys(visitor.client.get("/api/projects").json),
        **{f"GET /api/projects/1{page}": keys(visitor.json(page)) for page in PAGES},
    }
    run_here("export", 1, "--table", "votes", "--out", votes)
    run_here("train", votes, "--encoder", encoder, "--out", model)
    found["model.json"] = keys(json.loads((model / "model.json").read_text()))
    places = {"VOTES": votes, "MODEL": model, "ENCODER": encoder, "OUT": folder / "out"}

    def run(command, *more):
        return run_here(*(places.get(word, word) for word in command.split()), *more)

    for command in (
        "status",
        "status 1",
        "agreement 1 --by label --by pair --by time",
        "annotators 1 --price 1",
        "profiles list",
        "profiles report 1",
        "plan 1 --price 1",
        "replay VOTES --no-text --cold-start --out OUT",
        "evaluate VOTES --encoder ENCODER",
        "explain MODEL --text fine --samples 5",
    ):
        found[command] = keys(json.loads(run(command, "--json")))
    for command in (
        "export 1",
        "export 1 --table votes",
        "export VOTES",
        "predict MODEL VOTES",
        "simulate MODEL VOTES",
    ):
        run(command, "--out", folder / "table.csv")
        found[command] = columns(folder / "table.csv")
    found |= {f"replay {path.name}": columns(path) for path in sorted(places["OUT"].glob("*.csv"))}
    return {where: sorted(set(names)) for where, names in found.items()}
