"""A real Label Studio for benchmarks. It runs on PostgreSQL, as in production."""

import shlex
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from dissent.domain.arrays import Bools
from dissent.domain.corpus import Corpus
from dissent.files.label_configs import ready_config
from dissent.settings import Settings
from dissent.store import jobs
from dissent.store.home import Home
from dissent.studio import loading
from dissent.studio.client import Studio
from tests.support import servers
from tests.support.accounts import Account
from tests.support.programs import ROOT, throwaway_studio, wait_for

PATIENCE = 3600


@dataclass(frozen=True)
class Setting:
    """A scratch folder, Label Studio's owner, and its database."""

    folder: Path
    owner: Account
    postgres: servers.Postgres
    database: str

    def load(self, corpus: Corpus, open_tasks: Bools, **others: Corpus) -> int:
        """Make a project, with any further questions, and return its id."""
        corpora = {"label": corpus, **others}
        config = loading.label_config(corpora, ready_config("sentiment"))
        studio = Studio(self.owner.url, self.owner.token)
        project = loading.load_project(studio, "Benchmark", config, corpora, open_tasks)
        self.postgres.run("ANALYZE", self.database)
        return project


@contextmanager
def label_studio(*, uwsgi: bool = False) -> Iterator[Setting]:
    """Start both servers. Label Studio's is its built-in one, or uWSGI."""
    program = Settings().label_studio_bin or ROOT / ".venv-label-studio/bin/label-studio"
    with tempfile.TemporaryDirectory() as scratch, servers.postgres(servers.find_postgres()) as db:
        if uwsgi:
            command = [
                program.absolute().with_name("python"),
                "-P",
                ROOT / "benchmarks/under_uwsgi.py",
            ]
            program = Path(scratch) / "start"
            program.write_text(f'#!/bin/sh\nexec {shlex.join(map(str, command))} "$@"\n')
            program.chmod(0o700)
        variables = db.for_studio()
        with throwaway_studio(program, Path(scratch) / "label-studio", **variables) as owner:
            yield Setting(Path(scratch), owner, db, variables["POSTGRE_NAME"])


def peak_until_synced(service: psutil.Process, home: Home, project: int) -> int:
    """Wait until a project is up to date, and return the service's peak PSS meanwhile."""
    memory = [0]

    def is_done() -> bool:
        with suppress(psutil.Error):
            family = [service, *service.children(recursive=True)]
            memory.append(sum(each.memory_full_info().pss for each in family))
        return home.project(project).sync.up_to_date and not jobs.pending(home)

    wait_for(is_done, PATIENCE, 0.5)
    return max(memory)
