"""The operations behind `purge` and `verify`: finding what must go from history, and erasing it everywhere.

`purge.py` does this machine's part. This module resolves what the user named, and deals with the remotes.
"""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace

from gitmem.app import purge
from gitmem.app.core import App, require_project
from gitmem.errors import GitmemError
from gitmem.memory import lookup
from gitmem.store.purges import refusal
from gitmem.sync.purge import verification
from gitmem.sync.purge.locate import Found
from gitmem.sync.purge.side_refs import SideRefs


@dataclass(frozen=True)
class Selection:
    """What the user asked to purge, as typed. A project that is named alone is purged whole."""

    memories: Sequence[str]
    texts: Sequence[str]
    chats: Sequence[str]
    findings: Sequence[str]  # the ids that `verify` gave, or `all`
    project: str | None


@dataclass(frozen=True)
class PurgePreview:
    """What a purge takes with it."""

    request: purge.PurgeRequest
    found: Found
    remote_refs: list[str]  # the branches and tags on a remote whose name or message holds a text
    is_erased: bool = False


def erase_here(
    app: App,
    selection: Selection,
    interactive: bool,
    confirm: Callable[[PurgePreview], bool],
    warn: Callable[[str], None],
) -> PurgePreview:
    """Fetch, find what would go and, if `confirm` agrees, erase it on this machine. No lock is held while it asks."""
    app.drain()
    with ExitStack() as fetched:
        others = {}
        try:
            app.sync(interactive, push=False)  # pushing now could publish the very text
            others = {each: fetched.enter_context(each.fetched()) for each in _remotes(app, interactive)}
        except GitmemError as error:
            warn(f"Going by what this machine has. {error}")
        request = _request(app, selection)
        found = purge.plan(app, request)
        names = [name for each, refs in others.items() for name in each.labelled(refs, request.plain_texts)]
        preview = PurgePreview(request, found, names)
        return (
            replace(preview, found=purge.purge(app, request), is_erased=True) if confirm(preview) else preview
        )


def erase_on_remotes(app: App, request: purge.PurgeRequest, interactive: bool) -> list[str]:
    """Carry a purge that is done here to every remote. Returns what failed."""
    failures = []
    try:
        app.sync(interactive)
    except GitmemError as error:
        failures.append(f"The remote still has it, until a sync succeeds. {error}")
    # A sync knows only hashes. The text itself is needed to find it in the names of refs and in tags' messages.
    for remote in _remotes(app, interactive):
        try:
            failures += [refusal(remote.shown, left)] if (left := remote.erase(request.plain_texts)) else []
        except GitmemError as error:
            failures = failures or [f"The remote may still have it, until a sync succeeds. {error}"]
    if app.finish_purge():
        app.refresh()
    return failures


def verify(app: App) -> tuple[list[str], list[verification.Secret]]:
    """Check the repository and its files, and scan all history for secrets. A damaged repository is not scanned."""
    if damage := verification.damage(app.store):
        return damage, []
    secrets = verification.secrets(app.store)
    return list(verification.bad_files(app.store)), secrets


def _remotes(app: App, interactive: bool) -> list[SideRefs]:
    return [SideRefs(app.store, url, interactive) for url in app.config.remotes]


def _request(app: App, selection: Selection) -> purge.PurgeRequest:
    """Resolve the ids. This comes after the fetch, since they may name what only another machine had."""
    catalog, project = app.store.catalog, app.find_project(selection.project)
    if not (selection.memories or selection.texts or selection.chats or selection.findings):
        if not selection.project:
            raise GitmemError("Give an ID, --text TEXT, --chat ID, --finding ID or --project NAME.")
        return purge.PurgeRequest(project=project)
    entries = [lookup.memory(catalog, project, name) for name in selection.memories]
    if theirs := next((entry for entry in entries if entry.scope == "team"), None):
        raise GitmemError(
            f"{theirs.id[:8]} is in the code's repository, whose history gitmem does not rewrite. "
            "`gitmem unshare` removes its file."
        )
    return purge.PurgeRequest(
        texts=(*selection.texts, *_secrets(app, selection.findings)),
        memories=tuple(entry.id for entry in entries),
        chats=tuple(lookup.chat(catalog, require_project(project), chat).chat for chat in selection.chats),
    )


def _secrets(app: App, findings: Sequence[str]) -> list[str]:
    secrets = {secret.name: secret.value for secret in verification.secrets(app.store)} if findings else {}
    wanted = list(secrets) if "all" in findings else findings
    if unknown := set(wanted) - secrets.keys():
        raise GitmemError(
            f"There is no finding {min(unknown)!r} any more. `gitmem verify` lists what is left."
        )
    return [secrets[each] for each in wanted]
