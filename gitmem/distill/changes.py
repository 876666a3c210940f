"""The one way to add a memory, whoever wrote it: the user, the agent, a distiller or an import.

A new memory is compared with those on its branch. If it repeats one, that one gains a source. It supersedes one only
if its writer named that one, or if the user plainly announced the change. Whatever else it may be at odds with, in
its own scope or the other, it disputes. `Memory.by` says who wrote it.
"""

from collections import defaultdict
from collections.abc import Collection, Sequence
from datetime import datetime, timedelta
from functools import cached_property
from typing import Literal

from gitmem.distill import closing_lines, extract
from gitmem.distill.same import is_same
from gitmem.model import (
    DROPS,
    MAX_STATEMENT,
    RULES_CONFIDENCE,
    TAKES_BACK,
    Memory,
    Note,
    Source,
    Turn,
    Undone,
    digest,
)
from gitmem.store import layout
from gitmem.store.catalog import Entry
from gitmem.store.store import Draft
from gitmem.terms import keywords
from gitmem.text import count, one_line, shorten, words

MOST_SOURCES = 50
MOST_COMPARED = 40
# The opening of a memory that only records the end of another.
RETIRED = "No longer holds: "
# A memory that is dropped within so many turns and so long of being said was said by mistake.
_TURNS_TO_TAKE_BACK, _TIME_TO_TAKE_BACK = 3, timedelta(hours=1)
_SHOWN = ("proven", "confirmed")
_OVERRULED_IMPORT = 0.5  # the confidence left to an imported statement that contradicts a surer memory


