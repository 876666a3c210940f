"""A chat's turns in order, and the raw material that has just arrived for each.

An editor describes every turn twice. Its hooks report the turn piece by piece as it happens, and its transcript
repeats the whole chat afterwards. Either may come first, come twice, or not come at all. Three modules turn both
accounts into one list of turns, and they all work on a `Timeline`:

    hook_events.py   finds the turn of each hook event
    alignment.py     finds the turn of each entry in a transcript
    rewinds.py       withdraws the turns that the user took back

A turn's key is `<hash of the chat's id and the prompt>-<how often the chat has had that prompt>`, so both accounts,
on any machine, arrive at the same key. For example, with shortened hashes:

    stored       hook events             transcript      afterwards
    fix-1                                "Fix the bug"   fix-1   unchanged, so it has no update
    yes-1                                "yes"           yes-1   unchanged
                                         "Add a test"    add-1   its hooks were missed; updated from the transcript
                 prompt "yes", a reply   "yes"           yes-2   updated from both

Nothing is redacted or stored here. `chat.py` does that with the updates.
"""

import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from gitmem.editors.events import Activity
from gitmem.ledger import Ledger
from gitmem.model import Step, Turn, Undone, digest
from gitmem.redact import MASK, redact
from gitmem.redact.values import looks_chosen
from gitmem.text import one_line, overlaps, printable

SHORT_PROMPT = 20  # characters; people do repeat a prompt this short, such as "yes"


@dataclass
class TurnUpdate:
    """What the hooks and the transcript have newly reported of one turn. It is not yet redacted."""

    hooks: list[Activity] = field(default_factory=list)
    transcript: Activity | None = None

    @property
    def activities(self) -> list[Activity]:
        return [*self.hooks, *filter(None, [self.transcript])]


class Timeline:
    """One chat's turns while new events and a transcript are being fitted in. It changes the ledger too.

    A turn has a `generation` exactly when a hook has reported it. It is in `ledger.read` once a transcript has.
    """

    def __init__(
        self, chat: str, turns: list[Turn], ledger: Ledger, kept_out: set[str], earlier: Sequence[str] = ()
    ) -> None:
        """`turns` may be only the latest of a long chat, and `earlier` then has the keys of the rest.

        `kept_out` has the keys that the chat's notes, or a purge, say must never be stored.
        """
        self.chat = chat
        self.turns = turns
        self.ledger = ledger
        self.kept_out = kept_out
        self.updates: dict[str, TurnUpdate] = defaultdict(TurnUpdate)  # by turn key
        self.withdrawn: list[Turn] = []  # by this run, not by earlier ones
        # The keys of the turns that an earlier transcript had.
        self.read_earlier = {turn.key for turn in turns if turn.key in ledger.read}
        self._stored_keys = {turn.key for turn in turns}.union(earlier)
        self._last_number: dict[str, int] = {}  # by prompt hash, for the turns made in this run
        self._empty_prompt_hash = self.hash_prompt("")

    def hash_prompt(self, prompt: str) -> str:
        """Returns the first half of the key that a turn with this raw prompt has."""
        normal = normalize_prompt(prompt) if prompt else ""
        hashed = prompt_hash(self.chat, normal)
        masked = masked_prompt_hash(self.chat, normal)
        # Format 1 hashed every prompt as it was, and a key that it stored stays.
        return hashed if masked == hashed or f"{hashed}-1" in self._stored_keys | self.kept_out else masked

    def hash_transcript_prompt(self, entry: Activity) -> str:
        """Does the same for a transcript's entry. The ledger remembers the answer, since redacting is slow."""
        salted = digest(self.ledger.salt, entry.prompt)
        if salted not in self.ledger.prompt_hashes:
            self.ledger.prompt_hashes[salted] = self.hash_prompt(entry.prompt)
        return self.ledger.prompt_hashes[salted]

    def link_wording(self, entry: Activity, turn: Turn) -> None:
        """Records that the transcript words this turn's prompt as `entry` does, so later runs match it at once."""
        self.ledger.prompt_hashes[digest(self.ledger.salt, entry.prompt)] = prompt_hash_in(turn.key)

    def new_turn(self, hashed_prompt: str) -> Turn:
        """Makes an empty turn with the next free key. The caller puts it in `turns`."""
        number = self._last_number.get(hashed_prompt, 0) + 1
        while f"{hashed_prompt}-{number}" in self._stored_keys:
            number += 1
        self._last_number[hashed_prompt] = number
        return Turn(f"{hashed_prompt}-{number}", "")

    def lacks_prompt(self, turn: Turn) -> bool:
        """Whether the turn was made for work whose prompt no hook had reported."""
        return prompt_hash_in(turn.key) == self._empty_prompt_hash

    def update_of(self, turn: Turn) -> TurnUpdate:
        """Returns the turn's update or an empty one, without recording that it has one."""
        return self.updates.get(turn.key, TurnUpdate())

    def prompt_of(self, turn: Turn) -> str:
        """Returns the stored prompt, or else the one that a hook has just reported."""
        return turn.request or next((hook.prompt for hook in self.update_of(turn).hooks if hook.prompt), "")

    def steps_of(self, turn: Turn) -> list[Step]:
        """Returns the stored steps, and then those that hooks have just reported."""
        return [*turn.steps, *(step for hook in self.update_of(turn).hooks for step in hook.steps)]

    def fold(self, promptless: Turn, into: Turn) -> None:
        """Moves the work of a turn that lacks a prompt into the turn that has turned out to be its own."""
        into.steps += promptless.steps
        into.events += promptless.events
        into.generation = into.generation or promptless.generation
        into.ended = into.ended or promptless.ended
        self.updates[into.key].hooks += self.updates.pop(promptless.key, TurnUpdate()).hooks
        self.turns.remove(promptless)

    def withdraw(self, turn: Turn) -> None:
        """Hides a turn that the user took back. One that was kept out has nothing to hide."""
        if turn.key not in self.ledger.kept_out:
            turn.hidden = Undone.WITHDRAWN
            self.withdrawn.append(turn)
            self.ledger.read.pop(turn.key, None)


