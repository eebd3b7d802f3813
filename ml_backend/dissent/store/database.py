"""Opening the database, and the few ways in which rows are read and written."""

from __future__ import annotations

import uuid
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

from sqlalchemy import (
    URL,
    Engine,
    Executable,
    create_engine,
    delete,
    event,
    exc,
    func,
    inspect,
    make_url,
    select,
    text,
    update,
)
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.orm import Session

from dissent.errors import DissentError
from dissent.settings import Settings
from dissent.store.locks import FileLocks, PostgresLocks
from dissent.store.tables import REVISION, Base, Installation

Row = TypeVar("Row", bound=Base)
KEYS_PER_QUERY, ROWS_PER_COPY = 900, 2000
SQLITE_FILE = "dissent.sqlite"


class Transaction:
    """Reads and writes that stand or fall together.

    In `where`, a list, set or range matches any of its values.
    """

    def __init__(self, session: Session) -> None:
        self._session = session

    def all(self, table: type[Row], **where: Any) -> list[Row]:
        """Return the matching rows in key order. Changing them changes nothing until `put`."""
        ordered = select(table).order_by(*inspect(table).primary_key)
        rows = [
            row
            for part in _conditions(table, where)
            for row in self._session.scalars(ordered.where(*part))
        ]
        self._session.expunge_all()
        return rows

    def values(self, table: type[Base], *names: str, **where: Any) -> list[Any]:
        """Return tuples of the named columns, which is much faster than `all` on large tables."""
        columns = select(*(getattr(table, name) for name in names))
        ordered = columns.order_by(*inspect(table).primary_key)
        return [
            row
            for part in _conditions(table, where)
            for row in self._session.connection().execute(ordered.where(*part))
        ]

    def run(self, query: Executable) -> list[Any]:
        """Return the rows of a query that was built elsewhere in this package."""
        return list(self._session.connection().execute(query))

    def one(self, table: type[Row], **where: Any) -> Row | None:
        """Return the first matching row, if any."""
        return next(iter(self.all(table, **where)), None)

    def exists(self, table: type[Base], **where: Any) -> bool:
        """Say whether any row matches."""
        first = select(*inspect(table).primary_key).limit(1)
        return any(self.run(first.where(*part)) for part in _conditions(table, where))

    def count(self, table: type[Base], **where: Any) -> int:
        """Return how many rows match."""
        counted = select(func.count()).select_from(table)
        return sum(self._session.scalar(counted.where(*p)) or 0 for p in _conditions(table, where))

    def put(self, rows: Sequence[Base], *, replace: bool = True) -> None:
        """Insert rows of one table. A row whose key exists replaces the old one, or is dropped."""
        if not rows:
            return
        table = Base.metadata.tables[rows[0].__tablename__]
        connection = self._session.connection()
        insert = (sqlite.insert if connection.dialect.name == "sqlite" else postgresql.insert)(
            table
        )
        fresh = {c.name: insert.excluded[c.name] for c in table.columns if not c.primary_key}
        if replace and fresh:
            statement = insert.on_conflict_do_update(index_elements=table.primary_key, set_=fresh)
        else:
            statement = insert.on_conflict_do_nothing()
        names = table.columns.keys()
        connection.execute(statement, [{name: getattr(r, name) for name in names} for r in rows])

    def update(self, table: type[Base], changes: dict[str, Any], **where: Any) -> None:
        """Set columns on the matching rows."""
        for part in _conditions(table, where):
            self._session.connection().execute(update(table).where(*part).values(changes))

    def add(self, table: type[Base], column: str, amount: int, **where: Any) -> None:
        """Add to a counter, without losing what another process adds at the same time."""
        self.update(table, {column: getattr(table, column) + amount}, **where)

    def delete(self, table: type[Base], **where: Any) -> None:
        """Delete the matching rows."""
        for part in _conditions(table, where):
            self._session.connection().execute(delete(table).where(*part))


def _conditions(table: type[Base], where: dict[str, Any]) -> Iterable[list[Any]]:
    """Return conditions that together cover `where`, each with few enough parameters."""
    parts: list[list[Any]] = [[]]
    for name, value in where.items():
        column = getattr(table, name)
        if isinstance(value, Collection) and not isinstance(value, str | bytes):
            keys = sorted(value)
            starts = range(0, len(keys), KEYS_PER_QUERY)
            options = [column.in_(keys[at : at + KEYS_PER_QUERY]) for at in starts]
        else:
            options = [column == value]
        parts = [[*part, option] for part in parts for option in options]
    return parts


