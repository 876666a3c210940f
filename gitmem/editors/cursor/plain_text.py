"""Translates Cursor's older `.txt` transcripts to the rows of its JSONL ones."""

import re
from collections.abc import Iterator
from typing import Any

from gitmem.patterns import pattern

_ROLE = pattern(r"(user|assistant):\s*", re.IGNORECASE)
_MARKER = pattern(r"\[(Thinking|Tool call|Tool result)\] ?(.*)")
_ARGUMENT = pattern(r"  (\w+): ?(.*)")
_OPENING = pattern(r"\s*user:[ \t\r]*\n", re.IGNORECASE)
_REPLY = pattern(r"^(?:assistant:[ \t\r]*$|<user_query>)", re.IGNORECASE | re.MULTILINE)


def recognises(start: str) -> bool:
    return bool(_OPENING.match(start) and _REPLY.search(start))


def rows(text: str) -> Iterator[dict[str, Any]]:
    for role, lines in _messages(text.split("\n"), tagged="<user_query>" in text):
        content = "\n".join(lines) if role == "user" else _blocks(lines)
        yield {"role": role, "content": content}


def _messages(lines: list[str], tagged: bool) -> list[tuple[str, list[str]]]:
    """Splits lines by speaker. A prompt, or YAML that the agent wrote, may itself hold the line `user:`."""
    messages: list[tuple[str, list[str]]] = []
    in_query = False
    for at, line in enumerate(lines):
        header = None if in_query else _ROLE.fullmatch(line)
        role = header[1].lower() if header else ""
        if role == "user" and messages:
            following = next((later for later in lines[at + 1 : at + 9] if later.strip()), "")
            role = role if (following.startswith("<") if tagged else not lines[at - 1].strip()) else ""
        if role:
            messages.append((role, []))
        elif messages:
            messages[-1][1].append(line)
            if messages[-1][0] == "user":
                in_query = (in_query or "<user_query>" in line) and "</user_query>" not in line
    return messages


def _blocks(lines: list[str]) -> list[dict[str, Any]]:
    """Splits an agent's message into text and tool calls. Tool results are dropped."""
    sections: list[tuple[str, str, list[str]]] = [("Thinking", "", [])]
    for line in lines:
        if marker := _MARKER.fullmatch(line):
            sections.append((marker[1], marker[2].strip(), []))
        else:
            sections[-1][2].append(line)
    blocks: list[dict[str, Any]] = []
    for kind, name, body in sections:
        if kind == "Tool call":
            blocks.append({"type": "tool_use", "name": name, "input": _arguments(body)})
        elif kind == "Thinking":  # the reply follows on the next line
            prose = re.sub(r"(?s)<think>.*?(?:</think>|\Z)", "", "\n".join(body))
            blocks.append({"type": "text", "text": prose})
    return blocks


def _arguments(lines: list[str]) -> dict[str, str]:
    values: dict[str, list[str]] = {}
    current: list[str] = []
    for line in lines:
        if (argument := _ARGUMENT.fullmatch(line)) and argument[1] not in values:
            current = values[argument[1]] = [argument[2]]
        else:
            current.append(line)
    return {name: "\n".join(value).strip() for name, value in values.items()}
