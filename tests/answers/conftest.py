import json
import uuid

import pytest

from gitmem.answers import prompt, subagents
from gitmem.answers.tool import answer_tool


def fail(error):
    raise error


class Chat:
    """A chat whose hooks are answered in the test's own process. Each method returns what the agent is given."""

    def __init__(self, rig, editor, folder=None, **fields):
        self.home, self.editor, self.id = str(rig.home.path), editor, str(uuid.uuid4())
        folder = str(folder or rig.cwd)
        place = (
            {"workspace_roots": [folder], "cursor_version": "3.32.24"}
            if editor == "cursor"
            else {"cwd": folder}
        )
        self.fields = {"session_id": self.id} | place | fields

    def _payload(self, event, fields):
        return json.dumps(self.fields | {"hook_event_name": event} | fields).encode()

    def _given(self, reply):
        answer = json.loads(reply or b"{}")
        answer = answer.get("hookSpecificOutput", answer)
        assert set(answer) <= {"hookEventName", "additionalContext", "additional_context", "continue"}
        return answer.get("additionalContext") or answer.get("additional_context", "")

    def start(self, **fields):
        return self._given(
            prompt.answer_start(self.home, self.editor, self._payload("SessionStart", fields), fail)
        )

    def say(self, text, **fields):
        payload = self._payload("UserPromptSubmit", {"prompt": text} | fields)
        return self._given(prompt.answer(self.home, self.editor, payload, fail))

    def compact(self, **fields):
        prompt.note_compaction(self.home, self.editor, self._payload("PreCompact", fields))

    def tool(self, name, arguments, has_run=True, **fields):
        event = "PostToolUse" if has_run else "PreToolUse"
        payload = self._payload(event, {"tool_name": name, "tool_input": arguments} | fields)
        return self._given(answer_tool(self.home, self.editor, payload, has_run, fail))

    def read(self, path, **fields):
        return self.tool("Read", {"file_path": str(path)}, **fields)

    def run(self, command, **fields):
        return self.tool("Shell" if self.editor == "cursor" else "Bash", {"command": command}, **fields)

    def subagent(self, name, **fields):
        payload = self._payload("SubagentStart", {"agent_id": name} | fields)
        return self._given(subagents.answer_subagent(self.home, self.editor, payload))


@pytest.fixture
def chat(rig):
    return lambda editor="claude", folder=None, **fields: Chat(rig, editor, folder, **fields)
