"""Deciding which turn each hook event and each part of a transcript belongs to.

Hooks and transcripts overlap, repeat and arrive out of order, and a transcript loses turns to compaction and
to edited prompts. Nothing is stored here: the result is the raw material that is new for each turn.
"""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from difflib import SequenceMatcher

from gitmem.editors.events import Activity, Event, Transcript
from gitmem.ledger import Ledger
from gitmem.model import Step, Turn, Undone, digest
from gitmem.redact import MASK, redact
from gitmem.redact.values import looks_chosen
from gitmem.text import one_line, overlaps, printable

MAX_ALIGNED = 1500  # aligning is quadratic at worst; past this many turns on a side, only the latest are
SHORT_PROMPT = 20  # such as "yes", which people do repeat


@dataclass
class News:
    hooks: list[Activity] = field(default_factory=list)
    transcript: Activity | None = None

    @property
    def activities(self) -> list[Activity]:
        return [*self.hooks, *filter(None, [self.transcript])]


def stored_form(prompt: str) -> str:
    """A prompt as its turn's key is made from it: redacted, or a key would confirm a guess at a password in it."""
    return one_line(unicodedata.normalize("NFC", redact(printable(prompt))))


def prompt_hash(chat: str, stored_prompt: str) -> str:
    """The first half of a turn's key. The second counts the times that the chat has had this prompt."""
    return digest(chat, stored_prompt, length=10)


def stem_of(key: str) -> str:
    return key.partition("-")[0]


