"""The user's changes to memory: remember, edit, move, pin, keep, forget, restore and resolve.

Each is one commit. The caller holds the store's lock.
"""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from gitmem import known_secrets
from gitmem.distill.same import is_same
from gitmem.errors import GitmemError
from gitmem.index.items import SUMMARY
from gitmem.index.query import Hit
from gitmem.model import (
    DROPS,
    MAX_STATEMENT,
    RULES_CONFIDENCE,
    TAKES_BACK,
    Kind,
    Memory,
    Source,
    Turn,
    Undone,
    digest,
    stamp,
)
from gitmem.project.projects import Project
from gitmem.redact import redact
from gitmem.store import layout
from gitmem.store.anchors import store_anchors
from gitmem.store.catalog import Entry
from gitmem.store.status import undone_by_user
from gitmem.store.store import Draft, Store
from gitmem.text import one_line, overlaps, printable, shorten

MAX_TEXT = 2000


def statement(store: Store, text: str, limit: int = MAX_TEXT) -> str:
    """Return a text as a memory may hold it: on one line, and without secrets."""
    if len(text) > limit:
        raise GitmemError(f"That is {len(text):,} characters, and a memory holds {limit:,}. Split it up.")
    cleaned = one_line(known_secrets.scrub(store.home, printable(text)))
    if not cleaned.replace("[private]", "").replace("[secret]", "").strip():
        raise GitmemError(
            "There is nothing to remember: the text is empty, or wholly secret. Give a statement."
        )
    return cleaned


def remember(
    store: Store,
    project: Project | None,
    text: str,
    kind: Kind | None = None,
    files: list[Path] | None = None,
    supersedes: list[Entry] | None = None,
    hit: Hit | None = None,
    until: str | None = None,
) -> Entry:
    """Add what the user typed, to global memory if there is no project. A repeat strengthens the first.

    `hit` is the passage that the user made it from.
    """
    from gitmem.distill.changes import Changes  # slow to import, and most edits do without it

    text = statement(store, _worded_from(hit, text) if hit else text)
    draft = draft_for(store, project)
    source = anchored(spoken_now(text, project, files or []), text, project)
    new = Memory(source.id, kind or likely_kind(text), text, sources=[source], until=until or "")
    for old in supersedes or []:
        check_same_scope(old, draft)
    memory = Changes(draft).add(new, [_stored(draft, old) for old in supersedes or []]) or new
    memory.kind, memory.until = kind or memory.kind, memory.until if until is None else until
    if hit and project:  # global memory says nothing of the project
        _cite(memory, source, hit)
    return commit_memory(draft, memory, f"Remember {memory.kind}", "remember")


def _worded_from(hit: Hit, text: str) -> str:
    """Return the user's wording of a passage or, if they gave none, the passage itself."""
    if hit.position < 0:
        raise GitmemError(f"{hit.id[:8]} is a memory already. `gitmem keep {hit.id[:8]}` trusts it.")
    if not text.strip() and len(hit.text) > MAX_STATEMENT:
        raise GitmemError(
            f"That passage has {len(hit.text):,} characters, which is too long for one statement. "
            f'Say it in a sentence: gitmem remember "..." --from {hit.id[:8]}'
        )
    return text.strip() or hit.text


def _cite(memory: Memory, typed: Source, hit: Hit) -> None:
    """Keep a hit as a memory's source. What the user typed stays one too, so undoing that chat leaves the memory."""
    memory.reviewed = True
    if not hit.chat:  # a doc or a commit, whose text begins with its citation
        typed.quote = shorten(hit.text, MAX_STATEMENT)
    elif all(source.id != hit.id for source in memory.sources):
        speaker, turn = "user" if hit.kind == "prompt" else "agent", "" if hit.turn == SUMMARY else hit.turn
        memory.sources.append(Source(hit.id, speaker, hit.said, hit.chat, turn, quote=hit.text))


def overruled_by(store: Store, entry: Entry, project: Project | None) -> list[Entry]:
    """Return the memories that this one disputes, and the latest that it superseded."""
    memory = _stored(Draft(store, entry.branch), entry)
    replaced = filter(None, (store.catalog.memory(entry.branch, name) for name in memory.supersedes))
    earlier = {name for old in replaced for name in old.supersedes}
    names = sorted({*memory.disputes, *memory.supersedes} - earlier)
    branch = project.branch if project else entry.branch
    found = [
        old for each in {branch, layout.GLOBAL} for name in names for old in store.catalog.with_id(each, name)
    ]
    return store.catalog.in_project(branch, sorted(found, key=lambda old: old.id))


def draft_for(store: Store, project: Project | None) -> Draft:
    """Start a draft on the project's branch, or on the global one if there is no project."""
    return project.draft(store) if project else Draft(store, layout.GLOBAL)


