"""Whether the hooks that are registered with each editor can work, judged from files alone and without running them."""

import os
import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from gitmem.doctor.findings import Finding, Patient, problem
from gitmem.editors import registry
from gitmem.editors.cursor import install as cursor
from gitmem.editors.launch import manifest
from gitmem.editors.protocol import Editor
from gitmem.errors import GitmemError

_WORD = re.compile(r"""(?:'[^']*'|"'"|[^\s'"])+""")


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


def registered(patient: Patient, editor: Editor) -> dict[Path | None, dict[str, HookCommand]]:
    """The editor's hooks by event: the user's under None, and this workspace's under its folder."""
    return {
        scope: {event: HookCommand(command) for event, command in commands.items()}
        for scope in patient.scopes
        if (commands := editor.installer.registered(scope))
    }


def can_start(python: str) -> bool:
    return os.path.isfile(python) and os.access(python, os.X_OK)


def cursor_interpreter(patient: Patient) -> Iterator[Finding]:
    return _interpreters(patient, registry.DEFAULT)


def cursor_hooks(patient: Patient) -> Iterator[Finding]:
    scopes = registered(patient, registry.DEFAULT)
    if not scopes and not cursor.has_plugin():
        # A fix must not start capturing everywhere for someone who chose single projects, or none.
        was_global = not (patient.home.state / "uninstalled").exists() and cursor.registered_server()
        others = any(registered(patient, editor) for editor in other_editors())
        if was_global or not others:
            fix = partial(cursor.install, patient.home.path) if was_global else None
            told = "No hooks are installed in Cursor, so its" if others else "No hooks are installed, so"
            yield problem(f"{told} chats are not captured.", "Run `gitmem install`.", fix)
    yield from _commands(patient, registry.DEFAULT)
    yield from _obstacles(patient, registry.DEFAULT)


def other_hooks(patient: Patient) -> Iterator[Finding]:
    for editor in other_editors():
        try:
            yield from _interpreters(patient, editor)
            yield from _commands(patient, editor)
            yield from _obstacles(patient, editor)
        except GitmemError as unreadable:
            yield problem(str(unreadable))


def other_editors() -> list[Editor]:
    """The editors on this machine, other than Cursor."""
    return [editor for editor in registry.present() if editor is not registry.DEFAULT]


def _interpreters(patient: Patient, editor: Editor) -> Iterator[Finding]:
    for scope, commands in registered(patient, editor).items():
        for python in sorted({command.python for command in commands.values()}):
            if not can_start(python):
                told = f"{editor.title}'s hooks run {python}, which cannot be started, so chats are not captured."
                yield problem(told, fix=partial(editor.installer.install, patient.home.path, scope))


def _commands(patient: Patient, editor: Editor) -> Iterator[Finding]:
    home = patient.home.path
    for scope, commands in registered(patient, editor).items():
        title, fix = editor.title, partial(editor.installer.install, home, scope)
        folders, stores = {c.folder for c in commands.values()}, {c.store for c in commands.values()}
        if missing := [event for event in manifest(editor.name) if event not in commands]:
            yield problem(f"{title} lacks the hooks for {', '.join(missing)}.", fix=fix)
        elif gone := [folder for folder in folders if not os.path.isfile(folder / "gitmem_hook.py")]:
            yield problem(f"{title}'s hooks cannot start: gitmem is no longer in {gone[0]}.", fix=fix)
        elif others := [store for store in stores if store.resolve() != home.resolve()]:
            advice = "Set GITMEM_HOME to that store, or run `gitmem install` to use this one."
            told = f"{title}'s hooks write to {others[0]}, and not to {home}."
            yield problem(told, advice, None if others[0].exists() else fix)


def _obstacles(patient: Patient, editor: Editor) -> Iterator[Finding]:
    if registered(patient, editor):
        for obstacle in editor.installer.obstacles(patient.workspace):
            yield problem(obstacle.problem, obstacle.advice)
