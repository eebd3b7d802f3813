"""Fetching a task's files. Any member can set an address, so none is trusted.

The token goes only to Label Studio's own routes for files. Any other host must be allowed by the
operator, at every redirect.
"""

import base64
import re
import time
from fnmatch import fnmatchcase
from functools import cache
from typing import TYPE_CHECKING
from urllib.parse import quote, unquote

import httpx

from dissent.errors import UnreachableError, UnreadableError
from dissent.limits import FETCH_SECONDS, LARGEST_FILE, TOO_LARGE
from dissent.settings import Settings

if TYPE_CHECKING:
    from dissent.studio.client import Studio

MOST_REDIRECTS, CONNECT_SECONDS = 5, 5
_IN_A_BUCKET = ("s3://", "gs://", "azure-blob://", "azure-spi://")
_FILE_ROUTES = re.compile(
    r"/data/upload/.+|/data/local-files/|/storage-data/uploaded/|/static/samples/.+"
    r"|(?P<resolving>/(projects|tasks)/\d+/(resolve|presign)/)"
)
_CLOUD_STORAGE = re.compile(
    r"([\w.-]+\.)?(s3([.-][\w-]+){0,2}\.amazonaws\.com|storage\.googleapis\.com"
    r"|blob\.core\.windows\.net)"
)
"""Where Label Studio may send a request for a file in a bucket, with no word from the operator."""
_PORTS = {"http": 80, "https": 443}


@cache
def _studio(settings: Settings) -> "Studio":
    from dissent.studio.client import Studio  # The SDK takes seconds to import.

    return Studio.from_settings(settings)


def is_allowed(url: httpx.URL, hosts: str) -> bool:
    """Say whether an address is on one of some hosts. One with no port has the usual ones.

    >>> hosts = "*.example.com, 10.0.0.5:9000"
    >>> [is_allowed(httpx.URL(f"http://{x}/"), hosts) for x in ("a.example.com", "10.0.0.5")]
    [True, False]
    """
    host = f"[{url.host}]" if ":" in url.host else url.host
    names = [f"{host}:{url.port or _PORTS.get(url.scheme)}", *[host] * (url.port is None)]
    patterns = (each.replace("[", "[[]") for each in re.findall(r"[^\s,]+", hosts.lower()))
    return url.scheme in _PORTS and any(fnmatchcase(n, p) for p in patterns for n in names)


