"""Runs the real Claude Code and Codex on a test's machine, isolated, against the scripted model."""

import os
import shlex
import subprocess
from contextlib import contextmanager

from tests.editors import programs
from tests.editors.namespace import loopback_only
from tests.editors.scripted_model import ScriptedModel

_CLAUDE_TOOLS = "Bash,Read,Edit,Write,Agent,mcp__gitmem"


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
        """Runs `codex exec` in the same way. The first option stands for approving the hooks in /hooks."""
        words = ["exec", "--dangerously-bypass-hook-trust", "--sandbox=danger-full-access", *flags, prompt]
        return self._run(machine, "codex", words, steps)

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
