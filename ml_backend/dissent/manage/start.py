"""Starting a project from earlier work: another project's models, or a model folder."""

import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np

from dissent.errors import DissentError, Option
from dissent.limits import LARGEST_ID
from dissent.manage.actions import ever_connected
from dissent.store.home import Home
from dissent.store.people import user_ids
from dissent.store.records import Project
from dissent.text import source_name
from dissent.training import registry, start
from dissent.training.model_folder import read_folder, save_trained, trained_model
from dissent.vote_model.guess import Guess
from dissent.vote_model.model import TextHead, VoteModel
from dissent.vote_model.trained import TrainedModel

_OPTION = Option("start_from")


def _offered(home: Home, project_id: int, source: str) -> dict[str, TrainedModel]:
    """Return the source's models, by their question where that is known."""
    if not (source.isdecimal() and len(source) < 11 and int(source) <= LARGEST_ID):
        return {"": _in_folder(home, Path(source).expanduser())}
    if int(source) == project_id:
        raise DissentError(_OPTION, f": {source} is this project's own id.")
    earlier = ever_connected(home, int(source))
    pairs = zip(earlier.questions, registry.servings(home, earlier), strict=True)
    if not (found := {question.control: x.model for question, x in pairs if x.model}):
        raise DissentError(_OPTION, f": project {source} has no model yet.")
    return found


def _in_folder(home: Home, folder: Path) -> TrainedModel:
    """Its annotators are those of ours who have the same email. A bare number could be anyone."""

    def build(described: dict[str, object], arrays: dict[str, object]) -> TrainedModel:
        if described.get("predicts") == "rates":
            raise DissentError(_OPTION, f": {folder} is a model of rates, and not of votes.")
        ids, people = user_ids(home), described["annotators"]
        assert isinstance(people, dict)
        described["annotators"] = {
            twin: [str(("@" in x and ids.get(x.casefold())) or f"?{x}") for x in names]
            for twin, names in people.items()
        }
        return trained_model(described, arrays)

    return read_folder(folder, build)


def _in_order(model: TrainedModel, labels: tuple[str, ...]) -> TrainedModel:
    """Return a model of unordered labels with those in another order, if it has the same ones."""
    scale, classes = model.card.scale, model.judged.classes
    theirs = [label.casefold() for label in scale.labels]
    is_bound = classes.ordered or classes.common is not None
    if is_bound or sorted(theirs) != sorted(map(str.casefold, labels)):
        return model
    order = np.array([theirs.index(label.casefold()) for label in labels])
    signals = np.append(order, len(order))
    expanded = np.concatenate([signals, len(signals) + order, len(signals) + len(order) + order])

    def moved(old: VoteModel) -> VoteModel:
        head = old.head
        if head:
            parts = head.projection[:, signals], head.offset[signals], head.limits[:, signals]
            head = TextHead(*parts, head.loadings[expanded][:, order])
        tables = {
            x: getattr(old, x)[..., order] for x in ("base", "task_effects", "effects", "habits")
        }
        return replace(old, head=head, **tables)

    guess: Guess | None = model.guess
    if guess and guess.predictor:
        guess = replace(
            guess, predictor=replace(guess.predictor, model=moved(guess.predictor.model))
        )
    card = replace(model.card, scale=replace(scale, labels=labels))
    predictor = replace(model.predictor, model=moved(model.predictor.model))
    return TrainedModel(card, predictor, moved(model.judged), guess=guess)


def earlier_models(home: Home, project: Project, source: str) -> dict[str, TrainedModel]:
    """Return a model for each question that has the same labels and kind of content as one."""
    offered, found = _offered(home, project.id, source), dict[str, TrainedModel]()
    controls = {question.control for question in project.questions}
    for each in project.each():
        name, labels = each.question.control, each.question.scale.labels
        # Among several, only the name tells which question a model with the same labels is for.
        is_only = len(offered) == 1 and not found and not offered.keys() & controls
        model = next(iter(offered.values())) if is_only else offered.get(name)
        if model and start.fits(model := _in_order(model, labels), each):
            found[name] = replace(model, left_out=None, by_profile=None, by_label={}, trust=None)
    if not found:

        def described(scale: str, fields: tuple[str, ...]) -> str:
            return f"[{scale}] on the fields [{', '.join(fields)}]"

        theirs = "; ".join(
            described(x.card.scale.describe(), x.card.fields) for x in offered.values()
        )
        ours = "; ".join(described(x.scale.describe(), x.fields) for x in project.questions)
        needs = "It needs the same labels and kinds of content, and among several the same name."
        raise DissentError(
            _OPTION, f": {source_name(source)} has {theirs}. This project has {ours}. {needs}"
        )
    return found


def keep(home: Home, project: Project, models: dict[str, TrainedModel]) -> None:
    """Copy them, so that nothing that becomes of their source matters."""
    for question in project.questions:
        path = start.folder(home, project.id, question.control)
        if question.control in models:
            save_trained(models[question.control], path)
        else:
            shutil.rmtree(path, ignore_errors=True)
