"""The types of what is stored: a chat's note and its turns, and a memory and its sources.

docs/format.md says how they are written to files.
"""

import hashlib
from dataclasses import dataclass, field
from datetime import UTC, date, datetime
from enum import StrEnum
from typing import Any, Literal, TypedDict

from gitmem.constants import RULES_CONFIDENCE as RULES_CONFIDENCE

Kind = Literal["preference", "decision", "lesson", "fact", "next", "remark"]
Scope = Literal["project", "global"]
Speaker = Literal["user", "agent"]
Evidence = Literal["", "proven", "confirmed", "failed"]
StepKind = Literal["brief", "say", "run", "edit", "call", "todos"]
Outcome = Literal["unknown", "ok", "failed", "interrupted"]

KINDS: tuple[Kind, ...] = ("preference", "decision", "lesson", "fact")
MAX_STATEMENT = 400
AGENT_CONFIDENCE = RULES_CONFIDENCE
REFUSED_CONFIDENCE = 0.1  # of what the gate takes to have been planted by outside text
# These open the parts of a note's summary that say how far the work got, which the rules show beside its next step.
DONE, BLOCKED = "Done: ", "Blocked: "
# Of a `next` record from a colleague's hand-off: its `by`, and its `evidence` if it is no step but tells of the work.
HANDED_OVER, BACKGROUND = "handoff", "background"
# The `evidence` of a remark that has a memory forgotten, and of one that also takes back its replacing of others.
DROPS, TAKES_BACK = "drops", "takes back"


# The key in a field's metadata that marks it as optional, and holds its name in files. See store.optional_fields.
STORED_AS = "stored_as"
# The key that marks a field as a part of the memory's text. It counts only while the text still contains it.
PART_OF_TEXT = "part_of_text"


class Undone(StrEnum):
    """Why a memory, one of its sources or a turn no longer counts. `NO` is false, and the rest are true.

    The order is that of finality: where two machines give different reasons, the later one here wins.
    """

    NO = ""
    RETRACTED = "retracted"  # later turns disproved it
    WITHDRAWN = "withdrawn"  # the user rewound the chat
    REVERTED = "reverted"  # by `revert`
    DELETED = "deleted"  # its file was deleted, by hand or by `cleanup` or `purge`
    FORGOTTEN = "forgotten"  # by `forget` or `reset`
    MOVED = "moved"  # it lives on in another scope

    @classmethod
    def read(cls, text: str) -> "Undone":
        """A reason that this gitmem does not know still undoes."""
        return next((reason for reason in cls if reason == text.lower()), cls.FORGOTTEN)

    @property
    def keeps_out(self) -> bool:
        """Whether its passage may never be learned again. A retraction can itself prove wrong."""
        return self not in (Undone.NO, Undone.RETRACTED)

    @property
    def is_deliberate(self) -> bool:
        """Whether the user did it to the memory as a whole. The other reasons follow from its sources."""
        return self in (Undone.DELETED, Undone.FORGOTTEN, Undone.MOVED)

    @property
    def revives(self) -> bool:
        """Whether what the memory had superseded holds again."""
        return bool(self) and not self.is_deliberate

    @property
    def is_rejection(self) -> bool:
        """Whether the user took the statement out of memory."""
        return self in (Undone.REVERTED, Undone.DELETED, Undone.FORGOTTEN)


class StoredAnchor(TypedDict, total=False):
    """A file or symbol that a turn changed or a memory is about. store.anchors.Anchor explains the fields."""

    path: str
    symbol: str
    state: str
    marks: str
    names: str
    added: str
    removed: str


def digest(*parts: str, length: int = 12) -> str:
    """Return a short hash of these texts. Stored ids are made by it, so it must never change."""
    return hashlib.sha256("\0".join(parts).encode(errors="replace")).hexdigest()[:length]


def stamp(moment: datetime | None = None) -> str:
    """Return a time as it is stored: in UTC and of fixed width, so that times sort as text."""
    return (moment or datetime.now(UTC)).astimezone(UTC).isoformat(timespec="milliseconds")[:-6] + "Z"


def stamp_at(seconds: float) -> str:
    """Return a Unix time as it is stored."""
    return stamp(datetime.fromtimestamp(seconds, UTC))


def today() -> str:
    """Return this machine's date, as `Memory.until` is written."""
    return date.today().isoformat()


def has_expired(until: str) -> bool:
    """Whether a last day has passed. An empty one never does."""
    return "" < until < today()


