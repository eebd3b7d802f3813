"""Finding which attributes of profiles help to predict held-out votes, and fitting only those."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from dissent.annotators.profiles import Group, Profiles, group_sizes, membership
from dissent.domain import Bools, Estimate, Floats, Ints, held_out, summing_matrix
from dissent.vote_model.chances import VOTES_AT_ONCE, VoteChances
from dissent.vote_model.groups import ProfileModel, reliability
from dissent.vote_model.model import VoteModel
from dissent.vote_model.probabilities import STRANGER, VoteProbabilities
from dissent.vote_model.ridge import fit_ridge
from dissent.vote_model.scores import Sample
from dissent.vote_model.trained import TrainedModel

FEWEST_PEOPLE = 2
"""A group of one would only be that person under another name."""
MOST_GROUPS = 12
"""For each attribute: the largest."""
FEWEST_TEXTS = 10
PENALTIES = (0.25, 1, 4, 16, 64, 256)
"""In people: how many with no effect a group's effect is averaged with."""
GAINS = (0, 1, 2, 4, 8, 16, 32)
WORTHWHILE = 0.001
"""The least gain that counts. With many attributes, some just clear zero by luck."""


@dataclass(frozen=True)
class Finding:
    """How much an attribute cuts the log loss of its people's held-out votes, as a share.

    Attributes:
        gain: For a newcomer: each person is predicted from the others in their group.
        text_gain: From letting a group's view depend on the text, for people with a history.
    """

    attribute: str
    gain: Estimate
    text_gain: Estimate

    @property
    def by_text(self) -> bool:
        """Whether the groups differ on some texts more than on others, beyond luck."""
        return (self.text_gain.low or 0) > WORTHWHILE

    @property
    def used(self) -> bool:
        """Whether the attribute helps beyond luck."""
        return (self.gain.low or 0) > WORTHWHILE or self.by_text


def fit_profiles(
    trained: TrainedModel, sample: Sample, profiles: Profiles
) -> tuple[ProfileModel, list[Finding]]:
    """Test each attribute on the held-out texts, then fit those that help on every vote.

    The sample's tasks must each have a vote, and embeddings if the model reads the text.
    """
    findings = _test(trained.judged, sample, profiles)
    model = trained.predictor.model
    groups = _groups(model, profiles, [found.attribute for found in findings if found.used])
    fitted = _constant_part(model, profiles, groups)[0]
    if by_text := [found.attribute for found in findings if found.by_text]:
        text_logits = model.text_logits(trained.fair_signals(sample.keys, sample.embeddings))
        probs = VoteProbabilities.of(model, sample.votes.annotators, text_logits, profiles, fitted)
        tilting = np.array([attribute in by_text for attribute, _ in groups])
        fitted = _with_tilts(fitted, probs, sample, tilting)
    return fitted, findings


def _groups(model: VoteModel, profiles: Profiles, attributes: Sequence[str]) -> list[Group]:
    sizes, found = group_sizes(profiles, model.annotators), []
    for attribute in attributes:
        own = Counter({g: n for g, n in sorted(sizes.items()) if g[0] == attribute})
        large = [group for group, n in own.most_common(MOST_GROUPS) if n >= FEWEST_PEOPLE]
        found += sorted(large) if len(large) > 1 else []
    return found


def _constant_part(
    model: VoteModel, profiles: Profiles, groups: Sequence[Group]
) -> tuple[ProfileModel, Floats]:
    """Regress people's effects on their groups. Also return each one's from the others alone."""
    member, weight = membership(profiles, model.annotators, groups), reliability(model.activity)
    own = model.effects - model.effects.mean(axis=1, keepdims=True)
    own /= np.maximum(weight, 1e-9)[:, None]  # The fit shrank each by about this much.
    fits = []
    for penalty in PENALTIES:
        gram = member.T @ (member * weight[:, None]) + penalty * np.eye(len(groups))
        solved = np.linalg.solve(gram, member.T * weight)
        leverage = np.einsum("pg,gp->p", member, solved)[:, None]
        left_out = (member @ solved @ own - leverage * own) / (1 - leverage)
        fits.append((float(weight @ np.square(left_out - own).sum(axis=1)), solved @ own, left_out))
    _, effects, left_out = min(fits, key=lambda fit: fit[0])
    no_weights = np.zeros((0, *effects.shape))
    return ProfileModel(tuple(groups), effects, no_weights, np.zeros_like(effects)), left_out


def _with_tilts(
    fitted: ProfileModel, probs: VoteProbabilities, sample: Sample, tilting: Bools
) -> ProfileModel:
    """Predict from the text how each group's votes depart from what is expected."""
    if sample.embeddings is None:
        return fitted
    surprise = np.zeros(probs.tilts.shape)
    for evidence in probs.weigh(sample.votes):
        batch = evidence.batch
        by_vote, member = evidence.gradients()[0], probs.membership[batch.annotator] * tilting
        for group in np.flatnonzero(tilting):
            surprise[batch.tasks, group] = batch.by_task @ (by_vote * member[:, [group]])
    votes = sample.votes.per_annotator() @ probs.membership[: len(sample.votes.annotators)]
    surprise /= np.maximum(votes / len(surprise), 0.05)[:, None]
    _, first, text = np.unique(sample.keys, return_index=True, return_inverse=True)
    repeats = np.bincount(text).astype(float)
    targets = summing_matrix(text, len(first)) @ surprise.reshape(len(text), -1) / repeats[:, None]
    ridge = fit_ridge(sample.embeddings[first], targets, repeats)

    def likelihood(gain: float) -> float:
        tilted = replace(probs, tilts=gain * ridge.left_out[text].reshape(surprise.shape))
        return float(sum(found.log_likelihood.sum() for found in tilted.weigh(sample.votes)))

    gain, shape = max(GAINS, key=likelihood), fitted.effects.shape
    return replace(
        fitted,
        tilt_weights=(gain * ridge.weights).reshape(-1, *shape).astype(np.float32),
        tilt_offset=gain * ridge.offset.reshape(shape),
    )


