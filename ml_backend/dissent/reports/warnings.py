"""What a manager must be told of a project, though nothing has failed."""

from collections.abc import Iterator

from dissent.reports.form import unreadable_lines
from dissent.store.records import Project
from dissent.text import HIDING_PRELABELS, count, inflated

LISTED_TASKS = 100


def warnings_of(project: Project) -> list[str]:
    """Return a sentence or two for each."""
    return [*_warnings(project), *unreadable_lines(project), *project.tally.team_warnings]


def _warnings(project: Project) -> Iterator[str]:
    tally, options = project.tally, project.options
    if unknown := tally.unknown_labels:
        labels = ", ".join(f"{label!r} ({count(n, 'vote')})" for label, n in unknown.items())
        yield (
            f"Votes are left out of every figure, as the label config lacks their label: {labels}. "
            "If you renamed it, say what it counts as, in the settings or with "
            f"`dissent connect {project.id} --map-label OLD=NEW`. Leave NEW empty to drop them."
        )
    if project.mirror.has_cohort and not options.advise_only:
        yield (
            "The project has an overlap cohort, which reopened tasks would spoil. So Dissent only "
            "advises, until overlap_cohort_percentage is 100 again."
        )
    if project.sync.prefilled:
        yield f"{inflated(project.sync.prefilled)} {HIDING_PRELABELS}"
    if project.sync.locks_hidden:
        yield (
            "This Label Studio does not say which tasks people have open, so Dissent cannot pass "
            "on abandoned ones. Start it with TASK_LOCK_TTL=1800."
        )
    if (over := tally.bought - options.limit) > 0:
        yield (
            f"The budget is exceeded by {count(over, 'vote')}. Either it was lowered, or people "
            "submitted tasks that had no place left, which Label Studio allows."
        )


def left_raised(project: Project) -> str | None:
    """Name the tasks of a disconnected project whose overlap may still be Dissent's."""
    if not (tasks := project.undo.left_raised):
        return None
    more = f" and {len(tasks) - LISTED_TASKS:,} more" * (len(tasks) > LISTED_TASKS)
    listed = ", ".join(map(str, tasks[:LISTED_TASKS]))
    return (
        f"The overlap of {count(len(tasks), 'task')} was changed after the restored backup was "
        f"made, by Dissent or by you, and was left as it is: {listed}{more}."
    )
