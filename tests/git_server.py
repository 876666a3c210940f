"""A git server for HTTP on loopback, which runs `git http-backend`."""

import base64
import os
import subprocess
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        if self.server.hanging:
            self.server.closing.wait(60)
            return
        login = self.server.login and "Basic " + base64.b64encode(self.server.login.encode()).decode()
        if login and self.headers["Authorization"] != login:
            self.wfile.write(b'HTTP/1.0 401 No\r\nWWW-Authenticate: Basic realm="git"\r\n\r\n')
            return
        self.server.requests.append(self.path)
        path, _, query = self.path.partition("?")
        environment = os.environ | {
            "GIT_PROJECT_ROOT": str(self.server.root),
            "GIT_HTTP_EXPORT_ALL": "1",
            "REMOTE_USER": "someone",
            "REQUEST_METHOD": self.command,
            "PATH_INFO": path,
            "QUERY_STRING": query,
            "CONTENT_TYPE": self.headers.get("Content-Type", ""),
            "HTTP_CONTENT_ENCODING": self.headers.get("Content-Encoding", ""),
            "GIT_PROTOCOL": self.headers.get("Git-Protocol", ""),
        }
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        answer = subprocess.run(
            ["git", "http-backend"], input=body, env=environment, capture_output=True
        ).stdout
        self.wfile.write(
            b"HTTP/1.0 " + (b"404 No" if answer.startswith(b"Status") else b"200 OK") + b"\r\n" + answer
        )

    do_POST = do_GET

    def log_message(self, *args):
        pass


@contextmanager
def serving(repository, login=None):
    """Serves repositories. `login` is user:password, and without one anyone can read."""
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.root, server.login, server.hanging, server.requests = repository.parent, login, False, []
    server.closing = threading.Event()
    server.url = f"http://127.0.0.1:{server.server_port}/{repository.name}"
    threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
    try:
        yield server
    finally:
        server.closing.set()
        server.shutdown()
        server.server_close()
