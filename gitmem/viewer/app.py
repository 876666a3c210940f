"""The routes: each page, its twin under /api, and the changes."""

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
from gitmem.app.core import Core
from gitmem.errors import GitmemError
from gitmem.home import Home
from gitmem.model import STORED_AS
from gitmem.project.projects import Project
from gitmem.viewer import live, page_data
from gitmem.viewer.actions import ACTIONS, change
from gitmem.viewer.html import Links, render, render_failure
from gitmem.viewer.session import Asked, Session

MOST_BODY_BYTES = 100_000
_STATIC = {"viewer.css": "text/css", "viewer.js": "text/javascript", "icon.svg": "image/svg+xml"}


class App:
    def __init__(self, home: Home, start: Project | None) -> None:
        self.token = secrets.token_urlsafe(24)
        self.is_closing = False
        self._home = home
        self._start = start
        self._session = Session(home)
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
        self.routes = Starlette(routes=routes, exception_handlers={404: self._missing})
        self.routes.router.redirect_slashes = False

    async def _page(self, name: str, request: Request) -> Response:
        return await self._answer(request, {}, lambda asked: HTMLResponse(render(name, asked, self.token)))

    async def _data(self, show: Callable[[Asked], page_data.Shown], request: Request) -> Response:
        return await self._answer(request, {}, lambda asked: JSONResponse(_plain(show(asked))))

    async def _change(self, action: str, request: Request) -> Response:
        def respond(asked: Asked) -> Response:
            commits = change(asked, action)
            if _is_for_a_program(request):
                return JSONResponse({"commits": commits})
            # Only a page's name and its parameters come from the form, so this leads nowhere else.
            page, _, query = asked["back"].partition("?")
            place = Links(self.token, asked.branch).to(page if page in page_data.PAGES else "memories")
            kept = [pair for pair in parse_qsl(query) if pair[0] not in ("token", "project", "done")]
            return RedirectResponse(
                f"{place}&{urlencode([*kept, ('done', ','.join(commits) or 'nothing')])}", 303
            )

        try:
            fields = await _fields(request)
        except GitmemError as error:
            return await self._failure(request, {}, str(error), 400)
        return await self._answer(request, fields, respond)

    async def _events(self, request: Request) -> Response:
        return StreamingResponse(
            live.stream(self._session, lambda: self.is_closing), media_type="text/event-stream"
        )

    async def _missing(self, request: Request, error: Exception) -> Response:
        return await self._failure(request, {}, "There is no such page.", 404)

    async def _answer(
        self, request: Request, fields: Mapping[str, str], respond: Callable[[Asked], Response]
    ) -> Response:
        def job(core: Core) -> Response:
            core.resume_abandoned_work()
            return respond(Asked(core, self._start, {**request.query_params, **fields}))

        try:
            return await self._session.run(job)
        except GitmemError as error:
            return await self._failure(request, fields, str(error), 400)
        except OSError as error:
            return await self._failure(request, fields, health.explained(error), 500)
        except Exception as bug:
            health.log.exception("The viewer failed at %s", request.scope["path"])
            message = f"gitmem failed with {type(bug).__name__}. The details are in {self._home.log}."
            return await self._failure(request, fields, message, 500)

    async def _failure(
        self, request: Request, fields: Mapping[str, str], message: str, code: int
    ) -> Response:
        if _is_for_a_program(request):
            return JSONResponse({"error": message}, code)
        fields = {**request.query_params, **fields}
        try:
            page = await self._session.run(
                lambda core: render_failure(message, Asked(core, self._start, fields), self.token)
            )
        except (GitmemError, OSError):  # the store, or the project asked for, cannot be opened
            page = render_failure(message, None, self.token)
        return HTMLResponse(page, code)


async def _static(name: str, request: Request) -> Response:
    return Response((files("gitmem.viewer") / "static" / name).read_bytes(), media_type=_STATIC[name])


def _is_for_a_program(request: Request) -> bool:
    return str(request.scope["path"]).startswith("/api/")


async def _fields(request: Request) -> dict[str, str]:
    body = b""
    async for part in request.stream():
        body += part
        if len(body) > MOST_BODY_BYTES:
            raise GitmemError(f"That is more than {MOST_BODY_BYTES:,} bytes. Send less.")
    text = body.decode("utf-8-sig", "replace")
    if "json" not in request.headers.get("content-type", "") and not text.lstrip().startswith("{"):
        return dict(parse_qsl(text, keep_blank_values=True))
    try:
        fields = json.loads(text)
    except (ValueError, RecursionError):
        fields = None
    if not (isinstance(fields, dict) and all(isinstance(value, str) for value in fields.values())):
        raise GitmemError('Send a form, or a JSON object of strings such as {"id": "eca3d78c"}.')
    return fields


def _plain(value: Any) -> Any:
    """As JSON takes it. `extra` holds fields of later releases, which may be anything."""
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
