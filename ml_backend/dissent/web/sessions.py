"""Who is logged in, and who has guessed too often. Both live in memory, so a restart ends them."""

import hmac
import secrets
import threading
import time
from collections import defaultdict

from werkzeug.exceptions import TooManyRequests

SESSION_SECONDS = 7 * 86400
MOST_GUESSES, MOST_GUESSES_IN_ALL, GUESSING_SECONDS = 10, 300, 60


def same(given: str, known: str) -> bool:
    """Compare with a secret, in a time that says nothing about it."""
    return hmac.compare_digest(given.encode(errors="replace"), known.encode(errors="replace"))


class Sessions:
    """Safe to use from several threads."""

    def __init__(self) -> None:
        self._guard = threading.Lock()
        self._open: dict[str, tuple[float, str]] = {}
        self._failures: defaultdict[str, int] = defaultdict(int)
        self._counted_since = time.monotonic()

    def check(self, address: str, given: str, password: str) -> bool:
        """Say whether a password is right. Past the limit, even the right one is refused."""
        with self._guard:
            if time.monotonic() - self._counted_since > GUESSING_SECONDS:
                self._failures, self._counted_since = defaultdict(int), time.monotonic()
            failures = self._failures
            if failures.get(address, 0) >= MOST_GUESSES or failures[""] >= MOST_GUESSES_IN_ALL:
                raise TooManyRequests("Too many wrong passwords. Wait a minute.")
            if not (right := same(given, password)):
                failures[address] += 1
                failures[""] += 1
            return right

    def begin(self, password: str) -> str:
        """Return the key of a new session, which lasts while the password stays the same."""
        key, now = secrets.token_urlsafe(24), time.time()
        with self._guard:
            self._open = {k: held for k, held in self._open.items() if held[0] > now}
            self._open[key] = now + SESSION_SECONDS, password
        return key

    def is_open(self, key: str, password: str) -> bool:
        """Say whether a session holds."""
        until, then = self._open.get(key, (0, ""))
        return time.time() < until and same(then, password)

    def end(self, key: str) -> None:
        """End a session, for every copy of its cookie."""
        with self._guard:
            self._open.pop(key, None)