@dataclass
class Step:
    """One thing that the agent did, or the brief that a program gave it in place of a prompt.

    kind   text                                       detail
    brief  what a script or another agent asked for
    say    its prose, as Markdown
    run    the command                                the few lines of output that matter
    edit   the path, relative to the repository
    call   the MCP tool's name                        its input and result, shortened
    todos  the whole list: `[status] item` per line
    """

    kind: StepKind
    text: str
    detail: str = ""
    outcome: Outcome = "unknown"
    exit_code: int | None = None


@dataclass
class Turn:
    """A prompt and all that the agent did in answer.

    `prompt` holds only the user's own words. It is empty when a program asked, or when no prompt was seen.
    """

    key: str
    prompt: str
    steps: list[Step] = field(default_factory=list)
    said: str = ""
    ended: str = ""  # completed, aborted or error; empty when not known
    hidden: Undone = Undone.NO  # why the agent is no longer offered it: withdrawn, reverted or deleted
    branch: str = ""
    commit: str = ""
    generation: str = ""  # digest of the editor's id for the prompt
    events: list[str] = field(default_factory=list)  # digests of the hook events already counted
    extra: dict[str, Any] = field(default_factory=dict)  # unknown fields, kept as they are
    saw_private: bool = field(default=False, metadata={STORED_AS: "private"})  # the agent read a private file
    code: list[StoredAnchor] = field(default_factory=list, metadata={STORED_AS: "code"})
    # Whether a tool showed the agent a file or a page, and hashes of what tools showed. See distill.gate.heard.
    has_read: bool = field(default=False, metadata={STORED_AS: "read"})
    heard: list[str] = field(default_factory=list, metadata={STORED_AS: "heard"})

    @property
    def reply(self) -> str:
        return "\n\n".join(step.text for step in self.steps if step.kind == "say")

    @property
    def brief(self) -> str:
        return next((step.text for step in self.steps if step.kind == "brief"), "")

    @property
    def request(self) -> str:
        """The text that began the turn, whoever wrote it."""
        return self.brief or self.prompt

    @property
    def is_tidying(self) -> bool:
        """Whether the agent tidied memory in it. Such a turn is full of other chats' words, and teaches nothing."""
        return any(step.kind == "call" and step.text.endswith("memory_tidy") for step in self.steps)

    @property
    def fingerprint(self) -> str:
        """A hash of how it opens and ends, which is the same in a copy of its chat. Empty if it has no words."""
        opening, ending = self.request.partition("\n\n")[0], self.reply[-400:]
        return opening and digest(*opening.split(), "", " ".join(ending.split())[-200:])


@dataclass
class Note:
    """The stored record of one chat in one project: a heading, and the redacted turns."""

    chat: str
    host: str = ""  # the editor
    title: str = ""
    summary: str = ""
    next_step: str = ""
    closed_steps: list[str] = field(default_factory=list)  # digests of next steps that were done or undone
    kept_out: list[str] = field(default_factory=list)  # keys of turns made while paused or ignored
    turns: list[Turn] = field(default_factory=list)
    forked_from: str = ""  # the chat that it is a fork of, if its editor said so
    path: str = ""
    extra: dict[str, Any] = field(default_factory=dict)
    # If a model wrote the summary, a hash of it and of the turns that it covers.
    summarized: str = field(default="", metadata={STORED_AS: "summarized"})
    # Lines that a person added in an edit that broke the file.
    unreadable: str = field(default="", metadata={STORED_AS: "unreadable"})

    @property
    def turns_with_opening(self) -> list[Turn]:
        """Its turns, including the chat's first ones even if only a part of the note was read."""
        return self.turns

    @property
    def visible_turns(self) -> list[Turn]:
        return [turn for turn in self.turns if not turn.hidden]

    @property
    def started(self) -> str:
        return min((turn.said for turn in self.turns if turn.said), default="")

    def close_next_step(self) -> None:
        """Clear the next step, and keep a distiller from bringing it back."""
        if self.next_step:
            self.closed_steps = sorted({*self.closed_steps, digest(self.next_step)})
            self.next_step = ""


@dataclass
class PartialNote(Note):
    """A long chat's note, read without some of the files that hold its earlier turns."""

    parts_before: int = 0  # how many files come before the one in which `turns` begins
    began: str = ""
    opening: list[Turn] = field(default_factory=list)  # the first turns, if read; never written back
    drawn_from: list[str] = field(default_factory=list)  # keys of the turns that the heading was made from

    @property
    def turns_with_opening(self) -> list[Turn]:
        return [*self.opening, *self.turns]

    @property
    def started(self) -> str:
        return self.began or super().started


