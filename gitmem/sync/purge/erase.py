"""What a purge leaves of one file. It depends on the purge's record alone, so every machine gets the same bytes."""

import re
from dataclasses import replace
from typing import TypeVar

from gitmem.errors import FormatError
from gitmem.model import DROPS, TAKES_BACK, Memory, Note, PartialNote, Source, Turn, Undone, digest
from gitmem.store import layout, records
from gitmem.store.branch_files import ProjectFile, parse_project
from gitmem.store.erasures import Erasure
from gitmem.store.status import settle

Files = dict[str, bytes | None]
Detailed = TypeVar("Detailed", Source, Turn)
_TURN_KEYS = re.compile(rb"### Turn (\S+)|\ndrawn_from: (.*)")


def erased(erasure: Erasure, path: str, data: bytes) -> Files:
    """Return the changes that a purge makes to one file, which are none if it is untouched.

    1. project.md loses what was added by hand.
    2. A named file, the note of an erased chat, and a request for an erased memory are deleted.
    3. A record that cannot be parsed is deleted if it is named or has an erased turn.
    4. Any other record is written again without what was erased, perhaps at a new path under undone/.
    """
    key = layout.key_of(path)
    if path == layout.PROJECT_FILE and digest(path) in erasure.files:
        bare = bare_project(data)
        return {} if bare == data else {path: bare}
    if digest(path) in erasure.files or (key and key[0] == "note" and erasure.has_chat(key[1])):
        return {path: None}
    if path.startswith(layout.LATE) and path.removeprefix(layout.LATE).partition("-")[0] in erasure.memories:
        return {path: None}
    if key is None or (key[0] == "note" and not _may_change(erasure, data)):
        return {}
    try:
        record = records.parse(path, data)
    except FormatError:
        named = key[1] in erasure.memories if key[0] == "memory" else _has_erased_turn(erasure, data)
        return {path: None} if named else {}
    left = _of_memory(erasure, record) if isinstance(record, Memory) else _of_note(erasure, record)
    if left == record and not (isinstance(record, Note) and heading_hash(record) in erasure.headings):
        return {}
    files: Files = {path: None}
    if left:  # one of a note's several files stays where it is, with the others
        files[path if isinstance(left, PartialNote) else layout.stored_path(left)] = records.render_at(
            path, left
        )
    return {} if files == {path: data} else files


def bare_project(data: bytes) -> bytes | None:
    """Return project.md without anything that was added to it by hand."""
    project = parse_project(data)
    return ProjectFile(project.name, project.aliases).render() if project else None


def without_details(record: Detailed) -> Detailed:
    """Return a source or a turn without what it says of the code: the branch, paths and symbols."""
    bare = replace(record, branch="", code=[])
    if isinstance(bare, Source):
        bare.paths = []
    return bare


def heading_hash(note: Note) -> str:
    """Return the hash by which a purge names one version of a note's title, summary and next step."""
    return digest(note.chat, note.title, note.summary, note.next_step)


def is_erased(erasure: Erasure, memory: Memory) -> bool:
    """Return whether a memory goes: it is named, or its first source, which gave its words, is in an erased chat."""
    return memory.id in erasure.memories or any(
        erasure.has_chat(source.chat) for source in memory.sources[:1]
    )


def _may_change(erasure: Erasure, note: bytes) -> bool:
    """Return whether a note is worth parsing, which is most of a purge's cost."""
    return bool(erasure.headings or erasure.details) or _has_erased_turn(erasure, note)


def _has_erased_turn(erasure: Erasure, note: bytes) -> bool:
    keys = b" ".join(own or cited for own, cited in _TURN_KEYS.findall(note))
    return not erasure.turns.isdisjoint(keys.decode(errors="replace").split())


def _of_memory(erasure: Erasure, memory: Memory) -> Memory | None:
    """Return what is left of a memory, or None if nothing is."""
    supersedes = [name for name in memory.supersedes if name not in erasure.memories]
    if is_erased(erasure, memory):
        return _stub(erasure, memory, supersedes)
    left = replace(
        memory,
        supersedes=supersedes,
        disputes=[name for name in memory.disputes if name not in erasure.memories],
        sources=[source for source in memory.sources if not erasure.has_chat(source.chat)],
    )
    if memory.id in erasure.details:
        left.sources = [without_details(source) for source in left.sources]
    if memory.id in erasure.lapsed:  # the turn that disproved it is gone, so a distill would find it again
        left.sources = [
            replace(s, undone=Undone.REVERTED) if s.undone == Undone.RETRACTED else s for s in left.sources
        ]
    if left != memory:
        settle(left)
    if left.undone and not memory.undone and left.supersedes:
        left.undone = Undone.FORGOTTEN  # any other reason would revive what it replaced
    return left


def _stub(erasure: Erasure, memory: Memory, supersedes: list[str]) -> Memory | None:
    """Return the wordless marker that must stay of an erased memory, or None if none is needed.

    It keeps what the memory superseded, which would otherwise hold again. If the user had undone or corrected the
    memory, it also keeps its sources in chats that the purge leaves, so that it is not learned from them again.
    """
    revives = memory.undone.revives
    stub = Memory(memory.id, "fact", "", undone=Undone.FORGOTTEN, path=f"facts/{memory.id}.md")
    stub.supersedes = [] if revives else supersedes
    stub.restates = [name for name in memory.restates if name in stub.supersedes]
    stub.evidence = memory.evidence if memory.evidence in (DROPS, TAKES_BACK) else ""
    if memory.undone or memory.edited or memory.id in erasure.lapsed:
        stub.sources = [
            Source(each.id, each.speaker, each.said, each.chat, each.turn, quote=each.quote)
            for each in memory.sources
            if each.chat and each.turn and not erasure.has_chat(each.chat) and each.turn not in erasure.turns
        ]
    return stub if stub.supersedes or stub.sources else None


def _of_note(erasure: Erasure, note: Note) -> Note:
    """Return what is left of a note. If it loses a turn it loses its heading too, which may quote that turn."""
    detailed = [without_details(turn) if turn.key in erasure.details else turn for turn in note.turns]
    turns = [
        Turn(t.key, "", said=t.said, hidden=Undone.DELETED) if t.key in erasure.turns else t for t in detailed
    ]
    if isinstance(note, PartialNote) and not erasure.turns.isdisjoint(note.drawn_from):
        note = replace(note, drawn_from=[])
    elif turns == detailed and heading_hash(note) not in erasure.headings:
        return replace(note, turns=turns)
    return replace(
        note, title="", summary="", next_step="", turns=turns, extra={}, summarized="", unreadable=""
    )