def normalize_prompt(prompt: str) -> str:
    """Returns a prompt as keys are made from it. It is redacted, or a key would confirm a guess at a secret."""
    return one_line(unicodedata.normalize("NFC", redact(printable(prompt))))


def prompt_hash(chat: str, normalized_prompt: str) -> str:
    """Returns the first half of a turn's key."""
    return digest(chat, normalized_prompt, length=10)


def masked_prompt_hash(chat: str, normalized_prompt: str) -> str:
    """Does the same, but hashes the mask in place of a prompt that is one odd word.

    That may be a password, which redaction knows only by the question before it. Its hash would confirm a guess.
    """
    is_odd_word = " " not in normalized_prompt and looks_chosen(normalized_prompt)
    return prompt_hash(chat, MASK if is_odd_word else normalized_prompt)


def prompt_hash_in(key: str) -> str:
    return key.partition("-")[0]


def hash_generation(editors_id: str) -> str:
    """Returns what `Turn.generation` stores of the id that an editor gave a prompt."""
    return digest(editors_id, length=8)


def hash_entry(ledger: Ledger, entry: Activity) -> str:
    """Returns a salted hash of a transcript's entry, which changes whenever the entry grows."""
    content = (part for step in entry.steps for part in (step.kind, step.text))
    return digest(ledger.salt, entry.prompt, *content, *entry.interjections)


def are_alike(one: str, other: str) -> bool:
    """Whether two prompts are largely the same, or differ only where a wrong encoding could have garbled one."""
    garbled = not (one + other).isascii() and _ascii_letters(one) == _ascii_letters(other)
    return bool(one) and (garbled or overlaps(one, other))


def _ascii_letters(text: str) -> str:
    return "".join(letter for letter in text if letter.isascii() and letter.isalnum())
