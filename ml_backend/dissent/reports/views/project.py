"""A document for each page of a connected project. None of them reads every task or vote."""

from dataclasses import asdict, dataclass

from dissent.choices import FINETUNE_MINUTES, Goal
from dissent.domain import Question
from dissent.errors import explained
from dissent.manage.actions import ever_connected
from dissent.planning.flags import Flag
from dissent.planning.options import Options
from dissent.reports.annotators import with_every_warning
from dissent.reports.ending import ending
from dissent.reports.form import is_votes_alone, project_form_rows, question_notes
from dissent.reports.profiles import make_up
from dissent.reports.roster import roster_document, routing_status
from dissent.reports.start import offer
from dissent.reports.status import (
    extra_votes,
    flag_counts,
    glance,
    job_failures,
    job_states,
    model_status,
    question_flags,
)
from dissent.reports.views import advice
from dissent.reports.views.figures import Document
from dissent.reports.views.summary import Summaries
from dissent.reports.warnings import left_raised, warnings_of
from dissent.store import incidents, jobs
from dissent.store.home import Home
from dissent.store.jobs import Kind
from dissent.store.people import goal_of
from dissent.store.profiles import load_profiles
from dissent.store.records import Project, State, Summary
from dissent.store.review_records import Origin
from dissent.store.service import running_service
from dissent.store.tasks import StoredTasks
from dissent.training import registry, triggers, zero_shot
from dissent.training.profiles import used_attributes

_PLAIN_DEFAULTS = (
    *("release_after", "idle_after", "reroute_after", "finetune_schedule"),
    *("target", "confidence", "audit_share", "pass_mark"),
)
_PROGRESS = ("tasks", "voted_tasks", "open_tasks", "votes", "annotators")


def label_texts(question: Question) -> dict[str, str]:
    """Return what to show for those labels that do not speak for themselves."""
    sides = zip(question.scale.labels, question.sides, strict=False)
    found = {alias: text for text, alias in question.aliases.items()}
    return found | {label: f"{label} ({field})" for label, field in sides}


def heading(home: Home, project: Project) -> Document:
    """Return what every page of a project shows."""
    question = project.question
    return {
        "id": project.id,
        "title": project.title,
        "scale": question.scale.describe(),
        "binned": question.scale.is_fine(),
        "structure": question.scale.structure,
        "label_texts": label_texts(question),
        "question": question.control,
        "notes": list(question_notes(question)),
        "content": "content" if question.media else "text",
        "questions": {
            each.question.control: {
                "label_texts": label_texts(each.question),
                "multiple": each.question.scale.multiple,
                "structure": each.question.scale.structure,
                "contested": question_flags(each)[Flag.CONTESTED],
            }
            for each in project.each()
        },
        "max_votes": project.most_votes,
        "link": home.settings.studio_page(project.id),
        "synced_at": project.synced_at,
        "provisional": project.tally.provisional,
        "of_panel": goal_of(home, project) is not Goal.CONSENSUS,
        "silence": (service := running_service(home)) and service.silence,
    }


def _progress(project: Project) -> Document | None:
    counted = {name: getattr(project.tally, name) for name in _PROGRESS}
    return counted if project.sync.planned else None


def project_list(home: Home) -> Document:
    """Return the projects that are connected or being disconnected, and any not wholly restored."""
    service, titles = running_service(home), home.titles(State.CONNECTED, State.LEAVING)
    left = home.readable_projects(State.DISCONNECTED)
    return {
        "projects": [_listed(home, *each) for each in titles.items()],
        "left_raised": [
            {"id": each.id, "title": each.title, "text": text}
            for each in left
            if (text := left_raised(each))
        ],
        "silence": service and service.silence,
    }


def _listed(home: Home, project_id: int, title: str) -> Document:
    work = job_states(home, project_id)
    state = State.LEAVING if project_id in home.leaving_ids() else State.CONNECTED
    listed = {"state": state, "leaving": work[Kind.DISCONNECT], "failures": job_failures(work)}
    try:
        project = ever_connected(home, project_id)
        figures = {"progress": _progress(project), "flags": flag_counts(project)}
        return heading(home, project) | listed | figures | ending(home, project)
    except Exception as error:  # One project's trouble must not hide the others.
        named = {"id": project_id, "title": title, "progress": None}
        return listed | named | {"failures": [explained(error)]}