class Timeline:
    def __init__(
        self, chat: str, turns: list[Turn], ledger: Ledger, kept_out: set[str], earlier: Sequence[str] = ()
    ) -> None:
        """`turns` may be only the latest of a long chat, and `earlier` then has the keys of the rest."""
        self.chat = chat
        self.turns = turns
        self.news: dict[str, News] = defaultdict(News)
        self.withdrawn: list[Turn] = []
        self._ledger = ledger
        self._kept_out = kept_out
        self._keys = {turn.key for turn in turns}.union(earlier)
        self._occurrences: dict[str, int] = {}
        self._counted = {event for turn in turns for event in turn.events}
        self._current = next(
            (turn for turn in reversed(turns) if turn.generation), turns[-1] if turns else None
        )
        self._previous = ""
        self._read_before = {turn.key for turn in turns if turn.key in ledger.read}

    def add_event(self, event: Event, delivery: str, withhold: bool) -> None:
        """`delivery` is unique to this spooled copy of the event."""
        generation = digest(event.generation, length=8) if event.generation else ""
        repeated, self._previous = event.identity == self._previous, event.identity
        # Without a generation, equal payloads in two turns are two events.
        mark = (event.identity if generation else digest(delivery))[:8]
        if mark in self._counted:
            self._current = next(turn for turn in reversed(self.turns) if mark in turn.events)
            return
        if event.kind == "prompt":
            turn: Turn | None = self._turn_for_prompt(event.activity, generation)
        else:
            turn = self._turn_for_work(generation, may_start=bool(event.activity.steps) and not withhold)
        if event.kind == "compact" and self.turns:
            self._ledger.compacted = self.turns[-1].key
        if turn is None:
            return
        if withhold and not (event.kind == "end" and turn.ended):
            self._ledger.sealed[turn.key] = turn.generation
        if turn.key in self._ledger.sealed or turn.hidden or repeated:
            return
        if event.kind == "prompt" or event.activity.steps or event.activity.interjections:
            turn.events.append(mark)
            self._counted.add(mark)
        turn.said = turn.said or event.activity.said
        self.news[turn.key].hooks.append(event.activity)

    def add_transcript(
        self, transcript: Transcript, undated: str, withhold: Callable[[Activity], bool], as_of: str = ""
    ) -> None:
        """`as_of` is the last time in a copy, such as an export, which may be stale, partial or reworded."""
        heard = transcript.turns
        self._withdraw_rewound(transcript)
        standing = [turn for turn in self.turns if turn.hidden != Undone.WITHDRAWN]
        prompted = [turn for turn in standing if stem_of(turn.key) != self._stem("")]
        stems = [self._heard_stem(activity) for activity in heard]
        paired = _aligned([stem_of(turn.key) for turn in prompted], stems)
        matched = {at: prompted[index] for at, index in paired.items()}
        self._pair_reworded(prompted, heard, matched, is_copy=bool(as_of))
        replaced = _after_last_match(prompted, matched) if as_of else []
        if any(turn.said > as_of for turn in replaced):  # the user went back, and the copy has the old ending
            heard, stems, replaced = heard[: max(matched) + 1], stems[: max(matched) + 1], []
        echoes = self._echoes(prompted, heard, stems, matched)
        gone = {stem_of(turn.key) for turn in self.turns if turn.hidden == Undone.WITHDRAWN}
        gone -= set(
            map(self._heard_stem, transcript.rewound)
        )  # it knows of the rewind, so these are said anew
        fresh: dict[str, list[Turn]] = defaultdict(list)  # by the key of the turn that they follow
        previous, in_transcript = "", []
        for at, activity in enumerate(heard):
            turn = matched.get(at)
            if turn:
                previous = turn.key
            elif at in echoes:
                continue
            elif stems[at] in gone:
                continue  # an old copy of the transcript does not bring a withdrawn turn back
            else:
                turn = self._new_turn(stems[at])
                turn.said = activity.said or undated
                fresh[previous].append(turn)
                if withhold(activity) or turn.key in self._kept_out:
                    self._ledger.sealed[turn.key] = ""
            in_transcript.append(turn)
            self._hear(turn, replace(activity, prompt="") if as_of and turn.request else activity)
        if not (transcript.is_append_only or transcript.damaged_lines or transcript.is_incomplete):
            if not as_of:
                self._withdraw_replaced(prompted, in_transcript, heard)
            elif replaced:
                self._withdraw_replaced([matched[max(matched)], *replaced], in_transcript, heard)
        self._insert(fresh, in_transcript)
        self._adopt_promptless(in_transcript)

    def _turn_for_prompt(self, activity: Activity, generation: str) -> Turn:
        stem = self._stem(activity.prompt)
        current = self._current
        if current and stem_of(current.key) == stem and current.generation == (generation or "-"):
            return current
        after = self.turns.index(current) + 1 if current and current.generation else 0
        ahead = (
            t for t in self.turns[after:] if stem_of(t.key) == stem and not t.generation and not t.hidden
        )
        turn = next(ahead, None)  # the transcript got there first
        if turn is None:
            turn = self._new_turn(stem)
            self.turns.append(turn)
        turn.generation = generation or "-"
        for early in [t for t in self.turns if self._is_promptless(t) and t.generation == generation]:
            self._fold(early, turn)
        self._current = turn
        return turn

    def _turn_for_work(self, generation: str, may_start: bool) -> Turn | None:
        current = self._current
        if generation:
            known = (
                turn for turn in (current, *reversed(self.turns)) if turn and turn.generation == generation
            )
            if turn := next(known, None):
                return turn
        if current and not (self._has_ended(current) and (generation or not current.generation)):
            return current
        if not may_start:
            return None
        self._current = self._new_turn(self._stem(""))
        self._current.generation = generation
        self.turns.append(self._current)
        return self._current

    def _has_ended(self, turn: Turn) -> bool:
        news = self.news.get(turn.key, News())
        return bool(turn.ended) or any(activity.ended for activity in news.hooks)

    def _new_turn(self, stem: str) -> Turn:
        occurrence = self._occurrences.get(stem, 0) + 1
        while f"{stem}-{occurrence}" in self._keys:
            occurrence += 1
        self._occurrences[stem] = occurrence
        return Turn(f"{stem}-{occurrence}", "")

    def _stem(self, prompt: str) -> str:
        stored = stored_form(prompt) if prompt else ""
        stem = prompt_hash(self.chat, stored)
        # A lone password is known for one only by the question before it. Format 1 did make a key from it.
        if " " not in stored and looks_chosen(stored) and f"{stem}-1" not in self._keys | self._kept_out:
            return prompt_hash(self.chat, MASK)
        return stem

    def _heard_stem(self, activity: Activity) -> str:
        known = digest(self._ledger.salt, activity.prompt)
        if known not in self._ledger.stems:
            self._ledger.stems[known] = self._stem(activity.prompt)
        return self._ledger.stems[known]

    def _hear(self, turn: Turn, activity: Activity) -> None:
        as_read = digest_of(self._ledger, activity)
        changed = self._ledger.read.get(turn.key) != as_read or not turn.request
        self._ledger.read[turn.key] = as_read
        if changed and not turn.hidden and turn.key not in self._ledger.sealed:
            self.news[turn.key].transcript = activity

    def _prompt_of(self, turn: Turn) -> str:
        news = self.news.get(turn.key, News())
        return turn.request or next((activity.prompt for activity in news.hooks if activity.prompt), "")

    def _pair_reworded(
        self, known: list[Turn], heard: list[Activity], matched: dict[int, Turn], is_copy: bool
    ) -> None:
        """A hook's prompt may differ from the transcript's: garbled, or with a mention or command expanded."""
        taken = {turn.key for turn in matched.values()}
        position = {turn.key: at for at, turn in enumerate(known)}
        following = 0
        for at, activity in enumerate(heard):
            turn = matched.get(at) or (known[following] if following < len(known) else None)
            if turn and at not in matched:
                is_open = is_copy or (turn.generation and turn.key not in self._ledger.read)
                unconfirmed = is_open and turn.key not in taken
                sealed = turn.key in self._ledger.sealed and (matched or at == len(heard) - 1)
                if not (unconfirmed and (sealed or _alike(self._prompt_of(turn), activity.prompt))):
                    continue
                matched[at] = turn
                self._ledger.stems[digest(self._ledger.salt, activity.prompt)] = stem_of(turn.key)
            if turn:
                following = position[turn.key] + 1

    def _echoes(
        self, known: list[Turn], heard: list[Activity], stems: list[str], matched: dict[int, Turn]
    ) -> set[int]:
        """Compaction repeats a prompt in the transcript. Had the user said it again, a hook would have told."""
        hooked = {stem_of(turn.key) for turn in known if turn.generation}
        return {
            at
            for at, stem in enumerate(stems)
            if at not in matched
            and stem in hooked
            and (self._ledger.compacted or len(heard[at].prompt) > SHORT_PROMPT)
        }

    def _withdraw(self, turn: Turn) -> None:
        if turn.key not in self._ledger.sealed:
            turn.hidden = Undone.WITHDRAWN
            self.withdrawn.append(turn)
            self._ledger.read.pop(turn.key, None)

    def _withdraw_rewound(self, transcript: Transcript) -> None:
        """Withdraws the turns that the transcript itself says were rewound or rolled back."""
        if not transcript.rewound:
            return
        still_said = Counter(map(self._heard_stem, transcript.turns))
        by_stem: dict[str, list[Turn]] = defaultdict(list)
        for turn in self.turns:
            by_stem[stem_of(turn.key)].append(turn)
        for activity in transcript.rewound:
            stem, as_read = self._heard_stem(activity), digest_of(self._ledger, activity)
            standing = [turn for turn in by_stem[stem] if turn.hidden != Undone.WITHDRAWN]
            generation = digest(activity.id, length=8) if activity.id else None
            same = [turn for turn in by_stem[stem] if turn.generation == generation]
            # Without an id, a prompt that was sent again after the rewind has one turn too many.
            if not same and as_read not in self._ledger.rewound and len(standing) > still_said[stem]:
                same = [turn for turn in standing if self._ledger.read.get(turn.key) == as_read] or standing
            if same and same[0].hidden != Undone.WITHDRAWN:
                self._withdraw(same[0])
        self._ledger.rewound = sorted(
            {*self._ledger.rewound, *(digest_of(self._ledger, turn) for turn in transcript.rewound)}
        )

    def _withdraw_replaced(self, known: list[Turn], present: list[Turn], heard: list[Activity]) -> None:
        """Infers a rewind in a transcript that the editor rewrites: its last turns gave way to a new one.

        Anything else is no evidence. Compaction drops a chat's beginning, a transcript that lags has nothing
        newer, and lost lines leave a hole before turns that were already there.
        """
        here = {turn.key for turn in present}
        keys = [turn.key for turn in known]
        if not present or here.issuperset(keys):
            return
        latest = present[-1].key
        end = keys.index(latest) if latest in keys else len(keys)
        if latest in self._read_before:
            return
        kept = [at for at, key in enumerate(keys[:end]) if key in here]
        start = max((at for at in kept if keys[at] in self._read_before), default=kept[0] if kept else end)
        if not kept and not self._ledger.compacted and len(heard) == 1 and keys[0] not in here:
            first_prompt_edited = _alike(self._prompt_of(known[0]), heard[0].prompt)
            live_and_new = (
                bool(present[0].generation) and present[0].key in self.news and not present[0].request
            )
            start = 0 if first_prompt_edited or (live_and_new and keys[0] in self._ledger.read) else start
        if self._ledger.compacted in keys:
            start = max(start, keys.index(self._ledger.compacted) + 1)
        # A prompt that a hook gave just now may simply not be in the transcript yet.
        missing = [
            turn
            for turn in known[start:end]
            if turn.key not in here
            and (latest in keys or turn.key in self._ledger.read or not turn.generation)
        ]
        if not any(self._has_work_in(turn, known[start:end]) for turn in missing[:1]):
            for turn in missing:
                self._withdraw(turn)

    def _has_work_in(self, missing: Turn, others: list[Turn]) -> bool:
        """When only a prompt's line is lost, the work that answered it seems to belong to the turn before."""
        work = {one_line(step.text) for step in self._steps_of(missing)}
        for turn in others:
            if heard := self.news.get(turn.key, News()).transcript:
                own = Counter(one_line(step.text) for step in self._steps_of(turn))
                if work.intersection(Counter(one_line(step.text) for step in heard.steps) - own):
                    return True
                if turn.key in self._read_before and len(heard.steps) > len(turn.steps):
                    return True  # stored steps are shortened, so their texts may differ
        return False

    def _steps_of(self, turn: Turn) -> list[Step]:
        """What is stored of a turn's work, and what hooks have just reported."""
        return [*turn.steps, *(step for hook in self.news.get(turn.key, News()).hooks for step in hook.steps)]

    def _insert(self, fresh: dict[str, list[Turn]], present: list[Turn]) -> None:
        """New turns follow the turn that they follow in the transcript, and whatever was withdrawn after it."""
        here = {turn.key for turn in present}
        leading = fresh.pop("", [])
        ordered: list[Turn] = []
        for turn in self.turns:
            if turn.key in here or (
                turn.key not in self._ledger.read and turn.generation and not turn.hidden
            ):
                ordered += leading
                leading = fresh.get(turn.key, [])
            ordered.append(turn)
        self.turns = ordered + leading

    def _is_promptless(self, turn: Turn) -> bool:
        return stem_of(turn.key) == self._stem("") and not turn.hidden

    def _adopt_promptless(self, present: list[Turn]) -> None:
        """Work whose prompt no hook reported, as in `cursor-agent -p`, joins its turn in the transcript."""
        promptless = self._stem("")
        unclaimed = [turn for turn in present if not turn.generation and turn.key in self.news]
        for early in [turn for turn in self.turns if stem_of(turn.key) == promptless and not turn.hidden]:
            first = next((step.text for step in self._steps_of(early) if step.kind == "run"), None)
            homes = [
                t
                for t in unclaimed
                if any(s.text == first for a in self.news[t.key].activities for s in a.steps)
            ]
            if home := next(iter(homes), None) or next(reversed(unclaimed), None):
                self._fold(early, home)
                unclaimed.remove(home)

    def _fold(self, early: Turn, into: Turn) -> None:
        into.steps += early.steps
        into.events += early.events
        into.generation = into.generation or early.generation
        into.ended = into.ended or early.ended
        self.news[into.key].hooks += self.news.pop(early.key, News()).hooks
        self.turns.remove(early)


