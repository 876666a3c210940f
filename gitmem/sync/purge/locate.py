"""Finding all that a purge must erase, by reading every version of every file."""

import codecs
import re
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import chain, pairwise

from gitmem.distill import closing_lines
from gitmem.distill.written import REFUSED_STEP
from gitmem.errors import FormatError
from gitmem.model import MAX_STATEMENT, Memory, Note, Source, Turn, Undone, digest
from gitmem.store import erasures, layout, optional_fields, records
from gitmem.store.anchors import anchors_in
from gitmem.store.branch_files import parse_project
from gitmem.store.erasures import Erasure, chat_hash
from gitmem.store.repo import Repo
from gitmem.sync.purge import erase
from gitmem.sync.purge.versions import Version
from gitmem.terms import keywords
from gitmem.text import overlaps

MOST_PLACES = 200


@dataclass
class Found:
    """A purge's record, and for the preview, what its ids and hashes stand for."""

    erasure: Erasure
    memories: dict[str, Memory] = field(default_factory=dict)
    turns: dict[str, str] = field(default_factory=dict)  # key: chat
    chats: set[str] = field(default_factory=set)
    projects: set[str] = field(default_factory=set)  # commits whose project.md holds the text


def plain(data: bytes) -> str:
    """Return bytes as a purge searches them: encoding, letter case, spacing and Markdown's quoting are evened out.

    A purge must find its text in any file that someone has pushed, so bytes that are not UTF-8 are read as Latin-1.
    Stored records hold offsets into the result, which therefore must never change.
    """
    is_wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    text = data.decode("utf-16", "replace") if is_wide else data.decode(errors="surrogateescape")
    text = re.sub("[\udc80-\udcff]", lambda byte: chr(ord(byte[0]) - 0xDC00), text)  # as Latin-1
    return " ".join(unicodedata.normalize("NFKC", text).replace(">", " ").split()).casefold()


def texts_at(repo: Repo, places: set[str]) -> set[str]:
    """Return those of a purge's texts that this machine can still read, from the places that its record lists."""
    texts = set()
    for match in filter(None, map(re.compile(r"([0-9a-f]{40}):(\d{1,10}):(\d{1,10})").fullmatch, places)):
        with suppress(KeyError):
            texts.add(plain(repo.raw(match[1]))[int(match[2]) :][: int(match[3])])
    return texts - {""}


