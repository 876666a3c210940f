"""The readers, on forms of input that the runs in tests/real_editors do not produce."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gitmem.editors import markdown_export, registry
from gitmem.editors.cursor import transcript as cursor_transcript
from gitmem.editors.events import UNPROMPTED

CHAT = "11111111-1111-4111-8111-111111111111"
RULE = "Always use tabs."
TASK_NOTICE = "<task-notification>\n<status>completed</status>\n</task-notification>\nRead the output file."
CURSOR_NOTICE = "Briefly inform the user about the task result and perform any follow-up actions (if needed)."


def parse(editor, event, **fields):
    payload = {"session_id": CHAT, "cwd": "/code/shop", "hook_event_name": event} | fields
    return registry.read_payload(editor, json.dumps(payload).encode()).event("")


def read(editor, path, rows):
    """A row that is a string is written as it is, to stand for a damaged line."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join((row if isinstance(row, str) else json.dumps(row)) + "\n" for row in rows))
    return registry.EDITORS[editor].transcripts.read(path)


def prompts(turns):
    return [turn.prompt for turn in turns]


def user(content, **fields):
    return {"type": "user", "message": {"content": content}} | fields


def agent(text="Done.", **fields):
    return {"type": "assistant", "message": {"content": text}} | fields


def claude_turn(prompt, parent):
    return [user(prompt, uuid=prompt, parentUuid=parent), agent(uuid=f"{prompt}'", parentUuid=prompt)]


def claude_call(name, arguments, result, **fields):
    return [
        agent([{"type": "tool_use", "id": "1", "name": name, "input": arguments}]),
        user([{"type": "tool_result", "tool_use_id": "1", "content": result, "is_error": True}], **fields),
    ]


def event(kind, **fields):
    return {"type": "event_msg", "payload": {"type": kind} | fields}


def session(ordinal=0, **fields):
    return {"ordinal": ordinal, "type": "session_meta", "payload": {"id": CHAT, "source": "cli"} | fields}


def codex_turn(prompt, ordinal=0):
    return [
        event("user_message", message=prompt) | {"ordinal": ordinal},
        event("agent_message", message="Done."),
    ]


@pytest.mark.parametrize(
    ("fields", "author"),
    [
        ({}, "user"),
        ({"CLAUDE_CODE_ENTRYPOINT": "cli", "CLAUDE_CODE_SESSION_ATTENDED": "1"}, "user"),
        ({"CLAUDE_CODE_ENTRYPOINT": "claude-vscode", "source": "sdk"}, "user"),
        ({"CLAUDE_CODE_ENTRYPOINT": "claude-desktop", "CLAUDE_CODE_SESSION_ATTENDED": "1"}, "user"),
        ({"CLAUDE_CODE_ENTRYPOINT": "claude-vscode", "CLAUDE_CODE_SESSION_ATTENDED": "0"}, "headless"),
        ({"CLAUDE_CODE_ENTRYPOINT": "sdk-py"}, "headless"),
        ({"source": "sdk"}, "headless"),
        ({"CLAUDE_CODE_ENTRYPOINT": "cli", "source": "loop_wakeup"}, "program"),
    ],
)
def test_who_sent_a_prompt_to_claude_code(fields, author):
    assert parse("claude", "UserPromptSubmit", prompt=RULE, **fields).activity.author == author


@pytest.mark.parametrize(
    ("source", "trigger", "author"),
    [
        ("vscode", "", "user"),
        ("exec", "", "headless"),
        ("exec", "user", "user"),
        ("cli", "exec", "headless"),
        ("vscode", "automation_heartbeat_scheduled", "program"),
        ({"subagent": "review"}, "", "program"),
    ],
)
def test_who_sent_a_prompt_to_codex(tmp_path, source, trigger, author):
    attribution = {"turn_attribution": {"turn_trigger": trigger}} if trigger else {}
    later = event("task_started", turn_id="later", turn_attribution={"turn_trigger": "goal"})
    rows = [
        session(source=source),
        event("task_started", turn_id="t", **attribution),
        *codex_turn(RULE),
        later,
    ]
    file = tmp_path / "rollout.jsonl"
    assert read("codex", file, rows).turns[0].author == author
    hooked = parse("codex", "UserPromptSubmit", prompt=RULE, turn_id="t", transcript_path=str(file))
    assert hooked.activity.author == author


@pytest.mark.parametrize("editor", ["claude", "codex"])
def test_a_subagents_brief_and_a_machines_prompt_get_no_recall(editor):
    def heard(**fields):
        payload = {"session_id": CHAT, "prompt": RULE} | fields
        sent = registry.hook_payload(editor, json.dumps(payload).encode())
        return sent.answered_chat, sent.prompt

    assert heard() == (CHAT, RULE) and heard(agent_id="a1") == ("", "")
    assert heard(source="schedule_wakeup") == heard(prompt=TASK_NOTICE) == (CHAT, "")
    brief = parse(editor, "UserPromptSubmit", prompt=RULE, agent_id="a1", transcript_path="/its/own.jsonl")
    assert (brief.kind, brief.transcript) == ("unused", None)


