"""Prometheus metrics: counts and times by project id, and never a name, text or label."""

import shutil
import time
from collections.abc import Iterator

from flask import Flask, Response, g, request
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, Histogram, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from dissent.errors import DissentError
from dissent.reports.status import extra_votes, flag_counts, job_states
from dissent.store.home import Home
from dissent.store.records import State
from dissent.store.service import running_service

_GAUGES = {
    "tasks": ("Tasks in the project.", ()),
    "open_tasks": ("Tasks that Label Studio can still serve.", ()),
    "votes": ("Votes in the project.", ()),
    "flagged_tasks": ("Tasks with each flag.", ("flag",)),
    "extra_votes": ("The budget, and the votes of it that are cast and open.", ("state",)),
    "last_sync_timestamp_seconds": ("When a sync last succeeded, or 0.", ()),
    "model_version": ("The serving version, or 0.", ()),
    "job_pending": ("Whether a job is waiting or running.", ("kind",)),
    "job_failing": ("Whether a job's last run failed.", ("kind",)),
}


class _FromStore(Collector):
    def __init__(self, home: Home) -> None:
        self._home = home

    def collect(self) -> Iterator[Metric]:
        try:
            yield from list(self._projects())
            service = running_service(self._home)
            healthy = not (service and service.problem)
        except DissentError:
            healthy = False
        yield GaugeMetricFamily("dissent_healthy", "Whether the store and queue work.", healthy)
        free = shutil.disk_usage(self._home.settings.home).free
        yield GaugeMetricFamily("dissent_disk_free_bytes", "Free space in the home.", free)

    def _projects(self) -> Iterator[Metric]:
        gauges = {
            name: GaugeMetricFamily(f"dissent_{name}", meaning, labels=("project", *labels))
            for name, (meaning, labels) in _GAUGES.items()
        }
        runs = CounterMetricFamily("dissent_job_runs", "Runs ended.", labels=("project", "kind"))
        for project in self._home.readable_projects(State.CONNECTED):
            own, extra = str(project.id), extra_votes(project)
            for name in ("tasks", "open_tasks", "votes"):
                gauges[name].add_metric([own], getattr(project.tally, name))
            for flag, tasks in flag_counts(project).items():
                gauges["flagged_tasks"].add_metric([own, flag], tasks)
            for state in ("budget", "cast", "open"):
                gauges["extra_votes"].add_metric([own, state], extra[state])
            gauges["last_sync_timestamp_seconds"].add_metric([own], project.synced_at or 0)
            gauges["model_version"].add_metric([own], project.latest_version or 0)
            for kind, job in job_states(self._home, project.id).items():
                gauges["job_pending"].add_metric([own, kind], job["state"] != "idle")
                gauges["job_failing"].add_metric([own, kind], bool(job["error"]))
                runs.add_metric([own, kind], job["runs"])
        yield from (*gauges.values(), runs)


class Metrics:
    """One app's metrics."""

    def __init__(self, home: Home) -> None:
        self._registry = CollectorRegistry()
        self._registry.register(_FromStore(home))
        self._seconds = Histogram(
            "dissent_request_seconds",
            "How long requests take.",
            ("route", "status"),
            registry=self._registry,
        )

    def watch(self, app: Flask) -> None:
        """Time an app's requests, by route and not by address, so that the labels stay few."""

        @app.before_request
        def begin() -> None:
            g.began = time.perf_counter()

        @app.after_request
        def end(response: Response) -> Response:
            route = request.url_rule.rule if request.url_rule else "unknown"
            self._seconds.labels(route, response.status_code).observe(time.perf_counter() - g.began)
            return response

    def page(self) -> Response:
        """Return them in Prometheus's text format."""
        return Response(generate_latest(self._registry), content_type=CONTENT_TYPE_LATEST)