def _test(judged: VoteModel, sample: Sample, profiles: Profiles) -> list[Finding]:
    attributes = sorted({name for name, _ in group_sizes(profiles, sample.votes.annotators)})
    held = held_out(sample.keys)
    seen, unseen = sample.of_tasks(~held), sample.of_tasks(held)
    if min(len(np.unique(part.keys)) for part in (seen, unseen)) < FEWEST_TEXTS:
        few = Estimate(reason="too few texts have votes")
        return [Finding(attribute, few, few) for attribute in attributes]

    def probs_of(part: Sample, fitted: ProfileModel | None = None) -> VoteProbabilities:
        text_logits = judged.text_logits(judged.signals(part.votes.n_tasks, part.embeddings))
        tilts = fitted.tilts(len(text_logits), part.embeddings) if fitted else None
        return VoteProbabilities.of(
            judged, part.votes.annotators, text_logits, profiles, fitted, tilts
        )

    plain, who = probs_of(unseen), unseen.votes.annotator
    as_strangers = vote_losses(plain, unseen, np.zeros_like(plain.effects))
    findings = []
    for attribute in attributes:
        groups = _groups(judged, profiles, [attribute])
        if not groups:
            few = Estimate(reason=f"it lacks two groups of {FEWEST_PEOPLE} people with votes")
            findings.append(Finding(attribute, few, few))
            continue
        fitted, left_out = _constant_part(judged, profiles, groups)
        untilted = probs_of(unseen, fitted)
        others = dict(zip(judged.annotators, left_out, strict=True))
        effects = untilted.membership @ fitted.effects
        for place, name in enumerate(plain.people):
            effects[place] = others.get(name, effects[place])
        known = untilted.membership[who].sum(axis=1) > 0
        clusters = who[known], unseen.keys[unseen.votes.task][known]
        gain = _gain(vote_losses(plain, unseen, effects)[known], as_strangers[known], *clusters)
        text_gain = Estimate(reason="the model does not read the text")
        if judged.head is not None:
            tilted = _with_tilts(fitted, probs_of(seen, fitted), seen, np.ones(len(groups), bool))
            losses = (vote_losses(s, unseen)[known] for s in (probs_of(unseen, tilted), untilted))
            text_gain = _gain(next(losses), next(losses), *clusters)
        findings.append(Finding(attribute, gain, text_gain))
    return findings


def vote_losses(
    probs: VoteProbabilities, sample: Sample, as_newcomers: Floats | None = None
) -> Floats:
    """Return each vote's log loss, given the other votes on its task.

    Args:
        probs: The sample's tasks and annotators.
        sample: The votes.
        as_newcomers: Predict each vote from this effect of its annotator, and not their history.
    """
    votes, posterior = sample.votes, probs.posterior(sample.votes)
    chosen, losses = probs.model.classes.of(votes.value), np.empty(len(votes))
    for start in range(0, len(votes), VOTES_AT_ONCE):
        rows = slice(start, start + VOTES_AT_ONCE)
        task, who, label = votes.task[rows], votes.annotator[rows], chosen[rows]
        chance = probs.vote(task, who).of_chosen(label)[1]
        others = posterior[task].astype(float) / chance
        if as_newcomers is not None:
            logits = probs.logits(task, who) - probs.effects[who] + as_newcomers[who]
            strangers = np.full(len(who), STRANGER)
            guessing = probs.guess_rates[strangers], probs.habits[strangers]
            chance = VoteChances(logits, probs.model.task_effects, guessing).of_chosen(label)[1]
        losses[rows] = -np.log(np.sum(others * chance, axis=1) / others.sum(axis=1))
    return losses


def _gain(losses: Floats, baseline: Floats, *clusterings: Ints) -> Estimate:
    """Return 1 - losses / baseline. Its interval allows for luck in both people and texts."""
    if min(len(np.unique(cluster)) for cluster in clusterings) < 3 or baseline.sum() < 1e-9:
        return Estimate(reason="too few of its people voted on held-out texts")
    ratio, margin = losses.sum() / baseline.sum(), 0.0
    for cluster in clusterings:
        moved = np.bincount(np.unique(cluster, return_inverse=True)[1], losses - ratio * baseline)
        error = moved.std(ddof=1) * np.sqrt(len(moved)) / baseline.sum()
        margin = max(margin, float(special.stdtrit(len(moved) - 1, 0.975) * error))
    return Estimate(float(1 - ratio), float(1 - ratio - margin), float(1 - ratio + margin))
