from contextlib import contextmanager

import pytest
from alembic import command
from alembic.autogenerate import compare_metadata
from alembic.config import Config
from alembic.migration import MigrationContext
from sqlalchemy import create_engine

from dissent.choices import Goal
from dissent.errors import DissentError
from dissent.planning import ledger
from dissent.planning.flags import Override
from dissent.planning.options import Options
from dissent.reports.export import project_flags
from dissent.settings import Settings
from dissent.store.home import Home
from dissent.store.people import emails
from dissent.store.records import User
from dissent.store.tables import METADATA, REVISION, USERS
from tests.support.stored import tasks_of

QUESTION = (
    '{"control": "mood", "kind": "rating", "scale": {"level": "ordinal"}, "fields": ["text"]}'
)
PROJECT = f"""projects VALUES (1, '', '', 'connected', '{{"budget": 7}}', '{QUESTION}', '{{}}', '{{}}', '{{}}', 1, 0, 1, 5, 5, 0, 2)"""


@contextmanager
def older_database(folder, revision):
    options = Config()
    options.set_main_option("script_location", "dissent.store:migrations")
    with create_engine(f"sqlite:///{folder}/dissent.sqlite").begin() as connection:
        options.attributes["connection"] = connection
        command.upgrade(options, revision)
        yield connection


def test_the_migrations_build_the_schema(any_home):
    with any_home.database._engine.connect() as connection:
        context = MigrationContext.configure(connection)
        assert context.get_current_revision() == REVISION
        assert compare_metadata(context, METADATA) == []


def test_a_second_format_database_keeps_its_options_ledger_and_flags(tmp_path):
    with older_database(tmp_path, "0002") as connection:
        for statement in (
            PROJECT,
            "tasks VALUES (1, 2, '[\"x\"]', '', 2, 0, 1, 1, '[3]', '{}', '{\"dissent_flag\": \"needs_more\"}', '{}')",
            "users VALUES (3, 'a@example.com', '')",
            "forecasts VALUES (1, 2, 'b', '[1, 0]', 0.2, 0.2, 0.3)",
            "requests VALUES (1, 2, 1, 2, NULL, 1, 4)",
        ):
            connection.exec_driver_sql(f"INSERT INTO {statement}")
    home = Home(Settings(home=tmp_path))
    assert home.project(1).options == Options(budget=7, goal=Goal.LABEL)
    assert project_flags(tasks_of(home)) == {"2": ("needs_more", None)}
    assert (tasks_of(home).spent(), tasks_of(home).assessments.get(2).doubt) == (4, 0.3)
    assert emails(home) == {"3": "a@example.com"}


def test_a_fifth_format_database_keeps_its_spending_and_its_decisions(tmp_path):
    with older_database(tmp_path, "0002") as connection:
        for statement in (
            PROJECT,
            "tasks VALUES (1, 2, '[]', '', 3, 0, 2, 2, '[3, 4]', '{}', '{}', '{}')",
            "requests VALUES (1, 2, 1, 3, NULL, 2, 1), (1, 9, 1, NULL, NULL, 5, 4)",
        ):
            connection.exec_driver_sql(f"INSERT INTO {statement}")
    with older_database(tmp_path, "0005") as connection:
        connection.exec_driver_sql("INSERT INTO decisions VALUES (1, 2, NULL)")
    home = Home(Settings(home=tmp_path))
    [request], overrides = tasks_of(home).ledgers.read().values(), tasks_of(home).overrides.read()
    assert (request.bought, ledger.last_open(request), home.project(1).bought_before) == (1, 1, 4)
    assert overrides == {2: Override(None)}


def test_a_newer_database_is_refused(any_home):
    with any_home.database._engine.begin() as connection:
        connection.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(DissentError, match="newer Dissent"):
        Home(any_home.settings)


def test_long_and_empty_lists_of_keys_match_what_they_hold(any_home):
    with any_home.database.begin() as db:
        db.put(USERS, [User(n, "") for n in range(3000)])
        db.delete(USERS, id=[])
        assert db.count(USERS, id=range(0, 90_000, 2)) == 1500
        assert db.count(USERS) == 3000
