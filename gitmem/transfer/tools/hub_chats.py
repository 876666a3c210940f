"""A hub's extracts of chats, and what they show of where each line of a project's file came from."""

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
from gitmem.transfer.tools import source_files
from gitmem.transfer.tools.found import Found, Origin, PastChat

_HEARD = ("user_messages", "first_query", "final_summary", "assistant_snippets")
_QUOTED = ("summary", "summary_bullets", "decision_candidates", "open_todos")


@dataclass
class _Record:
    chat: str
    origin: Origin
    said: str
    imported: str  # the words that go into its note
    everything: str
    decisions: list[str]


class Chats:
    def __init__(self, folder: Path, found: Found, redactor: Redactor) -> None:
        self._found = found
        self._redactor = redactor
        self._records: dict[str, list[_Record]] = defaultdict(list)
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
        return next((word for word in words(topic) if self._records.get(word)), "")

    def has_passage(self, slug: str, text: str) -> bool:
        passage = _passage(text)
        return any(passage in record.imported for record in self._records[slug])

    def is_echo(self, slug: str, text: str) -> bool:
        """With no next step in a chat, the hub often takes the chat's decision for one."""
        passage = _passage(text)
        return any(passage.startswith(said) for record in self._records[slug] for said in record.decisions)

    def source_of(self, slug: str, text: str) -> tuple[Origin, str, str]:
        """Its folder, since one file may stand for several, and the time and id of a chat that has it."""
        passage, folders = _passage(text), self._vocabulary[slug]
        quoting = [record for record in self._records[slug] if passage in record.everything]
        if len({record.origin for record in quoting}) == 1:
            return quoting[0].origin, quoting[0].said, quoting[0].chat
        if len(folders) < 2:
            return next(iter(folders), Origin(slug)), "", ""
        telling = {word for word in words(text) if len(word) > 2 or not word.isascii()}
        best, second, *_ = sorted(folders, key=lambda origin: -len(telling & folders[origin]))
        shared = len(telling & folders[best])
        if shared >= max(3, len(telling) / 2, 3 * len(telling & folders[second])):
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
            self._found.chats.append(PastChat(origin, chat, turns))
        heard, quoted = (self._words(extract, names) for names in (_HEARD, _QUOTED))
        candidates = map(object_in, list_in(extract.get("decision_candidates")))
        decisions = list(filter(None, (_passage(text_in(candidate, "text")) for candidate in candidates)))
        for slug in slugs:
            self._records[slug].append(_Record(chat, origin, said, heard, f"{heard} {quoted}", decisions))
            self._vocabulary[slug][origin].update(heard.split(), quoted.split())

    def _words(self, extract: dict[str, Any], names: tuple[str, ...]) -> str:
        """Redacted as the project's file is, or a line with a secret would not be found in its chat."""
        texts = texts_in([extract.get(name) for name in names])
        return " ".join(word for text in texts for word in words(self._redactor.scrub(_masked(text))))

    def _object(self, file: Path) -> dict[str, Any]:
        try:
            return object_in(source_files.json_of(file))
        except (FormatError, OSError) as fault:
            self._found.faults.append(f"{file}: {getattr(fault, 'strerror', None) or fault}")
            return {}


def _turns(extract: dict[str, Any], said: str) -> list[Activity]:
    """Nothing says which prompt a snippet answered, so they all close the last turn."""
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
    """Without its last word, which the hub may have cut through."""
    found = words(text)
    return " ".join(found[:-1] if found[3:] else found)