@dataclass(frozen=True)
class Views:
    """One project. Until there are `summaries`, the figures that come from them are None."""

    home: Home
    project: Project
    summaries: Summaries

    @property
    def summary(self) -> Summary | None:
        """That of the question in view."""
        return self.summaries.get(self.project.question.control)

    def judged(self) -> list[Document] | None:
        """Return the annotators on the question in view, with their warnings on every question."""
        each = {name: found.figures["annotators"] for name, found in self.summaries.items()}
        return with_every_warning(each, self.project.question.control) if each else None

    def _figures(self, *names: str) -> Document:
        return {name: self.summary.figures[name] if self.summary else None for name in names}

    def _routing(self) -> Document:
        return routing_status(self.home, self.project, self._figures("labels")["labels"] or [])

    def _model(self, work: Document) -> Document:
        serving, voted = registry.serving(self.home, self.project), _progress(self.project) or {}
        found = model_status(
            self.home, self.project, serving, voted.get("voted_tasks", 0), work[Kind.TRAIN]
        )
        return found | {"serving": serving.version or None, "trust": advice.trust(found)}

    def _offer(self) -> str | None:
        project, tally = self.project, self.project.tally
        tasks = tally.tasks * (tally.voted_tasks < tally.tasks)
        return offer(self.home.settings, project.questions, project.options, tasks)

    def overview(self) -> Document:
        """Return progress, agreement, cost, the model's worth, failures and what to do next."""
        work, service = job_states(self.home, self.project.id), running_service(self.home)
        model = self._model(work)
        problems = (self.home.shortage(), service and service.problem, model["problem"])
        found = {
            "progress": _progress(self.project),
            "flags": flag_counts(self.project),
            **self._figures("headline", "savings"),
            "questions": {
                each.question.control: glance(self.home, each)
                | {"standing": found and found.figures["headline"]["standing"]}
                for each in self.project.each()
                for found in [self.summaries.get(each.question.control)]
            },
            "votes_alone": is_votes_alone(self.project.question, self.home.settings),
            "extra_votes": extra_votes(self.project),
            "checks": self.project.tally.checks,
            "recruit": self._routing()["recruit"],
            "model": {name: model[name] for name in ("version", "summary", "trust")},
            "zero_shot_offer": None if model["card"] and model["card"]["signal"] else self._offer(),
            "jobs": work,
            "incidents": incidents.recent(self.home, self.project.id),
            "failures": [*filter(None, problems), *job_failures(work)],
            "warnings": warnings_of(self.project),
            **ending(self.home, self.project),
        }
        figures = {name: each.figures for name, each in self.summaries.items()}
        return found | {
            "next_steps": advice.next_steps(found, figures, self.project.tally.team_warnings)
        }

    def agreement(self) -> Document:
        """Return `dissent agreement`'s report, with the two matrices."""
        return self._figures("agreement", "matrix", "confusion")

    def annotators(self) -> Document:
        """Return each annotator's quality, and the pool's make-up without its small groups."""
        voters, smallest = self._figures("voters")["voters"], self.home.settings.smallest_group
        profiles = load_profiles(self.home)
        used = used_attributes(self.home, self.project)
        heard = {pair for user in voters or () for pair in profiles.get(user, {}).items()}
        absent = [
            {"attribute": report.attribute, "value": group.value, "people": group.people}
            for report in (make_up(profiles, list(profiles), smallest) if voters else [])
            for group in report.groups
            if (report.attribute, group.value) not in heard
        ]
        return {
            "annotators": self.judged(),
            **self._figures("prelabels"),
            **self._routing(),
            "roster": roster_document(self.home, self.project),
            "pool": [
                asdict(report) | {"used": report.attribute in used}
                for report in make_up(profiles, voters or [], smallest)
            ],
            "absent_groups": absent,
            "smallest_group": smallest,
        }

    def model(self) -> Document:
        """Return the model's card and versions, and the three charts' figures."""
        work = job_states(self.home, self.project.id)
        return {
            "model": self._model(work),
            "training": work[Kind.TRAIN] | {"asked": self.project.training_asked},
            **self._figures("histogram", "calibration", "simulation", "notices"),
        }

    def settings(self) -> Document:
        """Return the options, where None stands for the default, and what those defaults are."""
        settings, options = self.home.settings, self.project.options
        votes, survey = self.project.tally.votes, self.home.survey()
        asked = {question.control: question for question in self.project.questions}
        return {
            "options": asdict(options),
            "defaults": {
                "budget": Options().limit,
                "min_votes": self.project.mirror.overlap,
                "max_votes": Options(min_votes=options.min_votes).panel(
                    self.project.mirror.overlap
                ),
                "retrain_votes": triggers.votes_per_retrain(votes, settings.retrain_votes),
                "retrain_schedule": settings.retrain_schedule,
                "usual_overlap": self.project.mirror.overlap,
                "control": self.project.question.control,
                "check_share": Options(qualify_tasks=options.qualify_tasks).checked_share,
                "finetune_minutes": FINETUNE_MINUTES,
                **{name: getattr(Options(), name) for name in _PLAIN_DEFAULTS},
            },
            "extra_votes": extra_votes(self.project),
            "labels": list(
                dict.fromkeys(x for q in self.project.questions for x in q.scale.labels)
            ),
            "controls": list(
                dict.fromkeys(
                    [*asked, *(x.control for x in self.project.form.controls if x.is_question)]
                )
            ),
            "questions": {
                name: {
                    "level": question.scale.level,
                    "multiple": question.scale.multiple,
                    "structure": question.scale.structure,
                    "counts_blank": question.counts_blank,
                    "can_be_blank": question.counts_blank or name in options.blank_is_no_vote,
                }
                for name, question in asked.items()
            },
            "form": project_form_rows(self.project, settings, {"control": "the ticks below"}),
            "zero_shot_cost": zero_shot.cost(settings, self.project.tally.tasks),
            "imported_truths": StoredTasks(self.home, self.project).truths.count(
                origin=Origin.IMPORT
            ),
            "unknown_labels": self.project.tally.unknown_labels,
            "profiles": len(load_profiles(self.home)),
            "survey": survey
            and {
                "link": (page := settings.studio_page(survey.project_id)) and f"{page}?labeling=1",
                "error": jobs.find(self.home, Kind.SURVEY, survey.project_id).error,
            },
        }
