"""From what the user names to the record of all that must go, by reading every version of every file."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field

from gitmem.errors import FormatError
from gitmem.model import Memory, Note, digest
from gitmem.purge import erasing
from gitmem.purge.versions import Version
from gitmem.store import erasures, layout, note_file, records
from gitmem.store.erasures import Erasure, chat_hash
from gitmem.store.repo import Repo

MOST_PLACES = 200


@dataclass
class Found:
    """The record, and for the preview what it stands for."""

    erasure: Erasure
    memories: dict[str, Memory] = field(default_factory=dict)
    turns: dict[str, str] = field(default_factory=dict)  # key: chat
    chats: set[str] = field(default_factory=set)
    projects: set[str] = field(default_factory=set)  # commits whose project.md holds the text


def plain(data: bytes) -> str:
    """As it is searched: letter case, line breaks and Markdown's quoting make no difference."""
    return " ".join(re.sub(r"(?m)^>", "", data.decode(errors="replace")).split()).casefold()


def texts_at(repo: Repo, places: set[str]) -> set[str]:
    """Those of a purge's texts that this machine can still read."""
    texts = set()
    for match in filter(None, map(re.compile(r"([0-9a-f]{40}):(\d{1,10}):(\d{1,10})").fullmatch, places)):
        with suppress(KeyError):
            texts.add(plain(repo.git.odb.read(match[1])[1])[int(match[2]) :][: int(match[3])])
    return texts - {""}


def find(repo: Repo, history: list[Version], named: Erasure, texts: set[str]) -> Found:
    """`named` has the memories and chats that the user named, and `texts` are in their `plain` form."""
    finder = _Finder(repo, named, texts)
    files = {
        (path, blob): version.commit for version in history for path, blob in version.changes.items() if blob
    }
    for (path, blob), commit in files.items() if texts else ():
        finder.look_in_file(path, blob, commit)
    for version in history if texts else ():
        finder.look_in_message(version.commit)
    finder.follow(list(files))
    return finder.found


class _Finder:
    def __init__(self, repo: Repo, named: Erasure, texts: set[str]) -> None:
        self.found = Found(named | Erasure())
        self._erasure = self.found.erasure
        self._repo = repo
        self._texts = texts
        self._placed: set[tuple[str, str]] = set()

    def look_in_file(self, path: str, blob: str, commit: str) -> None:
        data = self._read(blob)
        is_own = path == layout.FORMAT_FILE or path.startswith(erasures.FOLDER + "/")
        if is_own or not (self._note_places(path, blob, data) or self._holds(path.encode(errors="replace"))):
            return
        record = _parsed(path, data)
        if path == layout.PROJECT_FILE:
            self.found.projects.add(commit)
        elif isinstance(record, Memory):
            self._erasure.memories.add(record.id)
        elif isinstance(record, Note):
            self._look_in_note(path, data, record)
        else:
            self._erasure.files.add(digest(path))

    def look_in_message(self, commit: str) -> None:
        raw = self._read(commit)
        if self._note_places(commit, commit, raw, start=len(plain(raw[: raw.find(b"\nauthor ")]))):
            self._erasure.messages.add(message_hash(raw))

    def follow(self, files: list[tuple[str, str]]) -> None:
        """The turns that an erased memory came from go too, or a later distill would learn it again."""
        erasure = self._erasure
        for path, blob in files:
            key = layout.key_of(path)
            if key and key[0] == "note" and erasure.has_chat(key[1]):
                self._follow_chat(path, blob, key[1])
        for path, blob in files:
            key = layout.key_of(path)
            if key and key[0] == "memory" and (erasure.chats or key[1] in erasure.memories):
                memory = _parsed(path, self._read(blob))
                if isinstance(memory, Memory) and memory.text and erasing.is_erased(erasure, memory):
                    self.found.memories[memory.id] = memory
        for memory in self.found.memories.values():
            if not any(erasure.has_chat(source.chat) for source in memory.sources[:1]):
                self.found.turns |= {source.turn: source.chat for source in memory.sources if source.turn}
        erasure.memories.update(self.found.memories)
        erasure.turns.update(self.found.turns)

    def _follow_chat(self, path: str, blob: str, key: str) -> None:
        """What the agent saved through a tool names no chat, but the note has its id."""
        note = _parsed(path, self._read(blob))
        self.found.chats.add(note.chat if isinstance(note, Note) else key)
        self._erasure.memories.update(_saved_in(note) if isinstance(note, Note) else ())

    def _look_in_note(self, path: str, data: bytes, note: Note) -> None:
        for turn in note.turns:
            if self._holds(note_file.render(Note("", turns=[turn]))):
                self._erasure.turns.add(turn.key)
                self.found.turns[turn.key] = note.chat
        if self._is_left(path, data):
            self._erasure.headings.add(erasing.heading_hash(note))
        if self._is_left(path, data):  # it is in the chat's very name
            self._erasure.chats.add(chat_hash(note.chat))

    def _is_left(self, path: str, data: bytes) -> bool:
        left = {path: data} | erasing.erased(self._erasure, path, data)
        return any(
            self._holds(name.encode(errors="replace") + b"\n" + content)
            for name, content in left.items()
            if content
        )

    def _holds(self, data: bytes) -> bool:
        searched = plain(data)
        return any(text in searched for text in self._texts)

    def _note_places(self, name: str, where: str, data: bytes, start: int = 0) -> bool:
        """Of each file the earliest version is noted, since a machine that is behind is likeliest to have it."""
        searched = plain(data)
        hits = {text: at for text in self._texts if (at := searched.find(text, start)) >= 0}
        for text, at in hits.items():
            if (name, text) not in self._placed and len(self._placed) < MOST_PLACES * len(self._texts):
                self._placed.add((name, text))
                self._erasure.places.add(f"{where}:{at}:{len(text)}")
        return bool(hits)

    def _read(self, name: str) -> bytes:
        return self._repo.git.odb.read(name)[1]


def message_hash(raw_commit: bytes) -> str:
    """Of all but the tree, the parents and a signature, which a purge changes."""
    head, _, message = raw_commit.partition(b"\n\n")
    people = re.findall(rb"(?m)^(?:author|committer) .*", head)
    return digest(b"\n".join([*people, message]).decode(errors="replace"))


def _saved_in(note: Note) -> Iterator[str]:
    details = (step.detail for turn in note.turns for step in turn.steps if step.kind == "call")
    return (detail for detail in details if re.fullmatch("[0-9a-f]{12}", detail))


def _parsed(path: str, data: bytes) -> records.Record | None:
    try:
        return records.parse(path, data) if layout.key_of(path) else None
    except FormatError:
        return None
