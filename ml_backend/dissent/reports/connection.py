"""What `connect` tells the manager."""

from collections.abc import Iterator

from dissent.core.names import DISAGREEMENT_COLUMN, FLAG_COLUMN
from dissent.reports.text import Row, count, table
from dissent.sync.connect import Connection


def connection_lines(result: Connection, *, dry_run: bool, serving: bool) -> list[str]:
    """Return what was found, what changed, and what happens next."""
    project = result.project
    heading = "Would change:" if dry_run else "Changed:"
    changes = [heading, *(f"  {change}" for change in result.changes)]
    if dry_run:
        ending = "This was a dry run: nothing was changed."
    elif serving:
        ending = f"Syncing and training have begun. Follow them with `dissent status {project.id}`."
    else:
        ending = f"Start `dissent serve`, or run `dissent sync {project.id}` for a single pass."
    return [
        f"Project {project.id}: {project.title}",
        *table(list(_rows(result))),
        *(changes if result.changes else ["Label Studio is already set up."]),
        ending,
    ]


def _rows(result: Connection) -> Iterator[Row]:
    project, question, options = result.project, result.question, result.options
    yield "Vote", f"the control {question.control!r} ({question.scale.describe()})"
    if question.other_controls:
        yield "", f"Choose another with --control: {', '.join(question.other_controls)}"
    yield "Text", ", ".join(question.fields)
    yield "Columns", f"each sync writes {DISAGREEMENT_COLUMN} and {FLAG_COLUMN} into task data"

    least = max(options.min_votes or 0, project.overlap)
    yield "Votes a task", f"{least} to {options.panel(project.overlap)}"
    if options.min_votes and options.min_votes < project.overlap:
        yield "", f"The project's own overlap is {project.overlap}, and Dissent never lowers it."
    if options.advise_only:
        yield "Extra votes", "none: tasks are flagged but never reopened (change with --reopen)"
    else:
        default = " (the default; set it with --budget)" if options.budget is None else ""
        yield "Extra votes", f"at most {options.limit:,} beyond the project's own plan{default}"
        if (needed := (least - project.overlap) * project.tasks) > options.limit:
            yield (
                "",
                f"That cannot cover --min-votes, which may take {count(needed, 'extra vote')}.",
            )

    if result.rival:
        yield "Queue", f"left to {result.rival}; Dissent publishes through columns and tabs only"
        return
    yield "Queue", "tasks that need another vote first, then the most controversial, by predictions"
    if project.overlap > 1:
        yield (
            "",
            (
                f"With an overlap of {project.overlap}, Label Studio serves started tasks first, "
                "whatever their score."
            ),
        )