class Changes:
    """What one commit will do to a branch's memories. The caller holds the store's lock.

    `live` says that the new memories were said just now, and so are the last word whatever the clocks say.
    """

    def __init__(self, draft: Draft, live: bool = True) -> None:
        self.draft = draft
        self.live = live
        self.learned: list[Memory] = []
        self.reworded: list[Memory] = []
        self.confirmed: list[Memory] = []
        self.retired: list[Memory] = []
        self.disputed: list[Memory] = []
        self.finished_steps: list[str] = []
        self.gone: set[str] = set()  # ids of memories that the catalog still lists, but this draft has ended
        self._catalog = draft.store.catalog
        self._new_by_word: dict[str, list[Memory]] = defaultdict(list)  # the catalog does not have these yet

    def add(
        self, new: Memory, replaces: Sequence[Memory] = (), stated_with: Collection[str] = ()
    ) -> Memory | None:
        """Add a memory with one source, and return the memory that now says it: itself, or one that it repeats.

        `replaces` are the memories that the writer named. `stated_with` are the ids of sources that the writer
        holds true as well, so the new memory does not contradict them, nor repeat them if it has other words.
        None means that its id is taken.
        """
        repeated, contradicted = self._compare(new, {old.id for old in replaces}, stated_with)
        if repeated:
            self.confirm(repeated, new)
        elif self.draft.memory(new.id):
            return None
        else:
            self._insert(new)
        memory = repeated or new
        for old in replaces:
            self._overrule(memory, old, writer=new, is_guess=False)
        for old in contradicted if memory is new else []:
            if not any(source.id in stated_with for source in old.sources):
                is_plain = _announces_change(new, old) or _is_rewritten_line(new, old)
                self.contradict(new, old, is_guess=not is_plain)
        if memory is new and new.confidence >= RULES_CONFIDENCE and new.kind != "lesson":
            self._dispute_in_other_scope(new)
        return memory

    def repeated_by(self, new: Memory, ignored: Collection[str] = ()) -> Memory | None:
        """Return the memory on this branch that already says what the new one does."""
        return self._compare(new, ignored)[0]

    def ended_duplicates(self, text: str) -> list[Entry]:
        """Return the memories that said the same, and have since been superseded or undone."""
        mine = set(words(text))
        alike = (entry for entry, theirs in self._ended if 3 * len(mine & theirs) >= len(mine))
        return [entry for entry in alike if _relation(text, entry.text) == "same"]

    def has_ended(self, text: str, said: str) -> bool:
        """Whether what was `said` at this time has since been replaced, or removed by the user."""
        later = (self.draft.memory(entry.id) for entry in self.ended_duplicates(text) if entry.said >= said)
        return any(each and each.undone not in (Undone.RETRACTED, Undone.WITHDRAWN) for each in later)

    def confirm(self, memory: Memory, repeat: Memory) -> None:
        """Strengthen a memory with the source of one that repeats it."""
        (source,) = repeat.sources
        is_proven_again = repeat.evidence in _SHOWN and memory.id in self._catalog.doubts(self.draft.branch)
        if not (_adds_evidence(memory, repeat) or (is_proven_again and source not in memory.sources)):
            return
        memory.sources.append(source)
        memory.until = repeat.until or memory.until
        if repeat.by == "user":
            memory.by = "user"
        if source.speaker == "user" or repeat.evidence in _SHOWN:
            memory.confidence = max(memory.confidence, repeat.confidence)
        if repeat.confidence >= RULES_CONFIDENCE and (source.speaker == "user" or repeat.evidence in _SHOWN):
            self._settle(memory, source)
        self.draft.put(memory)
        if all(memory.id != other.id for other in self.learned + self.confirmed):
            self.confirmed.append(memory)

    def contradict(self, new: Memory, stored: Memory, is_guess: bool) -> None:
        """Settle which of two contradictory memories holds. As a rule, it is the one that was said later."""
        if is_guess and _said_together(new, stored):
            return
        if not self.live and new.last_said < stored.last_said:
            if _may_replace(stored, new) and (not is_guess or _announces_change(stored, new)):
                self.supersede(stored, new)
            elif stored.confidence >= RULES_CONFIDENCE:  # only the earlier saying is in doubt
                self._dispute(new, stored)
                stored.settles = sorted({*stored.settles, new.id})
                self.draft.put(stored)
        elif new.by == "import" and (stored.by != "import" or stored.is_vouched_for):
            # A file's date is only that of its last change, which is too little to overrule a chat.
            if _may_replace(new, stored):
                self._dispute(new, stored)
            else:
                new.confidence = min(new.confidence, _OVERRULED_IMPORT)
        else:
            is_protected = stored.pinned or (new.by == "model" and stored.edited)
            self._overrule(new, stored, writer=new, is_guess=is_guess or is_protected)

    def holds(self, memory_id: str) -> bool:
        """Whether a memory of this branch would hold after this draft."""
        memory = None if memory_id in self.gone else self.draft.memory(memory_id)
        status = self._catalog.statuses(self.draft.branch).get(memory_id)
        is_dropped = status == "forgotten" and memory_id in self._catalog.dropped(self.draft.branch)
        return (
            bool(memory and not memory.undone) and status not in ("superseded", "expired") and not is_dropped
        )

    def supersede(self, new: Memory, old: Memory) -> None:
        """Link the new memory to the old one and to all that it had superseded, whoever wrote them."""
        new.supersedes = sorted({*new.supersedes, old.id, *old.supersedes} - {new.id})
        self.draft.put(new)
        self.gone.add(old.id)

    def retire(self, old: Memory, by: Memory) -> None:
        """Supersede a stored memory, and list it as retired in the commit's message."""
        self.supersede(by, old)
        self.retired.append(old)

    def restate(self, old: Memory, by: Memory) -> None:
        """Retire a memory for one that says the same, which leaves its passages current."""
        by.restates = sorted({*by.restates, old.id, *old.restates})
        self.retire(old, by)

    def doubt(self, old: Memory, said: str, note: Note, turn: Turn, *, by_run: bool = False) -> None:
        """Put a memory in doubt with what the user `said` in a later turn or, `by_run`, with a command that failed.

        With nothing `said`, it is the agent that took the memory back.
        Call it on the project's changes even for a global memory, which is then in doubt in this project alone.
        Like all that a turn taught, the doubt goes if the turn is rewound or reverted. A second call does nothing.
        """
        if remark := self._remark(old, "doubts", said, note, turn, by_run):
            remark.disputes = [old.id]
            self.draft.put(remark)
            self.disputed.append(old)

    def drop(self, old: Memory, said: str, note: Note, turn: Turn, *, is_change: bool = False) -> None:
        """End a memory of this branch, with no successor, because the user `said` so. A pinned one is only doubted.

        It counts as forgotten for as long as the turn stands or, if the user told of a change, as superseded.
        """
        if old.pinned:
            self.doubt(old, said, note, turn)
        elif remark := self._remark(old, "ends", said, note, turn, by_run=False):
            self.retire(old, by=remark)
            if not is_change:
                remark.evidence = TAKES_BACK if was_mistake(old, note, turn) else DROPS
                remark.supersedes = [old.id]

    def _remark(
        self, old: Memory, does: str, said: str, note: Note, turn: Turn, by_run: bool
    ) -> Memory | None:
        """Return a new remark on a memory, or None if this turn has made it before."""
        name = digest(note.chat, turn.key, does, old.id)
        if self.draft.memory(name):
            return None
        # Its source has no quote, so that no distiller takes the passage for one that is already stored.
        source = Source(
            name, "user" if said and not by_run else "agent", turn.said, note.chat, turn.key, note.host
        )
        if not said:  # the agent's own words are not kept, since they may have been planted
            return Memory(name, "remark", "The agent took it back.", "agent", sources=[source])
        is_global = self.draft.branch == layout.GLOBAL  # which says nothing of the project
        text = "That no longer holds." if is_global else shorten(one_line(said), MAX_STATEMENT)
        return Memory(name, "remark", text, "user", evidence="failed" if by_run else "", sources=[source])

    def commit(self, chat: str, title: str) -> str | None:
        """Commit what distilling a chat changed, with a message that lists it. None if nothing changed."""
        lines = [
            *map(_learned_line, self.learned),
            *(f"Retire {memory.kind}: {memory.text}" for memory in self.retired),
            *(f"Dispute {memory.kind}: {memory.text}" for memory in self.disputed),
            *(f"Reword {memory.kind}: {memory.text}" for memory in self.reworded),
            *(f"Confirm {memory.kind}: {memory.text}" for memory in self.confirmed),
            *(f"Finish: {step}" for step in self.finished_steps),
        ]
        if not lines:
            return self.draft.commit(
                shorten(f"Note chat: {title or 'no prompt seen'}", 72), "note", chat=chat
            )
        more = f" (+{count(len(lines) - 1, 'more', 'more')})" if lines[1:] else ""
        subject = shorten(lines[0], 100 - len(more)) + more
        return self.draft.commit(subject, "distill", body=lines if subject != lines[0] else (), chat=chat)

    def _insert(self, new: Memory) -> None:
        self.draft.put(new)
        self.learned.append(new)
        for word in keywords(new.text) or words(new.text):
            self._new_by_word[word].append(new)

    def _overrule(self, memory: Memory, old: Memory, writer: Memory, is_guess: bool) -> None:
        """Let `memory` supersede or dispute an earlier one, with the authority of what was just written."""
        is_protected = old.pinned and writer.by != "user"
        if _may_replace(writer, old) and not (is_guess or is_protected):
            self.retire(old, by=memory)
        elif writer.confidence >= RULES_CONFIDENCE:
            self._dispute(memory, old)

    def _settle(self, memory: Memory, source: Source) -> None:
        """End the doubts about a memory that was said again. A rival stays in doubt, or goes if this one says so."""
        branches = [self.draft.branch, *self._other_scopes()]
        stored = (self._catalog.doubts(branch).get(memory.id) for branch in branches)
        drafted = (other.id for other in self.draft.memories if memory.id in other.disputes)
        for name in sorted({*memory.disputes, *drafted}.union(*(doubt.against for doubt in stored if doubt))):
            other = self.draft.memory(name)
            if other and not self.live and source.said < other.last_said:
                continue
            source.settles = [*source.settles, name]
            is_own_rival = other and name in memory.disputes and not other.pinned and source.speaker == "user"
            if other and is_own_rival and _was_meant_to_replace(memory, other):
                self.retire(other, by=memory)

    def _dispute_in_other_scope(self, new: Memory) -> None:
        """Link a project's memory to the global ones at odds with it, or a global one to those of every project."""
        for branch in self._other_scopes():
            for old in self._alike(branch, new.text):
                if old.kind != "lesson" and _relation(new.text, old.text) == "reverses":
                    new.disputes = sorted({*new.disputes, old.id})

    def _other_scopes(self) -> list[str]:
        if self.draft.branch != layout.GLOBAL:
            return [layout.GLOBAL]
        return [
            branch for branch in self.draft.store.repo.heads() if branch.startswith(layout.PROJECT_PREFIX)
        ]

    def _dispute(self, memory: Memory, old: Memory) -> None:
        memory.disputes = sorted({*memory.disputes, old.id})
        self.draft.put(memory)
        self.disputed.append(old)

    def _compare(
        self, new: Memory, ignored: Collection[str], stated_with: Collection[str] = ()
    ) -> tuple[Memory | None, list[Memory]]:
        """Return the memory that the new one repeats, if any, and those that it seems to contradict."""
        repeated: list[Memory] = []
        contradicted: list[Memory] = []
        for memory_id, text in self.candidates(new.text).items():
            relation = "unrelated" if memory_id in ignored else _relation(new.text, text)
            if relation == "unrelated" or not (memory := self.draft.memory(memory_id)):
                continue
            if relation == "reverses":  # a lesson names things without choosing them
                contradicted += [] if "lesson" in (new.kind, memory.kind) else [memory]
            elif is_same(new.text, text):
                repeated.insert(0, memory)
            elif any(source.id in stated_with for source in memory.sources):
                # Two items of one list share their lead-in, which makes them look more alike than they are.
                if set(words(new.text)) <= set(words(text)):
                    repeated.append(memory)
            elif new.by != "user":  # words that the user typed are never dropped for a paraphrase
                repeated.append(memory)
        return next(iter(repeated), None), contradicted

    def _alike(self, branch: str, text: str) -> list[Entry]:
        """Return the stored memories that share most with a text, or with its rivals and synonyms."""
        questions = filter(None, (text, extract.kindred_words(text)))
        found = (self._catalog.sharing_words(branch, question, MOST_COMPARED) for question in questions)
        return list(dict.fromkeys(entry for entries in found for entry in entries))

    def candidates(self, text: str) -> dict[str, str]:
        """Return the texts, by id, of the memories that hold and may say the same as a text, or the opposite."""
        found = {entry.id: entry.text for entry in self._alike(self.draft.branch, text)}
        text += f" {extract.kindred_words(text)}"
        rarest_first = sorted(
            (self._new_by_word[word] for word in sorted({*keywords(text), *words(text)})), key=len
        )
        new = {memory.id: memory.text for memories in rarest_first for memory in memories[-MOST_COMPARED:]}
        found |= dict(list(new.items())[:MOST_COMPARED])
        return {memory_id: other for memory_id, other in found.items() if memory_id not in self.gone}

    @cached_property
    def _ended(self) -> list[tuple[Entry, set[str]]]:
        entries = self._catalog.entries(self.draft.branch)
        return [(entry, set(words(entry.text))) for entry in entries if not entry.holds]


