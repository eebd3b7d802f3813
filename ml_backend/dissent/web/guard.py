"""What a request must pass before any route sees it: its size, its secret, and a sound body."""

import ipaddress
import json
import socket
from typing import Any

from flask import request
from werkzeug.exceptions import BadRequest, RequestEntityTooLarge, Unauthorized

from dissent.errors import DissentError
from dissent.limits import BODY_BYTES, DEEPEST, FORM_BYTES, MOST_BRACKETS
from dissent.settings import Settings
from dissent.web.sessions import same


def check_bind(settings: Settings, host: str) -> None:
    """Refuse to listen beyond loopback without a secret."""
    try:
        found = [str(info[4][0]).partition("%")[0] for info in socket.getaddrinfo(host, None)]
    except (OSError, UnicodeError):
        found = []
    is_local = found and all(ipaddress.ip_address(address).is_loopback for address in found)
    if not is_local and not settings.secret:
        raise DissentError(
            f"Listening on {host!r} needs a secret, as it is not loopback. Set DISSENT_SECRET to "
            "16 random characters or more, for `dissent serve` and for `dissent connect`."
        )


def limit_size() -> None:
    """Refuse a body that is larger than its route ever needs."""
    request.max_content_length = most = BODY_BYTES.get(request.path.rpartition("/")[2], FORM_BYTES)
    request.max_form_memory_size = most
    if (request.content_length or 0) > most:
        raise RequestEntityTooLarge(f"The body must be at most {most:,} bytes.")


def is_trusted(settings: Settings) -> bool:
    """Say whether the request has the secret, or needs none."""
    sent, secret = request.authorization, settings.secret
    return secret is None or bool(sent and same(sent.password or "", secret.get_secret_value()))


def require_secret(settings: Settings) -> None:
    """Let Label Studio in. The webhook's token, which every member can read, opens only that."""
    if request.path == "/health" or is_trusted(settings):
        return
    header = request.headers.get("Authorization", "")
    if request.path != "/webhook" or not same(header, settings.webhook_header() or ""):
        raise Unauthorized("This needs DISSENT_SECRET. `dissent connect` gives it to Label Studio.")


def json_body() -> dict[str, Any]:
    """Return the request's JSON object."""
    too_deep = BadRequest(f"The body must be nested at most {DEEPEST} deep.")
    data = request.get_data()
    if data.count(b"[") + data.count(b"{") > MOST_BRACKETS:
        raise RequestEntityTooLarge(f"The body must hold at most {MOST_BRACKETS:,} brackets.")
    try:
        body = json.loads(data)
    except RecursionError:
        raise too_deep from None
    except ValueError:
        body = None
    if not isinstance(body, dict):
        raise BadRequest("The body must be a JSON object.")
    level: list[Any] = [body]
    for _ in range(DEEPEST):
        inside = (each.values() if isinstance(each, dict) else each for each in level)
        if not (level := [x for values in inside for x in values if isinstance(x, dict | list)]):
            return body
    raise too_deep
