"""What Dissent has saved in a live project, beside the overlap that the team would have used."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from dissent.domain import Bools, Estimate, Floats, Ints
from dissent.replay.comparison import DISSENT, Point
from dissent.replay.rules import fixed_name
from dissent.replay.scoring import Result
from dissent.replay.worlds import Modelled, foretell, foretell_share, imagine


@dataclass(frozen=True)
class Account:
    """A project's votes. Each array has a value for each task.

    Attributes:
        cast: Its annotations, each of which is one vote however many questions it answers.
        earlier: Votes from before Dissent was connected.
        promised: Votes that are planned or asked for, and not cast yet.
        unfinished: It may get more than those, from what is `left` of the budget.
        chosen: The class of its consensus, for each question that is `asked`.
        panel: The most votes that a task can get.
        is_pool: See `imagine`.
    """

    asked: Sequence[Modelled]
    cast: Ints
    earlier: Ints
    promised: Ints
    unfinished: Bools
    left: int
    chosen: Sequence[Ints]
    panel: int
    is_pool: bool


@dataclass(frozen=True)
class Saving:
    """Of the tasks that have had a vote since Dissent was connected, and of the votes since then.

    Attributes:
        votes: Those that were cast or are `promised`.
        usual_votes: What the `overlap` would have taken.
        saved: The difference. Below 0, Dissent has spent more.
        saved_range: What that can come to when the `unfinished` tasks are done.
        money: `saved` at the `price`, if there is one; likewise `money_range`.
        quality: How much larger a share of these tasks is expected to have the right label than
            with that overlap. Below 0, it is smaller.
        labels_in_doubt: How many labels that overlap is expected to have given otherwise.
        curve: The share of right labels that each policy is expected to reach.
    """

    tasks: int
    unfinished: int
    overlap: int
    votes: int
    promised: int
    usual_votes: int
    saved: int
    saved_range: list[int]
    price: float | None
    money: float | None
    money_range: list[float] | None
    quality: Estimate
    labels_in_doubt: float
    curve: list[Point]


def saving(now: Account, overlap: int, price: float | None) -> Saving:
    """Compare with a fixed overlap that gets the same votes, and imagined ones for the rest."""
    cast = now.cast
    among = np.flatnonzero(cast > now.earlier)
    votes = int((cast + now.promised - now.earlier)[among].sum())
    usual = int(np.maximum(overlap - now.earlier, 0)[among].sum())
    room = np.maximum(now.panel - cast - now.promised, 0) * now.unfinished
    ends = [usual - votes - min(int(room[among].sum()), now.left), usual - votes]
    unknown = "only answers that are labels can be simulated" if len(among) else "no votes"
    return Saving(
        len(among),
        int(now.unfinished[among].sum()),
        overlap,
        votes,
        int(now.promised[among].sum()),
        usual,
        usual - votes,
        ends,
        price,
        None if price is None else price * (usual - votes),
        None if price is None else [price * end for end in ends],
        *(
            _quality(now, among, overlap)
            if len(among) and now.asked
            else (Estimate(reason=unknown), 0, [])
        ),
    )


def _quality(now: Account, among: Ints, overlap: int) -> tuple[Estimate, float, list[Point]]:
    right, spent = defaultdict[str, list[Floats]](list), defaultdict[str, list[Ints]](list)
    usual, differs, size = fixed_name(overlap), [], max(now.panel, overlap)
    for world in imagine(now.asked, among, size, is_pool=now.is_pool):
        fixed, cast = world.rules(now.earlier).all(), now.cast[world.tasks]
        usuals = fixed[usual], *fixed[usual].others
        each = [
            Result(cast, x[world.tasks], y.shares) for x, y in zip(now.chosen, usuals, strict=True)
        ]
        differs.append(
            np.mean([x.chosen != y.chosen for x, y in zip(each, usuals, strict=True)], axis=0)
        )
        ours = replace(each[0], others=tuple(each[1:]))
        for name, result in ({DISSENT: ours} | fixed).items():
            right[name].append(world.judge.scores(result))
            spent[name].append(result.votes)
    mine, theirs = np.array(right[DISSENT]), np.array(right[usual])
    luck = float(np.mean((mine + theirs) * differs))
    curve = [
        Point(name, float(np.mean(spent[name])), foretell_share(chances, len(among)))
        for name, chances in right.items()
    ]
    difference = foretell(list(mine - theirs), len(among), (-1, 1), luck)
    return difference, round(float(np.mean(differs)) * len(among), 1), curve
