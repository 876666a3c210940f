"""The types that every editor's hooks and transcripts are translated to. Nothing here has been redacted yet."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple

from gitmem.model import Step
from gitmem.text import one_line

# Who wrote a prompt. "headless" is the command line of `claude -p`, `codex exec` and the like, which a person or a
# script may have written. "program" is never a person: a scheduler, another agent, or the editor's own notice.
Author = Literal["user", "headless", "program"]
UNPROMPTED = "The editor resumed the agent."


@dataclass
class Activity:
    """Part or all of a turn: a prompt and what the agent did.

    Its steps are raw: a command's detail is its whole output, an edit's is the new text, and the text of to-dos is
    JSON, `{"merge": bool, "todos": [{"id", "content", "status"}]}`.
    """

    prompt: str = ""
    steps: list[Step] = field(default_factory=list)
    paths: list[str] = field(default_factory=list)  # read, attached or worked in
    folders: dict[str, str] = field(default_factory=dict)  # where a command ran, if that is known
    read: list[str] = field(default_factory=list)  # what tools showed that make no step: files and pages
    said: str = ""
    ended: str = ""
    author: Author = "user"
    # What the user said while the agent worked: an answer, or the reason for refusing a tool. A queued message is
    # a turn of its own, with the running turn's id, since that is how the hooks report it.
    interjections: list[str] = field(default_factory=list)
    id: str = ""  # the editor's id for the prompt, as in `Event.generation`; a fork's copy keeps it
    model: str = ""  # the agent's model, as named by the hook that ends the turn


def unprompted_turn(said: str, prompt_id: str) -> Activity:
    """Makes a turn for the work that follows an editor's notice. The notice's own text is not kept."""
    return Activity(UNPROMPTED, said=said, author="program", id=prompt_id)


def answer_to(question: str, answer: str) -> str:
    """Words the user's answer as an interjection. The question is the agent's, so it is only quoted."""
    return f"> {one_line(question)}\n\n{answer.strip()}"


@dataclass
class Event:
    """One hook call, in terms that are the same for every editor."""

    kind: Literal["open", "prompt", "work", "end", "compact", "unused"]
    chat: str = ""
    generation: str = ""  # the editor's id for the prompt, where it gives a real one
    identity: str = ""  # equal for two deliveries of one event
    activity: Activity = field(default_factory=Activity)
    roots: list[Path] = field(default_factory=list)
    transcript: Path | None = None
    email: str = ""
    host: str = ""  # the editor that sent it, where that is not the one whose hook ran
    may_be_headless: bool = False  # the run was headless if all its events say so, and no hook had its prompt


@dataclass
class Transcript:
    """One chat as a file records it."""

    chat: str
    host: str  # the editor's name
    turns: list[Activity]
    damaged_lines: list[int] = field(default_factory=list)
    folder: str = ""  # the workspace, if the file says
    is_subagent: bool = False  # then its prompts are not the user's words
    rewound: list[Activity] = field(default_factory=list)  # turns that the file says the user took back
    # The editor only appends to this file and records each rewind, so a turn's absence from it proves nothing.
    is_append_only: bool = False
    is_incomplete: bool = False  # it follows on from rows that are lost, or that were not read
    forked_from: str = ""  # the chat whose turns this one begins with, if the file says
    has_copied_turns: bool = False  # it is a fork, though the file may not say of which chat
    folder_name: str = ""  # what the file's place says of the workspace: see `folder_names`
    # The prompts that it gave to subagents, where the editor stores a subagent's chat without marking it as one.
    delegated: list[str] = field(default_factory=list)


class ListedChat(NamedTuple):
    """What an editor's database says of a chat, without its messages."""

    chat: str
    version: str  # changes when the chat does
    folder: str
    started: str
    updated: str
    is_subagent: bool
