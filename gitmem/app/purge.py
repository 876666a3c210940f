"""Plans a purge, and carries it out on this machine. The next sync carries it to the remote."""

from dataclasses import dataclass

from gitmem import state
from gitmem.app.core import App
from gitmem.app.purge_cleanup import finish_purges
from gitmem.distill import queue
from gitmem.errors import GitmemError
from gitmem.ledger import Ledger
from gitmem.model import Undone, digest
from gitmem.project.projects import Project
from gitmem.recall import given
from gitmem.store import erasures, layout
from gitmem.store.branch_files import Format, check_writable, read_project
from gitmem.store.erasures import Erasure, chat_hash
from gitmem.store.purges import PurgeProgress
from gitmem.store.repo import message
from gitmem.sync.purge import locate
from gitmem.sync.purge.locate import Found
from gitmem.sync.purge.versions import versions
from gitmem.sync.remotes import routing_for

SHORTEST_TEXT = 4


@dataclass(frozen=True)
class PurgeRequest:
    """What to purge, by full ids."""

    texts: tuple[str, ...] = ()
    memories: tuple[str, ...] = ()
    chats: tuple[str, ...] = ()
    project: Project | None = None

    @property
    def plain_texts(self) -> set[str]:
        """The texts in the normal form in which history is searched for them."""
        return {locate.plain(text.encode(errors="replace")) for text in self.texts}


def plan(app: App, request: PurgeRequest) -> Found:
    """Find what would go, in every project."""
    repo, texts = app.store.repo, request.plain_texts
    if any(len(text.encode()) < SHORTEST_TEXT for text in texts):
        raise GitmemError(
            f"A text of under {SHORTEST_TEXT} characters would match nearly everything. Give more of it."
        )
    named = Erasure(memories=set(request.memories), chats=set(map(chat_hash, request.chats)))
    heads = repo.heads()
    for branch in _branches_of(app, request.project):
        named.branches.add(digest(branch))
        keys = {
            layout.key_of(path) for version in versions(repo, [heads[branch]]) for path in version.changes
        }
        named.memories.update(key[1] for key in keys if key and key[0] == "memory")
        named.chats.update(chat_hash(key[1]) for key in keys if key and key[0] == "note")
    # A remote may hold what the branches here do not, such as a project that was since made private.
    found = locate.find(repo, versions(repo, repo.heads("refs/").values()), named, texts)
    found.projects = {project.name for commit in found.projects if (project := read_project(repo, commit))}
    found.erasure.lapsed = _lapsed(app, found)
    return found


def _lapsed(app: App, found: Found) -> set[str]:
    """Return the memories that do not hold, and that this purge would free to be learned again.

    Either their own file goes, or a turn goes from a chat that took them back.
    """
    catalog, lapsed = app.store.catalog, set[str]()
    for branch in app.store.repo.heads() if found.erasure else ():
        statuses = catalog.statuses(branch)
        lapsed |= {name for name in found.erasure.memories if statuses.get(name, "disputed") != "disputed"}
        for chat in set(found.turns.values()):
            lapsed |= {
                each.memory for each in catalog.passages(branch, chat) if each.undone == Undone.RETRACTED
            }
    return lapsed


def purge(app: App, request: PurgeRequest) -> Found:
    """Erase what was requested from all history on this machine, and return what went."""
    store, home = app.store, app.home
    with home.lock("sync"), store.lock():
        for branch, head in store.repo.heads().items():
            check_writable(store.repo, branch, head)
        found = plan(app, request)
        if not found.erasure:
            return found
        was_working = state.WORKING.exists(home)
        state.WORKING.touch(home)  # if this is interrupted, the next hook or command finishes it
        progress = PurgeProgress.load(home)
        progress.begun.append(found.erasure.render().decode())
        if request.project:
            _write_tombstone(app, request.project, found.erasure, progress)
        progress.save(home)
        for chat in found.chats:
            Ledger.remove(home, chat)
            given.remove(str(home.path), chat)
        queue.drop(home, found.chats)
        finish_purges(app.projects)
    app.refresh()
    if not was_working:
        state.WORKING.remove(home)
    return found


def _branches_of(app: App, project: Project | None) -> list[str]:
    heads = app.store.repo.heads()
    return [branch for branch in heads if project and app.projects.current(branch).branch == project.branch]


def _write_tombstone(app: App, project: Project, erasure: Erasure, progress: PurgeProgress) -> None:
    """Record the purge of a whole project on a branch of its own, since the project's branch will be gone."""
    repo, branch = app.store.repo, layout.TOMBSTONE_PREFIX + erasure.name
    remote = routing_for(app.projects).remote_of(project)
    if remote and not remote.is_main:
        progress.tombstones[branch] = digest(remote.url)
        progress.save(app.home)
    files = {erasures.path_of(erasure.name): erasure.render(), layout.FORMAT_FILE: Format(epoch=1).render()}
    if not repo.head(branch):
        repo.move(branch, None, repo.write([], files, message("Purge a project", "purge")))
