import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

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
