"""Whether Label Studio answers at all. A real call to a server that hangs would wait minutes."""

import httpx

PATIENCE_SECONDS = 5


def silence(url: str) -> str | None:
    """Return a sentence if the server does not answer within a few seconds."""
    try:
        status = httpx.get(f"{url}/health", timeout=PATIENCE_SECONDS).status_code
    except httpx.TimeoutException:
        return f"Label Studio at {url} does not answer. It may be paused or overloaded."
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        cause = error or type(error).__name__
        return f"Cannot reach Label Studio at {url}: {cause}. Check that it is running."
    return f"Label Studio at {url} does not answer (HTTP {status})." if status > 500 else None