def was_mistake(old: Memory, note: Note, turn: Turn) -> bool:
    """Whether a turn drops what its chat had only just said, and chooses nothing in its place."""
    keys = [each.key for each in note.visible_turns]
    recent = keys[: keys.index(turn.key) + 1][-_TURNS_TO_TAKE_BACK - 1 :] if turn.key in keys else []
    if not (old.last_said and turn.said) or old.is_vouched_for:
        return False
    rivals = (line for line in closing_lines.in_turn(turn) if line.is_statement)
    return (
        all(source.chat == note.chat and source.turn in recent for source in old.standing_sources)
        and datetime.fromisoformat(turn.said) - datetime.fromisoformat(old.last_said) <= _TIME_TO_TAKE_BACK
        and not any(_relation(line.text, old.text) == "reverses" for line in rivals)
    )


def _learned_line(memory: Memory) -> str:
    """Return what a commit's message says of a new memory."""
    return f"{'Learn' if memory.confidence >= RULES_CONFIDENCE else 'Unsure'} {memory.kind}: {memory.text}"


def _relation(new: str, old: str) -> Literal["same", "reverses", "unrelated"]:
    if old.startswith(RETIRED):  # saying the retired thing again takes the retirement back
        return "reverses" if extract.relate(new, old.removeprefix(RETIRED)) == "same" else "unrelated"
    return extract.relate(new, old)


