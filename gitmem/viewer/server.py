"""The viewer's server: it listens, opens the browser, and stops."""

import errno
import ipaddress
import os
import socket
import sys
import threading
import webbrowser
from types import FrameType

import uvicorn

from gitmem.errors import GitmemError
from gitmem.home import Home
from gitmem.project.projects import Project
from gitmem.viewer.guard import Guard
from gitmem.viewer.routes import Routes

LOOPBACK, USUAL_PORT = "127.0.0.1", 7463


class Viewer(uvicorn.Server):
    """The web server. It listens from the moment that it is made, so its URL works as soon as it is known."""

    def __init__(self, home: Home, project: Project | None, host: str, port: int | None) -> None:
        self._listener = _listen(host, port)
        # Its connections inherit this. Without it, each answer after the first waits 40 ms.
        self._listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        bound, port = self._listener.getsockname()[:2]
        address = ipaddress.ip_address(bound)
        self.is_private = address.is_loopback
        shown = bound if not address.is_unspecified else LOOPBACK if address.version == 4 else "::1"
        self._start = f"http://{f'[{shown}]' if ':' in shown else shown}:{port}/?token="
        self._routes = Routes(home, project)
        self._guard = Guard(self._routes.asgi, self._routes.token, host, address)
        self.url = self._start + self._routes.token
        # No log: every request's line holds the token.
        quiet = uvicorn.Config(
            self._guard,
            log_config=None,
            log_level="critical",
            access_log=False,
            server_header=False,
            proxy_headers=False,
            lifespan="off",
            ws="none",
            timeout_graceful_shutdown=2,
        )
        super().__init__(quiet)

    def open_browser(self) -> None:
        """Open the viewer in a browser, with a token that works once, since other users can read a command line."""
        has_screen = any(os.environ.get(name) for name in ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER"))
        if has_screen or sys.platform in ("darwin", "win32"):  # else a text browser would take the terminal
            url = self._start + self._guard.new_ticket()
            threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()

    def serve_until_stopped(self) -> None:
        self.run([self._listener])

    def stop(self) -> None:
        self._routes.is_closing = self.should_exit = True

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        self._routes.is_closing = True  # an event stream would never end by itself
        super().handle_exit(sig, frame)


def _listen(host: str, port: int | None) -> socket.socket:
    """Listen on the port given or, with none, on the usual port or else a free one."""
    try:
        found = socket.getaddrinfo(host.strip("[]") or None, None, type=socket.SOCK_STREAM)
    except (OSError, ValueError):
        raise _not_ours(host) from None
    family, *_, address = min(found, key=lambda each: each[0] != socket.AF_INET)
    try:
        return socket.create_server((str(address[0]), USUAL_PORT if port is None else port), family=family)
    except OSError as error:
        if error.errno not in (errno.EADDRINUSE, errno.EACCES):
            raise _not_ours(host) from None
        if port is None:
            return _listen(host, 0)
        cause = "is in use" if error.errno == errno.EADDRINUSE else "is not open to you"
        raise GitmemError(
            f"Port {port} {cause}. Give another, or leave --port out to get a free one."
        ) from None


def _not_ours(host: str) -> GitmemError:
    return GitmemError(
        f"{host!r} is not an address of this machine. Give one without a port, or leave --host out for {LOOPBACK}."
    )