def check_same_scope(old: Entry, draft: Draft) -> None:
    """Refuse to let a memory supersede one of another scope."""
    if old.branch != draft.branch:
        raise GitmemError(
            f"{old.id[:8]} is {old.scope} memory, and only {old.scope} memory can supersede it."
        )


def edit(
    store: Store, entry: Entry, text: str | None = None, kind: Kind | None = None, until: str | None = None
) -> Entry:
    """Change a memory's text, kind or last day. New wording also replaces its duplicates and answers its doubts."""
    draft = Draft(store, entry.branch)
    memory = _standing(draft, entry)
    text = memory.text if text is None else statement(store, text)
    if text != memory.text:
        memory.supersedes = sorted(
            {*memory.supersedes, *(duplicate.id for duplicate in _duplicates(draft, entry))}
        )
        memory.text, memory.edited, memory.confidence = text, True, 1.0
        memory.settles = sorted({*memory.settles, *entry.against})
    memory.kind, memory.until = kind or memory.kind, memory.until if until is None else until
    return commit_memory(draft, memory, f"Edit {memory.kind}", "edit")


def move(store: Store, entry: Entry, project: Project | None) -> Entry:
    """Move a memory to a project, or with none to global memory. It is added first, so that a crash loses nothing."""
    origin = Draft(store, entry.branch)
    target = draft_for(store, project)
    if origin.branch == target.branch:
        return entry
    memory = _standing(origin, entry)
    sources = memory.sources
    if project is None:  # global memory says nothing of the project
        sources = [replace(source, branch="", commit="", paths=[], quote="", code=[]) for source in sources]
    earlier = target.memory(memory.id)  # if it was here before, what it replaced stays replaced
    arrived = replace(
        memory, sources=sources, supersedes=earlier.supersedes if earlier else [], reviewed=True
    )
    moved = commit_memory(target, arrived, f"Move from {entry.scope} memory", "move")
    left = replace(memory, undone=Undone.MOVED, moved_to=digest(target.branch))
    commit_memory(origin, left, f"Move to {moved.scope} memory", "move")
    return moved


def pin(store: Store, entry: Entry, pinned: bool) -> Entry:
    draft = Draft(store, entry.branch)
    memory = _standing(draft, entry) if pinned else _stored(draft, entry)
    return commit_memory(draft, replace(memory, pinned=pinned), "Pin" if pinned else "Unpin", "pin")


def keep(store: Store, entry: Entry) -> Entry:
    """Trust a memory, because the user has read it and vouches for it, whatever was said against it so far."""
    draft = Draft(store, entry.branch)
    memory = replace(_standing(draft, entry), reviewed=True, confidence=1.0, reason="")
    memory.settles = sorted({*memory.settles, *entry.against})
    return commit_memory(draft, memory, "Keep", "review")


def forget(
    store: Store, entry: Entry, verb: str = "Forget", action: str = "forget", revives: bool = False
) -> Entry:
    """Undo a memory and its duplicates. `verb` and `action` go into the commit's message.

    With `revives`, what it had replaced holds again.
    """
    draft = Draft(store, entry.branch)
    memory = undone_by_user(_stored(draft, entry), Undone.FORGOTTEN)
    memory.supersedes = memory.restates if revives else memory.supersedes
    for remark in _remarks_quoting(draft, memory):  # or its words would still be given, beside another memory
        draft.put(replace(remark, disputes=[]))
    for duplicate in _duplicates(draft, entry):
        if action != "agent" or not duplicate.pinned:
            draft.put(undone_by_user(duplicate, Undone.FORGOTTEN))
    return commit_memory(draft, memory, f"{verb} {memory.kind}", action)


def restore(store: Store, entry: Entry) -> Entry:
    """Bring back a memory that was undone. If none of its sources counts, it now stands on the user's word."""
    draft = Draft(store, entry.branch)
    memory = _stored(draft, entry)
    if memory.undone == Undone.MOVED or not memory.text:
        raise GitmemError(
            f"{entry.id[:8]} was erased, or moved to another project. It cannot be restored here."
        )
    for link in store.catalog.links(entry.branch) if entry.id in store.catalog.dropped(entry.branch) else ():
        if (
            link.target == entry.id
            and link.type in (DROPS, TAKES_BACK, "restates")
            and (by := draft.memory(link.id))
        ):
            draft.put(replace(by, supersedes=[name for name in by.supersedes if name != entry.id]))
    if memory.undone and not memory.standing_sources:
        memory.sources.append(spoken_now(memory.text, None, []))
    return commit_memory(draft, replace(memory, undone=Undone.NO), f"Restore {memory.kind}", "edit")