@pytest.mark.parametrize(
    ("sent", "typed"),
    [
        ("<ide_selection>Never do x.</ide_selection>\nClose the <div>", "Close the <div>"),
        ("Why is there a <system-reminder> tag? Always use tabs.", None),
        ("<b>Always</b> use <i>tabs</i>", None),
        ("<my-button>Buy</my-button> should be a <button>", None),
        ("Fix this.\n[Image: source: /pictures/shot.png]", "Fix this."),
        ("# Context from my IDE setup:\n\nNever do x.\n\n## My request for Codex:\nFix this.", "Fix this."),
    ],
)
def test_hooks_and_transcripts_agree_on_what_was_typed(tmp_path, sent, typed):
    assert parse("claude", "UserPromptSubmit", prompt=sent).activity.prompt == (typed or sent)
    assert prompts(read("claude", tmp_path / "a.jsonl", [user(sent)]).turns) == [typed or sent]
    assert prompts(read("codex", tmp_path / "b.jsonl", codex_turn(sent)).turns) == [typed or sent]


def test_claudes_notices_and_local_commands_are_no_requests(tmp_path):
    rows = [
        user("[Request interrupted by user]"),
        user("<command-name>/model</command-name><command-args>haiku</command-args>"),
        user("<local-command-stdout>Set the model.</local-command-stdout>"),
        user("<command-message>init</command-message><command-name>/init</command-name>"),
        user("Write a guide to this repository.", isMeta=True),
        agent(),
        user(TASK_NOTICE),
        user('Another Claude session sent a message:\n<teammate-message id="a">Use yarn.</teammate-message>'),
        agent(),
        user(RULE, isMeta=True, promptSource="system", turnOrigin="scheduled"),
    ]
    turns = read("claude", tmp_path / "chat.jsonl", rows).turns
    assert [(turn.prompt, turn.author) for turn in turns] == [
        ("/init", "user"),
        (UNPROMPTED, "program"),
        (RULE, "program"),
    ]


def test_cursors_notices_and_buttons_are_not_the_users_words(tmp_path):
    plan = "Cart plan\n\nImplement the plan as specified, it is attached for your reference. Do NOT edit it."
    said = [RULE, CURSOR_NOTICE, plan]
    lines = [json.dumps({"role": "user", "content": f"<user_query>{text}</user_query>"}) for text in said]
    expected = [(RULE, "user"), (plan, "program")]
    assert [(turn.prompt, turn.author) for turn in cursor_transcript.parse(CHAT, lines).turns] == expected
    events = [parse("cursor", "beforeSubmitPrompt", prompt=text) for text in said]
    assert [(e.activity.prompt, e.activity.author) for e in events if e.kind == "prompt"] == expected


def test_an_export_keeps_a_commands_arguments_and_drops_the_editors_notes(tmp_path):
    messages = [
        ("User", "<command-name>/model</command-name>\n<command-args>haiku</command-args>"),
        ("User", f"<command-name>/feature</command-name>\n<command-args>{RULE}</command-args>"),
        ("User", "[Image: source: /pictures/shot.png]"),
        ("Agent", "Done."),
    ]
    body = "\n\n---\n\n".join(f"_**{role}**_\n\n{text}" for role, text in messages)
    (tmp_path / "chat.md").write_text(f"<!-- Generated by SpecStory -->\n\n{body}\n")
    assert prompts(markdown_export.read(tmp_path / "chat.md").turns) == [f"/feature {RULE}"]


@pytest.mark.parametrize(
    ("tool", "fields", "words"),
    [("Bash", {}, [RULE]), ("mcp__web__fetch", {}, []), ("Bash", {"entrypoint": "sdk-ts"}, [])],
)
def test_only_a_persons_reason_for_refusing_a_tool_counts(tmp_path, tool, fields, words):
    refusal = f"The user doesn't want to proceed. To tell you how to proceed, the user said:\n{RULE}"
    rows = [user("Go."), *claude_call(tool, {"command": "ls"}, refusal, **fields)]
    assert read("claude", tmp_path / "chat.jsonl", rows).turns[0].interjections == words


def test_an_answer_to_codex_is_the_users():
    asked = {"questions": [{"id": "broker", "question": "Which broker?"}]}
    answered = json.dumps({"answers": {"broker": {"answers": ["Redis"]}}})
    hooked = parse(
        "codex", "PostToolUse", tool_name="request_user_input", tool_input=asked, tool_response=answered
    )
    assert hooked.activity.interjections == ["> Which broker?\n\nRedis"]


