"""Whether the hooks that are registered with each editor can work, judged from files alone and without running them."""

import json
import os
import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from types import ModuleType

from gitmem.doctor.findings import Finding, Patient, problem
from gitmem.editors import registry
from gitmem.editors.claude.folders import settings_folder as claude_folder
from gitmem.editors.cursor import install as cursor
from gitmem.editors.settings.jsonc import Settings
from gitmem.errors import GitmemError
from gitmem.files import shipped
from gitmem.text import shorten

_WORD = re.compile(r"""(?:'[^']*'|"'"|[^\s'"])+""")
# Cursor's events for which gitmem registers no hook.
_OTHER_CURSOR_EVENTS = (
    "afterAgentThought",
    "afterTabFileEdit",
    "beforeMCPExecution",
    "beforeReadFile",
    "beforeShellExecution",
    "beforeTabFileRead",
    "preToolUse",
    "subagentStart",
    "subagentStop",
)


@dataclass(frozen=True)
class HookCommand:
    """A command line that `gitmem.editors.launch.is_ours` accepts."""

    text: str

    @property
    def python(self) -> str:
        return self._word(-9)

    @property
    def folder(self) -> Path:
        return Path(self._word(-4))

    @property
    def store(self) -> Path:
        return Path(self._word(-3))

    def with_store(self, store: Path) -> str:
        start, end = list(_WORD.finditer(self.text))[-3].span()
        quoted = "'" + str(store).replace("'", "''") + "'" if self._is_powershell else shlex.quote(str(store))
        return self.text[:start] + quoted + self.text[end:]

    @property
    def _is_powershell(self) -> bool:
        return self.text.startswith("& ")

    def _word(self, position: int) -> str:
        word: str = _WORD.findall(self.text)[position]
        return word[1:-1].replace("''", "'") if self._is_powershell else shlex.split(word)[0]


def registered(patient: Patient, editor: ModuleType) -> dict[Path | None, dict[str, HookCommand]]:
    """The editor's hooks by event: the user's under None, and this workspace's under its folder."""
    return {
        scope: {event: HookCommand(command) for event, command in commands.items()}
        for scope in patient.scopes
        if (commands := editor.registered(scope))
    }


def can_start(python: str) -> bool:
    return os.path.isfile(python) and os.access(python, os.X_OK)


def cursor_interpreter(patient: Patient) -> Iterator[Finding]:
    return _interpreters(patient, cursor)


def cursor_hooks(patient: Patient) -> Iterator[Finding]:
    scopes = registered(patient, cursor)
    if not scopes and not cursor.has_plugin():
        # A fix must not start capturing everywhere for someone who chose single projects, or none.
        was_global = not (patient.home.state / "uninstalled").exists() and cursor.registered_server()
        others = any(registered(patient, editor) for editor in other_editors().values())
        if was_global or not others:
            fix = partial(cursor.install, patient.home.path) if was_global else None
            told = "No hooks are installed in Cursor, so its" if others else "No hooks are installed, so"
            yield problem(f"{told} chats are not captured.", "Run `gitmem install`.", fix)
    yield from _commands(patient, "cursor")
    for scope in scopes:
        yield from _rejected_by_cursor(cursor.hooks_file(scope))


def other_hooks(patient: Patient) -> Iterator[Finding]:
    for name, editor in other_editors().items():
        try:
            yield from _interpreters(patient, editor)
            yield from _commands(patient, name)
            if name == "claude" and registered(patient, editor):
                yield from _disabled_in_claude(patient)
        except GitmemError as unreadable:
            yield problem(str(unreadable))


def other_editors() -> dict[str, ModuleType]:
    """The editors on this machine, other than Cursor."""
    editors = {name: registry.part(name, "install") for name in registry.names()}
    return {name: editor for name, editor in editors.items() if editor is not cursor and editor.is_present()}


def _interpreters(patient: Patient, editor: ModuleType) -> Iterator[Finding]:
    for scope, commands in registered(patient, editor).items():
        for python in sorted({command.python for command in commands.values()}):
            if not can_start(python):
                told = f"{editor.TITLE}'s hooks run {python}, which cannot be started, so chats are not captured."
                yield problem(told, fix=partial(editor.install, patient.home.path, scope))


def _commands(patient: Patient, name: str) -> Iterator[Finding]:
    editor, home = registry.part(name, "install"), patient.home.path
    for scope, commands in registered(patient, editor).items():
        title, fix = editor.TITLE, partial(editor.install, home, scope)
        folders, stores = {c.folder for c in commands.values()}, {c.store for c in commands.values()}
        if missing := [event for event in _events(name) if event not in commands]:
            yield problem(f"{title} lacks the hooks for {', '.join(missing)}.", fix=fix)
        elif gone := [folder for folder in folders if not os.path.isfile(folder / "gitmem_hook.py")]:
            yield problem(f"{title}'s hooks cannot start: gitmem is no longer in {gone[0]}.", fix=fix)
        elif others := [store for store in stores if store.resolve() != home.resolve()]:
            advice = "Set GITMEM_HOME to that store, or run `gitmem install` to use this one."
            told = f"{title}'s hooks write to {others[0]}, and not to {home}."
            yield problem(told, advice, None if others[0].exists() else fix)


def _events(name: str) -> list[str]:
    return list(json.loads((shipped("hooks") / f"{name}.json").read_bytes()))


def _rejected_by_cursor(file: Path) -> Iterator[Finding]:
    """One entry that Cursor does not understand, whoever made it, can make it ignore the whole file."""
    known, effect = (
        (*_events("cursor"), *_OTHER_CURSOR_EVENTS),
        "Cursor may then run none of the hooks in it.",
    )
    for event, entries in Settings(file).get(["hooks"]).items():
        if event not in known:
            told = f"{file} has the unknown event {shorten(event, 60)!r}. {effect}"
            yield problem(told, "Correct the name, or remove that event.")
        elif not (isinstance(entries, list) and all(map(_is_cursor_hook, entries))):
            yield problem(
                f"{file} has a hook for {event} with no command. {effect}", "Correct it, or remove it."
            )


def _is_cursor_hook(entry: object) -> bool:
    return isinstance(entry, dict) and isinstance(entry.get("command") or entry.get("prompt"), str)


def _disabled_in_claude(patient: Patient) -> Iterator[Finding]:
    """The first file that has the setting decides."""
    local = [".claude/settings.local.json", ".claude/settings.json"]
    files = [patient.workspace / name for name in local] if patient.workspace else []
    for file in [*files, claude_folder() / "settings.json"]:
        if isinstance(disabled := Settings(file).get(["disableAllHooks"]), bool):
            if disabled:
                told = f"{file} sets disableAllHooks, so Claude Code's chats are not captured."
                yield problem(told, "Remove that setting.")
            return
