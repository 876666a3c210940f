"""Reads a hub's extracts of chats, and traces the lines of a project's file back to them."""

import json
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from gitmem.editors.events import Activity
from gitmem.editors.json_values import list_in, object_in, text_in, texts_in
from gitmem.errors import FormatError
from gitmem.model import Step
from gitmem.redact import MASK, Redactor
from gitmem.text import words
from gitmem.transfer.project_match import Origin
from gitmem.transfer.tally import fault_in
from gitmem.transfer.tools import source_files
from gitmem.transfer.tools.found import ToolChat, ToolMemory

_IMPORTED_FIELDS = ("user_messages", "first_query", "final_summary", "assistant_snippets")
_QUOTING_FIELDS = ("summary", "summary_bullets", "decision_candidates", "open_todos")


@dataclass
class _Extract:
    """One chat's extract, with its texts reduced to plain words for matching."""

    chat: str
    origin: Origin
    said: str
    imported: str  # the words that go into its note
    everything: str  # those, and the words of the hub's summaries of it
    decisions: list[str]


class Extracts:
    """A hub's extracts by slug, the hub's name for a project. Reading them adds their chats to `found`."""

    def __init__(self, folder: Path, found: ToolMemory, redactor: Redactor) -> None:
        self._found = found
        self._redactor = redactor
        self._records: dict[str, list[_Extract]] = defaultdict(list)
        self._vocabulary: dict[str, dict[Origin, set[str]]] = defaultdict(lambda: defaultdict(set))
        manifest = self._object(folder / "manifest.json") if (folder / "manifest.json").exists() else {}
        listed = {text_in(entry, "id"): entry for entry in map(object_in, list_in(manifest.get("processed")))}
        for file in source_files.files_in(folder / "extracts", ".json"):
            if extract := self._object(file):
                chat = text_in(extract, "uuid") or file.stem
                self._add(chat, listed.pop(chat, {}) | extract, source_files.time_of(file))
        for chat, entry in listed.items():
            self._add(chat, entry, "")

    def slug_in(self, topic: str) -> str:
        """Returns the first word of a topic that is a project's slug, if any."""
        return next((word for word in words(topic) if self._records.get(word)), "")

    def has_passage(self, slug: str, text: str) -> bool:
        """Whether a line is part of a chat that is imported."""
        passage = _passage(text)
        return any(passage in record.imported for record in self._records[slug])

    def is_echo(self, slug: str, text: str) -> bool:
        """Whether a line only repeats a chat's decision, which the hub often takes for a next step."""
        passage = _passage(text)
        return any(passage.startswith(said) for record in self._records[slug] for said in record.decisions)

    def source_of(self, slug: str, text: str) -> tuple[Origin, str, str]:
        """Returns a line's origin, and the time and id of a chat that has it.

        Projects in different folders may share a slug, and so a file. A line that no chat has goes to the folder
        whose chats share far more of its words, or else stays undecided.
        """
        passage, folders = _passage(text), self._vocabulary[slug]
        quoting = [record for record in self._records[slug] if passage in record.everything]
        if len({record.origin for record in quoting}) == 1:
            return quoting[0].origin, quoting[0].said, quoting[0].chat
        if len(folders) < 2:
            return next(iter(folders), Origin(slug)), "", ""
        distinctive = {word for word in words(text) if len(word) > 2 or not word.isascii()}
        best, second, *_ = sorted(folders, key=lambda origin: -len(distinctive & folders[origin]))
        shared = len(distinctive & folders[best])
        if shared >= max(3, len(distinctive) / 2, 3 * len(distinctive & folders[second])):
            return best, "", ""
        return Origin(slug, one_of=tuple(folders)), "", ""

    def _add(self, chat: str, extract: dict[str, Any], undated: str) -> None:
        files = [Path(path).stem for path in texts_in(extract.get("distilled_to"))]
        slugs = dict.fromkeys(filter(None, [text_in(extract, "workspace_slug"), *files]))
        origin = Origin(next(iter(slugs), "unnamed"), workspace=text_in(extract, "workspace"))
        day, distilled = text_in(extract, "date"), text_in(extract, "distilled_at")
        said = (
            source_files.time_in(distilled if distilled.startswith(day) else day)
            or source_files.time_in(day)
            or undated
        )
        if turns := _turns(extract, said):
            self._found.chats.append(ToolChat(origin, chat, turns))
        imported, quoted = (self._words(extract, names) for names in (_IMPORTED_FIELDS, _QUOTING_FIELDS))
        candidates = map(object_in, list_in(extract.get("decision_candidates")))
        decisions = list(filter(None, (_passage(text_in(candidate, "text")) for candidate in candidates)))
        for slug in slugs:
            self._records[slug].append(
                _Extract(chat, origin, said, imported, f"{imported} {quoted}", decisions)
            )
            self._vocabulary[slug][origin].update(imported.split(), quoted.split())

    def _words(self, extract: dict[str, Any], names: tuple[str, ...]) -> str:
        """Returns the words of some fields, redacted as the project's file is, so that the two still match."""
        texts = texts_in([extract.get(name) for name in names])
        return " ".join(word for text in texts for word in words(self._redactor.scrub(_masked(text))))

    def _object(self, file: Path) -> dict[str, Any]:
        try:
            return object_in(source_files.json_of(file))
        except (FormatError, OSError) as fault:
            self._found.faults.append(fault_in(file, fault))
            return {}


def _turns(extract: dict[str, Any], said: str) -> list[Activity]:
    """Rebuilds a chat's turns. Nothing says which prompt a snippet answered, so all go in the last turn."""
    prompts = _texts(extract.get("user_messages")) or _texts([extract.get("first_query")])
    turns = [Activity(prompt, said=said) for prompt in prompts]
    replies = dict.fromkeys(
        _texts([*list_in(extract.get("assistant_snippets")), extract.get("final_summary")])
    )
    todos = [
        {name: text_in(todo, name) for name in ("content", "status")}
        for todo in map(object_in, list_in(extract.get("open_todos")))
    ]
    if turns:
        turns[-1].steps += [Step("todos", json.dumps({"merge": False, "todos": todos}))] if todos else []
        turns[-1].steps += [Step("say", reply) for reply in replies]
    return turns


def _texts(value: object) -> list[str]:
    return [_masked(text) for text in list_in(value) if isinstance(text, str) and text.strip()]


def _masked(text: str) -> str:
    return text.replace("[REDACTED-SECRET]", MASK)


def _passage(text: str) -> str:
    """Returns the words to look for in a chat, without the last, which the hub may have cut through."""
    found = words(text)
    return " ".join(found[:-1] if found[3:] else found)
