"""A sample for named entities: made-up news, with spans marked by simulated annotators."""

import re
from dataclasses import replace

import numpy as np

from dissent.choices import Level, Structure
from dissent.demo.sample import OPEN_TASKS, VOTED_TASKS, simulated_people
from dissent.domain import Corpus, Scale, Votes
from dissent.files.dataset import DataSet
from dissent.structured.regions import Region, spell_regions

_SCALE = Scale(Level.NOMINAL, ("Person", "Organisation", "Place"), structure=Structure.SPANS)
_NAMES = {
    "Person": (
        "Mira Holt",
        "Tomas Reyl",
        "Ines Varga",
        "Oli Brandt",
        "Mayor Lena Okoro",
        "Dr Sam Idris",
    ),
    "Organisation": (
        "Norvane Ltd",
        "Kelp & Sons",
        "Brightwell Bank",
        "Tessaro",
        "Eastmere Hospital",
        "Varn Harbour",
    ),
    "Place": ("Eastmere", "Varn", "Lowbridge", "Port Aldin", "Selwick", "northern Calder"),
}
_ALSO_PLACES = ("Eastmere Hospital", "Varn Harbour")
_TITLE = re.compile(r"(Mayor|Dr|northern) ")
_SENTENCES = (
    "{Person} has joined {Organisation}.",
    "{Organisation} will open an office in {Place} next spring.",
    "Heavy rain closed the road to {Place} on Monday.",
    "{Person} said that {Organisation} had no plans to leave {Place}.",
    "A crowd met {Person} at the station in {Place}.",
    "Staff at {Organisation} voted for a shorter week.",
    "Prices rose again last month.",
)


def _task(rng: np.random.Generator) -> tuple[str, list[Region]]:
    text, spans = "", []
    for piece in re.split(
        r"(\{\w+\})", " ".join(rng.permutation(_SENTENCES)[: rng.integers(1, 3)])
    ):
        if (label := piece.strip("{}")) in _NAMES:
            piece = str(rng.choice(_NAMES[label]))
            spans.append(
                {"start": len(text), "end": len(text + piece), "text": piece, "label": label}
            )
        text += piece
    return text, spans


def _marked(span: Region, rng: np.random.Generator) -> Region:
    """Half of the people leave a title out, and many take a hospital or a harbour for a place."""
    if (title := _TITLE.match(span["text"])) and rng.random() < 0.5:
        return span | {"start": span["start"] + title.end(), "text": span["text"][title.end() :]}
    return (
        span | {"label": "Place"} if span["text"] in _ALSO_PLACES and rng.random() < 0.4 else span
    )


def entities_sample(tasks: int = VOTED_TASKS + OPEN_TASKS) -> DataSet:
    """Return the sample. Some of its annotators miss more names than others."""
    rng, made = np.random.default_rng(0), dict[str, list[Region]]()
    while len(made) < tasks:
        made.setdefault(*_task(rng))
    cast = [
        (
            task,
            name,
            spell_regions(
                [_marked(x, rng) for x in spans if rng.random() < 0.94 + leniency / 16],
                Structure.SPANS,
            ),
        )
        for task, spans in enumerate(made.values())
        for name, leniency in simulated_people(rng)
    ]
    votes = Votes.from_rows(((t, name, _SCALE.value(x) or 0.0) for t, name, x in cast), tasks)
    votes = replace(votes, labels=_SCALE.names(label for *_, label in cast))
    corpus = Corpus(list(map(str, range(tasks))), ("text",), [(x,) for x in made], votes, _SCALE)
    return DataSet(corpus, np.arange(tasks) >= VOTED_TASKS, [], question="entities")