class Database:
    """The store. Opening it brings its schema up to date."""

    def __init__(self, settings: Settings) -> None:
        self._name = (
            "DISSENT_DATABASE_URL" if settings.database_url else settings.home / SQLITE_FILE
        )
        with self._errors():
            self._engine = _engine(settings)
            self.kind = "SQLite" if self._engine.dialect.name == "sqlite" else "PostgreSQL"
            self.locks: FileLocks | PostgresLocks = FileLocks(settings)
            if self.kind != "SQLite":
                self.locks = PostgresLocks(self._engine, self._explain)
            if _revision(self._engine) != REVISION:
                with self.locks.hold("migrate"):
                    self._migrate()

    @contextmanager
    def begin(self) -> Iterator[Transaction]:
        """Commit when the block ends, or roll back if it raises. Call nobody else inside it."""
        with self._errors(), Session(self._engine) as session, session.begin():
            yield Transaction(session)

    def installation_id(self) -> str:
        """Return the random id that this database was given when it was made."""
        with self.begin() as db:
            return db.all(Installation)[0].id

    def wipe_deleted(self) -> None:
        """Leave no trace of deleted rows in SQLite's log. Its pages are zeroed as rows go."""
        if self.kind == "SQLite":
            with self._errors(), self._engine.connect() as connection:
                connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")

    def replace_with(self, other: Database) -> None:
        """Replace every row but the installation's with those of one moment in another database."""
        snapshot = {} if other.kind == "SQLite" else {"isolation_level": "REPEATABLE READ"}
        with (
            self._errors(),
            other._engine.connect().execution_options(**snapshot) as source,
            self._engine.begin() as target,
        ):
            if other.kind == "SQLite":
                source.exec_driver_sql("BEGIN")
            for table in Base.metadata.tables.values():
                if table is not Installation.__table__:
                    target.execute(delete(table))
                    found = source.execute(select(table).execution_options(yield_per=ROWS_PER_COPY))
                    for rows in found.mappings().partitions():
                        target.execute(table.insert(), [dict(row) for row in rows])
        self.wipe_deleted()

    def close(self) -> None:
        """Close its connections, which leaves SQLite in one file."""
        self._engine.dispose()

    @contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except exc.IntegrityError:
            raise
        except (exc.DBAPIError, exc.TimeoutError) as error:
            raise self._explain(error) from None

    def _explain(self, error: Exception) -> DissentError:
        cause = str(getattr(error, "orig", error)).splitlines()[0]
        advice = ". Is the disk full?" * ("I/O error" in cause)
        return DissentError(f"The database at {self._name} cannot be used: {cause}{advice}")

    def _migrate(self) -> None:
        from alembic import command, config, util  # Slow to import, and seldom needed.

        options = config.Config()
        folder = str(Path(__file__).with_name("migrations"))
        options.set_main_option("script_location", folder.replace("%", "%%"))
        with self._engine.begin() as connection:
            if connection.dialect.name == "sqlite":
                connection.exec_driver_sql("BEGIN IMMEDIATE")  # Else each statement commits alone.
            options.attributes["connection"] = connection
            try:
                command.upgrade(options, "head")
            except util.CommandError:
                raise DissentError(
                    f"The database at {self._name} was written by a newer Dissent. Upgrade Dissent."
                ) from None
            db = Transaction(Session(connection))
            if not db.count(Installation):
                db.put([Installation(id=uuid.uuid4().hex[:12])])


def _engine(settings: Settings) -> Engine:
    if settings.database_url is None:
        path = settings.folder() / SQLITE_FILE
        with suppress(OSError):  # Made here to be private. SQLite's other files follow its mode.
            path.touch(mode=0o600, exist_ok=False)
        url = URL.create("sqlite", database=str(path))
    else:
        url = _checked(settings.database_url.get_secret_value())
    # Parameters are hidden, since an error that is logged could else hold a profile.
    engine = create_engine(url, pool_pre_ping=url.drivername != "sqlite", hide_parameters=True)
    if engine.dialect.name == "sqlite":

        @event.listens_for(engine, "connect")
        def configure(connection: Any, _: Any) -> None:
            connection.execute("PRAGMA busy_timeout = 60000")
            connection.execute("PRAGMA journal_mode = WAL")
            connection.execute("PRAGMA secure_delete = ON")

    return engine


def _checked(given: str) -> URL:
    with suppress(exc.ArgumentError, ValueError):
        url = make_url(given)
        if url.get_backend_name() in ("postgres", "postgresql"):
            waits = {"connect_timeout": "10", "keepalives_idle": "30"} | dict(url.query)
            return url.set(drivername="postgresql+psycopg", query=waits)
        if url.drivername == "sqlite":
            return url
    raise DissentError("DISSENT_DATABASE_URL must look like postgresql://user:password@host/name.")


def _revision(engine: Engine) -> str | None:
    with engine.connect() as connection:
        if not inspect(connection).has_table("alembic_version"):
            return None
        return connection.execute(text("SELECT version_num FROM alembic_version")).scalar()
