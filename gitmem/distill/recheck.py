"""Puts the memories that the language rules trusted to today's tests, since an earlier release trusted far more.

One that fails becomes unsure and is otherwise left whole. That only ever lowers a confidence, and every machine
lowers it to the same value, so their commits merge. A machine lists what has passed, and so judges each memory once,
however it arrived.
"""

from collections.abc import Sequence
from contextlib import suppress

from gitmem import state
from gitmem.errors import GitmemError
from gitmem.model import RULES_CONFIDENCE, Finding, Memory, PartialNote, Source, Turn, digest
from gitmem.store import layout
from gitmem.store.branch_files import FORMAT_VERSION, read_format
from gitmem.store.catalog import Catalog, Entry
from gitmem.store.repo import UNREADABLE
from gitmem.store.store import Draft, Store
from gitmem.text import count, overlaps

_LATEST = 20  # turns; a source is looked for among these before the whole of a long chat is read


def is_first_run_after_upgrade(store: Store) -> bool:
    """Whether an earlier release made the store, and nothing in it has been judged on this machine."""
    if state.RECHECKED.exists(store.home):
        return False
    with suppress(GitmemError, *UNREADABLE):
        found = read_format(store.repo, store.repo.head(layout.GLOBAL))
        return found is None or found.version < FORMAT_VERSION
    return False


def recheck(store: Store) -> bool:
    """Judge what is new on each branch, and return whether anything changed. The caller holds the store's lock."""
    known = state.RECHECKED.read(store.home)
    heads = {name: head for name, head in store.repo.heads().items() if layout.is_memory_branch(name)}
    current, has_changed = {}, False
    for branch, head in heads.items():
        seen, *passed = known.get(branch) or [""]
        seen_head, _, memories = seen.partition(" ")
        if seen_head != head:
            # A branch that is damaged or in a newer format must not hold up the rest, and is tried again.
            with suppress(GitmemError, *UNREADABLE):
                if memories != store.catalog.memories_hash(branch):  # most turns change none
                    passed = _recheck_branch(store, branch, set(passed))
                    memories = store.catalog.memories_hash(branch)
                seen = f"{store.repo.head(branch)} {memories}"
                has_changed |= store.repo.head(branch) != head
        current[branch] = [seen, *passed]
    if current != known:
        state.RECHECKED.write(store.home, current)
    return has_changed


def _recheck_branch(store: Store, branch: str, passed_before: set[str]) -> list[str]:
    """Commit the failures as unsure, and return a hash of each of those that pass."""
    draft, passed = Draft(store, branch), []
    for entry in filter(_rests_on_rules, store.catalog.entries(branch)):
        key = digest(entry.id, entry.text)
        memory = None if key in passed_before else draft.memory(entry.id)
        if memory and (reason := _why_unsure(memory, store, branch)):
            from gitmem.distill.extract.trust import UNSURE

            memory.confidence, memory.reason = UNSURE, reason
            draft.put(memory)
        else:
            passed.append(key)
    if failed := draft.memories:
        body = [f"Unsure {memory.kind}: {memory.text}" for memory in failed]
        subject = f"Mark {count(len(failed), 'memory', 'memories')} as unsure"
        # The user did nothing, so a machine that has not been upgraded must not be locked out.
        draft.commit(subject, "recheck", body=body, keeps_format=True)
    return passed


def _rests_on_rules(entry: Entry) -> bool:
    """Whether nothing but the language rules makes it trusted. Only the user's word gives a confidence of 1."""
    is_trusted = RULES_CONFIDENCE <= entry.confidence < 1 and entry.status != "forgotten"
    return entry.by == "rules" and is_trusted and not (entry.pinned or entry.reviewed)


def _why_unsure(memory: Memory, store: Store, branch: str) -> str:
    """Return why none of a memory's passages would be trusted today. Empty if one would."""
    from gitmem.distill.extract.findings import find, why_not_found  # slow to import, and seldom needed
    from gitmem.distill.extract.lessons import UNPROVEN

    sources = memory.standing_sources
    if memory.is_vouched_for or any(source.found_by or not source.turn for source in sources):
        return ""
    reasons = []
    for source in sources:
        turns = _turns_around(source, store, branch)
        if not turns and memory.kind == "lesson":  # its chat is gone, and with it the runs
            reasons.append("" if memory.evidence == "proven" else UNPROVEN)
            continue
        found = find(turns or [Turn(source.turn, source.quote)])
        reasons.append(why_not_found(memory.text, _findings_of(source, found)))
    return reasons[0] if reasons and all(reasons) else ""


def _findings_of(source: Source, found: Sequence[Finding]) -> list[Finding]:
    return [each for each in found if each.turn == source.turn and overlaps(each.quote, source.quote)]


def _turns_around(source: Source, store: Store, branch: str) -> list[Turn]:
    """Return a source's turn with those that bear on it, or none if this machine does not have its words."""
    # Global memory does not say in which project it was learned.
    branches = filter(layout.is_memory_branch, store.repo.heads()) if branch == layout.GLOBAL else [branch]
    windows = (
        _window(store.catalog, name, source, latest) for name in branches for latest in (_LATEST, None)
    )
    return next(filter(None, windows), [])


def _window(catalog: Catalog, branch: str, source: Source, latest: int | None) -> list[Turn]:
    from gitmem.distill.extract import REACH

    note = catalog.note(branch, source.chat, latest)
    turns = note.visible_turns if note else []
    at = next((at for at, turn in enumerate(turns) if turn.key == source.turn), None)
    if at is None or (latest and at < REACH and isinstance(note, PartialNote)):
        return []
    return turns[max(at - REACH, 0) : at + REACH + 1]
