"""Renders a page's data as HTML, with the templates in pages/."""

from collections.abc import Mapping
from functools import cache
from typing import Any
from urllib.parse import parse_qsl, urlencode

from jinja2 import Environment, PackageLoader, StrictUndefined

from gitmem.app.team import MOST_PROPOSALS
from gitmem.index.items import ITEM_KINDS, SUMMARY
from gitmem.model import KINDS
from gitmem.store import layout
from gitmem.text import count, printable, shorten
from gitmem.viewer import charts, graph_layout, live, markup, page_data
from gitmem.viewer.actions import Question
from gitmem.viewer.request import PageRequest

_OF_A_PROJECT = ("chats", "graph", "rules")
_SECTIONS = {"memory": "memories", "chat": "chats", "commit": "history"}


class Links:
    """Builds the links of one page. Every link carries the token and the project."""

    def __init__(
        self, token: str, branch: str, page: str = "", fields: Mapping[str, str] | None = None
    ) -> None:
        self.common = {"token": token, "project": branch}
        self._page = page
        self._fields = {
            name: value for name, value in (fields or {}).items() if name not in (*self.common, "done")
        }

    def to(self, page: str, /, **fields: object) -> str:
        """Link to a page, with these parameters."""
        given = {name: value for name, value in (self.common | fields).items() if value}
        return f"/{'' if page == 'memories' else page}?{urlencode(given)}"

    def here(self, **changed: object) -> str:
        """Link to this page with some parameters changed. Unless `page` is one, the list starts again."""
        return self.to(self._page, **(self._fields | {"page": "", "turn": ""} | changed))

    def static(self, name: str) -> str:
        return self.to(f"static/{name}", project="")

    @property
    def back(self) -> str:
        """Where a form returns to once its change is made."""
        return f"{self._page}?{urlencode(self._fields)}"


def render(page: str, request: PageRequest, token: str) -> str:
    """Render a page. One that needs a project asks for one when global memory is shown."""
    frame = _frame(page, request, token)  # first, so that a commit made meanwhile shows as a newer version
    if request.project is None and page in _OF_A_PROJECT:
        return _pages().get_template("choose.html").render(frame)
    return _pages().get_template(f"{page}.html").render(frame | page_data.PAGES[page](request))


def render_failure(message: str, request: PageRequest | None, token: str) -> str:
    """Render an error page, with no navigation if the store could not be opened."""
    frame = _frame("", request, token) if request else {"links": Links(token, ""), "request": None}
    return _pages().get_template("failure.html").render(frame, message=message)


def render_question(question: Question, action: str, request: PageRequest, token: str) -> str:
    """Render the page that asks before an action. Its form sends the same fields again."""
    back, _, query = request["back"].partition("?")
    fields = {name: value for name, value in request.fields.items() if name not in ("token", "project")}
    before = Links(
        token, request.branch, back if back in page_data.PAGES else "memories", dict(parse_qsl(query))
    )
    return (
        _pages()
        .get_template("question.html")
        .render(
            _frame("", request, token),
            question=question,
            action=action,
            fields=fields | {"confirmed": question.confirmed},
            cancel=before.here(),
        )
    )


def _frame(page: str, request: PageRequest, token: str) -> dict[str, Any]:
    """Return what every page shows around its content."""
    app, project, journal = request.app, request.project, request.journal
    health = request.examinations.health(app, project)
    return {
        "request": request,
        "links": Links(token, request.branch, page, request.fields),
        "section": _SECTIONS.get(page, page),
        "state": live.state_of(app, live.outlook_of(app, project, health)),
        "health": health,
        "undoable": journal.latest(request.branch, request.history),
        "done": journal.get(request["done"], request.branch),
    }


def _as_text(value: object) -> object:
    """Make text printable. A hand-written note may hold characters that reorder the text, or cannot be encoded."""
    return printable(value) if type(value) is str else value


@cache
def _pages() -> Environment:
    pages = Environment(
        loader=PackageLoader("gitmem.viewer", "pages"),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_as_text,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    pages.globals.update(KINDS=KINDS, ITEM_KINDS=ITEM_KINDS, GLOBAL=layout.GLOBAL, SUMMARY=SUMMARY)
    pages.globals.update(
        count=count, MOST_PROPOSALS=MOST_PROPOSALS, columns=charts.columns, draw=graph_layout.draw
    )
    pages.filters.update(shorten=shorten, number="{:,}".format, markdown=markup.markdown, time=markup.time)
    pages.filters.update(excerpt=markup.excerpt, reworded=markup.reworded, statement=markup.statement)
    pages.filters.update(marked=markup.marked, around=markup.around)
    return pages
