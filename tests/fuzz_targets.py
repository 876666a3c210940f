"""Each parser with what must hold for any input, valid samples, and the words of its grammar."""

import json
import os
import tempfile
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from benchmarks import secret_samples as samples
from gitmem.capture import excerpts
from gitmem.capture.scrub import Scrubber
from gitmem.editors import registry
from gitmem.editors.cursor import transcript
from gitmem.editors.events import Activity
from gitmem.editors.settings import jsonc_edits, jsonc_syntax
from gitmem.editors.tool_use import ToolUse
from gitmem.errors import FormatError
from gitmem.llm import answer, endpoint
from gitmem.llm.failures import BadAnswer
from gitmem.model import Memory, Note, Source, Step, Turn
from gitmem.redact import Redactor
from gitmem.redact.paths import PrivatePaths
from gitmem.store import memory_file, note_file
from gitmem.text import one_line, printable
from tests.machines import DATA

MEMORY_PATH, NOTE_PATH = "facts/2026-12/a-0123456789ab.md", "chats/2026-12/2026-12-01-0123456789ab.md"
SAID = "2026-12-01T09:15:00.000Z"


@dataclass(frozen=True)
class Target:
    check: Callable[[str], object]
    samples: list[str]
    words: list[str]


def _bytes(text: str) -> bytes:
    return text.encode(errors="surrogatepass")


def _scrub(activities: list[Activity]) -> None:
    """What a parser lets through must also pass the next stage, and be fit to store."""
    scrubber = Scrubber(Redactor("salt"), [])
    scrubber.learn(activities)
    for activity in activities:
        steps = (
            scrubber.todos(step, None, None)
            if step.kind == "todos"
            else scrubber.step(step, activity, None, False)
            for step in activity.steps
        )
        turn = Turn("k", scrubber.prompt(activity.prompt, None), list(filter(None, steps)), activity.said)
        note_file.render(Note("chat", turns=[turn]))


def payload(text: str, editor: str = "cursor") -> None:
    with suppress(FormatError):
        event = registry.read_payload(editor, _bytes(text)).event("stop")
        for path in [*event.roots, *event.activity.paths, event.transcript or ""]:
            assert b"\0" not in os.fsencode(path)
        _scrub([event.activity])


def hook_input(text: str) -> None:
    for editor in registry.EDITORS:
        sent = registry.hook_payload(editor, _bytes(text))
        use = ToolUse(editor, _bytes(text))
        json.loads(sent.reply(sent.prompt + use.failed_output() + "".join(use.files())))


def lines(text: str) -> None:
    _scrub(transcript.parse("chat", text.split("\n")).turns)


def rows(text: str, editor: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "chat.jsonl").write_bytes(_bytes(text))
        _scrub(registry.EDITORS[editor].transcripts.read(Path(folder, "chat.jsonl")).turns)


def _samples(folder: str) -> list[str]:
    return [file.read_text(encoding="utf-8") for file in sorted((DATA / folder).iterdir())]


def memory(text: str) -> None:
    """What was read can be written, and a second round changes nothing."""
    try:
        read = memory_file.parse(MEMORY_PATH, "0123456789ab", _bytes(text))
    except FormatError:
        return
    written = memory_file.render(read)
    again = memory_file.parse(MEMORY_PATH, read.id, written)
    assert again.text == read.text and len(again.sources) == len(read.sources)
    assert memory_file.render(again) == written


def note(text: str) -> None:
    try:
        read = note_file.parse(NOTE_PATH, "k", _bytes(text))
    except FormatError:
        return
    again = note_file.parse(NOTE_PATH, "k", note_file.render(read))
    assert [(turn.key, turn.prompt) for turn in again.turns] == [
        (turn.key, turn.prompt) for turn in read.turns
    ]
    assert (again.title, again.summary, again.next_step) == (read.title, read.summary, read.next_step)


def stored(text: str) -> None:
    """Any text comes back from any field as it went in."""
    if not (text := printable(text).strip()):
        return
    line = one_line(text)
    source = Source("abc", said=SAID, chat=line, branch=line, paths=[line], quote=text)
    kept = Memory("0123456789ab", "fact", text, sources=[source], path=MEMORY_PATH)
    assert memory_file.parse(MEMORY_PATH, kept.id, memory_file.render(kept)) == kept
    steps = [Step("say", text), Step("run", text, text, "failed", 1)]
    turns = [Turn("k", text, steps, SAID, branch=line)]
    chat = Note(line, "cursor", line, line, line, turns=turns, path=NOTE_PATH)
    assert note_file.parse(NOTE_PATH, "k", note_file.render(chat)) == chat
    assert note_file.parse_with_heading(NOTE_PATH, "k", note_file.render(chat))[1].next_step == line


