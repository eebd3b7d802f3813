"""What `connect` tells the manager."""

from collections.abc import Iterator, Mapping

from dissent.choices import Goal, GroundTruth
from dissent.errors import Option, worded
from dissent.manage.connect import Connection
from dissent.names import COLUMNS, CONSENSUS_COLUMN, FINAL_COLUMN, question_columns
from dissent.reports.form import form_rows
from dissent.reports.start import start_rows
from dissent.text import HIDING_PRELABELS, Row, table

GOALS = {
    Goal.CONSENSUS: "the answer that your annotators would most often give",
    Goal.LABEL: "the majority's label",
    Goal.SHARES: "the label shares",
}

GROUND_TRUTH = {
    GroundTruth.REVIEWED: "one made in Label Studio is a final label, and an imported one a vote",
    GroundTruth.FINAL: "a task's only such annotation is a final label, even if it was imported",
    GroundTruth.VOTE: "every such annotation is a vote",
}


def connection_lines(result: Connection, *, dry_run: bool, serving: bool) -> list[str]:
    """Return what was found, what changed, and what happens next."""
    project = result.project
    heading = "Would change:" if dry_run else "Changed:"
    changes = [heading, *(f"  {change}" for change in result.changes)]
    if dry_run:
        ending = "This was a dry run: nothing was changed."
    elif serving:
        ending = (
            f"A sync has begun, and any training. Follow it with `dissent status {project.id}`."
        )
    else:
        ending = f"Start `dissent serve`, or run `dissent sync {project.id}` for a single pass."
    return [
        f"Project {project.id}: {project.title}",
        *table(list(connection_rows(result))),
        *(changes if result.changes else ["Label Studio is already set up."]),
        ending,
    ]


def connection_rows(result: Connection, names: Mapping[str, str] | None = None) -> Iterator[Row]:
    """Return what was found, and the limits that apply. See `worded` for the `names`."""

    def named(option: str) -> str:
        return worded((Option(option),), names)

    project, options = result.project, result.options
    yield from form_rows(result.form, result.settings, names)
    yield from start_rows(result.settings, result.form.questions, options, project.tasks, names)
    controls = [question.control for question in result.form.questions]
    more = (
        x for name in (CONSENSUS_COLUMN, FINAL_COLUMN) for x in question_columns(name, controls)[1:]
    )
    yield "Columns", f"written into task data: {', '.join([*COLUMNS, *more])}"
    least = max(options.min_votes or 0, project.overlap)
    yield "Votes a task", f"{least} to {options.panel(project.overlap)}"
    sure = f", until it is {options.confidence:.0%} sure" * (options.goal is not Goal.SHARES)
    yield "Goal", GOALS[options.goal] + sure
    if options.min_votes and options.min_votes < project.overlap:
        yield "", f"The project's own overlap is {project.overlap}, and Dissent never lowers it."
    if options.advise_only:
        yield "Extra votes", f"none: tasks are flagged but never reopened (see {named('reopen')})"
    else:
        default = f" (the default; set it with {named('budget')})" if options.budget is None else ""
        yield "Extra votes", f"at most {options.limit:,} beyond the project's own plan{default}"
        if result.spent:
            yield "", f"Of those, {result.spent:,} are spent already."
        yield (
            "",
            "Label Studio accepts a vote even where no place is left: from a tab's own stream, "
            "from someone who comes back to a task that has passed on, or from two people who "
            "were served one place at once. Such a vote counts against the budget if Dissent "
            "had reopened the task or both had it open, and the last ones can exceed it.",
        )
        if (needed := (least - project.overlap) * project.tasks) > options.limit:
            yield ("", f"That cannot cover {named('min_votes')}, which may take {needed:,} votes.")

    yield "Audit sample", _audit(result, least)
    if options.routing and not options.advise_only:
        yield (
            "Routing",
            f"to someone's personal link, and on to another after {options.reroute_after}",
        )
    yield "Ground truth", f"{GROUND_TRUTH[options.ground_truth]} (see {named('ground_truth')})"
    if options.qualify_tasks:
        test = f"{options.qualify_tasks:,} known answers, {options.pass_mark:.0%} of them right"
        yield "Qualification", f"{test}; then {options.checked_share:.0%} of the work is checks"
    yield "Roster", f"whoever labels, until they stay away for {options.idle_after}"
    yield (
        "Abandoned tasks",
        f"pass to others within {options.release_after}. If you have not yet, set "
        "TASK_LOCK_TTL=1800 (seconds) for Label Studio and Dissent, which does that more cleanly.",
    )
    for old, new in options.label_map.items():
        yield "Label map", f"{old!r} counts as {repr(new) if new else 'no vote'}"

    if result.rival:
        yield "Queue", f"left to {result.rival}; Dissent publishes through columns, tabs and links"
        yield "", f"Their labels are read as model-labelled pre-labels. {HIDING_PRELABELS}"
        return
    yield "Queue", "tasks that need another vote first, then the most controversial, by predictions"
    yield "", "Import tasks while Dissent runs. Else the last older ones can keep people from them."
    if project.overlap > 1:
        yield (
            "",
            (
                f"With an overlap of {project.overlap}, Label Studio serves started tasks first, "
                "whatever their score."
            ),
        )


def _audit(result: Connection, least: int) -> str:
    options, tasks = result.options, result.project.tasks
    audit = options.audit("", tasks, result.project.overlap)
    if not audit.share:
        why = (
            "it is turned off" if not options.audit_share else "the project or budget is too small"
        )
        return f"none, as {why}; once extra votes are cast, agreement rests more on the model"
    cost = round(audit.share * tasks * max(audit.votes - least, 0))
    cut = ", cut down to half of the budget" if audit.share < options.audit_share else ""
    size = f"about {audit.share:.1%} of tasks get {audit.votes} votes"
    return f"{size}: some {cost:,} extra at most{cut}"
