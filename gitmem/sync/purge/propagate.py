"""Taking this machine's branches, and a remote's, through the same purges.

A history has *been through* a purge when it was rewritten for it and its head carries the record. Two heads may be
merged only if they have been through the same ones, or the merge would bring the erased text back. The caller holds
the store's lock.
"""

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
    """Return whether either side has history that must still go through a known purge.

    1. It has the branch of a purged project.
    2. The two heads of a branch carry different records.
    3. They carry the same records, but at different epochs.
    4. Their new commits include some from before a purge, as when a person merges an old clone back in.
    """
    if any(
        _is_purged_project(repo, known, branch, head)
        for side in (ours, theirs)
        for branch, head in side.items()
    ):
        return True
    for branch in ours.keys() & theirs.keys():
        through = carried(repo, ours[branch]).keys()
        if through != carried(repo, theirs[branch]).keys():
            return True
        if through and _epoch(repo, ours[branch]) != _epoch(repo, theirs[branch]):
            return True
        new_commits = repo.history(theirs[branch], since=ours[branch]) if through else ()
        if any(carried(repo, commit.id).keys() < through for commit in new_commits):
            return True
    return False


def has_own_work(repo: Repo, theirs: Heads) -> bool:
    """Return whether this machine has memory that the remote lacks. A new machine has none, and so need not search."""
    return not all(
        repo.contains(theirs.get(branch), head)
        or not (repo.parents(head) or records.changes(repo, None, head) or carried(repo, head))
        for branch, head in repo.heads().items()
    )


def apply_purges(store: Store, known: dict[str, Erasure], theirs: Heads) -> Heads:
    """Rewrite both sides, move our branches, and return what the remote's must become.

    A branch of theirs that is left out of the result must be deleted. Every step can be repeated after a kill.
    """
    repo, ours = store.repo, store.repo.heads()
    history = versions(repo, {*ours.values(), *theirs.values()})
    known = known | further_purges(store, known, history)
    # Saved first: once a branch has moved, a kill must not leave the others as they were.
    progress = PurgeProgress.load(store.home)
    progress.begun, progress.unswept = [erasure.render().decode() for erasure in known.values()], True
    progress.save(store.home)
    rewritten = rewrite(repo, history, erasures.union(known.values()))
    remote_heads: Heads = {}
    moves: dict[str, str | None] = {}
    for branch in sorted(ours.keys() | theirs.keys()):
        # Each of these three lists has our head, then theirs.
        old = [side.get(branch) for side in (ours, theirs)]
        kept = [None if not head or _is_purged_project(repo, known, branch, head) else head for head in old]
        new = [head and rewritten[head] for head in kept]
        # A branch that was rewritten gets every record. One that was not gets only those that either side has, so
        # that a purge leaves no trace on projects that it did not touch.
        due = known.keys() if new != kept else {name for head in new for name in carried(repo, head)}
        moves[branch], other = _with_same_records(
            repo, branch, new[0], new[1], {name: known[name] for name in due}
        )
        remote_heads |= {branch: other} if other else {}
    for branch, head in moves.items():
        if head and head != ours.get(branch):
            repo.move(branch, ours.get(branch), head)
        elif not head and branch in ours:
            repo.delete_ref(f"refs/heads/{branch}")
    progress.begun = []
    progress.save(store.home)
    return remote_heads


def _epoch(repo: Repo, head: str) -> int:
    return (read_format(repo, head) or Format()).epoch


def _is_purged_project(repo: Repo, known: dict[str, Erasure], branch: str, head: str) -> bool:
    """Return whether this is the branch of a purged project, and not one that was started afterwards."""
    return bool(erasures.of_branch(known, branch).keys() - carried(repo, head).keys())


def further_purges(store: Store, known: dict[str, Erasure], history: list[Version]) -> dict[str, Erasure]:
    """Return one more record, if work that the purging machine never saw holds a purged text too."""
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
    """Add the texts to a chat's secrets. The chat may go on, and its transcript may say more than its note."""
    ledger = Ledger.load(store.home, chat, even_if_lost=True)
    redactor = Redactor(ledger.salt, ledger.secrets)
    for text in texts:
        redactor.add(text)
    ledger.secrets = redactor.fingerprints
    ledger.save(store.home, chat)


def _with_same_records(
    repo: Repo, branch: str, ours: str | None, theirs: str | None, due: dict[str, Erasure]
) -> tuple[str | None, str | None]:
    """Return both heads with every record that is `due`, and at one epoch, so that they can be merged."""
    heads = [head for head in (ours, theirs) if head]
    epochs = {_epoch(repo, head) for head in heads}
    if not due or (len(epochs) < 2 and all(due.keys() <= carried(repo, head).keys() for head in heads)):
        return ours, theirs
    epoch = max(len(due), *epochs)
    recorded = theirs and _with_records(repo, branch, theirs, due, epoch)
    # If we are only behind, share their commit, and so avoid a merge.
    if ours and repo.contains(theirs, ours):
        return recorded, recorded
    return ours and _with_records(repo, branch, ours, due, epoch), recorded


def _with_records(repo: Repo, branch: str, head: str, due: dict[str, Erasure], epoch: int) -> str:
    """Return `head`, or a commit on top of it that adds the missing records and sets the epoch."""
    missing = due.keys() - carried(repo, head).keys()
    if not missing and _epoch(repo, head) == epoch:
        return head
    check_writable(repo, branch, head)
    files: dict[str, bytes | None] = {erasures.path_of(name): due[name].render() for name in missing}
    files[layout.FORMAT_FILE] = Format(epoch=epoch).render()
    # The rewrite blanked some notes' headings. They are made again here, once, since a summary may differ between
    # releases and the rewrite must not.
    for path, _, blob in repo.diff(None, head):
        untitled = (
            blob and path.startswith("chats/") and b"\n#\n" in repo.blob(blob).partition(b"\n## Turns")[0]
        )
        if blob and untitled and isinstance(note := records.read(repo, {path: blob}), Note):
            summarize(note)
            files[path] = records.render(note)
    return repo.write([head], files, message("Purge", "purge"))