def settings(text: str) -> None:
    """Adding a member and taking it out again loses nothing."""
    try:
        root = jsonc_syntax.parse(text)
    except json.JSONDecodeError:
        return
    if root and isinstance(root.value, dict) and "added" not in root.value:
        longer = jsonc_edits.add(text, root, None, "added", [1])
        grown = jsonc_syntax.parse(longer)
        assert grown and grown.value == root.value | {"added": [1]}
        item = next(item for item in grown.items if item.key == "added")
        assert jsonc_edits.remove(longer, grown, item) == text


def model_answer(text: str) -> None:
    with suppress(BadAnswer):
        repr(answer.parse(text, str)).encode()
    with suppress(BadAnswer):
        assert isinstance(endpoint.parse_reply(_bytes(text), "", "").text, str)


def redactor(text: str) -> None:
    first = Redactor("salt")
    first.scrub(text)
    Redactor("salt", first.fingerprints).mask_known(text)


def command(text: str) -> None:
    """As a command, as its output, and as the agent's prose."""
    private = PrivatePaths(Path.home() / "no such folder")
    private.exposed_by(text)
    private.without_private_lines(text)
    excerpts.output(Step("run", text), text)
    excerpts.without_code(text, keep_short=True)


def _event(name: str, **fields: object) -> str:
    common = {
        "conversation_id": "c",
        "generation_id": "g",
        "workspace_roots": ["/c:/shop"],
        "user_email": "é",
    }
    return json.dumps(
        {"hook_event_name": name, **fields, **common, "transcript_path": "t"}, ensure_ascii=False
    )


def _row(role: str, *blocks: object) -> str:
    return json.dumps({"role": role, "message": {"content": blocks}})


_TODOS = {"merge": True, "todos": [{"id": "1", "content": "Test", "status": "pending"}]}
_EVENTS = [
    _event("beforeSubmitPrompt", prompt="Use pnpm.", attachments=[{"type": "file", "file_path": "a.py"}]),
    _event("afterAgentResponse", text="Done.\n```\nx\n```"),
    _event("afterFileEdit", file_path="a.py", edits=[{"new_string": "x"}]),
    _event(
        "afterMCPExecution",
        tool_name="t",
        tool_input='{"a": ["b"]}',
        result_json={"content": [{"text": "x"}]},
    ),
    _event(
        "postToolUse",
        tool_name="Shell",
        tool_input={"command": "ls", "cwd": "a"},
        tool_output={"exitCode": 1},
    ),
    _event("postToolUse", tool_name="TodoWrite", tool_input=_TODOS),
    _event("postToolUseFailure", tool_name="MCP:x", tool_input={"a": {"b": 1}}, error_message="exit code 2"),
    _event("stop", status="completed"),
]
_TIME = "<timestamp>Tuesday, Dec 1, 2026, 9:15 AM (UTC+2:30)</timestamp>"
_TRANSCRIPT = [
    _row("user", {"type": "text", "text": f"{_TIME}<user_query>Fix it</user_query>"}),
    _row(
        "assistant",
        {"type": "text", "text": "Looking.\n\n**Reading files**\n\nHm"},
        {"type": "tool_use", "name": "Shell", "input": {"command": "ls"}},
        {"type": "tool_use", "name": "TodoWrite", "input": _TODOS},
        {"type": "tool_use", "name": "CallMcpTool", "input": {"toolName": "t", "arguments": {"a": "b"}}},
    ),
    json.dumps({"type": "turn_ended", "status": "success"}),
]
_SOURCE = Source("abc", said=SAID, chat="c", paths=["a.py"], quote="Use pnpm.", extra={"x": 1})
_MEMORY = memory_file.render(Memory("1", "fact", "Use pnpm.", sources=[_SOURCE], extra={"y": [1]})).decode()
_TURN = Turn("k", "Fix it", [Step("say", "Done."), Step("run", "ls", "a", "failed", 1)], SAID, events=["e"])
_NOTE = note_file.render(Note("c", "cursor", "Title", "Summary.", "Next.", ["s"], turns=[_TURN])).decode()
_OPERATION = {"op": "add", "id": 1, "kind": "fact", "text": "Use pnpm.", "turn": "1", "quote": "pnpm"}
_ANSWER = json.dumps({"operations": [_OPERATION], "title": "T", "summary": "S", "next_step": _OPERATION})
_COMPLETION = {"choices": [{"message": {"content": [{"text": "{}"}]}}], "usage": {"total_tokens": 1}}