class Fetcher:
    """Fetches files for a project, or with None for a data set. Threads can share it."""

    def __init__(self, settings: Settings, project_id: int | None) -> None:
        self._settings, self._project_id = settings, project_id
        self._base = (settings.label_studio_url or "").strip().rstrip("/")
        self._silent: set[bytes] = set()
        self._http = httpx.Client(
            # uWSGI hangs up after each reply without saying so.
            headers={"Accept-Encoding": "identity", "Connection": "close"},
            timeout=httpx.Timeout(FETCH_SECONDS, connect=CONNECT_SECONDS),
        )

    def get(self, address: str) -> bytes:
        """Return a file. If Label Studio itself is down, that is not the file's fault."""
        deadline, is_trusted = time.monotonic() + FETCH_SECONDS, False
        try:
            url = self._located(address)
            for _ in range(MOST_REDIRECTS + 1):
                route = self._route(url)
                if route is None:
                    self._check_host(url, by_label_studio=is_trusted)
                found = self._once(url, deadline, with_token=route is not None)
                if isinstance(found, bytes):
                    return found
                url, is_trusted = self._located(str(found)), bool(route and route["resolving"])
        except (httpx.InvalidURL, UnicodeError):
            raise UnreadableError("its address is not valid") from None
        raise UnreadableError("it is redirected too often")

    def _located(self, address: str) -> httpx.URL:
        """Return the address at which Dissent can reach what a browser would."""
        if address.startswith(_IN_A_BUCKET) and self._project_id:
            uri = base64.urlsafe_b64encode(address.encode()).decode()
            address = f"/projects/{self._project_id}/resolve/?fileuri={uri}"
        if re.match(r"upload/\d+/", address) and self._project_id:  # Uploads kept in a bucket.
            address = f"/storage-data/uploaded/?filepath={quote(address)}"
        if link := (self._settings.label_studio_link or "").rstrip("/"):
            address = address.removeprefix(link) if address.startswith(f"{link}/") else address
        if address.startswith("/") and not address.startswith("//") and self._base:
            prefix = httpx.URL(self._base).path.rstrip("/")
            address = self._base + "/" + address.removeprefix(f"{prefix}/").lstrip("/")
        return httpx.URL(address)

    def _route(self, url: httpx.URL) -> re.Match[str] | None:
        """Return which of Label Studio's routes for files an address is, or None if elsewhere."""
        base = httpx.URL(self._base)
        if not self._base or (url.scheme, url.netloc) != (base.scheme, base.netloc):
            return None
        path = url.path.removeprefix(base.path.rstrip("/"))
        if ".." in re.split(r"[/\\]", unquote(path)) or not (route := _FILE_ROUTES.fullmatch(path)):
            raise UnreadableError("its address in Label Studio is not that of a file")
        return route

    def _check_host(self, url: httpx.URL, *, by_label_studio: bool) -> None:
        if url.scheme not in _PORTS or not url.host:
            raise UnreadableError("its address is neither on the web nor in Label Studio")
        is_cloud = url.scheme == "https" and not url.port and _CLOUD_STORAGE.fullmatch(url.host)
        if not (is_allowed(url, self._settings.fetch_hosts) or (by_label_studio and is_cloud)):
            host = url.netloc.decode()[:100]
            raise UnreadableError(f"its host {host} is not in DISSENT_FETCH_HOSTS")

    def _once(self, url: httpx.URL, deadline: float, *, with_token: bool) -> bytes | httpx.URL:
        """Return the file, or where it is redirected to."""
        who = "Label Studio" if with_token else url.netloc.decode()[:100]
        try:
            if url.netloc in self._silent:  # Else every one of its files would be waited for.
                raise httpx.ConnectError("")
            reply = self._send(url, with_token=with_token)
            try:
                if reply.has_redirect_location:
                    return url.join(reply.headers["Location"])
                if with_token and reply.status_code in (401, 502, 503, 504):
                    raise UnreachableError(
                        f"Label Studio gives no files (HTTP {reply.status_code})."
                    )
                if reply.status_code != httpx.codes.OK:
                    raise UnreadableError(f"{who} answers HTTP {reply.status_code}")
                return _body(reply, deadline)
            finally:
                reply.close()
        except (httpx.ConnectError, httpx.ConnectTimeout):
            if with_token:
                raise UnreachableError(f"Cannot reach Label Studio at {self._base}.") from None
            self._silent.add(url.netloc)
            raise UnreadableError(f"{who} cannot be reached") from None
        except httpx.TimeoutException:
            raise _too_slow() from None
        except httpx.HTTPError:
            raise UnreadableError(f"{who} broke off") from None

    def _send(self, url: httpx.URL, *, with_token: bool) -> httpx.Response:
        for renew in (False, True):
            headers = _studio(self._settings).login(renew=renew) if with_token else {}
            request = self._http.build_request("GET", url, headers=headers)
            request.headers.pop("Cookie", None)  # Cookies ignore ports.
            reply = self._http.send(request, stream=True)
            if renew or not (with_token and reply.status_code == httpx.codes.UNAUTHORIZED):
                break
            reply.close()
        return reply


def _too_slow() -> UnreadableError:
    return UnreadableError(f"it takes more than {FETCH_SECONDS} s to fetch")


def _body(reply: httpx.Response, deadline: float) -> bytes:
    if int(reply.headers.get("Content-Length", 0)) > LARGEST_FILE:
        raise UnreadableError(TOO_LARGE)
    found = bytearray()
    for chunk in reply.iter_bytes():
        found += chunk
        if len(found) > LARGEST_FILE:
            raise UnreadableError(TOO_LARGE)
        if time.monotonic() > deadline:
            raise _too_slow()
    return bytes(found)
