"""Backups: one tar file with the database as SQLite, the models, and the home's few other files.

So a backup from SQLite can be restored into PostgreSQL, and the other way round.
"""

import json
import shutil
import sqlite3
import tarfile
import tempfile
import time
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path

from dissent.errors import DissentError
from dissent.settings import SQLITE_FILE, Settings
from dissent.store import incidents, profiles
from dissent.store.database import Transaction
from dissent.store.home import PSEUDONYM_KEY, Home
from dissent.store.locks import FileLocks
from dissent.store.records import Project, State
from dissent.store.service import SERVICE_LOCK, check_shared, mark_shared
from dissent.store.tables import JOBS, KEYS, LEDGERS, PROFILES, PROJECTS, TASKS

FORMAT, MANIFEST = 1, "backup.json"
MODELS_LOCK = "models"
"""Held while model folders are copied, replaced or deleted."""
_FOLDERS = ("models", "encoders")


@contextmanager
def _scratch_home(settings: Settings) -> Iterator[Path]:
    with tempfile.TemporaryDirectory(dir=settings.folder("run")) as folder:
        yield Path(folder)


def _opened(settings: Settings, folder: Path) -> Home:
    return Home(settings.model_copy(update={"home": folder, "database_url": None}))


def _is_finished(entry: tarfile.TarInfo) -> tarfile.TarInfo | None:
    name = Path(entry.name).name
    return None if name.startswith(".") or name.endswith(".work") else entry


def _is_in_use(home: Home) -> bool:
    with home.database.begin() as db:
        return bool(db.count(PROJECTS) or db.count(PROFILES))


def write_backup(home: Home, path: Path) -> None:
    """Write a backup of one moment. The service can go on running."""
    check_shared(home)
    if not _is_in_use(home):  # Else a job that lacks the settings would replace a good backup.
        raise DissentError(
            f"The store of {home.settings.home} is empty, so no backup was written. Check "
            "DISSENT_HOME and DISSENT_DATABASE_URL."
        )
    with _scratch_home(home.settings) as scratch, home.lock(MODELS_LOCK):
        copy = _opened(home.settings, scratch).database
        copy.replace_with(home.database)
        copy.close()
        manifest = {"format": FORMAT, "made_at": time.time()}
        (scratch / MANIFEST).write_text(json.dumps(manifest), encoding="ascii")
        path.touch(mode=0o600)
        with tarfile.open(path, "w:gz", compresslevel=1, dereference=True) as archive:
            for name in (MANIFEST, SQLITE_FILE):
                archive.add(scratch / name, name)
            for name in (*_FOLDERS, PSEUDONYM_KEY, profiles.FORGOTTEN):
                if (home.settings.home / name).exists():
                    archive.add(home.settings.home / name, name, filter=_is_finished)


def _unpack(path: Path, scratch: Path) -> float:
    """Return when the backup was made. Only plain files are unpacked, and only into the folder."""
    try:
        with tarfile.open(path, "r:gz") as archive:
            for entry in archive:
                target = (scratch / entry.name).resolve()
                if entry.isfile() and target.is_relative_to(scratch.resolve()):
                    target.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                    archive.makefile(entry, str(target))
                    target.chmod(0o600)
            while archive.fileobj.read(2**20):  # The checksum comes last.
                pass
        if not (scratch / MANIFEST).exists():
            raise ValueError("it is not a Dissent backup")
        manifest = json.loads((scratch / MANIFEST).read_bytes())
        if manifest["format"] > FORMAT:
            raise DissentError(f"{path} was written by a newer Dissent. Upgrade Dissent.")
        (scratch / SQLITE_FILE).stat()
        return float(manifest["made_at"])
    except (
        OSError,
        EOFError,
        zlib.error,
        tarfile.TarError,
        ValueError,
        KeyError,
        TypeError,
    ) as error:
        raise DissentError(f"Cannot restore from {path}: {error}. Nothing was changed.") from None


def _set_aside(settings: Settings) -> None:
    for path in settings.home.glob(f"{SQLITE_FILE}*"):
        path.replace(path.with_name(f"damaged-{path.name}"))


def restore_backup(settings: Settings, path: Path, *, replace: bool) -> float:
    """Put a backup in place of the store, and return when it was made.

    Whoever was forgotten, before the backup or since, stays forgotten. With `replace`, a SQLite
    file that cannot be read is set aside, once the backup is known to be sound.
    """
    if FileLocks(settings).is_held(SERVICE_LOCK):
        raise DissentError("Stop `dissent serve` and every worker before you restore.")
    with _scratch_home(settings) as scratch:
        made_at = _unpack(path, scratch)
        saved = _opened(settings, scratch)
        if replace and not settings.database_url and not _is_sound(settings.home / SQLITE_FILE):
            _set_aside(settings)
        home = Home(settings)
        if not replace and _is_in_use(home):
            raise DissentError("The store holds projects or profiles. Add --replace to lose them.")
        _put_back(home, saved)
    incidents.record(home, incidents.SERVICE, "The store was restored from a backup.")
    return made_at


def _is_sound(path: Path) -> bool:
    if not path.exists():
        return True
    try:
        with closing(sqlite3.connect(path)) as connection:
            return bool(connection.execute("PRAGMA quick_check").fetchone() == ("ok",))
    except sqlite3.DatabaseError as error:
        if error.sqlite_errorname.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")):
            return False
        raise DissentError(f"Cannot read {path}: {error}. Nothing was changed.") from None


def _own_overlaps(db: Transaction, project: Project) -> dict[int, int]:
    """Return the team's overlaps that are above the project's. Later ones may be Dissent's."""
    own = dict(db.values(TASKS, "task_id", "overlap", project_id=project.id))
    own |= dict(db.values(LEDGERS, "task_id", "own_overlap", project_id=project.id))
    return {task: n for task, n in own.items() if n > project.mirror.overlap}


def _put_back(home: Home, saved: Home) -> None:
    scratch = saved.settings.home
    with home.lock(MODELS_LOCK):
        profiles.remember_forgotten(home, profiles.forgotten(saved))
        profiles.remember_forgotten(saved, profiles.forgotten(home))
        profiles.stored_profiles(saved)  # Erases theirs, before anything is copied.
        with home.database.begin() as db:
            revoked = db.all(KEYS, revoked=True)
        with saved.database.begin() as db:
            db.put(KEYS, revoked)
            db.update(PROJECTS, {"pulled_until": None})
            db.update(JOBS, {"attempts": 0})
            for project in db.all(PROJECTS, state=[State.CONNECTED, State.LEAVING]):
                if project.undo.restored is None:
                    undo = replace(project.undo, restored=_own_overlaps(db, project))
                    db.update(PROJECTS, {"undo": undo}, id=project.id)
        # Files first, and none is deleted: if this is cut off, the old store still has its models.
        for name in _FOLDERS:
            if (scratch / name).is_dir():
                shutil.copytree(scratch / name, home.settings.folder(name), dirs_exist_ok=True)
        if (scratch / PSEUDONYM_KEY).exists():
            shutil.copy(scratch / PSEUDONYM_KEY, home.settings.home)
        home.database.replace_with(saved.database)
        saved.database.close()
        mark_shared(home)
