"""A stand-in for Cursor: it runs the commands registered in hooks.json with the payloads Cursor would send."""

import json
import os
import re
import subprocess
import uuid
from collections.abc import Mapping
from pathlib import Path
from typing import Any


class Editor:
    """One chat in one workspace of a simulated Cursor."""

    def __init__(self, environment: Mapping[str, str], workspace: Path, chat: str = "") -> None:
        self.environment = environment
        self.roots = [workspace]
        self.chat = chat or str(uuid.uuid4())
        self.generation = ""
        self.transcript: Path | None = None
        self._sent = 0

    def commands(self, event: str, tool: str = "") -> list[str]:
        """Returns the hook commands that the user and the workspace have registered for an event."""
        files = [
            Path(folder, ".cursor", "hooks.json") for folder in (self.environment["HOME"], self.roots[0])
        ]
        hooks = [json.loads(file.read_bytes())["hooks"] for file in files if file.exists()]
        entries = [entry for registered in hooks for entry in registered.get(event, [])]
        return [
            entry["command"] for entry in entries if not tool or re.search(entry.get("matcher", ""), tool)
        ]

    def run(self, command: str, payload: bytes) -> "subprocess.CompletedProcess[bytes]":
        """Runs one hook command in the shell that Cursor would use."""
        shell = (
            ["powershell", "-NoProfile", "-Command", f"$input | {command}"]
            if os.name == "nt"
            else ["sh", "-c", command]
        )
        return subprocess.run(
            shell, input=payload, env=self.environment, capture_output=True, timeout=60, check=True
        )

    def send(self, event: str, **fields: object) -> list[Any]:
        """Sends an event to each of its hooks, and returns their answers."""
        payload = {
            "hook_event_name": event,
            "conversation_id": self.chat,
            "generation_id": self.generation,
            "workspace_roots": [str(root) for root in self.roots],
            "transcript_path": self.transcript and str(self.transcript),
        }
        data = json.dumps(payload | fields).encode()
        commands = self.commands(event, str(fields.get("tool_name", "")))
        return [json.loads(self.run(command, data).stdout) for command in commands]

    def prompt(self, text: str) -> list[Any]:
        """Begins a turn with the user's prompt, and returns the hooks' answers."""
        self.generation = str(uuid.uuid4())
        return self.send("beforeSubmitPrompt", prompt=text, attachments=[])

    def step(self, step: Mapping[str, Any]) -> None:
        """Reports one thing that the agent did: a `shell` command, an `edit`, an `mcp` call or its `todos`."""
        self._sent += 1
        duration = 100.5 + self._sent
        if "shell" in step:
            result = json.dumps({"output": step["output"], "exitCode": step["exit"]})
            self.send("afterShellExecution", command=step["shell"], output=step["output"], duration=duration)
            call = {"tool_name": "Shell", "tool_input": {"command": step["shell"]}}
            self.send("postToolUse", **call, tool_output=result, duration=duration)
        elif "edit" in step:
            edits = [{"old_string": step.get("old", ""), "new_string": step["new"]}]
            self.send("afterFileEdit", file_path=str(self.roots[0] / step["edit"]), edits=edits)
        elif "mcp" in step:
            given, result = json.dumps(step["input"]), json.dumps(step["result"])
            self.send("afterMCPExecution", tool_name=step["mcp"], tool_input=given, result_json=result)
        else:
            todos = [
                {"id": str(at), "content": text, "status": state}
                for at, (text, state) in enumerate(step["todos"])
            ]
            self.send("postToolUse", tool_name="TodoWrite", tool_input={"merge": False, "todos": todos})

    def turn(self, user: str, reply: str = "Done.", steps: list[Mapping[str, Any]] | None = None) -> None:
        """Plays a whole turn: the prompt, the agent's steps, its reply, and the stop."""
        self.prompt(user)
        for step in steps or []:
            self.step(step)
        self.send("afterAgentResponse", text=reply)
        self.send("stop", status="completed")
