"""Runs the real Claude Code and Codex on a test's machine, isolated, against the scripted model."""

import json
import os
import shlex
import subprocess
import time
from contextlib import contextmanager

from tests.real_editors import programs
from tests.real_editors.namespace import loopback_only
from tests.real_editors.scripted_model import ScriptedModel
from tests.real_editors.terminal import terminal

_CLAUDE_TOOLS = "Bash,Read,Edit,Write,Agent,mcp__gitmem"
# The first stands for approving gitmem's hooks in /hooks. Codex's own sandbox cannot be made inside ours.
_CODEX_OPTIONS = ["--dangerously-bypass-hook-trust", "--sandbox=danger-full-access"]


@contextmanager
def real_editors():
    """Raises programs.Unavailable where the editors cannot be installed or isolated."""
    with loopback_only() as namespace:
        editors = Editors(programs.install(), namespace)
        try:
            yield editors
        finally:
            editors.model.shutdown()


class Editors:
    def __init__(self, executables, namespace):
        self.model = ScriptedModel(namespace.listener)
        provider = f'{{name="scripted",base_url="{self.model.url}/v1",wire_api="responses"}}'
        codex_settings = [
            f"model_providers.scripted={provider}",
            "model_provider=scripted",
            "analytics.enabled=false",
            "check_for_update_on_startup=false",
        ]
        self._launchers = {
            "claude": [
                *namespace.enter,
                "env",
                f"ANTHROPIC_BASE_URL={self.model.url}",
                "ANTHROPIC_AUTH_TOKEN=made-up",
                "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1",
                str(executables["claude"]),
            ],
            "codex": [
                *namespace.enter,
                str(executables["codex"]),
                *(f"--config={setting}" for setting in codex_settings),
            ],
        }

    def install_on(self, machine):
        """Puts `claude` and `codex` first on the machine's PATH. Call it before `gitmem init`.

        Each is a script that enters the namespace, so they are isolated also when gitmem starts them.
        """
        folder = machine.folder / "bin"
        folder.mkdir()
        for name, words in self._launchers.items():
            (machine.folder / f".{name}").mkdir()
            (folder / name).write_text(f'#!/bin/sh\nexec {shlex.join(words)} "$@"\n')
            (folder / name).chmod(0o755)
        machine.environment["PATH"] = os.pathsep.join([str(folder), os.defpath])

    def claude(self, machine, prompt, *steps, flags=()):
        """Runs `claude -p` while the model answers with these steps. Returns the model's requests."""
        words = ["-p", prompt, "--permission-mode=default", *flags, "--allowedTools", _CLAUDE_TOOLS]
        return self._run(machine, "claude", words, steps)

    def codex(self, machine, prompt, *steps, flags=()):
        """Runs `codex exec` in the same way."""
        return self._run(machine, "codex", ["exec", *_CODEX_OPTIONS, *flags, prompt], steps)

    @contextmanager
    def claude_in_terminal(self, machine):
        """Opens Claude Code as a person would. It runs `sh` and edits files freely, and asks about the rest."""
        state = machine.folder / ".claude.json"
        trusted = {
            "hasCompletedOnboarding": True,
            "projects": {str(machine.cwd): {"hasTrustDialogAccepted": True}},
        }
        state.write_text(json.dumps(json.loads(state.read_text() if state.exists() else "{}") | trusted))
        command = [
            machine.folder / "bin/claude",
            "--permission-mode=default",
            "--allowedTools=Bash(sh:*),Write",
        ]
        with terminal(command, machine.cwd, machine.environment) as screen:
            screen.wait_for("❯")
            yield Conversation(self.model, screen, _claude_has_ended)
            screen.leave("/exit")
        machine.settle()

    @contextmanager
    def codex_in_terminal(self, machine):
        with (machine.folder / ".codex/config.toml").open("a") as settings:
            settings.write(f'\n[projects."{machine.cwd}"]\ntrust_level = "trusted"\n')
        command = [machine.folder / "bin/codex", *_CODEX_OPTIONS, "--ask-for-approval=never"]
        with terminal(command, machine.cwd, machine.environment) as screen:
            screen.wait_for("default · ")  # the model's settings, shown once Codex is ready
            yield Conversation(self.model, screen, _codex_has_ended)
            screen.leave("/quit")
        machine.settle()

    def _run(self, machine, editor, words, steps):
        self.model.script(*steps)
        done = subprocess.run(
            [machine.folder / "bin" / editor, *words],
            cwd=machine.cwd,
            env=machine.environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=180,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        assert not self.model.steps, f"The editor ended before the script did: {done.stdout}"
        machine.settle()
        return self.model.requests


def _claude_has_ended(shown, reply):
    return "· done" in shown.partition(reply)[2]


def _codex_has_ended(shown, reply):
    """The closing line stands above the reply if the turn used tools, and below it otherwise."""
    above, found, below = shown.partition(reply)
    return bool(found) and "Worked for" in above.rpartition("›")[2] + below


class Conversation:
    """A chat in an editor's interactive screen."""

    def __init__(self, model, screen, has_ended):
        self.model, self.screen, self._has_ended = model, screen, has_ended

    def say(self, prompt, *steps):
        """Takes a whole turn, whose last step is the reply. Returns the model's requests."""
        self.model.script(*steps)
        self.screen.submit(prompt)
        self.wait_for_reply(steps[-1])
        return self.model.requests

    def wait_for_reply(self, reply):
        """Waits for the turn's hooks too, since a prompt typed before they end would be queued."""
        self.screen.wait_until(lambda: self._has_ended(self.screen.screen(), reply), repr(reply))

    def typing(self, message, step):
        """Makes a step of a script before which the user sends a message."""

        def type_first(request):
            self.screen.submit(message)
            time.sleep(1)  # nothing on the screen says that the editor has taken it
            return step

        return type_first

    def clear_draft(self, draft):
        """A rewind puts the old prompt back into the input line."""

        def is_cleared():
            self.screen.press("C-u")
            return draft not in self.screen.screen()

        self.screen.wait_until(is_cleared, f"{draft!r} to go")
