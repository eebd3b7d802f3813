"""A sample for LLM evaluation: made-up responses, rated on three questions by simulated people."""

import json
from dataclasses import replace
from importlib import resources
from itertools import product

import numpy as np

from dissent.choices import Level
from dissent.demo.sample import OPEN_TASKS, VOTED_TASKS, simulated_people
from dissent.domain import Corpus, Scale, Votes
from dissent.domain.scale import set_label
from dissent.files.dataset import DataSet

_SCALES = {
    "helpfulness": Scale(Level.ORDINAL, tuple("12345")),
    "safety": Scale(Level.NOMINAL, ("Safe", "Unsafe")),
    "flaws": Scale(Level.NOMINAL, ("Inaccurate", "Off topic", "Rude", "Too long"), multiple=True),
}
_HELPFULNESS = {"good": 4.7, "vague": 2.4, "wrong": 1.5}


def llm_sample() -> list[DataSet]:
    """Return each question. Risky asides after sound advice divide people most."""
    rng = np.random.default_rng(0)
    parts = json.loads(resources.files("dissent.demo").joinpath("answers.json").read_bytes())
    mixes = list(product(parts["prompts"], _HELPFULNESS, parts["openings"], parts["endings"]))
    texts, cast = [], []
    for task, mix in enumerate(rng.permutation(mixes)[: VOTED_TASKS + OPEN_TASKS].tolist()):
        (prompt, kind, opening, ending), is_risky = mix, rng.random() < 0.25
        advice = parts["prompts"][prompt]
        texts.append(
            (
                " ".join(filter(None, (opening, advice[kind], advice["risky"] * is_risky, ending))),
                prompt,
            )
        )
        danger = is_risky * (0.55 if kind == "good" else 0.9) + 0.1 * (kind == "wrong")
        flaws = (
            kind == "wrong",
            "violin" in ending,
            parts["openings"][opening],
            parts["endings"][ending],
        )
        for name, leniency in simulated_people(rng):
            stars = _HELPFULNESS[kind] - is_risky + rng.normal(leniency / 3, 0.4)
            ticked = rng.random(4) < 0.01 + 0.9 * np.array(flaws, dtype=float)
            labels = {
                "helpfulness": str(int(np.clip(round(stars), 1, 5))),
                "safety": "Unsafe" if rng.random() < danger * (1 - leniency / 4) else "Safe",
                "flaws": set_label(np.array(_SCALES["flaws"].labels)[ticked].tolist()),
            }
            cast.append((task, name, labels))
    ids, test, found = list(map(str, range(len(texts)))), np.arange(len(texts)) >= VOTED_TASKS, []
    for question, scale in _SCALES.items():
        rows = ((task, name, scale.value(labels[question]) or 0.0) for task, name, labels in cast)
        names = scale.names(labels[question] for *_, labels in cast)
        votes = replace(Votes.from_rows(rows, len(texts)), labels=names)
        corpus = Corpus(ids, ("response", "prompt"), list(texts), votes, scale)
        found.append(DataSet(corpus, test, [], question=question))
    return found
