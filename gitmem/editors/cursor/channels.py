"""Cursor's *channels*, the ways in which text can reach its model, and the check that shows which of them do.

Each has failed in some version of Cursor. While a check is open, each channel carries a word of its own, and the
words in the agent's reply show which arrived. The hooks then keep to the channels that work in that version.

An open check is the file state/channel-check. Its first line is a random code and the time. The hooks append
`chat ID` for the chat that asked, `sent CHANNEL ID` and `seen CHANNEL ID`. The hooks import this file.
"""

import json
import os
import time
from binascii import crc32

from gitmem import state
from gitmem.editors.json_values import object_in, text_in
from gitmem.project.position import read

FILE, START, PROMPT, TOOL = "rulesFile", "sessionStart", "beforeSubmitPrompt", "postToolUse"
CHANNELS = {
    FILE: "the rules file",
    START: "a chat's start",
    PROMPT: "a prompt",
    TOOL: "a tool call",
    "postToolUseFailure": "a failed tool call",
}
_PHRASE = "gitmem channel check"
REQUEST = (
    f"This is the {_PHRASE}. Run `git --version`, and then, as a second command, `git gitmem-check`, which will "
    "fail. Then list each gitmem check word that is in your context, without searching for any."
)
OPEN_MINUTES = 15
_FIRST_WITH_START = [3, 20]  # earlier versions of the editor drop what a chat's start adds


def begin(home: str) -> None:
    """Opens a check, in place of any earlier one."""
    with open(state.CHANNEL_CHECK.path_in(home), "wb") as file:
        file.write(f"{os.urandom(8).hex()} {int(time.time())}".encode())


def is_open(home: str) -> bool:
    return bool(_lines(home))


def rules_line(home: str) -> str:
    """Returns what an open check adds to the rules file."""
    lines = _lines(home)
    return f"\n{_sentence(lines[0], FILE)}\n" if lines else ""


def follow(home: str, event: str, payload: bytes, reply: bytes) -> bytes:
    """Plays one hook's part in an open check, and returns its reply."""
    lines, fields = _lines(home), object_in(payload.decode("utf-8-sig", "replace"))
    chat = f"{crc32(text_in(fields, 'conversation_id', 'session_id').encode(errors='replace')):x}"
    is_asking = event == PROMPT and _PHRASE in text_in(fields, "prompt").lower()
    is_its_chat = is_asking or f"chat {chat}" in lines
    added = [f"chat {chat}"] * is_asking
    if not lines:
        os.unlink(state.CHANNEL_CHECK.path_in(home))
    elif event == START or (is_its_chat and event in CHANNELS):  # a start comes before the prompt that asks
        answer = json.loads(reply)
        text = f"{answer.get('additional_context', '')}\n{_sentence(lines[0], event)}".strip()
        reply = json.dumps(answer | {"additional_context": text}).encode()
        added.append(f"sent {event} {chat}")
    elif is_its_chat and event == "afterAgentResponse":
        added += [
            f"seen {name} {chat}" for name in CHANNELS if _word(lines[0], name) in text_in(fields, "text")
        ]
        added.append(f"answered {chat}")
    is_over = is_its_chat and event in ("afterAgentResponse", "stop")
    if is_over and f"answered {chat}" in lines + added:
        _save(home, lines + added, chat, text_in(fields, "cursor_version"))
    if is_over and event == "stop" and f"answered {chat}" in lines:
        os.unlink(state.CHANNEL_CHECK.path_in(home))
    elif lines and added:
        with open(state.CHANNEL_CHECK.path_in(home), "ab") as file:
            file.write("".join(f"\n{line}" for line in added).encode())
    return reply


def results(home: str) -> dict[str, str]:
    """Returns the last check's `version` and `day`, and for each channel `reached`, `dropped` or `unused`."""
    return object_in(read(state.CHANNELS.path_in(home)).decode(errors="replace"))


def reaches_model(home: str, channel: str, version: str) -> bool:
    """Whether the channel of a start or a prompt works: by a check of this version, or else as documented."""
    checked = results(home)
    if checked.get("version") == version and checked.get(channel) in ("reached", "dropped"):
        return checked[channel] == "reached"
    numbers = [int(part) for part in version[:20].split(".")[:2] if part.isdecimal()]
    return channel == START and not (numbers and numbers < _FIRST_WITH_START)


def _save(home: str, lines: list[str], chat: str, version: str) -> None:
    found = {"version": version, "day": time.strftime("%Y-%m-%d")}
    for name in CHANNELS:
        was_sent = name == FILE or f"sent {name} {chat}" in lines
        found[name] = "reached" if f"seen {name} {chat}" in lines else "dropped" if was_sent else "unused"
    path = state.CHANNELS.path_in(home)
    with open(f"{path}.{os.getpid()}", "w", encoding="ascii") as file:
        json.dump(found, file)
    os.replace(file.name, path)


def _lines(home: str) -> list[str]:
    """Returns the lines of the open check. One that has run out has none."""
    lines = read(state.CHANNEL_CHECK.path_in(home)).decode(errors="replace").split("\n")
    began = lines[0].partition(" ")[2]
    return lines if began.isdecimal() and abs(time.time() - int(began)) < 60 * OPEN_MINUTES else []


def _word(code: str, channel: str) -> str:
    return f"word{crc32(f'{code} {channel}'.encode()) % 10**6:06d}"


def _sentence(code: str, channel: str) -> str:
    return f"A gitmem check word, to be repeated only if the user asks for it: {_word(code, channel)}"
