"""Bringing this machine's branches, and a remote's, through the same purges. The caller holds the store's lock."""

from gitmem.distill.summary import summarize
from gitmem.ledger import Ledger
from gitmem.model import Note
from gitmem.redact import Redactor
from gitmem.store import erasures, layout, records
from gitmem.store.branch_files import Format, check_writable, read_format
from gitmem.store.erasures import Erasure, carried
from gitmem.store.purges import PurgeProgress
from gitmem.store.repo import Repo, message
from gitmem.store.store import Store
from gitmem.sync.purge import locate
from gitmem.sync.purge.rewrite import rewrite
from gitmem.sync.purge.versions import Version, versions

Heads = dict[str, str]


def is_behind(repo: Repo, known: dict[str, Erasure], ours: Heads, theirs: Heads) -> bool:
    """Whether one side has history that has not been through a purge that the other has."""
    if any(
        _is_condemned(repo, known, branch, head) for side in (ours, theirs) for branch, head in side.items()
    ):
        return True
    for branch in ours.keys() & theirs.keys():
        through = carried(repo, ours[branch]).keys()
        if through != carried(repo, theirs[branch]).keys():
            return True
        if through and _epoch(repo, ours[branch]) != _epoch(repo, theirs[branch]):
            return True
        news = repo.history(theirs[branch], since=ours[branch]) if through else ()
        if any(carried(repo, commit.id).keys() < through for commit in news):
            return True
    return False


def has_own_work(repo: Repo, theirs: Heads) -> bool:
    """As on a new machine, which then need not read all history."""
    return not all(
        repo.contains(theirs.get(branch), head)
        or not (repo.parents(head) or records.changes(repo, None, head) or carried(repo, head))
        for branch, head in repo.heads().items()
    )


def apply_purges(store: Store, known: dict[str, Erasure], theirs: Heads) -> Heads:
    """Moves our branches, and returns what the remote's must become. One that is left out must be deleted."""
    repo, ours = store.repo, store.repo.heads()
    history = versions(repo, {*ours.values(), *theirs.values()})
    known = known | extended(store, known, history)
    progress = PurgeProgress.load(store.home)
    progress.begun, progress.unswept = [erasure.render().decode() for erasure in known.values()], True
    progress.save(store.home)
    rewritten = rewrite(repo, history, erasures.union(known.values()))
    levelled: Heads = {}
    moves: dict[str, str | None] = {}
    for branch in sorted(ours.keys() | theirs.keys()):
        old = [side.get(branch) for side in (ours, theirs)]
        kept = [None if not head or _is_condemned(repo, known, branch, head) else head for head in old]
        new = [head and rewritten[head] for head in kept]
        due = known.keys() if new != kept else {name for head in new for name in carried(repo, head)}
        moves[branch], other = _marked_alike(
            repo, branch, new[0], new[1], {name: known[name] for name in due}
        )
        levelled |= {branch: other} if other else {}
    for branch, head in moves.items():
        if head and head != ours.get(branch):
            repo.move(branch, ours.get(branch), head)
        elif not head and branch in ours:
            repo.delete_ref(f"refs/heads/{branch}")
    progress.begun = []
    progress.save(store.home)
    return levelled


def _epoch(repo: Repo, head: str) -> int:
    return (read_format(repo, head) or Format()).epoch


def _is_condemned(repo: Repo, known: dict[str, Erasure], branch: str, head: str) -> bool:
    return bool(erasures.of_branch(known, branch).keys() - carried(repo, head).keys())


def extended(store: Store, known: dict[str, Erasure], history: list[Version]) -> dict[str, Erasure]:
    """Work that the purging machine never saw may hold the text too. That takes one more record."""
    repo, covered, more = store.repo, erasures.union(known.values()), Erasure()
    for name, erasure in known.items():
        if texts := locate.texts_at(repo, erasure.places):
            earlier = [version for version in history if name not in carried(repo, version.commit)]
            found = locate.find(repo, earlier, Erasure(), texts)
            more |= found.erasure - covered
            for chat in set(found.turns.values()):
                _mask_from_now_on(store, chat, texts)
    return {more.name: more} if more else {}


def _mask_from_now_on(store: Store, chat: str, texts: set[str]) -> None:
    """The chat may go on, and its transcript may say more than its note did."""
    ledger = Ledger.load(store.home, chat, even_if_lost=True)
    redactor = Redactor(ledger.salt, ledger.secrets)
    for text in texts:
        redactor.add(text)
    ledger.secrets = redactor.fingerprints
    ledger.save(store.home, chat)


def _marked_alike(
    repo: Repo, branch: str, ours: str | None, theirs: str | None, due: dict[str, Erasure]
) -> tuple[str | None, str | None]:
    """Both heads with every record and one epoch, so that they may be merged."""
    heads = [head for head in (ours, theirs) if head]
    epochs = {_epoch(repo, head) for head in heads}
    if not due or (len(epochs) < 2 and all(due.keys() <= carried(repo, head).keys() for head in heads)):
        return ours, theirs
    epoch = max(len(due), *epochs)
    marked = theirs and _marked(repo, branch, theirs, due, epoch)
    if ours and repo.contains(theirs, ours):
        return marked, marked
    return ours and _marked(repo, branch, ours, due, epoch), marked


def _marked(repo: Repo, branch: str, head: str, due: dict[str, Erasure], epoch: int) -> str:
    missing = due.keys() - carried(repo, head).keys()
    if not missing and _epoch(repo, head) == epoch:
        return head
    check_writable(repo, branch, head)
    files: dict[str, bytes | None] = {erasures.path_of(name): due[name].render() for name in missing}
    files[layout.FORMAT_FILE] = Format(epoch=epoch).render()
    for path, _, blob in repo.diff(None, head):
        untitled = (
            blob and path.startswith("chats/") and b"\n#\n" in repo.blob(blob).partition(b"\n## Turns")[0]
        )
        if blob and untitled and isinstance(note := records.read(repo, {path: blob}), Note):
            summarize(note)
            files[path] = records.render(note)
    return repo.write([head], files, message("Purge", "purge"))
