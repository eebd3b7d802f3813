"""Choosing between the model of votes and the paper's regression. Nothing else knows of both."""

from dataclasses import replace
from pathlib import Path
from typing import Any, Protocol

from dissent.choices import Inputs, Method, Recipe, Setup, TrainLimits
from dissent.encoders.naming import usual_encoding
from dissent.errors import DissentError
from dissent.files.dataset import read_dataset
from dissent.files.how_read import HowRead
from dissent.files.options import ReadOptions
from dissent.files.shapes.sources import open_votes
from dissent.files.table import Table
from dissent.files.tasks import origin_of
from dissent.paper import training as paper
from dissent.paper.model import RateModel
from dissent.paper.tables import holds_rates, read_rates
from dissent.progress import Progress, silent
from dissent.store.home import Home
from dissent.training.datasets import Evaluation, VoteTrainer
from dissent.training.model_folder import read_folder, trained_model
from dissent.training.predictors import DisagreementModel, VotePredictor
from dissent.training.running import text_notices


class Trainer(Protocol):
    """Data that was read for a method."""

    def train(self, progress: Progress = silent) -> DisagreementModel:
        """Train on everything but the test tasks."""

    def evaluate(self, progress: Progress = silent, *, curve: bool = True) -> Evaluation:
        """Train, then score on the test tasks. Only `fast` on votes has a learning curve."""


def read_trainer(
    home: Home, source: Path | Table, options: ReadOptions, method: Method
) -> tuple[Trainer, list[str], HowRead | None]:
    """Read votes or rates. Return also what the user should know, and how votes were read."""
    origin = origin_of(source)
    if isinstance(source, Path) and not source.is_dir():
        source = open_votes(source, options)
    _check(method, on_rates=holds_rates(source))
    encoding = usual_encoding(method.encoder or home.settings.encoder, "float32")
    encoding = replace(encoding, whole_text=method.recipe is not Recipe.PAPER)
    if holds_rates(source):
        examples = read_rates(source, options, method.setup.target)
        notices = text_notices(encoding, examples.texts)
        return paper.RateTrainer(home, method, examples), notices, None
    data = replace(read_dataset(source, options), origin=origin)
    encoding = replace(encoding, media=data.corpus.media)
    if data.corpus.media and method.recipe is Recipe.PAPER:
        raise DissentError("The paper's recipe reads only texts. Name them with --text-column.")
    notices = [*data.said, *text_notices(encoding, data.corpus.texts)]
    if method.setup.inputs is Inputs.TEXT:
        try:
            data.profiles()
        except DissentError as error:  # They are optional, so training goes on.
            data = replace(data, folder=None)
            notices.append(f"Training without profiles. {error}")
    if method.recipe is Recipe.PAPER:
        return paper.on_votes(home, method, data), notices, data.read
    return VoteTrainer(home, method, data), notices, data.read


def load_model(folder: Path) -> DisagreementModel:
    """Read a model folder of any recipe."""

    def build(described: dict[str, Any], arrays: dict[str, Any]) -> DisagreementModel:
        if described.get("predicts") == "rates":
            return RateModel.read(described, arrays)
        return VotePredictor(trained_model(described, arrays))

    return read_folder(folder, build)


def _check(method: Method, *, on_rates: bool) -> None:
    recipe, setup = method.recipe, method.setup
    if on_rates and recipe is Recipe.FINETUNE:
        raise DissentError("The finetune recipe needs single votes. For rates, use fast or paper.")
    if method.zero_shot_labels and not method.zero_shot_question:
        raise DissentError("--zero-shot-labels needs --zero-shot-question.")
    if method.zero_shot_question and (on_rates or recipe is Recipe.PAPER):
        raise DissentError(
            "--zero-shot-question needs single votes, and the recipe fast or finetune."
        )
    if on_rates and setup.inputs is not Inputs.TEXT:
        raise DissentError("A table of rates has no annotators, so --inputs can only be text.")
    if not on_rates and recipe is not Recipe.PAPER and setup != Setup():
        raise DissentError("--target, --inputs and the like need --recipe paper.")
    if recipe is Recipe.FAST and method.limits != TrainLimits():
        raise DissentError("--layers, --epochs and the like need --recipe finetune or paper.")
    if setup.inputs is Inputs.TEXT and setup != Setup(
        setup.target, split_by_vote=setup.split_by_vote
    ):
        raise DissentError("The options for profiles need --inputs profiles or both.")
