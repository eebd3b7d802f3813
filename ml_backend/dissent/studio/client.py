"""The connection to Label Studio, and its failures in plain words."""

from __future__ import annotations

import time
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from json import JSONDecodeError
from typing import Any

import httpx
from label_studio_sdk import LabelStudio
from label_studio_sdk.core.api_error import ApiError
from label_studio_sdk.core.parse_error import ParsingError

from dissent.errors import NotFoundError, StudioError, UnreachableError
from dissent.settings import Settings
from dissent.studio import health

ONCE = {"max_retries": 0}
"""Request options for a call that would do its work twice if it were repeated."""
MEMBERS_SECONDS = 120
"""An older list of users is never used."""


@dataclass(frozen=True)
class Member:
    """A user of the organization.

    Attributes:
        removed: They were taken out of it. Label Studio then hides their name and email.
        logs_in: It is not an account that was only made to credit imported votes.
    """

    id: int
    email: str
    name: str
    removed: bool = False
    logs_in: bool = True


class _Renewing(httpx.Auth):
    """Tries once more with a new access token. The SDK renews it by a clock that may be slow."""

    def __init__(self, renew: Callable[[], dict[str, str]]) -> None:
        self._renew = renew

    def auth_flow(self, request: httpx.Request) -> Generator[httpx.Request, httpx.Response, None]:
        response = yield request
        is_personal = request.headers.get("Authorization", "").startswith("Bearer ")
        if response.status_code == httpx.codes.UNAUTHORIZED and is_personal:
            request.headers.update(self._renew())
            yield request


