"""Turning raw activity into what a note may hold. Text is redacted first, and only then shortened."""

import json
import os
import re
import shlex
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from gitmem.capture import excerpts
from gitmem.distill.gate.origins import is_commit
from gitmem.editors.events import Activity
from gitmem.editors.json_values import list_in, object_in, text_in
from gitmem.model import Step, Turn
from gitmem.patterns import pattern
from gitmem.project.checkout import Checkout
from gitmem.redact import Redactor
from gitmem.redact.paths import PrivatePaths
from gitmem.text import one_line, printable, shorten

PRIVATE = "[private]"
MOST_LEARNED = 64_000  # characters of a private file that are searched for secrets
# What gitmem answered is not stored again: it may be another project's, or be forgotten later.
_OWN_TOOL = pattern(r"memory_(?:important|search|timeline|get|remember|forget|next_step|why|tidy)$")
_SAVED = pattern(r"Saved as ([0-9a-f]{12})\b")
_OWN_COMMAND = pattern(r"(?:^|[;&|(/] ?)gitmem ")
# A command that may have a private file's contents in its own text.
_WRITES = pattern(r"[>\n]|<<|\b(?:sed|tee|echo|printf|awk|perl|grep|rg|Set-Content|Add-Content)\b")


class Scrubber:
    """Redacts and shortens one chat's prompts and steps, and makes their paths relative to the checkout."""

    def __init__(self, redactor: Redactor, checkouts: list[Checkout]) -> None:
        self.redactor = redactor
        self._checkouts = checkouts
        self._folders: dict[str, str] = {}  # where each command ran
        folders = {folder for checkout in checkouts for folder in (checkout.folder, checkout.top)}
        # Private files are credentials and whatever the ignore files name. Their contents are never stored.
        self._private = [PrivatePaths(folder) for folder in folders or [Path.home()]]
        self._credentials = [PrivatePaths(folder, ()) for folder in folders or [Path.home()]]
        for folder in folders:
            redactor.spare(folder.name)

    def learn(self, activities: list[Activity]) -> None:
        """Finds the secrets in these activities. Call it before scrubbing any, so that earlier mentions are masked."""
        for activity in activities:
            self._folders |= activity.folders
        for path in {path for activity in activities for path in activity.paths}:
            if self._is_private(path):  # the agent has read it, and may repeat what it saw
                self._learn_private(self._contents(path), _matches(self._credentials, path))
        for activity in activities:
            self.redactor.learn(printable(activity.prompt))
            for words in map(printable, activity.interjections):
                self.redactor.learn(words)
                question, _, answer = words.partition("\n\n")  # as `events.answer_to` joins them
                if question.startswith("> "):
                    self.redactor.learn_answer(question.removeprefix("> "), answer)
            for step in activity.steps:
                self.redactor.learn(printable(step.text))
                self.redactor.learn(printable(step.detail))
                if step.detail and self._shows_private(step, activity):
                    self._learn_private(step.detail, self._shows(self._credentials, step, activity))

    def touches_private(self, activity: Activity) -> bool:
        """Whether the agent read or showed a private file, such as `.env`."""
        return any(map(self._is_private, activity.paths)) or any(
            self._shows_private(step, activity) for step in activity.steps
        )

    def prompt(self, text: str, checkout: Checkout | None) -> str:
        return self._prose(self._text(text, checkout, by_user=True))

    def step(
        self, step: Step, activity: Activity, checkout: Checkout | None, saw_private: bool
    ) -> Step | None:
        """Returns a step as it is stored, or None if nothing of it is.

        `saw_private` says that the turn has seen a private file, which the agent may then have quoted.
        """
        private = self._shows_private(step, activity)
        if step.kind == "say":
            prose = excerpts.without_code(self._text(step.text, checkout), keep_short=not saw_private)
            return Step("say", self._prose(prose)) if prose else None
        if step.kind == "edit":
            return None if private else Step("edit", shorten(one_line(self._path(step.text, checkout)), 300))
        text = self._text(step.text, checkout)
        if not text:
            return None
        if step.kind == "call":
            if _OWN_TOOL.search(text):
                detail = "".join(_SAVED.findall(step.detail)[-1:])
            else:
                detail = "" if private else excerpts.call(self._output(step.detail, checkout))
            return replace(step, text=shorten(one_line(text), 100), detail=detail)
        if _OWN_COMMAND.search(text) and not private:
            command, purge, _ = text.partition("gitmem purge")  # what follows is the very text to be erased
            return replace(step, text=excerpts.command(command + (purge and f"{purge} {PRIVATE}")), detail="")
        if private:
            named = f"{text.split()[0][:40]} {PRIVATE}" if _WRITES.search(text) else excerpts.command(text)
            return replace(step, text=named, detail="")
        return replace(
            step,
            text=excerpts.command(text),
            detail=excerpts.output(step, self._output(step.detail, checkout)),
        )

    def conversation(self, activity: Activity, checkout: Checkout | None) -> Turn:
        """Returns just the prompt and the replies as they would be stored, to compare with stored turns."""
        saw_private = self.touches_private(activity)
        turn = Turn("", self.prompt(activity.prompt, checkout))
        replies = (
            self.step(raw, activity, checkout, saw_private) for raw in activity.steps if raw.kind == "say"
        )
        turn.steps = list(filter(None, replies))
        return turn

    def shown(self, activities: list[Activity]) -> list[str]:
        """Returns the raw texts that tools showed the agent, but for its own words, gitmem's and private files."""
        texts: list[str] = []
        wrote: set[str] = set()  # rows, which a diff may show it again
        for activity in activities:
            seen = [] if any(map(self._is_private, activity.paths)) else activity.read
            for step in [*(Step("call", "", text) for text in seen), *activity.steps]:
                if step.kind == "edit":
                    wrote.update(row.strip() for row in step.detail.split("\n"))
                elif step.kind in ("run", "call") and step.detail and self._is_outside(step, activity):
                    rows = step.detail.split("\n")
                    texts.append(
                        "\n".join(row for row in rows if row.lstrip("+").strip() not in wrote or not row)
                    )
        return texts

    def _is_outside(self, step: Step, activity: Activity) -> bool:
        is_own = (_OWN_TOOL if step.kind == "call" else _OWN_COMMAND).search(step.text) or is_commit(step)
        return not is_own and not (step.text and self._shows_private(step, activity))

    def written(self, activities: list[Activity], checkout: Checkout) -> dict[str, list[str]]:
        """Returns the raw texts that edits wrote, by the path that the note has. They must not be stored."""
        texts: dict[str, list[str]] = {}
        for activity in activities:
            for raw in (step for step in activity.steps if step.kind == "edit"):
                if step := self.step(raw, activity, checkout, saw_private=False):
                    texts.setdefault(step.text, []).append(raw.detail)
        return texts

    def todos(self, step: Step, before: Step | None, checkout: Checkout | None) -> Step | None:
        """Returns the whole to-do list after this update, which may name only the items that changed."""
        update = object_in(json.loads(step.text))
        items: dict[str, tuple[str, str]] = {}
        if before and update.get("merge") is not False:
            lines = (line[1:].partition("] ") for line in before.text.splitlines())
            items = {
                name: (line[0], line[2]) for name, line in zip(before.detail.split(), lines, strict=False)
            }
        for number, todo in enumerate(map(object_in, list_in(update.get("todos"))[:100])):
            name = re.sub(r"\W+", "-", self._text(str(todo.get("id", number)), None))[:40] or str(number)
            status, content = items.get(name, ("pending", ""))
            content = shorten(one_line(self._text(text_in(todo, "content"), checkout)), 300) or content
            stated = re.search("pending|in_progress|completed|cancelled", text_in(todo, "status").lower())
            if content:
                items[name] = (stated[0] if stated else status, content)
        listed = "\n".join(f"[{status}] {content}" for status, content in items.values())
        return Step("todos", listed, " ".join(items)) if items else None

    def _prose(self, text: str) -> str:
        return self.redactor.note_stored(excerpts.ends(text, excerpts.MAX_PROSE))

    def _learn_private(self, text: str, holds_credentials: bool) -> None:
        learn = self.redactor.learn_credentials if holds_credentials else self.redactor.learn_ignored
        learn(printable(text))

    def _contents(self, path: str) -> str:
        """Reads a private file, only to fingerprint its values. A file outside the workspace is never opened."""
        for checkout in self._checkouts:
            file = checkout.folder / path
            if relative_to(str(file), checkout) and os.path.isfile(file):
                with suppress(OSError), open(file, encoding="utf-8-sig", errors="replace") as opened:
                    return opened.read(MOST_LEARNED)
        return ""

    def _is_private(self, path: str) -> bool:
        return _matches(self._private, path)

    def _shows_private(self, step: Step, activity: Activity) -> bool:
        return self._shows(self._private, step, activity)

    def _shows(self, files: list[PrivatePaths], step: Step, activity: Activity) -> bool:
        """Whether the step's input or output may hold the contents of one of `files`."""
        if step.kind == "run":
            folder = self._folders.get(step.text)
            command = f"cd {shlex.quote(folder)} && {step.text}" if folder else step.text
            return any(private.exposed_by(command) for private in files)
        if step.kind == "call":
            return any(_matches(files, path) for path in activity.paths)
        return step.kind == "edit" and _matches(files, step.text)

    def _output(self, output: str, checkout: Checkout | None) -> str:
        output = printable(output)
        for private in self._private:
            output = private.without_private_lines(output)
        return self._text(output, checkout)

    def _text(self, text: str, checkout: Checkout | None, by_user: bool = False) -> str:
        text = self.redactor.scrub(printable(text), by_user).strip()
        if checkout:
            text = _replace_folder(text, [checkout.top], "", ".")
        return _replace_folder(text, [Path.home()], "~/", "~")

    def _path(self, path: str, checkout: Checkout | None) -> str:
        """Returns a path relative to the repository, whatever links and letter case the editor's spelling has."""
        path = path.replace("\\", "/")
        for owner in filter(None, [checkout, *self._checkouts]):
            if inside := relative_to(path, owner):
                return self._text(inside if owner == checkout else f"../{owner.top.name}/{inside}", None)
        return self._text(path, None)


def _matches(files: list[PrivatePaths], path: str) -> bool:
    return any(private.matches(path) for private in files)


def relative_to(path: str, checkout: Checkout) -> str:
    """Returns the path within the checkout. It is empty for a path elsewhere, and for a relative one."""
    top = checkout.top.as_posix().lower() + "/"
    path = path.replace("\\", "/")
    real = Path(os.path.realpath(path)).as_posix() if os.path.isabs(path) and "\0" not in path else path
    return next(
        (spelled[len(top) :] or "." for spelled in (real, path) if f"{spelled.lower()}/".startswith(top)), ""
    )


def _replace_folder(text: str, folders: Iterable[Path], inside: str, itself: str) -> str:
    """Shortens the paths in a folder, since this machine's paths mean nothing on another."""
    for spelled in {form for folder in folders for form in (str(folder), folder.as_posix())}:
        if len(spelled) > 3 and spelled in text:
            path = rf"(?<![\w.-]){re.escape(spelled)}(?:([/\\])(?=[\w.])|(?![\w-]|\.\w))"
            text = re.sub(path, lambda match: inside if match[1] else itself, text)
    return text
