"""Evaluations, simulations and explanations, as people read them."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import Any

import numpy as np
from pydantic import TypeAdapter

from dissent.annotators.population import Population, Shares
from dissent.files.output import Columns
from dissent.text import Row, brief, count, grid, table
from dissent.training.datasets import Evaluation
from dissent.training.running import Explanation
from dissent.vote_model.simulation import Simulation


def evaluation_document(result: Evaluation) -> dict[str, Any]:
    """Return an evaluation as plain values."""
    card, skill = result.card, result.scores.skill
    return asdict(result.scores) | {
        "skill": skill.value,
        "skill_low": skill.low,
        "skill_high": skill.high,
        "signal": card.signal,
        "verdict": card.verdict(),
        "scored_on": result.split,
        "learning_curve": list(map(asdict, result.curve)),
        "useful_from_votes": result.useful_from(),
        "f1_nearest": result.f1_nearest,
        "lookup_mse": result.lookup_mse,
        "model": TypeAdapter(type(card)).dump_python(card),
    }


def evaluation_lines(result: Evaluation) -> Iterator[str]:
    """Return an evaluation for people."""
    unit = "task" if result.f1_nearest is None else "row"
    rows = result.card.describe() + result.scores.describe(unit)
    if result.f1_nearest is not None:
        rows.append(
            ("F1 by rate", f"{result.f1_nearest:.3f}, with each prediction rounded to a rate")
        )
        rows.append(("Lookup table", f"MSE {result.lookup_mse:.4f} from each text's training rows"))
    yield from (f"The {result.card.recipe} recipe, scored on {result.split}", *table(rows), "")
    levels = [
        [b.level, f"{b.tasks:,}", f"{b.predicted:.3f}", f"{b.observed:.3f}", f"{b.contested:.0%}"]
        for b in result.scores.levels
    ]
    yield from grid(["level", f"{unit}s", "predicted", "observed", "with dissent"], levels)
    if unit == "row":
        yield "  Predicted and observed are on the target's scale, and not that of the levels."
    if result.curve:
        steps = [
            [
                f"{p.votes:,}",
                f"{p.tasks:,}",
                brief(p.skill, "z.2f") if p.signal else "no signal yet",
            ]
            for p in result.curve
        ]
        yield from ("", *grid(["votes trained on", "tasks", "skill (95% interval)"], steps))
        useful = result.useful_from()
        yield (
            f"  Predictions are clearly useful from about {count(useful, 'vote')}."
            if useful
            else "  Predictions are not clearly useful yet, even with all these votes."
        )


def simulation_table(
    task_ids: list[str], found: Simulation, population: Population, pool: Shares
) -> Columns:
    """Return a row for each task. Where the pool is the cause, it names the group that differs."""
    by_group, causes = population.by_group(found.each), found.causes()
    names = [
        f"{name}: {value}" + " (extrapolation)" * (value not in pool.get(name, ()))
        for name, value in by_group
    ]
    top = np.argmax(list(by_group.values()), axis=0) if by_group else []
    return {
        "task_id": task_ids,
        "mean": found.mean.round(4).tolist(),
        "variance": found.variance.round(5).tolist(),
        "cause": causes,
        "most_dissenting": [names[top[i]] if c == "pool" else "" for i, c in enumerate(causes)],
    }


def simulation_rows(
    causes: Sequence[str], shares: Shares, used: list[str], pool: Shares, *, by_rate: bool
) -> list[Row]:
    """Return what was simulated, and which of it rests on no real votes."""
    found, varied = Counter(causes), [name for name in shares if name in used]
    size = int(np.prod([len(values) for values in shares.values()], dtype=float))
    rows = [
        ("Annotators", f"{size:,} artificial, by {', '.join(shares)}"),
        ("Causes", ", ".join(f"{cause} {found[cause]:,}" for cause in ("text", "pool", "none"))),
    ]
    if varied:
        rows.append(("Varied", f"{', '.join(varied)}; the model uses no other of these attributes"))
    else:
        why = f"It uses {', '.join(used)}: try --grid own" if used else "It uses no profiles"
        rows.append(("", f"This model cannot tell whether these attributes matter. {why}."))
    if by_rate and varied:
        rows.append(("", "A paper model learns how divided a task is, not who dissents, so it"))
        rows.append(("", "seldom finds that the pool is the cause. The fast recipe does."))
    for name, values in shares.items():
        if unseen := [value for value in values if value not in pool.get(name, ())]:
            rows.append(
                ("Extrapolation", f"{name}: {'; '.join(unseen)} (no real votes, or too few)")
            )
    return rows


def explanation_lines(task_id: str, found: Explanation) -> Iterator[str]:
    """Return one task's explanation for people."""
    scores = f"{found.disagreement:.3f}, against {found.without_text:.3f} for an empty text"
    yield f"Task {task_id}: predicted disagreement {scores}"
    for title, effects in (("word", found.words), ("group", found.groups)):
        rows = [[each.name[:60], f"{each.effect:+z.3f}"] for each in effects]
        yield from grid([title, "raises it by"], rows) if rows else ()
    if not found.words:
        yield "  No word changes the score."
