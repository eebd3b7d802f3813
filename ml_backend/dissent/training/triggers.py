"""When a project is due to be trained."""

from dissent.planning.options import Options
from dissent.schedule import next_time
from dissent.settings import Settings
from dissent.store.records import Job, Project
from dissent.training import finetune
from dissent.training.registry import Serving

FEWEST_NEW_VOTES = 25
NEW_VOTE_SHARE = 0.05
"""By default the threshold grows with the project, as each new vote then changes the model less."""
RETRY_SECONDS = 600


def votes_per_retrain(votes: int, *chosen: int | None) -> int:
    """Return how many new votes call for a retrain: the first number that was chosen, if any."""
    return next(filter(None, chosen), max(FEWEST_NEW_VOTES, round(NEW_VOTE_SHARE * votes)))


def schedule_of(settings: Settings, options: Options) -> str:
    """Return the project's retraining schedule."""
    return options.retrain_schedule or settings.retrain_schedule


def failed_recently(job: Job, now: float) -> bool:
    """Say whether a job should be left alone for now, since it would likely fail again."""
    return job.error is not None and now - (job.ended_at or 0) < RETRY_SECONDS


def is_due(
    settings: Settings, project: Project, serving: Serving, last: Job, votes: int, now: float
) -> bool:
    """Say whether a project that has enough votes should be trained without being asked."""
    options = project.options
    if serving.problem or serving.model is None or serving.model.card.panel != project.most_votes:
        return True
    new_votes = project.vote_changes - project.trained_changes
    if new_votes >= votes_per_retrain(votes, options.retrain_votes, settings.retrain_votes):
        return True
    scheduled = next_time(schedule_of(settings, options), last.ended_at or 0)
    return new_votes > 0 and scheduled is not None and now >= scheduled


def finetuning_is_due(project: Project, last: Job, voted_tasks: int, now: float) -> bool:
    """Say whether to train the encoder: at once the first time, and then on its schedule."""
    scheduled = next_time(project.options.finetune_schedule, last.ended_at or 0)
    if scheduled is None or voted_tasks < finetune.MIN_TASKS:
        return False
    first = not project.tuned_changes
    return (first or now >= scheduled) and project.vote_changes > project.tuned_changes
