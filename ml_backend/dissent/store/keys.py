"""Personal links, and tokens for the JSON API. Revoked ones stay, so no backup revives them."""

import hashlib
import secrets
import time

from dissent.errors import DissentError
from dissent.store.home import Home
from dissent.store.records import Access, Key
from dissent.store.tables import KEYS

TOKEN_PREFIX = "dissent_"
_FOR_PROGRAMS = (Access.READ, Access.WRITE)
NOTED_EVERY = 60


def links(home: Home, project_id: int) -> dict[int, Key]:
    """Return a project's personal links, by user id."""
    with home.database.begin() as db:
        found = db.all(KEYS, access=Access.LINK, project_id=project_id, revoked=False)
    return {key.user_id or 0: key for key in found}


def make_link(home: Home, project_id: int, user_id: int) -> Key:
    """Return someone's link, which is made if they have none."""
    with home.lock("keys"):
        if found := links(home, project_id).get(user_id):
            return found
        key = Key(secrets.token_urlsafe(18), Access.LINK, time.time(), "", project_id, user_id)
        with home.database.begin() as db:
            db.put(KEYS, [key])
    return key


def find_link(home: Home, secret: str) -> Key | None:
    """Return the link with a secret, unless it was revoked."""
    with home.database.begin() as db:
        return db.one(KEYS, secret=secret, access=Access.LINK, revoked=False)


def revoke_link(home: Home, project_id: int, user_id: int) -> None:
    """Close someone's link for good."""
    with home.database.begin() as db:
        db.update(KEYS, {"revoked": True}, project_id=project_id, user_id=user_id)


def note(home: Home, key: Key, moment: str) -> None:
    """Set a key's `used_at` or `left_at` to now."""
    with home.database.begin() as db:
        db.update(KEYS, {moment: time.time()}, secret=key.secret)


def tokens(home: Home) -> list[Key]:
    """Return the tokens that work, oldest first."""
    with home.database.begin() as db:
        found = db.all(KEYS, access=_FOR_PROGRAMS, revoked=False)
    return sorted(found, key=lambda key: key.made_at)


def _digest(token: str) -> str:
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()


def make_token(home: Home, name: str, *, writes: bool) -> str:
    """Return a new token. It cannot be shown again."""
    name, token = name.strip(), TOKEN_PREFIX + secrets.token_urlsafe(32)
    if not (0 < len(name) <= 100 and name.isprintable()):
        raise DissentError("A token needs a name of at most 100 characters, such as its program's.")
    with home.lock("keys"):
        if any(key.name == name for key in tokens(home)):
            raise DissentError(f"There is a token called {name!r}. Revoke it, or use another name.")
        with home.database.begin() as db:
            db.put(KEYS, [Key(_digest(token), _FOR_PROGRAMS[writes], time.time(), name)])
    return token


def use_token(home: Home, token: str) -> Key | None:
    """Return a token's key, unless it is unknown or revoked."""
    with home.database.begin() as db:
        key = db.one(KEYS, secret=_digest(token), access=_FOR_PROGRAMS, revoked=False)
    if key and time.time() - (key.used_at or 0) > NOTED_EVERY:
        note(home, key, "used_at")
    return key


def revoke_token(home: Home, name: str) -> None:
    """Close a token for good."""
    if name not in (known := [key.name for key in tokens(home)]):
        raise DissentError(f"There is no token {name!r}. There are: {', '.join(known) or 'none'}.")
    with home.database.begin() as db:
        db.update(KEYS, {"revoked": True}, access=_FOR_PROGRAMS, name=name)
