"""Checks the host, origin and token of every request, and adds security headers to every answer."""

import ipaddress
import re
import secrets
import socket

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Referrer-Policy": "same-origin",  # under no-referrer, a browser posts our own forms with `Origin: null`
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
}
_HOST = re.compile(r"(?:\[([0-9a-f:.]+)\]|([\w.-]+))(?::\d{1,5})?")


class Guard:
    """Middleware that refuses a request without the token.

    The token is not a cookie, since a browser would send that to every other port of this host as well.
    """

    def __init__(
        self, app: ASGIApp, token: str, host: str, address: ipaddress.IPv4Address | ipaddress.IPv6Address
    ) -> None:
        self._app = app
        self._token = token
        self._ticket = ""
        self._is_everywhere = address.is_unspecified
        self._names = {host.lower(), str(address), "localhost"}
        self._names |= {socket.gethostname().lower()} if self._is_everywhere else set()

    def new_ticket(self) -> str:
        """Return a secret that can be exchanged for the token, once."""
        self._ticket = secrets.token_urlsafe(24)
        return self._ticket

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        await (self._refusal(Request(scope)) or self._app)(scope, receive, with_headers)

    def _refusal(self, request: Request) -> Response | None:
        host = request.headers.get("host", "").lower()
        if not self._is_our_name(host):
            return PlainTextResponse("The viewer does not answer to this host name.\n", 403)
        if request.headers.get("origin", f"http://{host}").lower() != f"http://{host}":
            return PlainTextResponse("The viewer does not answer other sites.\n", 403)
        bearer = request.headers.get("authorization", "").removeprefix("Bearer ")
        given = (request.query_params.get("token") or bearer).encode(errors="replace")
        if secrets.compare_digest(given, self._token.encode()) or request.scope["path"] == "/health":
            return None
        if self._ticket and secrets.compare_digest(given, self._ticket.encode()):
            self._ticket = ""
            return RedirectResponse(f"/?token={self._token}", 303)
        return PlainTextResponse(
            "Open the whole URL that `gitmem ui` printed. Each run has a new token.\n", 403
        )

    def _is_our_name(self, host: str) -> bool:
        """Say whether a Host header names this machine. This stops DNS rebinding, which needs a name, not a number.

        Any port will do, so that the viewer can be reached through a forwarded one.
        """
        match = _HOST.fullmatch(host)
        name = match[1] or match[2] if match else ""
        try:
            return name in self._names or (self._is_everywhere and bool(ipaddress.ip_address(name)))
        except ValueError:
            return False