_JSON = [
    '{"a":',
    "[",
    "]",
    "}",
    '"',
    ",",
    "\\n",
    "\\\\",
    '\\"',
    "true",
    "<user_query>",
    "<a_b>",
    "<timestamp>",
]
_YAML = [
    *[
        "---\n",
        "...\n",
        "- ",
        "? ",
        ": ",
        "&a ",
        "*a",
        "<<: ",
        "= ",
        "~",
        "|\n",
        "  ",
        "a: b\n",
        "1:",
        "0x",
        "0_",
    ],
    *[f"!!{tag} " for tag in ("binary", "set", "omap", "pairs", "int", "float", "bool", "timestamp", "map")],
    *[
        "0001-01-01",
        "9999-12-31T23:59:59-23:00",
        ".nan",
        ".inf",
        "0x" + "f" * 4000,
        '"\\ud800"',
        '"\\0"',
        '"\\e"',
    ],
]
_MARKDOWN = [
    *[
        "\n## Turns\n",
        "\n## Next step\n",
        "\n### Turn k\n",
        "<!-- {",
        "} -->",
        "\n<!-- source abc -->\n",
        "\n> ",
    ],
    *["\n**User**\n", "\n**Ran** (ok, exit 0)\n", "\n**Output**\n", "\n    ", "\n```\n", "# ", "\\", "---\n"],
    *["\n<<<<<<< a\n", "\n>>>>>>> b\n", "\n<<<<<<< a\n=======\n>>>>>>> b\n", "## Turns", "yes", "False"],
]
_SECRETS = [
    *samples.CUES.split(),
    *[
        "<private>",
        "</private>",
        "[secret]",
        "PRIVATE " + "KEY-----",
        "eyJ",
        "aB3",
        "${",
        "echo ",
        "密码",
        "sk-",
    ],
    *[
        "authorization: ",
        "/hooks/",
        ".com/",
        "?key=",
        "password: |\n ",
        "a1b2c3d4",
        "key_",
        "login ",
        "%2B",
        "a_token",
        "--auth=a:-",
        "eyJaaaa1aaa-",
        "['",
        "token='",
    ],
]
_SHELL = [
    *[
        "sudo ",
        "sh -c ",
        "ssh ",
        "env ",
        "$(",
        "cd ",
        "cat ",
        ".env",
        " && ",
        "kubectl ",
        "docker ",
        "a/",
        "*",
    ],
    *[
        "diff --git a/",
        " b/",
        "--- a\n+++ b\n",
        "==> ",
        "1:",
        "```\n",
        "> ",
        "- ",
        "1. ",
        "~~~",
        "$A",
        "echo ",
    ],
]

TARGETS = {
    "payload": Target(payload, _EVENTS, _JSON),
    "hook_input": Target(hook_input, _EVENTS, _JSON),
    "transcript": Target(lines, ["\n".join(_TRANSCRIPT)], _JSON),
    **{
        f"{editor}_{kind}": Target(partial(check, editor=editor), _samples(f"{editor}-{kind}"), _JSON)
        for editor in ("claude", "codex")
        for kind, check in (("payloads", payload), ("transcripts", rows))
    },
    "memory": Target(memory, [_MEMORY, "Use pnpm.\n"], _YAML + _MARKDOWN),
    "note": Target(note, [_NOTE], _YAML + _MARKDOWN),
    "stored": Target(stored, ["a", "Use pnpm.\n\nAlways.", _NOTE, _MEMORY], _YAML + _MARKDOWN),
    "settings": Target(
        settings,
        ['{\n  // mine\n  "a": [1, {"b": null},], /* c */\n  "d": "e" // f\n}\n', '{"a":1}', "{}", "{\r\n}"],
        ["//", "/*", "*/", "/**/", "// a\n", '"a":1,', ",", "[", "{", "\n", " ", "\t", "\r"],
    ),
    "answer": Target(
        model_answer,
        [_ANSWER, f"<think>a</think>Here:\n```json\n{_ANSWER}\n```\n", json.dumps(_COMPLETION)],
        [*_JSON, "```", "```json\n", "\n```\n{", "<think>", "</think>", "\n"],
    ),
    "redactor": Target(redactor, [text for _, text, _ in samples.planted(0)], _SECRETS),
    "command": Target(
        command,
        [
            "cd a && cat .env | sh -c 'echo $TOKEN' > b",
            "diff --git a/x b/x\n--- a/x\n+++ b/x\n+a",
            "a\n```\nb\n```",
        ],
        _SHELL,
    ),
}
