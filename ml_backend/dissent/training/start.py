"""What a project's models begin with: a zero-shot model's answers, and an earlier model."""

import hashlib
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from dissent.domain import Encoding
from dissent.errors import DissentError
from dissent.store.home import Home
from dissent.store.records import Project
from dissent.training.embeddings import Embedder
from dissent.training.model_folder import load_trained
from dissent.training.zero_shot import asking_of
from dissent.vote_model.guess import ZERO_SHOT, Guess
from dissent.vote_model.predictor import Predictor
from dissent.vote_model.start import Start
from dissent.vote_model.trained import TrainedModel


def folder(home: Home, project_id: int, control: str) -> Path:
    """Return where the copy of a question's earlier model is kept."""
    name = hashlib.blake2b(ascii(control).encode(), digest_size=6).hexdigest()
    return home.settings.home / "models" / str(project_id) / f"start-{name}"


@dataclass(frozen=True)
class Beginning:
    """One question's. Its models read the content by the `encoding`."""

    project: Project
    encoding: Encoding
    earlier: TrainedModel | None

    @property
    def _reader(self) -> Predictor | None:
        """The earlier model's way of reading content, if it works on these embeddings."""
        earlier = self.earlier
        if earlier is None:
            return None
        theirs = replace(earlier.card.encoding, asking=earlier.card.asking or self.encoding.asking)
        return earlier.reader if theirs == self.encoding else None

    @property
    def guess(self) -> Guess | None:
        """The order before there is any model."""
        return Guess(self._reader) if self._reader else ZERO_SHOT if self.encoding.asking else None

    @property
    def start(self) -> Start:
        """What to fit with."""
        known = self._reader or (self.earlier.predictor if self.earlier else None)
        return Start(known.model if known else None, self._reader is not None)


def beginning(home: Home, project: Project, encoder: str | None = None) -> Beginning:
    """Return that of the question in view. Unless told another, it keeps an earlier encoder."""
    question, earlier = project.question, None
    if project.options.start_from:
        with suppress(DissentError):  # Not every question has one.
            earlier = load_trained(folder(home, project.id, question.control))
    if earlier and not fits(earlier, project):
        earlier = None
    is_first = question.control == project.questions[0].control
    asking = asking_of(home.settings, question, project.options, is_first=is_first)
    usual = Embedder.of(home, project, encoder).encoding
    is_kept = earlier and earlier.reader and encoder in (None, earlier.card.encoder)
    encoding = earlier.card.encoding if earlier and is_kept else usual
    return Beginning(project, replace(encoding, asking=encoding.asking or asking), earlier)


def fits(model: TrainedModel, project: Project) -> bool:
    """Say whether a model is for the labels and the kind of content of the question in view."""
    card, question = model.card, project.question
    alike = replace(card.scale, level=question.scale.level) == question.scale
    return alike and (len(card.fields), card.media) == (len(question.fields), question.media)
