"""All that the rest of Dissent needs of a structure: to spell, compare, learn and merge."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Protocol

import numpy as np

from dissent.choices import Level, Structure
from dissent.domain import Bools, Floats, Ints, Scale, Votes
from dissent.domain.scale import NOTHING, members
from dissent.structured.compared import RegionAnswers
from dissent.structured.merged_regions import learn_regions, merge_regions
from dissent.structured.merging import Habits, Merged
from dissent.structured.orders import OrderAnswers, learn_orders, merge_orders, spell_order
from dissent.structured.regions import regions_in, spell_regions
from dissent.structured.texts import TextAnswers, learn_texts, merge_texts, spell_text, words_of
from dissent.text import count

RIGHT_WITHIN = 0.2
"""Two answers count as alike if at most this share of their parts differs."""
SIZES = (1, 2, 4, 8)
"""Where the bands of answers' sizes begin."""
USUAL_DISTANCE, PRIOR_VOTES = 0.3, 10


class Answers(Protocol):
    """Some answers, which are compared in pairs and named by their places.

    Attributes:
        size: Each one's regions, items or words.
        figures: Those that the field quotes for them, the strictest first.
    """

    @property
    def size(self) -> Ints: ...

    @property
    def figures(self) -> Sequence[str]: ...

    def distance(self, first: Ints, second: Ints) -> Floats:
        """Return how far each pair lies apart: 0 if they are the same, and 1 at most."""

    def errors(self, first: Ints, second: Ints) -> Floats:
        """Return the share of each pair's parts that differ, by the strictest figure."""

    def counted(self, figure: str, first: Ints, second: Ints) -> tuple[Floats, Floats]:
        """Return what each pair adds to a figure's numerator, and to its denominator."""


def spell(given: Any, structure: Structure, names: Mapping[str, str] | None = None) -> str:
    """Return the label of an answer, or raise a ValueError that says why it is none."""
    if structure is Structure.TEXT:
        return spell_text(given)
    if structure is Structure.ORDER:
        return spell_order(given)
    if not isinstance(given, list):
        raise ValueError(f"it is no list of {structure}")
    return spell_regions(given, structure, names)


def answers_of(labels: Sequence[str], structure: Structure) -> Answers:
    """Return labels in the form in which they are compared."""
    if structure.has_regions:
        return RegionAnswers(labels, structure)
    return OrderAnswers(labels) if structure is Structure.ORDER else TextAnswers(labels)


def nearly_same(given: Sequence[str], other: Sequence[str], structure: Structure) -> Bools:
    """Say of each answer whether it is close enough to its partner to count as the same."""
    places = np.arange(len(given))
    errors = answers_of([*given, *other], structure).errors(places, places + len(given))
    return errors <= RIGHT_WITHIN + 1e-9


def to_colleagues(votes: Votes, structure: Structure) -> tuple[Floats, Ints]:
    """Return each vote's mean distance to the others on its task, or 0, and its size."""
    (labels, answer), (first, second) = votes.distinct(), votes.pairs()
    answers = answers_of(labels, structure)
    apart = np.tile(answers.distance(answer[first], answer[second]), 2)
    others = np.maximum(votes.per_task()[votes.task] - 1, 1)
    return np.bincount(np.append(first, second), apart, len(votes)) / others, answers.size[answer]


def mean_distances(votes: Votes, structure: Structure) -> Floats:
    """Return each task's disagreement: the mean distance between two of its votes, or 0."""
    total = np.bincount(votes.task, to_colleagues(votes, structure)[0], votes.n_tasks)
    found: Floats = total / np.maximum(votes.per_task(), 1)
    return found


def usual_distances(sizes: Ints, habits: Habits | None) -> Floats:
    """Return how far a colleague's answer is expected to be from answers of these sizes."""
    by_band = np.array(
        habits.apart if habits and habits.apart else [USUAL_DISTANCE] * (len(SIZES) + 1)
    )
    found: Floats = by_band[np.searchsorted(SIZES, sizes, "right")]
    return found


def learn(votes: Votes, scale: Scale) -> Habits | None:
    """Learn people's habits from the tasks that have two votes or more, if there is a structure."""
    if not (structure := scale.structure):
        return None
    votes = votes.of_tasks(votes.per_task() > 1).in_order_cast()
    if not len(votes):
        return Habits()
    if structure.has_regions:
        found = learn_regions(votes, structure)
    else:
        found = learn_orders(votes) if structure is Structure.ORDER else learn_texts(votes)
    apart, sizes = to_colleagues(votes.where(votes.turns() < 2), structure)
    band = np.searchsorted(SIZES, sizes, "right")
    total, cast = (np.bincount(band, each, len(SIZES) + 1) for each in (apart, None))
    usual = (apart.sum() + PRIOR_VOTES * USUAL_DISTANCE) / (len(apart) + PRIOR_VOTES)
    return replace(found, apart=((total + PRIOR_VOTES * usual) / (cast + PRIOR_VOTES)).tolist())


def merge(votes: Votes, structure: Structure, habits: Habits, room: Ints) -> Merged:
    """Merge each task's answers, given how many more it can get."""
    if structure.has_regions:
        return merge_regions(votes, structure, habits, room)
    return (merge_orders if structure is Structure.ORDER else merge_texts)(votes, habits)


def in_brief(label: str, structure: Structure | None, *, quoted: bool = True) -> str:
    """Return an answer in a line. Unless it is `quoted`, that holds none of the task's words.

    >>> label = spell([{"start": 0, "end": 3, "text": "Ada", "label": "PER"}], Structure.SPANS)
    >>> in_brief(label, Structure.SPANS), in_brief(label, Structure.SPANS, quoted=False)
    ('Ada (PER)', '1 PER')
    """
    if not structure or Scale(Level.NOMINAL, structure=structure).value(label) is None:
        return label
    if label == NOTHING:
        return "(nothing)"
    if structure is Structure.TEXT:
        return label if quoted else count(len(words_of(label).keys), "word")
    if structure is Structure.ORDER:
        return " > ".join(map(str, members(label)))
    regions = regions_in(label)
    if quoted and all("text" in each for each in regions):
        return ", ".join(f"{x['text']} ({x['label']})".removesuffix(" ()") for x in regions)
    used = Counter(each["label"] for each in regions).most_common()
    return ", ".join(f"{n} {name}" if name else count(n, "region") for name, n in used)