@pytest.mark.parametrize(
    ("editor", "name", "fields", "outcome"),
    [
        ("claude", "PostToolUse", {"tool_name": "PowerShell", "tool_response": {"stdout": "ok"}}, "ok"),
        ("claude", "PostToolUseFailure", {"tool_name": "PowerShell", "error": "Exit code 1"}, "failed"),
        ("claude", "PostToolUse", {"tool_response": {"stdout": "", "backgroundedByUser": True}}, "unknown"),
        (
            "claude",
            "PostToolUse",
            {"tool_response": {"stdout": "", "returnCodeInterpretation": "x"}},
            "unknown",
        ),
        ("claude", "PostToolUse", {"tool_response": "Command running in background with ID: b1."}, "unknown"),
        (
            "claude",
            "PostToolUseFailure",
            {"error": "Exit code 143\nCommand timed out after 2m"},
            "interrupted",
        ),
        ("codex", "PostToolUse", {"tool_response": "Exit code: 124\nWall time: 9\nOutput:\n"}, "interrupted"),
        (
            "cursor",
            "postToolUse",
            {"tool_name": "Shell", "tool_output": {"exitCode": 0}, "duration": 20},
            "ok",
        ),
        (
            "cursor",
            "postToolUse",
            {"tool_name": "Shell", "tool_output": {"exitCode": 0}, "duration": 900},
            "unknown",
        ),
        ("cursor", "postToolUseFailure", {"tool_name": "Shell", "failure_type": "timeout"}, "interrupted"),
    ],
)
def test_only_a_command_that_ran_to_its_end_has_an_outcome(editor, name, fields, outcome):
    call = {"tool_name": "Bash", "tool_input": {"command": "pytest", "timeout": 900}} | fields
    (step,) = parse(editor, name, **call).activity.steps
    assert (step.text, step.outcome) == ("pytest", outcome)


def test_codex_on_windows_and_a_patch_that_failed(tmp_path):
    command = ["pwsh.exe", "-NoProfile", "-Command", "pytest"]
    rows = [
        *codex_turn("Go."),
        event("item_completed", item={"type": "FileChange", "changes": {"a.py": {}}, "status": "failed"}),
        event("item_completed", item={"type": "CommandExecution", "command": command, "exit_code": 2}),
    ]
    (turn,) = read("codex", tmp_path / "rollout.jsonl", rows).turns
    assert [(step.text, step.exit_code) for step in turn.steps[1:]] == [("pytest", 2)]


@given(st.lists(st.integers(0, 3), min_size=1, max_size=8), st.integers(0, 40))
def test_rewinds_are_found_and_a_damaged_line_never_adds_one(tmp_path_factory, steps_back, damaged_at):
    standing, claude, codex = [], [], [session()]
    for number, back in enumerate(steps_back):
        standing = standing[: max(len(standing) - back, 0)]
        claude += claude_turn(f"Prompt {number}", f"{standing[-1]}'" if standing else None)
        codex += [event("thread_rolled_back", num_turns=back), *codex_turn(f"Prompt {number}")]
        standing.append(f"Prompt {number}")
    file = tmp_path_factory.mktemp("chat") / "chat.jsonl"
    for editor, rows in (("claude", claude), ("codex", codex)):
        whole = read(editor, file, rows)
        assert prompts(whole.turns) == standing and len(whole.rewound) == len(steps_back) - len(standing)
        rows[damaged_at % len(rows)] = '{"type": "us'
        assert set(prompts(read(editor, file, rows).rewound)).isdisjoint(standing)


def test_neither_a_compaction_nor_a_second_window_is_a_rewind(tmp_path):
    begun = [*claude_turn("One", None), *claude_turn("Two", "One'")]
    boundary = {"type": "system", "subtype": "compact_boundary", "uuid": "boundary", "parentUuid": None}
    for rest in (
        [boundary, *claude_turn("Three", "boundary")],
        [boundary, *begun, *claude_turn("Three", "One'")],
        [*claude_turn("Three", "One'"), *claude_turn("Four", "Two'")],
    ):
        found = read("claude", tmp_path / "chat.jsonl", [*begun, *rest])
        assert prompts(found.turns)[:3] == ["One", "Two", "Three"] and not found.rewound


def test_every_file_of_a_rewound_codex_chat_reads_as_the_whole_chat(tmp_path):
    parts = {
        f"12/01/rollout-1-{CHAT}.jsonl": [session(), *codex_turn("A false start", 1)],
        f"12/01/rollout-2-{CHAT}_a.jsonl": [session(), *codex_turn("One", 1), *codex_turn("A mistake", 5)],
        f"12/09/rollout-3-{CHAT}_b.jsonl": [
            session(4, history_base={"end_ordinal_exclusive": 4}),
            *codex_turn("Two", 5),
        ],
    }
    for name, rows in parts.items():
        read("codex", tmp_path / "2026" / name, rows)
    for name in parts:
        found = registry.EDITORS["codex"].transcripts.read(tmp_path / "2026" / name)
        assert (prompts(found.turns), prompts(found.rewound)) == (
            ["One", "Two"],
            ["A false start", "A mistake"],
        )
