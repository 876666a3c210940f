"""Finding the turns that a fork or copy of a chat only repeats.

They must not count as said again, or a fork would bring back whatever was forgotten, replaced or purged since.
A copy always begins with the other chat's turns, so the question is how many of its first turns those are.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from gitmem.capture.timeline import (
    SHORT_PROMPT,
    masked_prompt_hash,
    normalize_prompt,
    prompt_hash,
    prompt_hash_in,
)
from gitmem.editors.events import Activity, Transcript
from gitmem.ledger import Ledger
from gitmem.model import Turn
from gitmem.store import layout
from gitmem.store.erasures import Erasure
from gitmem.store.store import Store
from gitmem.text import overlaps

# A hook and a transcript give one prompt slightly different times, and Cursor's has only the minute.
SAME_TIME = timedelta(minutes=2)
SAME_MOMENT = timedelta(seconds=5)  # too short to say a thing again in another project
UNIQUE_REPLY = 200  # characters; a model does not write so many twice by chance
LEADING_TURNS = 3  # tried in the search for the original, since the very first may have changed there
MOST_CANDIDATES = 20


@dataclass
class _Original:
    """A chat that the transcript may be a copy of."""

    chat: str
    is_related: bool  # an editor says that one is a fork of the other, or that both have the same parent
    turns: list[Turn] = field(default_factory=list)  # those that were kept out or erased have only a key


class Copies:
    """Compares one new transcript with the chats in `branches`. `scrubbed` gives a turn as it would be stored.

    A chat in the `other_branches` counts only if some of it was undone. Otherwise both projects may learn from it.
    """

    def __init__(
        self,
        store: Store,
        branches: list[str],
        other_branches: list[str],
        erased: Erasure,
        transcript: Transcript,
        scrubbed: Callable[[Activity], Turn],
    ) -> None:
        self._store = store
        self._branches = branches
        self._other_branches = other_branches
        self._erased = erased
        self._transcript = transcript
        self._scrub = scrubbed
        self._scrubbed: dict[int, Turn] = {}

    def find(self) -> tuple[int, str]:
        """Returns how many of the transcript's first turns repeat another chat, and its id unless it was purged."""
        shared = [(self._shared_with(original), original.chat) for original in self._candidates()]
        return max([(self._shared_with_purged(), ""), *(found for found in shared if found[0])])

    def _turn(self, at: int) -> Turn:
        """Returns the transcript's turn at this index as it would be stored."""
        if at not in self._scrubbed:
            self._scrubbed[at] = self._scrub(self._transcript.turns[at])
        return self._scrubbed[at]

    def _shared_with_purged(self) -> int:
        """Counts the first turns that repeat a purged chat, of which only the turns' fingerprints are left."""
        shared = 0
        for at in range(len(self._transcript.turns) if self._erased.fingerprints else 0):
            if at >= shared + LEADING_TURNS:
                break
            if self._turn(at).fingerprint in self._erased.fingerprints:
                shared = at + 1
        return shared

    def _candidates(self) -> Iterator[_Original]:
        """Yields the parent that the editor names, and the chats that have one of the transcript's first turns."""
        catalog, chat, parent = self._store.catalog, self._transcript.chat, self._transcript.forked_from
        if parent and parent != chat:  # it may be in another project
            ledger = Ledger.load(self._store.home, parent, even_if_lost=True)
            original = self._original(parent, [*self._branches, *ledger.branches])
            original.turns += [Turn(key, "") for key in ledger.kept_out]
            yield original
        leading = self._transcript.turns[:LEADING_TURNS]
        for branch in [*self._branches, *self._other_branches]:
            fingerprints = [self._turn(at).fingerprint for at in range(len(leading))]
            others = catalog.chats_with_turns(branch, fingerprints, MOST_CANDIDATES)
            if wordless := catalog.wordless_turns(branch):
                prompt = normalize_prompt(leading[0].prompt)
                others += [
                    other for other, key in wordless if prompt_hash_in(key) == prompt_hash(other, prompt)
                ]
            for original in (self._original(other, [branch]) for other in {*others} - {chat, parent}):
                if branch in self._branches or (
                    self._began_with(original) and self._has_undone(original, branch)
                ):
                    yield original

    def _began_with(self, original: _Original) -> bool:
        """Whether one of the first turns was said at the same moment in both chats."""
        return any(
            abs(datetime.fromisoformat(ours.said) - datetime.fromisoformat(theirs.said)) <= SAME_MOMENT
            for ours, theirs in zip(self._transcript.turns[:LEADING_TURNS], original.turns, strict=False)
            if ours.said and theirs.said
        )

    def _has_undone(self, original: _Original, branch: str) -> bool:
        """Whether a turn of the chat was hidden or kept out, or a memory from it no longer holds."""
        catalog = self._store.catalog
        return any(turn.hidden or not turn.request for turn in original.turns) or any(
            not entry.holds
            for each in (branch, layout.GLOBAL)
            for passage in catalog.passages(each, original.chat)
            for entry in catalog.with_id(each, passage.memory)
        )

    def _original(self, chat: str, branches: list[str]) -> _Original:
        family = {self._transcript.chat, self._transcript.forked_from} - {""}
        original = _Original(chat, is_related=chat in family)
        for note in filter(None, (self._store.catalog.note(branch, chat) for branch in set(branches))):
            original.is_related |= note.forked_from in family
            original.turns += [*note.turns, *(Turn(key, "") for key in note.kept_out)]
        return original

    def _shared_with(self, original: _Original) -> int:
        """Counts the first turns that `original` has too. Returns zero if the likeness may be chance."""
        by_prompt: dict[str, list[Turn]] = {}
        for turn in original.turns:
            for name in (prompt_hash_in(turn.key), turn.fingerprint):
                by_prompt.setdefault(name, []).append(turn)
        shared, is_certain = 0, original.is_related
        for at, activity in enumerate(self._transcript.turns):
            ours, normal = self._turn(at), normalize_prompt(activity.prompt)
            prompt, masked = prompt_hash(original.chat, normal), masked_prompt_hash(original.chat, normal)
            same_prompt = (
                by_prompt.get(ours.fingerprint or prompt) or by_prompt.get(prompt) or by_prompt.get(masked)
            )
            if not same_prompt:
                break
            # Asking the same again is how a fork often starts, so the answer must be the same too.
            if match := next((turn for turn in same_prompt if _has_same_answer(ours, turn)), None):
                same_prompt.remove(match)
                shared, is_certain = at + 1, is_certain or _is_same_turn(activity, ours, match)
        return shared if is_certain else 0


def _has_same_answer(ours: Turn, theirs: Turn) -> bool:
    return not theirs.reply or ours.reply == theirs.reply or overlaps(ours.reply, theirs.reply)


def _is_same_turn(activity: Activity, ours: Turn, theirs: Turn) -> bool:
    """Whether two turns with one prompt are one turn, and not the user saying the same thing in two chats."""
    are_dated = bool(activity.said and theirs.said)
    if (
        are_dated
        and abs(datetime.fromisoformat(activity.said) - datetime.fromisoformat(theirs.said)) > SAME_TIME
    ):
        return ours.fingerprint == theirs.fingerprint and len(ours.reply) >= UNIQUE_REPLY
    if theirs.fingerprint:
        return ours.fingerprint == theirs.fingerprint
    return are_dated or len(activity.prompt) > SHORT_PROMPT