@dataclass
class Source:
    """A passage that states a memory, with where and when it was said."""

    id: str
    speaker: str = "user"
    said: str = ""
    chat: str = ""
    turn: str = ""
    host: str = ""  # the editor
    branch: str = ""
    commit: str = ""
    paths: list[str] = field(default_factory=list)
    undone: Undone = Undone.NO
    quote: str = ""
    extra: dict[str, Any] = field(default_factory=dict)
    code: list[StoredAnchor] = field(default_factory=list, metadata={STORED_AS: "code"})
    # Ids of the remarks and memories whose doubt this passage ended, by saying the memory again.
    settles: list[str] = field(default_factory=list, metadata={STORED_AS: "settles"})
    # "line" for a closing line, "tool" for an MCP write, "model", or empty for the language rules.
    found_by: str = field(default="", metadata={STORED_AS: "by"})


@dataclass
class Memory:
    """One statement worth remembering. Its status and strength are derived from its links and sources.

    One of the kind `remark` states nothing itself. It has the later words that ended another, or put it in doubt.
    """

    id: str
    kind: Kind
    text: str
    by: str = "user"  # user, rules, model, agent, import or handoff
    confidence: float = 1.0
    evidence: str = ""
    pinned: bool = False
    edited: bool = False
    reviewed: bool = False
    supersedes: list[str] = field(default_factory=list)
    disputes: list[str] = field(default_factory=list)
    undone: Undone = Undone.NO
    sources: list[Source] = field(default_factory=list)
    path: str = ""  # where it lives while it holds
    extra: dict[str, Any] = field(default_factory=dict)
    until: str = ""  # the last day on which it holds, as 2027-09-30
    # Ids of the remarks and memories in spite of which the user kept it.
    settles: list[str] = field(default_factory=list, metadata={STORED_AS: "settles"})
    # Of those that it supersedes, the ones that said the same in other words.
    restates: list[str] = field(default_factory=list, metadata={STORED_AS: "restates"})
    # For a lesson, the parts of its text that say why something failed and what mended it. Often empty.
    cause: str = field(default="", metadata={STORED_AS: "cause", PART_OF_TEXT: True})
    fix: str = field(default="", metadata={STORED_AS: "fix", PART_OF_TEXT: True})
    reason: str = field(default="", metadata={STORED_AS: "reason"})  # why it was left unsure
    personal: bool = field(default=False, metadata={STORED_AS: "personal"})  # imported from a personal file
    moved_to: str = field(default="", metadata={STORED_AS: "moved_to"})  # a hash of its new branch
    # On an edit that is following a moved memory (see sync.moves): the wording that was edited.
    was: str = field(default="", metadata={STORED_AS: "was"})
    unreadable: str = field(default="", metadata={STORED_AS: "unreadable"})  # as in Note

    def __post_init__(self) -> None:
        # What to read in place of a source's time that lies in the future. No field, as it is never stored.
        self.redated: dict[str, str] = {}

    @property
    def standing_sources(self) -> list[Source]:
        return [source for source in self.sources if not source.undone]

    @property
    def is_users(self) -> bool:
        """Whether it has the user's authority: they said it, typed it or vouched for it."""
        spoken = any(source.speaker == "user" for source in self.standing_sources)
        return spoken or self.by == "user" or self.is_vouched_for

    @property
    def is_vouched_for(self) -> bool:
        """Whether the user edited, pinned or kept it."""
        return self.edited or self.pinned or self.reviewed

    @property
    def last_said(self) -> str:
        return max((self.redated.get(each.said, each.said) for each in self.standing_sources), default="")


@dataclass(frozen=True)
class Finding:
    """A statement that a distiller proposes to remember."""

    kind: Kind
    text: str  # makes sense alone; at most MAX_STATEMENT characters
    turn: str  # key of the turn that holds the quote
    speaker: Speaker
    quote: str  # verbatim from that turn; with the turn, it is the finding's identity
    confidence: float
    scope: Scope = "project"
    evidence: Evidence = ""  # lessons: proven by a passing run, confirmed by the user, or a dead end
    paths: tuple[str, ...] = ()
    is_for_paths: bool = False  # its writer named them; otherwise they are what its turn edited
    cause: str = ""  # lessons: as in Memory
    fix: str = ""
    until: str = ""  # as in Memory
    reason: str = ""  # why it is unsure


@dataclass(frozen=True)
class Summary:
    """The heading of a chat's note, as a distiller writes it."""

    title: str  # one line, at most 80 characters
    summary: str  # what was asked and how it ended, in a sentence or two
    next_step: str  # empty when the work was finished
