"""Free text, compared word by word. Case, spacing and punctuation make no difference."""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from rapidfuzz.distance import Levenshtein

from dissent.domain import Floats, Ints, Votes
from dissent.domain.content import UNSPACED, as_text, plain, storable
from dissent.domain.scale import NOTHING
from dissent.structured.ballots import Ballots, merged_by_points
from dissent.structured.merging import Habits, Merged, firsts
from dissent.structured.overlaps import coded

LONGEST = 50_000
"""Characters of one answer that are read."""
REWORDED_FROM = 0.5
"""An answer at this distance is put in other words, and none of them is mixed into the merge."""
LIKELY_WORDS = 4
_TOKEN = re.compile(f"(?:[{UNSPACED}]|[^\\s{UNSPACED}]+)\\s*")
_WORD = "word"


def spell_text(given: Any) -> str:
    """Return the label of a text, or of a text area's lines."""
    lines = (" ".join(line.split()) for line in as_text(given)[:LONGEST].splitlines())
    return storable("\n".join(filter(None, lines))) or NOTHING


class Words(NamedTuple):
    """A text's words as they were `written`, with all that follows each, and as they compare."""

    written: list[str]
    keys: list[str]


@lru_cache(maxsize=2**16)
def _key(token: str) -> str:
    return "".join(x for x in plain(token) if not unicodedata.category(x).startswith("P"))


def words_of(label: str) -> Words:
    """Split a text. In a script without spaces, each letter counts as a word.

    >>> words_of("Well - it's 寿司!")
    Words(written=['Well - ', "it's ", '寿', '司! '], keys=['well', 'its', '寿', '司'])
    """
    found, opening = Words([], []), ""
    for token in _TOKEN.findall(f"{label} " * (label != NOTHING)):
        if key := _key(token):
            found.written.append(opening + token)
            found.keys.append(key)
            opening = ""
        elif found.keys:
            found.written[-1] += token
        else:
            opening += token
    return found


class TextAnswers:
    """See `Answers`."""

    figures = ("word_error_rate",)

    def __init__(self, labels: Sequence[str]) -> None:
        self.words = list(map(words_of, labels))
        self.size = np.array([len(each.keys) for each in self.words], dtype=np.int64)

    def counted(self, figure: str, first: Ints, second: Ints) -> tuple[Floats, Floats]:
        """Each of two answers is the reference in turn."""
        pairs, words = zip(first.tolist(), second.tolist(), strict=True), self.words
        edits = [Levenshtein.distance(words[one].keys, words[other].keys) for one, other in pairs]
        return np.array(edits, dtype=float), (self.size[first] + self.size[second]) / 2

    def distance(self, first: Ints, second: Ints) -> Floats:
        """Return the words to change, as a share of the longer answer's."""
        longer = np.maximum(self.size[first], self.size[second])
        found: Floats = self.counted("", first, second)[0] / np.maximum(longer, 1)
        return found

    errors = distance


def aligned(base: Words, other: Words) -> dict[int, range]:
    """Return the other's words at each of the base's, and in each gap where it has any.

    Word `i` of the base is place `2 * i + 1`, and the gap before it is `2 * i`.
    """
    found = {}
    for how, start, end, own, own_end in Levenshtein.opcodes(base.keys, other.keys).as_list():
        if how == "insert":
            found[2 * start] = range(own, own_end)
        for step in range(end - start):
            found[2 * (start + step) + 1] = range(own + step, own + step + (how != "delete"))
    return found


def _ballots(votes: Votes) -> tuple[Ballots, Ints, list[str], Floats]:
    """Line each task's answers up with its most central one, as ROVER does (Fiscus 1997).

    Returns:
        The ballots, each point's task, and for each row its words and how far it is preferred.
    """
    labels, answer = votes.distinct()
    texts, (first, second) = TextAnswers(labels), votes.pairs()
    apart = np.tile(texts.distance(answer[first], answer[second]), 2)
    central = firsts(
        votes.task, -np.bincount(np.append(first, second), apart, len(votes)).astype(float).round(9)
    )
    base_of = np.zeros(votes.n_tasks, dtype=np.int64)
    base_of[votes.task[central]] = central
    is_far = texts.distance(answer, answer[base_of[votes.task]]) > REWORDED_FROM
    is_far &= texts.size[answer[base_of[votes.task]]] > 0
    rows_of = np.split(np.argsort(votes.task, kind="stable"), np.cumsum(votes.per_task())[:-1])
    rows, tasks = list[tuple[int, int, float]](), list[int]()
    said, written = list[str](), list[str]()
    for base in central.tolist():
        cast = {row: texts.words[answer[row]] for row in rows_of[votes.task[base]].tolist()}
        lined = {row: aligned(cast[base], own) for row, own in cast.items() if not is_far[row]}
        for place in sorted({place for each in lined.values() for place in each} or {0}):
            for row, own in cast.items():
                there = lined.get(row, {}).get(place, range(0))
                rows.append((len(tasks), row, -1 if is_far[row] else 1e-6 * (row == base)))
                said.append(f" {row}" if is_far[row] else " ".join(own.keys[x] for x in there))
                written.append("".join(own.written[x] for x in there))
            tasks.append(votes.task[base])
    point, vote, preferred = np.array(rows, dtype=float).reshape(-1, 3).T
    given = point.astype(np.int64), coded(said)[1], votes.annotator[vote.astype(np.int64)]
    return (
        Ballots(*given, votes.annotators, LIKELY_WORDS),
        np.array(tasks, np.int64),
        written,
        preferred,
    )


def learn_texts(votes: Votes) -> Habits:
    """Learn how often each person has a word wrong."""
    return Habits(errors={_WORD: _ballots(votes)[0].error_rates()})


def merge_texts(votes: Votes, habits: Habits) -> Merged:
    """Return each task's text. Its doubt is the share of words that is expected to be wrong."""
    ballots, task, written, preferred = _ballots(votes)
    chances = ballots.chances(habits.errors.get(_WORD, {}))
    won, pieces = (
        firsts(ballots.point, chances + preferred),
        [list[str]() for _ in range(votes.n_tasks)],
    )
    for number, row in zip(task.tolist(), won.tolist(), strict=True):
        pieces[number].append(written[row])
    labels = [spell_text("".join(each)) if each else None for each in pieces]
    return merged_by_points(votes, labels, task, chances[won], ballots.support[won])
