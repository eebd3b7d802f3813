"""The model of votes, from which disagreement, flags and priorities are all derived.

A vote's log-odds over the classes are the sum of three parts:

    what the text says + the task's effect + the annotator's effect

The task effect is what the text does not reveal. It is one of a fixed set of equally likely
points, shared by everyone who votes on the task, so each vote says something about the next.

Each annotator also has a chance of guessing: of voting by habit, whatever the task.
"""

from dataclasses import dataclass

import numpy as np

from dissent.domain import Classes, Floats

USUAL_GUESS_RATE = 0.02


@dataclass(frozen=True)
class TextHead:
    """Turns embeddings into log-odds for each class, by way of a few linear signals.

    Attributes:
        projection: Embedding to signals: one for each class, then one for disagreement.
        limits: The lowest and highest signals met in fitting. Odd texts are clipped to them.
        loadings: From `expand(signals)` to log-odds.
    """

    projection: Floats
    offset: Floats
    limits: Floats
    loadings: Floats

    def signals(self, embeddings: Floats) -> Floats:
        """Return one row of signals for each task."""
        signals = embeddings @ self.projection.astype(np.float32) + self.offset
        return np.clip(signals, self.limits[0], self.limits[1])


def expand(signals: Floats) -> Floats:
    """Add products of signals, so that a divisive text can flatten or bend the label odds."""
    labels, divisive = signals[:, :-1], signals[:, -1:]
    return np.hstack([signals, 4 * labels * divisive, 2 * labels * np.abs(labels)])


@dataclass(frozen=True)
class VoteModel:
    """P(label | task, annotator).

    Attributes:
        base: Log-odds of each class for an average text.
        task_effects: The points that a task's effect may take, one in each row.
        effects: Each annotator's log-odds. A stranger's are zero.
        activity: How many votes each annotator cast, which sets how often panels include them.
        guess_rates: Each annotator's chance of guessing. A stranger's is `USUAL_GUESS_RATE`.
        habits: The chance of each class when they guess.
        head: None for a model that does not read the text.
    """

    classes: Classes
    base: Floats
    task_effects: Floats
    annotators: tuple[str, ...]
    effects: Floats
    activity: Floats
    guess_rates: Floats
    habits: Floats
    head: TextHead | None = None

    def signals(self, n_tasks: int, embeddings: Floats | None = None) -> Floats:
        """Return what each text says. Without embeddings or a head, all texts are average."""
        if self.head is None or embeddings is None:
            return np.zeros((n_tasks, len(self.classes) + 1))
        return self.head.signals(embeddings)

    def text_logits(self, signals: Floats) -> Floats:
        """Return each task's log-odds before any vote."""
        if self.head is None:
            return np.tile(self.base, (len(signals), 1))
        return self.base + expand(signals) @ self.head.loadings

    def voters(self, names: tuple[str, ...]) -> tuple[Floats, Floats, Floats]:
        """Return the named annotators' effects, guess rates and habits."""
        index, size = {name: i for i, name in enumerate(self.annotators)}, len(self.classes)
        rows = [index.get(name, -1) for name in names]
        usual = self.habits.mean(axis=0) if self.annotators else np.full(size, 1 / size)
        return (
            np.vstack([self.effects, np.zeros(size)])[rows],
            np.append(self.guess_rates, USUAL_GUESS_RATE)[rows],
            np.vstack([self.habits, usual])[rows],
        )
