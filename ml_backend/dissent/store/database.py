"""Opening the database, and the few ways in which rows are read and written."""

from __future__ import annotations

import uuid
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from sqlalchemy import (
    URL,
    Connection,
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

from dissent.errors import DissentError
from dissent.settings import SQLITE_FILE, Settings
from dissent.store.locks import FileLocks, PostgresLocks
from dissent.store.tables import INSTALLATION, METADATA, REVISION, Installation, Record, Table

KEYS_PER_QUERY, ROWS_PER_COPY = 900, 2000


class Transaction:
    """Reads and writes that stand or fall together.

    In `where`, a list, set or range matches any of its values, and None matches everything.
    """

    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def values(self, table: Table[Any], *names: str, **where: Any) -> list[Any]:
        """Return tuples of the named columns, in key order."""
        query = select(*(table.c[name] for name in names)).order_by(*table.sql.primary_key)
        return [row for part in _conditions(table, where) for row in self.run(query.where(*part))]

    def all(self, table: Table[Record], **where: Any) -> list[Record]:
        """Return the matching records, in key order."""
        return [table.record(*row) for row in self.values(table, *table.fields, **where)]

    def one(self, table: Table[Record], **where: Any) -> Record | None:
        """Return the first matching record, if any."""
        return next(iter(self.all(table, **where)), None)

    def run(self, query: Executable) -> Sequence[Any]:
        """Return the rows of a query."""
        return self._connection.execute(query).all()

    def count(self, table: Table[Any], **where: Any) -> int:
        """Return how many rows match."""
        counted = select(func.count()).select_from(table.sql)
        return sum(self.run(counted.where(*part))[0][0] for part in _conditions(table, where))

    def put(
        self,
        table: Table[Record],
        records: Iterable[Record] | Mapping[int, Record],
        *,
        replace: bool = True,
        **key: object,
    ) -> None:
        """Insert records, which may be given by task id. One whose key exists may be dropped."""

        def row(record: Record) -> dict[str, object]:
            return {name: getattr(record, name) for name in table.fields} | key

        if isinstance(records, Mapping):
            rows = [row(record) | {"task_id": task_id} for task_id, record in records.items()]
        else:
            rows = list(map(row, records))
        dialect = sqlite if self._connection.dialect.name == "sqlite" else postgresql
        insert = dialect.insert(table.sql)
        fresh = {c.name: insert.excluded[c.name] for c in table.c if not c.primary_key}
        replacing = insert.on_conflict_do_update(index_elements=table.sql.primary_key, set_=fresh)
        if rows:
            self._connection.execute(
                replacing if replace else insert.on_conflict_do_nothing(), rows
            )

    def update(self, table: Table[Any], changes: Mapping[str, Any], **where: Any) -> None:
        """Set columns on the matching rows."""
        for part in _conditions(table, where):
            self._connection.execute(update(table.sql).where(*part).values(changes))

    def add(self, table: Table[Any], column: str, amount: int, **where: Any) -> None:
        """Add to a counter, without losing what another process adds at the same time."""
        self.update(table, {column: table.c[column] + amount}, **where)

    def delete(self, table: Table[Any], **where: Any) -> None:
        """Delete the matching rows."""
        for part in _conditions(table, where):
            self._connection.execute(delete(table.sql).where(*part))


def _conditions(table: Table[Any], where: dict[str, Any]) -> Iterable[list[Any]]:
    """Return conditions that together cover `where`, each with few enough parameters."""
    parts: list[list[Any]] = [[]]
    for name, value in where.items():
        column = table.c[name]
        if isinstance(value, Collection) and not isinstance(value, str | bytes):
            keys = sorted(value)
            starts = range(0, len(keys), KEYS_PER_QUERY)
            options = [column.in_(keys[at : at + KEYS_PER_QUERY]) for at in starts]
        else:
            options = [column == value]
        parts = parts if value is None else [[*part, one] for part in parts for one in options]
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
        with self._errors(), self._engine.begin() as connection:
            yield Transaction(connection)

    def installation_id(self) -> str:
        """Return the random id that this database was given when it was made."""
        with self.begin() as db:
            return db.all(INSTALLATION)[0].id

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
            for table in METADATA.tables.values():
                if table is not INSTALLATION.sql:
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
            db = Transaction(connection)
            if not db.count(INSTALLATION):
                db.put(INSTALLATION, [Installation(id=uuid.uuid4().hex[:12])])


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
