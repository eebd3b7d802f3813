"""What training has in common for every kind of answer: what it can try, and its card."""

from dataclasses import dataclass, field

import numpy as np

from dissent.domain import Bools, Classes, ContentEncoder, Corpus, Estimate, Ints, Votes, held_out
from dissent.planning.audit import Audit
from dissent.progress import Progress
from dissent.vote_model.trained import NOT_READ, Card, HeldOut

MIN_TASKS = 10
"""With fewer voted tasks, nothing is fitted."""
MIN_JUDGING_TEXTS = 10
"""With fewer texts on either side of the hold-out, the text is not tried."""


@dataclass(frozen=True)
class Adaptive:
    """How the votes were collected, where doubtful tasks got more of them.

    Attributes:
        panel: The most votes that a task may get.
        audit: The tasks on which skill can still be measured.
        classes: Fixed in advance, so that they do not change as votes arrive.
        proven: The text has beaten the constant beyond luck before. Now it only has to beat it,
            since dropping it would strand the tasks that it let stop after one vote.
        shown: Someone will see its predictions, or follow its order. If not, a constant one need
            not be exact, and no first guess is fitted.
    """

    panel: int
    audit: Audit = field(default_factory=Audit)
    classes: Classes | None = None
    proven: bool = False
    shown: bool = True


def readable(corpus: Corpus, embedder: ContentEncoder, progress: Progress) -> Bools | None:
    """Return which tasks' content can be read, or None if none of its kind can."""
    if not corpus.fields or embedder.encoding.reads_nothing:
        return None
    if not embedder.encoding.media:
        return np.ones(len(corpus.texts), dtype=bool)
    embedder.fill(corpus.texts, progress)  # Some files may turn out to be unreadable.
    return embedder.is_cached(corpus.texts)


def untried(keys: Ints, votes: Votes, read: Bools | None) -> HeldOut:
    """Return the size of the hold-out. If the content cannot be tried on it, the gain says why."""
    held, known = held_out(keys), True if read is None else read
    n_held, n_rest = (len(np.unique(keys[side & known])) for side in (held, ~held))
    reason = None
    if read is None:
        reason = NOT_READ
    elif min(n_held, n_rest) < MIN_JUDGING_TEXTS:
        reason = (
            f"too few texts to test it ({n_held} held out, {n_rest} to fit on; "
            f"each needs {MIN_JUDGING_TEXTS})"
        )
    return HeldOut(n_held, int(held[votes.task].sum()), Estimate(reason=reason))


def card_of(
    corpus: Corpus, embedder: ContentEncoder, panel: int, scores: HeldOut, *, signal: bool
) -> Card:
    """Return the card of a model of some tasks, which each have a vote."""
    how = dict(vars(embedder.encoding))
    return Card(
        recipe="finetune" if len(embedder.tuned_on()) else "fast",
        encoder=how.pop("name"),
        fields=corpus.fields,
        scale=corpus.scale,
        panel=panel,
        tasks=corpus.votes.n_tasks,
        repeated_tasks=int((corpus.votes.per_task() > 1).sum()),
        votes=len(corpus.votes),
        signal=signal,
        held_out=scores,
        **how,
    )
