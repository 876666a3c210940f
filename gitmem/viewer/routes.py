"""The viewer's URLs: each page, its JSON twin under /api, and the changes."""

import json
import secrets
from collections.abc import Callable, Mapping
from dataclasses import fields, is_dataclass
from functools import partial
from importlib.resources import files
from typing import Any
from urllib.parse import parse_qsl, urlencode

from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, RedirectResponse, Response, StreamingResponse
from starlette.routing import Route

from gitmem import health
from gitmem.app.core import App
from gitmem.errors import GitmemError
from gitmem.home import Home
from gitmem.model import STORED_AS
from gitmem.project.projects import Project
from gitmem.viewer import live, page_data
from gitmem.viewer.actions import ACTIONS, Question, perform
from gitmem.viewer.app_thread import AppThread
from gitmem.viewer.html import Links, render, render_failure, render_question
from gitmem.viewer.memory_data import PageData
from gitmem.viewer.request import PageRequest, Run

MOST_BODY_BYTES = 100_000
_STATIC = {"viewer.css": "text/css", "viewer.js": "text/javascript", "icon.svg": "image/svg+xml"}
# These are served as one script, since a module's imports would not carry the token.
_SCRIPTS = ("page.js", "updates.js", "changes.js", "keys.js")


class Routes:
    """The web application. `asgi` is what a server runs, and `token` is what each request must carry."""

    def __init__(self, home: Home, start: Project | None) -> None:
        self.token = secrets.token_urlsafe(24)
        self.is_closing = False
        self._home = home
        self._run = Run(start)
        self._thread = AppThread(home)
        routes = [
            Route("/", partial(self._page, "memories")),
            Route("/health", lambda _: JSONResponse({"status": "ok"})),
            Route("/events", self._events),
            Route("/api/projects", partial(self._data, page_data.projects)),
            *(Route(f"/static/{name}", partial(_static, name)) for name in _STATIC),
        ]
        for name, show in page_data.PAGES.items():
            routes += [
                Route(f"/{name}", partial(self._page, name)),
                Route(f"/api/{name}", partial(self._data, show)),
            ]
        for name in ACTIONS:
            routes += [
                Route(f"{at}/{name}", partial(self._change, name), methods=["POST"]) for at in ("/do", "/api")
            ]
        self.asgi = Starlette(routes=routes, exception_handlers={404: self._missing})
        self.asgi.router.redirect_slashes = False

    async def _page(self, name: str, http: Request) -> Response:
        return await self._answer(http, {}, lambda request: HTMLResponse(render(name, request, self.token)))

    async def _data(self, show: Callable[[PageRequest], PageData], http: Request) -> Response:
        return await self._answer(http, {}, lambda request: JSONResponse(_plain(show(request))))

    async def _change(self, action: str, http: Request) -> Response:
        def respond(request: PageRequest) -> Response:
            if request.is_for_a_program:
                outcome = ACTIONS[action](request)
                return JSONResponse({"commits": [logged.commit.id for logged in outcome.commits]})
            try:
                done = perform(action, request)
            except Question as question:
                return HTMLResponse(render_question(question, action, request, self.token))
            # Only a page's name and its parameters come from the form, so this leads nowhere else.
            page, _, query = request["back"].partition("?")
            place = Links(self.token, request.branch).to(page if page in page_data.PAGES else "memories")
            kept = [pair for pair in parse_qsl(query) if pair[0] not in ("token", "project", "done")]
            return RedirectResponse(f"{place}&{urlencode([*kept, ('done', done.number)])}", 303)

        try:
            fields = await _fields(http)
        except GitmemError as error:
            return await self._failure(http, {}, str(error), 400)
        return await self._answer(http, fields, respond)

    async def _events(self, http: Request) -> Response:
        request_of = partial(PageRequest, run=self._run, fields=http.query_params)
        events = live.stream(self._thread, request_of, lambda: self.is_closing)
        return StreamingResponse(events, media_type="text/event-stream")

    async def _missing(self, http: Request, error: Exception) -> Response:
        return await self._failure(http, {}, "There is no such page.", 404)

    async def _answer(
        self, http: Request, fields: Mapping[str, str], respond: Callable[[PageRequest], Response]
    ) -> Response:
        """Respond on the store's thread, and turn any failure into an error page."""

        def job(app: App) -> Response:
            app.resume_abandoned_work()
            return respond(
                PageRequest(app, self._run, {**http.query_params, **fields}, _is_for_a_program(http))
            )

        try:
            return await self._thread.run(job)
        except GitmemError as error:
            return await self._failure(http, fields, str(error), 400)
        except OSError as error:
            return await self._failure(http, fields, health.explained(error), 500)
        except Exception as bug:
            health.log.exception("The viewer failed at %s", http.scope["path"])
            message = f"gitmem failed with {type(bug).__name__}. The details are in {self._home.log}."
            return await self._failure(http, fields, message, 500)

    async def _failure(self, http: Request, fields: Mapping[str, str], message: str, code: int) -> Response:
        if _is_for_a_program(http):
            return JSONResponse({"error": message}, code)
        fields = {**http.query_params, **fields}
        try:
            page = await self._thread.run(
                lambda app: render_failure(message, PageRequest(app, self._run, fields), self.token)
            )
        except (GitmemError, OSError):  # the store, or the project asked for, cannot be opened
            page = render_failure(message, None, self.token)
        return HTMLResponse(page, code)


async def _static(name: str, http: Request) -> Response:
    parts = (
        files("gitmem.viewer") / "static" / each for each in (_SCRIPTS if name == "viewer.js" else [name])
    )
    return Response(b"\n".join(part.read_bytes() for part in parts), media_type=_STATIC[name])


def _is_for_a_program(http: Request) -> bool:
    return str(http.scope["path"]).startswith("/api/")


async def _fields(http: Request) -> dict[str, str]:
    """Read a request's body, which is a form or a JSON object of strings."""
    body = b""
    async for part in http.stream():
        body += part
        if len(body) > MOST_BODY_BYTES:
            raise GitmemError(f"That is more than {MOST_BODY_BYTES:,} bytes. Send less.")
    text = body.decode("utf-8-sig", "replace")
    if "json" not in http.headers.get("content-type", "") and not text.lstrip().startswith("{"):
        pairs = parse_qsl(text, keep_blank_values=True)
        ids = [value for name, value in pairs if name == "id"]  # each ticked box sends one
        return dict(pairs) | ({"id": ",".join(ids)} if ids else {})
    try:
        fields = json.loads(text)
    except (ValueError, RecursionError):
        fields = None
    if not (isinstance(fields, dict) and all(isinstance(value, str) for value in fields.values())):
        raise GitmemError('Send a form, or a JSON object of strings such as {"id": "eca3d78c"}.')
    return fields


def _plain(value: Any) -> Any:
    """Turn a value into plain JSON data. `extra` is left out, since a later release may put anything there."""
    if hasattr(value, "_asdict"):
        value = value._asdict()
    elif is_dataclass(value):
        value = {
            field.name: getattr(value, field.name)
            for field in fields(value)
            if STORED_AS not in field.metadata
        }
    if isinstance(value, dict):
        return {name: _plain(each) for name, each in value.items() if name != "extra"}
    return [_plain(each) for each in value] if isinstance(value, list | tuple) else value
