"""What profiles add, and how well missing viewpoints are found.

Usage: python -m benchmarks.viewpoints DATASET...
"""

import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from sklearn.metrics import roc_auc_score

from dissent.annotators.profiles import Profiles, membership
from dissent.choices import Goal
from dissent.cli.arguments import open_home
from dissent.domain.content import text_keys
from dissent.domain.corpus import Corpus
from dissent.domain.votes import disagreement
from dissent.files.dataset import DataSet, read_dataset
from dissent.files.options import ReadOptions
from dissent.planning.assessment import assess
from dissent.replay.recorded import Replay, ReplayOptions
from dissent.replay.scoring import winners
from dissent.replay.survival import survival
from dissent.training import fast
from dissent.training.datasets import without_texts_of
from dissent.training.embeddings import Embedder
from dissent.vote_model.group_fitting import vote_losses
from dissent.vote_model.project_model import ProjectModel, learn_profiles
from dissent.vote_model.scores import Sample


def learn(seen: Corpus, embedder: Embedder, *choices: Profiles) -> list[ProjectModel]:
    """Return one model with each set of profiles."""
    trained = fast.train(seen, embedder)
    fits = (learn_profiles(trained, seen, embedder, profiles)[0] for profiles in choices)
    return [
        ProjectModel(trained.judged.classes, trained, embedder, profiles, fit)
        for profiles, fit in zip(choices, fits, strict=True)
    ]


def losses(project_model: ProjectModel, unseen: Corpus) -> np.ndarray:
    """Return each vote's log loss, given the other votes on its task."""
    probs = project_model.probs(project_model.read(unseen.texts), unseen.votes.annotators)
    return vote_losses(probs, Sample(unseen.votes, text_keys(unseen.texts), None))


def prediction(data: DataSet, embedder: Embedder, seeds: Sequence[int]) -> None:
    """Print test votes' log loss without profiles, with them, and with them shuffled."""
    seen, unseen = without_texts_of(data.corpus, data.test), data.corpus.of_tasks(data.test)
    profiles, people = data.profiles(), seen.votes.annotators
    found: dict[str, list[list[float]]] = {"known annotators": [], "newcomers": []}
    for seed in seeds:
        rng = np.random.default_rng(seed)
        shuffled = dict(zip(rng.permutation(list(profiles)), profiles.values(), strict=True))
        new = rng.permutation(len(people))[: max(1, len(people) // 5)]
        without_new = replace(seen, votes=seen.votes.where(~np.isin(seen.votes.annotator, new)))
        is_new = np.isin(unseen.votes.annotators, np.array(people)[new])[unseen.votes.annotator]
        for name, corpus, rows in (
            ("known annotators", seen, ...),
            ("newcomers", without_new, is_new),
        ):
            models = learn(corpus, embedder, {}, profiles, shuffled)
            found[name].append([losses(model, unseen)[rows].mean() for model in models])
    print("| log loss of | no profiles | profiles | shuffled profiles |")
    for name, figures in found.items():
        print(f"| {name} | {' | '.join(f'{x:.4f}' for x in np.mean(figures, axis=0))} |")


def auc(events: np.ndarray, scores: np.ndarray) -> str:
    """Return an AUC with its bootstrap interval."""
    draws = np.random.default_rng(0).integers(len(events), size=(500, len(events)))
    spread = [roc_auc_score(events[d], scores[d]) for d in draws if np.ptp(events[d] * 1)]
    low, high = np.percentile(spread, [2.5, 97.5])
    return f"{roc_auc_score(events, scores):.2f} ({low:.2f} to {high:.2f})"


def ranking(unseen: Corpus, by_profile: ProjectModel, by_history: ProjectModel) -> None:
    """Hide each group's votes, and rank the tasks on which its majority goes on to differ."""
    groups, votes = by_profile.by_profile.groups, unseen.votes
    print("| hidden group | differs on | AUC: profiles | history | the split | flagged | caught |")
    for group in groups:
        hidden = membership(by_profile.profiles, votes.annotators, [group])[votes.annotator, 0] > 0
        known = votes.where(~hidden)
        counts, theirs = (
            known.counts(by_profile.classes),
            votes.where(hidden).counts(by_profile.classes),
        )
        differs = ~(winners(theirs) * winners(counts)).any(axis=1)
        cells = []
        for project_model in (by_history, by_profile):
            panel = np.full(votes.n_tasks, votes.per_task().max())
            tasks = assess(replace(unseen, votes=known), project_model, Goal.LABEL, panel)
            chance = np.array([max(o.unheard.values(), default=0) for o in tasks])
            cells.insert(0, auc(differs, chance))
        flagged = np.array([task.missed is not None for task in tasks])
        print(
            f"| {group[1]} | {differs.sum()} of {len(differs)} | {' | '.join(cells)} | "
            f"{auc(differs, disagreement(counts))} | {flagged.sum()} | {sum(flagged & differs)} |"
        )


def surviving(data: DataSet, embedder: Embedder, seeds: Sequence[int]) -> None:
    """Print how often each group is heard, and its view kept, where it differs from the rest."""
    stage = Replay({data.question: data.corpus}, data.test, data.profiles(), embedder)
    names = ("heard", "heard_by_fixed", "kept", "kept_by_fixed", "kept_by_all")
    print(f"| terms | group | {' | '.join(names)} |")
    for budget, picks in ((2, False), (2, True), (3, True)):
        found = [
            survival(stage.run(ReplayOptions(budget, Goal.LABEL, seed=seed, picks=picks)))
            for seed in seeds
        ]
        for group in zip(*found, strict=True):
            means = (np.mean([getattr(run, name).value for run in group]) for name in names)
            terms = f"{budget} votes{', picking' * picks}"
            print(f"| {terms} | {group[0].value} | {' | '.join(f'{x:.0%}' for x in means)} |")


def report(data: DataSet, embedder: Embedder, seeds: Sequence[int]) -> None:
    """Print the tables. Those on groups need an attribute that helps."""
    embedder.fill(data.corpus.texts)
    prediction(data, embedder, seeds)
    seen = without_texts_of(data.corpus, data.test)
    by_profile, by_history = learn(seen, embedder, data.profiles(), {})
    if by_profile.by_profile.groups:
        ranking(data.corpus.of_tasks(data.test), by_profile, by_history)
        surviving(data, embedder, seeds)


if __name__ == "__main__":
    for folder in sys.argv[1:]:
        report(read_dataset(Path(folder), ReadOptions()), Embedder(open_home()), range(3))
