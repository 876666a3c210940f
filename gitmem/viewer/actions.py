"""The changes that a page can ask for. Each returns the commits that it made, which `revert` takes to undo it."""

from collections.abc import Callable

from gitmem.app import changes, undo
from gitmem.memory.history import Logged
from gitmem.viewer.request import PageRequest

MOST_COMMITS = 4
_SCOPES = ("project", "global")


def _remember(request: PageRequest) -> list[Logged]:
    everywhere = request.one_of("scope", _SCOPES) == "global"
    text, kind = request["text"], request["kind"] or None
    return changes.remember(
        request.app, request.project, text, kind, everywhere=everywhere, found_in=request["from"]
    ).commits


def _edit(request: PageRequest) -> list[Logged]:
    text, kind = request.fields.get("text"), request["kind"] or None
    return changes.edit(request.app, request.project, request["id"], text, kind, was=request["was"]).commits


def _move(request: PageRequest) -> list[Logged]:
    scope = request.one_of("scope", _SCOPES)
    project = request.project if scope == "global" else request.project_needed()
    return changes.edit(request.app, project, request["id"], scope=scope).commits


def _pin(request: PageRequest) -> list[Logged]:
    return changes.pin(request.app, request.project, request["id"]).commits


def _unpin(request: PageRequest) -> list[Logged]:
    return changes.pin(request.app, request.project, request["id"], pinned=False).commits


def _keep(request: PageRequest) -> list[Logged]:
    return changes.keep(request.app, request.project, [request["id"]])[0].commits


def _forget(request: PageRequest) -> list[Logged]:
    return changes.forget(request.app, request.project, [request["id"]])[0].commits


def _resolve(request: PageRequest) -> list[Logged]:
    return changes.resolve(request.app, request.project, request["id"]).commits


def _revert(request: PageRequest) -> list[Logged]:
    return undo.revert_commits(request.app, request.project, request["id"].split(",", MOST_COMMITS - 1))


def _revert_chat(request: PageRequest) -> list[Logged]:
    return undo.revert_chats(request.app, request.project_needed(), [request["id"]])


ACTIONS: dict[str, Callable[[PageRequest], list[Logged]]] = {
    "remember": _remember,
    "edit": _edit,
    "move": _move,
    "pin": _pin,
    "unpin": _unpin,
    "keep": _keep,
    "forget": _forget,
    "resolve": _resolve,
    "revert": _revert,
    "revert-chat": _revert_chat,
}