def resolve(store: Store, entry: Entry) -> Entry:
    """Settle a dispute by letting this side supersede the others."""
    if entry.status != "disputed":
        raise GitmemError(f"{entry.id[:8]} is {entry.status}, not disputed. `gitmem list` marks what is.")
    draft = Draft(store, entry.branch)
    memory = _stored(draft, entry)
    links = store.catalog.links(entry.branch)
    rivals = set(filter(draft.memory, store.catalog.rivals(entry.branch, entry.id)))  # none of another scope
    circular = {link.id for link in links if (link.type, link.target) == ("supersedes", entry.id)}
    for other in filter(None, map(draft.memory, sorted(circular))):
        draft.put(replace(other, supersedes=[old for old in other.supersedes if old != entry.id]))
    # Another machine may cut the opposite link, and then this is all that is left of the dispute.
    memory.disputes = sorted({*memory.disputes, *(circular & rivals)})
    memory.supersedes = sorted({*memory.supersedes, *rivals})
    memory.settles = sorted({*memory.settles, *entry.against} - rivals)
    if entry.unsure:  # else the agent would be left with neither side
        memory.reviewed, memory.confidence, memory.reason = True, 1.0, ""
    return commit_memory(draft, memory, "Resolve for", "resolve")


def anchored(source: Source, text: str, project: Project | None) -> Source:
    """Anchor a source to the files that it cites, or else to the code that the text names."""
    from gitmem.code.bind import for_statement
    from gitmem.code.work_tree import WorkTree

    if project and project.checkout:
        store_anchors(source, for_statement(text, source.paths, WorkTree(project.checkout)))
    return source


def spoken_now(text: str, project: Project | None, files: Sequence[Path | str]) -> Source:
    """Return the source for something said just now, outside any chat, about these files."""
    said = stamp()
    source = Source(digest(said, text), said=said)
    if project and project.checkout:
        branch, commit = project.checkout.position()
        source.branch, source.commit = redact(branch), commit[:12]
    for file in map(Path, files):
        top = project.checkout.top if project and project.checkout else None
        here = top and file.exists() and Path.cwd().resolve().is_relative_to(top)
        place = (file if here or top is None else top / file).resolve()
        if top is None or not place.is_relative_to(top):
            raise GitmemError(
                f"{file} is not in this project's folder. Give a file of the project, without --global."
            )
        source.paths.append(redact(printable(place.relative_to(top).as_posix())))
    return source


def _remarks_quoting(draft: Draft, memory: Memory) -> list[Memory]:
    """Return the remarks that were made of the same passages as a memory."""
    catalog, sources = draft.store.catalog, [source for source in memory.sources if source.chat]
    return [
        remark
        for source in sources
        for passage in catalog.passages(draft.branch, source.chat)
        if passage.turn == source.turn and not passage.quote and (remark := draft.memory(passage.memory))
        if remark.kind == "remark" and overlaps(remark.text, source.quote)
    ]


def _duplicates(draft: Draft, entry: Entry) -> list[Memory]:
    """Return the other memories of the same statement, which machines made while they were apart."""
    near = draft.store.catalog.sharing_words(entry.branch, entry.text) if entry.holds else []
    same = (other.id for other in near if other.id != entry.id and is_same(other.text, entry.text))
    return list(filter(None, map(draft.memory, same)))


def likely_kind(text: str) -> Kind:
    """Guess the kind of a statement by the language rules. If they are unsure, what orders or forbids is a rule."""
    from gitmem.distill import extract
    from gitmem.distill.gate.wording import cue, plain, says

    found = next(iter(extract.find([Turn("", text)])), None)
    if found and (found.confidence >= RULES_CONFIDENCE or found.kind == "lesson"):
        return found.kind
    if says("order", text) or cue("negative").match(plain(text)):
        return "preference"
    return found.kind if found else "fact"


def _stored(draft: Draft, entry: Entry) -> Memory:
    memory = draft.memory(entry.id)
    if memory is None:
        raise GitmemError(f"{entry.id[:8]} has just been removed. `gitmem list` shows what there is.")
    return memory


def _standing(draft: Draft, entry: Entry) -> Memory:
    memory = _stored(draft, entry)
    if memory.undone or entry.status == "forgotten":
        raise GitmemError(
            f"{entry.id[:8]} is {memory.undone or 'forgotten'}. `gitmem log` shows the commit to revert first."
        )
    if entry.status == "superseded":
        raise GitmemError(
            f"{entry.id[:8]} is superseded, so the agent is not given it. `gitmem blame {entry.id[:8]}` shows what "
            "ended it. To have it hold again, say it anew with `gitmem remember`."
        )
    return memory


def commit_memory(draft: Draft, memory: Memory, verb: str, action: str) -> Entry:
    """Commit a draft with this memory in it, and return the memory's entry."""
    draft.put(memory)
    draft.commit(shorten(f"{verb}: {redact(one_line(memory.text))}", 100), action)
    return draft.store.catalog.with_id(draft.branch, memory.id)[0]
