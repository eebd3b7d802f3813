"""Locks between processes. Whatever holds one frees it by dying.

With SQLite they are files in the home. With PostgreSQL they are its advisory locks, which also hold
between machines.
"""

import hashlib
import math
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from filelock import FileLock, Timeout
from sqlalchemy import Connection, Engine, NullPool, create_engine, exc, text

from dissent.errors import BusyError, DissentError
from dissent.settings import Settings

POLL_SECONDS = 0.05
_NOTICE_A_DEAD_MACHINE = (
    "SET tcp_keepalives_idle = 30; SET tcp_keepalives_interval = 10; SET tcp_keepalives_count = 3"
)


class FileLocks:
    """Locks for one machine."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings

    @contextmanager
    def hold(self, name: str, wait: float = math.inf) -> Iterator[None]:
        """Hold a lock, or raise `BusyError` after waiting for some seconds."""
        lock = FileLock(self._settings.folder("locks") / name, mode=0o600)
        try:
            lock.acquire(-1 if wait == math.inf else wait, POLL_SECONDS)
        except Timeout:
            raise BusyError(f"Another process holds the lock {name}.") from None
        except OSError as error:
            raise DissentError(f"Cannot lock {lock.lock_file}: {error.strerror}.") from None
        try:
            yield
        finally:
            lock.release()

    def is_held(self, name: str) -> bool:
        """Say whether a living process holds a lock."""
        try:
            with self.hold(name, wait=0):
                return False
        except BusyError:
            return True

    def check(self) -> None:
        """Do nothing: a file's lock cannot be lost."""


def _key(name: str) -> dict[str, int]:
    digest = hashlib.blake2b(name.encode(), digest_size=8, person=b"dissent").digest()
    return {"high": int.from_bytes(digest[:4]) >> 1, "low": int.from_bytes(digest[4:]) >> 1}


class PostgresLocks:
    """Locks for every machine that shares a database. Each has a connection of its own."""

    def __init__(self, engine: Engine, explain: Callable[[Exception], DissentError]) -> None:
        self._pooled, self._explain = engine, explain
        self._apart = create_engine(engine.url, poolclass=NullPool, isolation_level="AUTOCOMMIT")
        self._held: dict[Connection, int] = {}

    @contextmanager
    def hold(self, name: str, wait: float = math.inf) -> Iterator[None]:
        """Hold a lock, or raise `BusyError` after waiting for some seconds."""
        take = text("SELECT pg_try_advisory_lock(CAST(:high AS int), CAST(:low AS int))")
        deadline, connection = time.monotonic() + wait, None
        try:
            try:
                connection = self._apart.connect()
                connection.exec_driver_sql(_NOTICE_A_DEAD_MACHINE)
                while not connection.scalar(take, _key(name)):
                    if time.monotonic() >= deadline:
                        raise BusyError(f"Another process holds the lock {name}.")
                    time.sleep(POLL_SECONDS)
            except exc.DBAPIError as error:
                raise self._explain(error) from None
            self._held[connection] = threading.get_ident()
            yield
        finally:
            if connection is not None:
                self._held.pop(connection, None)
                with suppress(exc.SQLAlchemyError):  # Closing alone would free it a moment late.
                    connection.exec_driver_sql("SELECT pg_advisory_unlock_all()")
                connection.close()

    def is_held(self, name: str) -> bool:
        """Say whether a living process holds a lock."""
        held = text(
            "SELECT count(*) FROM pg_locks JOIN pg_database ON pg_database.oid = database "
            "WHERE locktype = 'advisory' AND datname = current_database() "
            "AND classid = :high AND objid = :low AND granted"
        )
        try:
            with self._pooled.connect() as connection:
                return bool(connection.scalar(held, _key(name)))
        except exc.DBAPIError as error:
            raise self._explain(error) from None

    def check(self) -> None:
        """Raise if one of this thread's locks went with its connection. Another may hold it."""
        for connection, thread in list(self._held.items()):
            try:
                if thread == threading.get_ident():
                    connection.exec_driver_sql("SELECT 1")
            except exc.SQLAlchemyError:
                raise DissentError(
                    "The database dropped this job's lock, so it stopped. It will run again."
                ) from None