def _aligned(known: list[str], heard: list[str]) -> dict[int, int]:
    """For each heard prompt that is known, its index there."""
    same = next((at for at, pair in enumerate(zip(known, heard, strict=False)) if pair[0] != pair[1]), None)
    same = min(len(known), len(heard)) if same is None else same
    paired = {at: at for at in range(same)}
    # Backwards, because after compaction a repeated "yes" is the latest one.
    matcher = SequenceMatcher(None, known[same:][::-1][:MAX_ALIGNED], heard[same:][::-1][:MAX_ALIGNED], False)
    for in_known, in_heard, size in matcher.get_matching_blocks():
        paired |= {len(heard) - 1 - in_heard - step: len(known) - 1 - in_known - step for step in range(size)}
    return paired


def _after_last_match(known: list[Turn], matched: dict[int, Turn]) -> list[Turn]:
    last = matched[max(matched)] if matched else None
    return next((known[at + 1 :] for at, turn in enumerate(known) if turn is last), [])


def _alike(one: str, other: str) -> bool:
    garbled = not (one + other).isascii() and _ascii_letters(one) == _ascii_letters(other)
    return bool(one) and (garbled or overlaps(one, other))


def _ascii_letters(text: str) -> str:
    return re.sub("[^A-Za-z0-9]", "", text)


def digest_of(ledger: Ledger, turn: Activity) -> str:
    """Return a salted hash that changes whenever the transcript has more to say of this turn."""
    content = (part for step in turn.steps for part in (step.kind, step.text))
    return digest(ledger.salt, turn.prompt, *content, *turn.interjections)