def _adds_evidence(memory: Memory, repeat: Memory) -> bool:
    """Whether a repeat strengthens a memory. An agent may only echo gitmem, and no passage counts twice."""
    (source,) = repeat.sources
    if repeat.by == "user":
        return True
    if repeat.by in ("agent", "model"):
        is_cited = any((other.chat, other.turn) == (source.chat, source.turn) for other in memory.sources)
        if is_cited or source.speaker != "user":
            return False
    return len(memory.sources) < MOST_SOURCES and all(other.id != source.id for other in memory.sources)


def _may_replace(new: Memory, old: Memory) -> bool:
    """Whether one memory may replace another. The agent's never replaces the user's, nor an unsure one any."""
    return (new.is_users or not old.is_users) and new.confidence >= RULES_CONFIDENCE


def _announces_change(new: Memory, old: Memory) -> bool:
    """Whether the user's own statement says that the old one has ended."""
    return new.is_users and (old.text.startswith(RETIRED) or extract.announces_change(new.text, old.text))


def _was_meant_to_replace(memory: Memory, rival: Memory) -> bool:
    """Whether a dispute is no guess: it is between two wordings of one memory, or its writer named the rival."""
    first = memory.sources[0]
    is_named = (
        first.found_by == "tool" and not memory.edited and _relation(memory.text, rival.text) == "unrelated"
    )
    return first.id != memory.id or is_named or _announces_change(memory, rival)


def _is_rewritten_line(new: Memory, old: Memory) -> bool:
    """Whether both were imported from one tool, whose files now have the new one in place of the old."""
    return new.by == old.by == "import" and {each.host for each in old.sources} == {new.sources[0].host}


def _said_together(one: Memory, other: Memory) -> bool:
    """Whether they come from one turn, whose author presumably meant both."""
    turns = {(source.chat, source.turn) for source in one.sources if source.chat}
    return any((source.chat, source.turn) in turns for source in other.sources)