def find(repo: Repo, history: list[Version], named: Erasure, texts: set[str]) -> Found:
    """Work out a purge. `named` has the memories and chats that the user named, and `texts` are in `plain` form."""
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
    """Builds up a purge's record, one file or commit at a time."""

    def __init__(self, repo: Repo, named: Erasure, texts: set[str]) -> None:
        self.found = Found(named | Erasure())
        self._erasure = self.found.erasure
        self._repo = repo
        self._texts = texts
        self._placed: set[tuple[str, str]] = set()

    def look_in_file(self, path: str, blob: str, commit: str) -> None:
        """Add the smallest thing that holds one of the texts: a detail, a turn, a memory or the whole file."""
        data = self._read(blob)
        is_own = path == layout.FORMAT_FILE or path.startswith(erasures.FOLDER + "/")
        if is_own or not (self._note_places(path, blob, data) or self._holds(path.encode(errors="replace"))):
            return
        record = _parsed(path, data)
        if path == layout.PROJECT_FILE:
            self._look_in_project(data, commit)
        elif isinstance(record, Memory):
            self._look_in_memory(data, record)
        elif isinstance(record, Note):
            self._look_in_note(path, data, record)
        else:
            self._erasure.files.add(digest(path))

    def look_in_message(self, commit: str) -> None:
        """Add a commit whose message, author or committer holds one of the texts."""
        raw = self._read(commit)
        if self._note_places(commit, commit, raw, start=len(plain(raw[: raw.find(b"\nauthor ")]))):
            self._erasure.messages.add(message_hash(raw))

    def follow(self, files: list[tuple[str, str]]) -> None:
        """Add what follows from the finds: an erased chat's memories, and an erased memory's turns.

        If the turns stayed, the memory would be learned from them again.
        """
        erasure = self._erasure
        for path, blob in files:
            key = layout.key_of(path)
            if key and key[0] == "note" and erasure.has_chat(key[1]):
                self._follow_chat(path, blob, key[1])
        versions = []
        for path, blob in files:
            key = layout.key_of(path)
            if key and key[0] == "memory" and (erasure.chats or erasure.turns or key[1] in erasure.memories):
                memory = _parsed(path, self._read(blob))
                if (
                    isinstance(memory, Memory)
                    and memory.text
                    and (erase.is_erased(erasure, memory) or self._is_part_of_text(memory))
                ):
                    self.found.memories[memory.id] = memory
                    versions.append(memory)
        self._follow_replies(files, [each for each in versions if any(s.found_by for s in each.sources)])
        for memory in self.found.memories.values():
            if not any(erasure.has_chat(source.chat) for source in memory.sources[:1]):
                self.found.turns |= {source.turn: source.chat for source in memory.sources if source.turn}
        erasure.turns.update(self.found.turns)
        for path, blob in files if erasure.turns else ():
            is_memory = (layout.key_of(path) or "?")[0] == "memory"
            other = _parsed(path, self._read(blob)) if is_memory else None
            if isinstance(other, Memory) and other.text and self._is_copy(other, versions):
                self.found.memories[other.id] = other
        erasure.memories.update(self.found.memories)

    def _is_copy(self, memory: Memory, erased: list[Memory]) -> bool:
        """Return whether it only repeats erased words: it is a remark, or a lead of one of the `erased`."""
        cited = [source for source in memory.sources if source.turn in self._erasure.turns]
        if not cited or memory.kind == "remark":
            return bool(cited)
        return len(cited) == len(memory.sources) and any(
            source.turn == cited[0].turn and overlaps(source.quote, cited[0].quote)
            for other in erased
            if memory.undone == Undone.RETRACTED or memory.id in other.supersedes
            for source in other.sources
        )

    def _follow_replies(self, files: list[tuple[str, str]], written: list[Memory]) -> None:
        """Add the other turns that hold what an agent wrote: its closing line, and a proposal that the user accepted.

        A source cites the turn with the user's words, and the line may have come later or in another chat.
        """
        lines = {_wording(memory.text) for memory in written}
        assents = [
            (source.turn, keywords(memory.text))
            for memory in written
            for source in memory.sources
            if source.speaker == "user" and source.turn
            if len(keywords(source.quote) & keywords(memory.text)) < 2
        ]
        signs = lines | {key for key, _ in assents}
        for path, blob in files if written else ():
            is_note = (layout.key_of(path) or "?")[0] == "note"
            searched = plain(self._read(blob)) if is_note else ""
            note = _parsed(path, self._read(blob)) if any(sign in searched for sign in signs) else None
            if not isinstance(note, Note) or self._erasure.has_chat(note.chat):
                continue
            for turn in note.turns:
                if any(_wording(line.text) in lines for line in closing_lines.parse(turn.reply)):
                    self.found.turns[turn.key] = note.chat
            for turn, then in pairwise(note.visible_turns):
                for stated in (stated for key, stated in assents if key == then.key):
                    if 2 * len(stated & keywords(turn.reply)) > len(stated):
                        self.found.turns[turn.key] = note.chat

    def _follow_chat(self, path: str, blob: str, key: str) -> None:
        """Add what the agent saved through a tool. Such a memory names no chat, but the note has its id."""
        note = _parsed(path, self._read(blob))
        self.found.chats.add(note.chat if isinstance(note, Note) else key)
        if isinstance(note, Note):
            self._erasure.memories.update(_saved_in(note))
            self._erasure.fingerprints.update(turn.fingerprint for turn in note.turns if turn.fingerprint)

    def _look_in_project(self, data: bytes, commit: str) -> None:
        project = parse_project(data)
        if project and self._is_in(project.name, *project.aliases):
            self.found.projects.add(commit)
        elif not self._holds(erase.bare_project(data) or b""):
            self._erasure.files.add(digest(layout.PROJECT_FILE))

    def _look_in_memory(self, data: bytes, memory: Memory) -> None:
        """Look field by field, so that the format's own words, such as `user`, are no match."""
        name = memory.path.rpartition("/")[2].removesuffix(".md").removesuffix(memory.id)
        said = [(source.quote, source.chat, *_values(source)) for source in memory.sources]
        # Text that is in the file but not in what was parsed from it, such as a comment added by hand.
        is_in_comment = self._holds(data) and not self._holds(records.render(memory))
        if is_in_comment or self._is_in(
            memory.text, name, *map(str, optional_fields.written(memory).items()), *chain(*said)
        ):
            self._erasure.memories.add(memory.id)
        elif any(self._is_in_details(source) for source in memory.sources):
            self._erasure.details.add(memory.id)

    def _look_in_note(self, path: str, data: bytes, note: Note) -> None:
        for turn in note.turns:
            work = (text for step in turn.steps for text in (step.text, step.detail))
            if self._is_in(turn.prompt, *work, *_values(turn)):
                self._erasure.turns.add(turn.key)
                self.found.turns[turn.key] = note.chat
            elif self._is_in_details(turn):
                self._erasure.details.add(turn.key)
        is_in_comment = self._holds(data) and not self._holds(records.render_at(path, note))
        in_heading = self._is_in(note.title, note.summary, note.next_step, *_values(note))
        if self._is_in(note.chat, layout.note_key(note.chat)):
            self._erasure.chats.add(chat_hash(note.chat))
        elif is_in_comment or (
            in_heading and self._erasure.turns.isdisjoint(turn.key for turn in note.turns)
        ):
            self._erasure.headings.add(erase.heading_hash(note))

    def _is_in_details(self, record: Source | Turn) -> bool:
        paths = record.paths if isinstance(record, Source) else []
        return self._is_in(record.branch, *paths, *(name for anchor in anchors_in(record) for name in anchor))

    def _is_part_of_text(self, memory: Memory) -> bool:
        """Return whether a memory came from part of a purged text, such as one sentence of a whole prompt."""
        quotes = [
            source.quote for source in memory.sources if source.turn in self._erasure.turns and source.quote
        ]
        return any(
            plain(quote.encode()) in text or overlaps(quote, text) for quote in quotes for text in self._texts
        )

    def _is_in(self, *written: str) -> bool:
        return self._holds("\0".join(written).encode(errors="replace"))

    def _holds(self, data: bytes) -> bool:
        searched = plain(data)
        return any(text in searched for text in self._texts)

    def _note_places(self, name: str, where: str, data: bytes, start: int = 0) -> bool:
        """Return whether `data` holds any of the texts, and note where, for other machines to read them.

        Only a file's earliest version is noted, since a machine that is behind is likeliest to have that one.
        """
        searched = plain(data)
        hits = {text: at for text in self._texts if (at := searched.find(text, start)) >= 0}
        for text, at in hits.items():
            if (name, text) not in self._placed and len(self._placed) < MOST_PLACES * len(self._texts):
                self._placed.add((name, text))
                self._erasure.places.add(f"{where}:{at}:{len(text)}")
        return bool(hits)

    def _read(self, name: str) -> bytes:
        return self._repo.raw(name)


def message_hash(raw_commit: bytes) -> str:
    """Return a hash of a commit's people and message, which survives a rewrite of its tree and parents."""
    head, _, message = raw_commit.partition(b"\n\n")
    people = re.findall(rb"(?m)^(?:author|committer) .*", head)
    return digest(b"\n".join([*people, message]).decode(errors="replace"))


def _wording(text: str) -> str:
    """Return what a memory's text has in common with its closing line, however long that was."""
    return plain(text.removeprefix(REFUSED_STEP)[: MAX_STATEMENT // 2].encode(errors="replace"))


def _values(record: Source | Turn | Note) -> list[str]:
    """Return a record's optional and unknown fields. Anchors are left out, since they are erased as details."""
    return [str(value) for name, value in optional_fields.written(record).items() if name != "code"]


def _saved_in(note: Note) -> Iterator[str]:
    """Yield the ids of the memories that the agent saved by tool calls in a chat."""
    details = (step.detail for turn in note.turns for step in turn.steps if step.kind == "call")
    return (detail for detail in details if re.fullmatch("[0-9a-f]{12}", detail))


def _parsed(path: str, data: bytes) -> records.Record | None:
    try:
        return records.parse(path, data) if layout.key_of(path) else None
    except FormatError:
        return None
