"""The zero-shot model: an instruction-tuned T5 that is asked a question, and must choose a label.

Once it is exported, this needs neither torch nor transformers.
"""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from pathlib import Path

import numpy as np
from scipy import special
from tokenizers import Tokenizer

from dissent.domain import Floats, Ints
from dissent.domain.encoding import Asking
from dissent.encoders.encoder import opening
from dissent.encoders.exports import exported
from dissent.encoders.naming import asked_fingerprint, cores
from dissent.encoders.quantised import GRAPH, TOKENIZER, WORDS, one_thread_session
from dissent.errors import DissentError

ANSWERS, DISTANCES = "answers.npy", "distances.npy"
TEXT_TOKENS, QUESTION_TOKENS, LABEL_TOKENS = 192, 256, 24
"""Of a longer text, only the opening is read. The others are the most that can be asked."""
REACH = TEXT_TOKENS + QUESTION_TOKENS
_HIDDEN = -1e4
Tokens = tuple[int, ...]


def wording(asking: Asking) -> str:
    """Return what follows each text in its quotes. It is one rule for every project."""
    return f"{asking.question} OPTIONS: - {' - '.join(asking.labels)}"


class Asked:
    """Each thread runs one text at a time. See `Quantised`."""

    def __init__(self, folder: Path) -> None:
        self._session = one_thread_session(folder / GRAPH)
        self._words, self._answers = (np.load(folder / x, mmap_mode="r") for x in (WORDS, ANSWERS))
        self._reading, self._writing = np.load(folder / DISTANCES)
        self._tokenizer = Tokenizer.from_file(str(folder / TOKENIZER))
        self._workers = ThreadPoolExecutor(cores())

    def _tokens(self, text: str, *, ends: bool = True) -> Tokens:
        return tuple(self._tokenizer.encode(text, add_special_tokens=ends).ids)

    def _spelt(self, asking: Asking) -> tuple[Tokens, list[Tokens]]:
        question, labels = self._tokens(wording(asking)), list(map(self._tokens, asking.labels))
        if len(question) > QUESTION_TOKENS or max(map(len, labels)) > LABEL_TOKENS:
            raise DissentError("The question or a label is too long to ask. Word it more briefly.")
        if len(set(labels)) < len(labels):
            raise DissentError(
                f"{asking.model} cannot tell the labels apart: {', '.join(asking.labels)}. "
                "Give them in English words."
            )
        return question, labels

    def check(self, asking: Asking) -> None:
        """Refuse what cannot be asked."""
        self._spelt(asking)

    def ask(self, asking: Asking, texts: Sequence[str]) -> Floats:
        """Return a row for each text: the state that answers, each label's chance, and the doubt.

        The answer is spelt token by token, and only tokens that lead to a label are allowed. So the
        decoder runs once, on the beginnings that several labels share.
        """
        question, labels = self._spelt(asking)
        steps = [label[:n] for label in labels for n in range(len(label))]
        shared = sorted({step for step in steps if steps.count(step) > 1})
        depth = np.array(list(map(len, shared)))
        follows = np.array([[a[: len(b)] == b for b in shared] for a in shared])
        so_far = {
            "written": self._words[[step[-1] if step else 0 for step in shared]][None],
            "writing": np.where(follows, self._writing[:, depth - depth[:, None] + REACH], _HIDDEN),
        }
        forks = [_fork(step, labels) for step in shared]

        def one(text: str) -> Floats:
            quoted = f'Text: "{opening(text, TEXT_TOKENS)}"'
            ids = self._tokens(quoted, ends=False)[:TEXT_TOKENS] + question
            place = np.arange(len(ids))
            given = {
                "read": self._words[list(ids)][None],
                "reading": self._reading[:, place - place[:, None] + REACH][None],
                "written": so_far["written"],
                "writing": so_far["writing"][None],
            }
            [[states]] = self._session.run(
                None, {k: x.astype(np.float32) for k, x in given.items()}
            )
            chances = np.ones(len(labels))
            for state, (which, tokens, way) in zip(states, forks, strict=True):
                chances[which] *= special.softmax(self._answers[tokens] @ state)[way]
            return np.concatenate([states[0], chances, [1 - chances.max()]])

        return np.array(list(self._workers.map(one, texts)), dtype=np.float16)


def _fork(step: Tokens, labels: list[Tokens]) -> tuple[list[int], Ints, Ints]:
    """Return the labels that begin so, the tokens that can come next, and which each one takes."""
    which = [place for place, label in enumerate(labels) if label[: len(step)] == step]
    tokens, way = np.unique([labels[place][len(step)] for place in which], return_inverse=True)
    return which, tokens, way


@lru_cache(maxsize=1)
def load_asked(model: str, exports: Path) -> Asked:
    """Return the model, loading it once for the process, and exporting it once for the home."""

    def write(draft: Path) -> None:
        from dissent.encoders.t5 import export

        export(model, draft)

    found = exported(exports / asked_fingerprint(model).hex(), Asked, write)
    assert found
    return found
