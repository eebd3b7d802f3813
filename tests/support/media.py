"""Made-up files, and a host for them on loopback."""

import io
import threading
import wave
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
from PIL import Image


def picture(colour, size=(40, 30), kind="PNG", mode="RGB", **options):
    found = io.BytesIO()
    Image.new(mode, size, colour).save(found, kind, **options)
    return found.getvalue()


def tone(hertz, seconds=1.0, rate=8000):
    found, moments = io.BytesIO(), np.arange(int(rate * seconds)) / rate
    with wave.open(found, "wb") as file:
        file.setparams((1, 2, rate, 0, "NONE", ""))
        file.writeframes((9000 * np.sin(2 * np.pi * hertz * moments)).astype("<i2").tobytes())
    return found.getvalue()


@contextmanager
def host(**files):
    """Yield a server. It keeps each request's path and headers in `seen`.

    Each of its `files`, by path, is bytes, an address to redirect to, a status, or a function that
    is given the handler.
    """

    class Handler(BaseHTTPRequestHandler):
        def answer(self):
            server.seen.append((self.path, dict(self.headers)))
            found = server.files.get(self.path.partition("?")[0].lstrip("/"), 404)
            with suppress(OSError):
                if callable(found):
                    return found(self)
                body = found if isinstance(found, bytes) else b""
                self.send_response({bytes: 200, str: 302}.get(type(found), found))
                if isinstance(found, str):
                    self.send_header("Location", found)
                self.send_header("Content-Length", str(len(body)))
                self.end_headers()
                self.wfile.write(body * (self.command == "GET"))
            return None

        do_GET = do_HEAD = answer  # noqa: N815

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.name = f"127.0.0.1:{server.server_port}"
        server.url, server.seen, server.files = f"http://{server.name}", [], files
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