class Studio:
    """One server and one token, legacy or personal."""

    def __init__(self, url: str, token: str, timeout: float = 300) -> None:
        self.url, self.timeout = url, timeout
        self.before_write: Callable[[], None] = lambda: None
        self._clock_offset = 0.0
        self._members: tuple[list[Member], float, float] = [], 0.0, 0.0
        self._http = httpx.Client(
            # uWSGI hangs up after each reply without saying so. A proxy with TLS does not.
            headers={} if url.startswith("https:") else {"Connection": "close"},
            timeout=httpx.Timeout(timeout, connect=min(timeout, 10)),
            follow_redirects=True,
            auth=_Renewing(lambda: self.sdk.get_auth_headers(refresh=True)),
            event_hooks={"request": [self._check_write], "response": [self._read_clock]},
        )
        with self.calling("check the token"):
            self.sdk = LabelStudio(base_url=self.url, api_key=token, httpx_client=self._http)

    @classmethod
    def from_settings(cls, settings: Settings) -> Studio:
        """Connect as the environment says."""
        return cls(*settings.studio_login(), settings.timeout_seconds)

    @classmethod
    def promptly(cls, settings: Settings) -> Studio:
        """Connect for someone who is waiting, and so give up soon on a server that hangs."""
        url, token = settings.studio_login()
        if silence := health.silence(url):
            raise UnreachableError(silence)
        return cls(url, token, settings.timeout_seconds)

    def _check_write(self, request: httpx.Request) -> None:
        if request.method != "GET":
            self.before_write()

    def _read_clock(self, response: httpx.Response) -> None:
        if date := response.headers.get("date"):
            self._clock_offset = parsedate_to_datetime(date).timestamp() - time.time()

    def now(self) -> float:
        """Return the server's Unix time, to within a second, as of its last reply."""
        return time.time() + self._clock_offset

    @contextmanager
    def calling(self, purpose: str) -> Iterator[None]:
        """Turn the failures of calls made for a purpose ("read the tasks") into our errors."""
        try:
            yield
        except httpx.ReadTimeout:
            raise UnreachableError(
                f"Label Studio at {self.url} took too long to {purpose}. If it is just slow, "
                "raise DISSENT_TIMEOUT_SECONDS."
            ) from None
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            raise UnreachableError(
                f"Cannot reach Label Studio at {self.url} to {purpose}: "
                f"{error or type(error).__name__}. Check LABEL_STUDIO_URL and that it is running."
            ) from None
        except ApiError as error:
            raise self._explain(purpose, error.status_code or 0, error.body) from None
        except (ParsingError, JSONDecodeError):
            raise self.not_label_studio() from None

    def not_label_studio(self) -> StudioError:
        """Return the error for a reply that Label Studio would never give."""
        return StudioError(
            f"{self.url} does not answer like Label Studio. LABEL_STUDIO_URL must be the server's "
            "own address, with no page after it."
        )

    def _explain(self, purpose: str, status: int, body: Any) -> StudioError:
        body = body.model_dump() if hasattr(body, "model_dump") else body
        detail = (
            (body.get("validation_errors") or body.get("detail"))
            if isinstance(body, dict)
            else None
        )
        if status == 401 and isinstance(body, dict) and "error" in body and not detail:
            return self.not_label_studio()  # Such as Dissent itself.
        if status == 401:
            return StudioError(
                f"Label Studio rejected the token ({str(detail or status).rstrip('.')}). "
                "Check LABEL_STUDIO_API_KEY: copy a token from Account & Settings."
            )
        if status < 500 and status != 429 and not isinstance(body, dict | list):
            return self.not_label_studio()
        kind = NotFoundError if status == 404 else UnreachableError if status > 500 else StudioError
        reasons = {k: _joined(v) for k, v in detail.items()} if isinstance(detail, dict) else {}
        said = " ".join(f"{name}: {text}" for name, text in reasons.items()) or detail
        cause = f": {str(said)[:400]}" if said else "."
        message = f"Label Studio would not {purpose} (HTTP {status}){cause}"
        return kind(message, status=status, reasons=reasons)

    def login(self, *, renew: bool = False) -> dict[str, str]:
        """Return the header that carries the token, which is for this server alone."""
        with self.calling("check the token"):
            return dict(self.sdk.get_auth_headers(refresh=renew))

    def request(self, method: str, path: str, body: Any = None, files: Any = None) -> Any:
        """Call an endpoint that the SDK lacks, with the SDK's credentials. Use within `calling`."""
        headers = self.sdk.get_auth_headers()
        named = files and {name: (name, data) for name, data in files.items()}
        response = self._http.request(
            method, self.url + path, json=body, files=named, headers=headers
        )
        try:
            reply = response.json() if response.content else None
        except ValueError:
            raise ApiError(status_code=response.status_code, body=response.text) from None
        if response.is_error:
            raise ApiError(status_code=response.status_code, body=reply)
        return reply

    def version(self) -> str:
        """Return Label Studio's release, such as 1.23.2."""
        with self.calling("say its version"):
            return str(self.request("GET", "/api/version/").get("release", ""))

    def members(self) -> list[Member]:
        """Return the organization's users."""
        began = time.monotonic()
        with self.calling("list the users"):
            users = self.sdk.users.list()
        names = (" ".join(filter(None, (user.first_name, user.last_name))) for user in users)
        pairs = zip(users, names, strict=True)
        found = [
            Member(user.id, user.email or "", name, user.email == "Deleted", _logs_in(user))
            for user, name in pairs
        ]
        self._members = found, began, time.monotonic() - began
        return found

    def recent_members(self, patience: float) -> list[Member]:
        """Return the last list of users, or none once it is `patience` times as old as it was slow.

        Hundreds of users take seconds to list.
        """
        found, began, took = self._members
        return found if time.monotonic() - began < min(patience * took, MEMBERS_SECONDS) else []


def _joined(messages: object) -> str:
    return " ".join(map(str, messages)) if isinstance(messages, list) else str(messages)


def _logs_in(user: Any) -> bool:
    """Activity starts at the time of joining, and moves with each change made in a browser.

    The one other sign of a real person is that the sign-up form records a choice about newsletters.
    """
    if user.allow_newsletters is not None or not user.last_activity or not user.date_joined:
        return True
    return bool((user.last_activity - user.date_joined).total_seconds() > 1)
