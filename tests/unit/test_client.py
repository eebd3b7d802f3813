import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import jwt
import pytest

from dissent.errors import StudioError
from dissent.studio.client import Studio


def test_a_server_that_hangs_up_unannounced_gets_each_write_once():
    written = []

    class LikeUwsgi(BaseHTTPRequestHandler):
        def do_POST(self):
            written.append(self.path)
            self.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\n{}")
            time.sleep(0.3)

    with ThreadingHTTPServer(("127.0.0.1", 0), LikeUwsgi) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        studio = Studio(f"http://127.0.0.1:{server.server_port}", "token")
        try:
            for path in ("/a", "/b", "/c"):
                assert studio.request("POST", path) == {}
        finally:
            server.shutdown()
    assert written == ["/a", "/b", "/c"]


def test_an_access_token_that_the_server_takes_for_expired_is_renewed_once():
    issued = []

    class WithAFastClock(BaseHTTPRequestHandler):
        def reply(self, status, body):
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps(body).encode())

        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            issued.append(token(token_type="access", jti=str(len(issued))))
            self.reply(200, {"access": issued[-1]})

        def do_GET(self):
            expired = self.headers["Authorization"] == f"Bearer {issued[0]}" or self.path == "/no"
            self.reply(*(401, {"detail": "Token is expired"}) if expired else (200, {}))

    def token(**claims):
        return jwt.encode(claims | {"exp": time.time() + 300}, "any key of thirty-two characters")

    with ThreadingHTTPServer(("127.0.0.1", 0), WithAFastClock) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        studio = Studio(f"http://127.0.0.1:{server.server_port}", token(token_type="refresh"))
        try:
            assert (studio.request("GET", "/a"), len(issued)) == ({}, 2)
            with pytest.raises(StudioError, match="rejected the token"), studio.calling("ask"):
                studio.request("GET", "/no")
        finally:
            server.shutdown()
    assert len(issued) == 3
