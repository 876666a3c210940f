"""Fills batches with what is left to tidy: chats, latest first, then unsure memories, then pairs of memories.

The latest come first so that stopping early leaves nothing outdated, and so that an old chat is read with the later
memories in sight.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import dropwhile

from gitmem.distill import next_line, summary
from gitmem.distill.closing_lines import in_turn
from gitmem.distill.extract.exchange import exchanges
from gitmem.llm.context import tokens
from gitmem.model import MAX_STATEMENT, Note, Turn, digest
from gitmem.store.catalog import Entry
from gitmem.store.note_file import Heading
from gitmem.store.store import Store
from gitmem.text import shorten
from gitmem.tidy import progress
from gitmem.tidy.alike import Alike
from gitmem.tidy.batch import Batch, Shown
from gitmem.tidy.excerpt import excerpt
from gitmem.tidy.offered import Offered, is_protected

_MOST_RELATED, _MOST_UNDER_A_TURN = 6, 8
_UNSURE_TEXT = 220  # characters
_RELATED, _LOOK_ALIKE = 0.5, 0.6  # shares of terms


def size(text: str) -> int:
    """Return a text's size in tokens, erring high. A token is never more than three bytes."""
    return max(tokens(text), len(text.encode()) // 3) + 1


@dataclass
class _Piece:
    """Lines that go into a batch together."""

    lines: list[str] = field(default_factory=list)
    memories: list[Entry] = field(default_factory=list)
    leads: list[Entry] = field(default_factory=list)
    marks: list[str] = field(default_factory=list)
    turn: list[str] = field(default_factory=list)  # as in Shown.turns
    pair: list[str] = field(default_factory=list)  # as in Shown.pairs
    steps: dict[str, str] = field(default_factory=dict)  # as in Shown.steps

    @property
    def size(self) -> int:
        return sum(size(line) + 1 for line in self.lines) + 3


class Planner:
    """Plans one project's batches, each of at most `budget` tokens.

    `skipped` are batches to pass over, with the rest of their chats.
    """

    def __init__(
        self,
        store: Store,
        branch: str,
        budget: int,
        scrub: Callable[[str], str],
        skipped: Collection[Shown] = (),
    ) -> None:
        self._catalog, self._branch, self._budget, self._scrub = store.catalog, branch, budget, scrub
        self._done = progress.read(store, branch).union(*(shown.marks for shown in skipped))
        self._skipped_chats = {chat for shown in skipped for chat in shown.chats}
        self._offered = Offered(store.catalog, branch)
        holding = [each for each in self._offered.entries if each.holds]
        self._here = {entry.id: entry for entry in holding if entry.branch == branch}
        self._trusted = Alike(entry for entry in holding if not entry.unsure)

    def batches(self) -> Iterator[Batch]:
        """Yield the batches, as they would be if no answer changed anything."""
        batch, room = Batch(Shown(self._branch)), self._budget
        for pieces, chats_left in self._groups():
            if batch.lines and sum(piece.size for piece in pieces) > room:  # a chat is best read whole
                yield replace(batch, chats_after=chats_left)
                batch, room = Batch(Shown(self._branch)), self._budget
            for piece in pieces:
                _add(batch, piece)
                room -= piece.size
                self._done.update(piece.marks)
        if batch.lines:
            yield batch

    def _groups(self) -> Iterator[tuple[list[_Piece], int]]:
        """Yield groups of pieces that each fit in a batch, with the number of chats that are still to be read."""
        headings = self._catalog.chats(self._branch)
        chats = [each for each in headings if each.updated and progress.of_chat(each) not in self._done]
        for at, heading in enumerate(chats):
            if heading.chat not in self._skipped_chats and (
                note := self._catalog.note(self._branch, heading.chat)
            ):
                yield from ((part, len(chats) - at) for part in self._parts(heading, note))
        if not self._skipped_chats:  # or their leads would be judged without their turns
            yield from (([piece], 0) for piece in self._unsure())
        yield from (([piece], 0) for piece in self._pairs())

    # Chats

    def _parts(self, heading: Heading, note: Note) -> Iterator[list[_Piece]]:
        """Yield a chat whole or, if it is too long for one batch, in parts."""
        part: list[_Piece] = []
        room = 0
        for turn, piece, earlier in self._turns(note):
            if part and piece.size > room:
                yield self._with_related(part)
                part = []
            if not part:
                context = self._fitted([f"  {line}" for line in earlier()], self._budget // 8)
                title = f"Chat of {turn.said[:10] or 'no date'}{', continued after:' if context else ''}"
                part = [_Piece(["", title, *context])]
                room = self._budget * 7 // 8 - part[0].size  # the rest is for related memories
            part.append(piece)
            room -= piece.size
        yield [*self._with_related(part), _Piece(marks=[progress.of_chat(heading)])]

    def _turns(self, note: Note) -> Iterator[tuple[Turn, _Piece, Callable[[], list[str]]]]:
        """Yield each turn that is due, with its piece and a way to get the excerpt of the turn before it."""
        turns = self._offered.turns(note)
        taught = self._taught(note)
        due = [at for at, turn in enumerate(turns) if progress.of_turn(turn.key) not in self._done]
        # Once its agent was writing closing lines, only what is unsure needs a second look.
        written = {turn.key for turn in dropwhile(lambda turn: not in_turn(turn), note.visible_turns)}
        due = [
            at for at in due if turns[at].key not in written or any(e.unsure for e in taught[turns[at].key])
        ]
        scrubbed: dict[str, Turn] = {}

        def lines_of(at: int) -> list[str]:
            first = max(at - 2, 0)
            near = turns[first : at + 2]
            scrubbed.update({turn.key: self._scrubbed(turn) for turn in near if turn.key not in scrubbed})
            this, *after = exchanges([scrubbed[turn.key] for turn in near])[at - first :]
            return excerpt(
                this, next(iter(after), None), lambda text: self._offered.is_undone(text, turns[at])
            )

        for at in due:
            turn = turns[at]
            step = [f"next step: {self._scrub(note.next_step)}"] * (
                at == due[-1] and self._is_guess(note, turn)
            )
            piece = self._piece_of(note, turn, lines_of(at) + step, taught[turn.key][:_MOST_UNDER_A_TURN])
            piece.steps = {note.chat: digest(note.next_step)} if step else {}
            yield turn, piece, partial(lines_of, at - 1) if at else list

    def _is_guess(self, note: Note, turn: Turn) -> bool:
        """Whether a chat has an open step that neither its agent nor the user wrote, and that may be shown."""
        if not note.next_step or self._offered.is_undone(note.next_step, turn):
            return False
        return not (next_line.is_written(note.visible_turns) or summary.was_edited(note))

    def _taught(self, note: Note) -> dict[str, list[Entry]]:
        taught: dict[str, list[Entry]] = defaultdict(list)
        for passage in self._catalog.passages(self._branch, note.chat):
            entry = self._here.get(passage.memory)
            if entry and not passage.undone and entry not in taught[passage.turn]:
                taught[passage.turn].append(entry)
        return taught

    def _scrubbed(self, turn: Turn) -> Turn:
        """Redact a turn again, since a secret may have come to light after it was stored."""
        said = [step for step in turn.steps if step.kind in ("say", "run")]
        # These are only compared, and never shown.
        others = [step for step in turn.steps if step.kind not in ("say", "run")]
        steps = [replace(step, text=self._scrub(step.text)) for step in said]
        return replace(turn, prompt=self._scrub(turn.prompt), steps=steps + others)

    def _piece_of(self, note: Note, turn: Turn, said: list[str], taught: list[Entry]) -> _Piece:
        leads = [entry for entry in taught if self._is_lead(entry)]
        lines = [*said, *(self._line("lead" if entry in leads else "memory", entry) for entry in taught)]
        marks = [progress.of_turn(turn.key), *(progress.of_memory(entry.id) for entry in taught)]
        lines = self._fitted([f"  {line}" for line in lines], self._budget * 5 // 8)
        return _Piece(lines, taught, leads, marks, [note.chat, turn.key, turn.fingerprint] if lines else [])

    def _with_related(self, part: list[_Piece]) -> list[_Piece]:
        """Add the stored memories that a chat's turns may repeat or overrule, or be overruled by."""
        under = {entry for piece in part for entry in piece.memories}
        found = [self._trusted.within(" ".join(piece.lines), _RELATED) for piece in part if piece.turn]
        best = [entry for rank in range(3) for each in found for entry in each[rank : rank + 1]]
        related = _Piece()
        for entry in list(dict.fromkeys(entry for entry in best if entry not in under))[:_MOST_RELATED]:
            line = self._line("From another turn: memory", entry)
            if related.size + size(line) + 8 <= self._budget // 8:
                related.lines.append(line)
                related.memories.append(entry)
        return [*part, related] if found else [replace(piece, lines=[]) for piece in part]

    # Memories

    def _unsure(self) -> Iterator[_Piece]:
        """Yield the unsure memories that were not shown under a turn."""
        for entry in sorted(self._here.values(), key=lambda entry: (entry.said, entry.id), reverse=True):
            mark = progress.of_memory(entry.id)
            if entry.unsure and mark not in self._done and self._is_lead(entry):
                line = self._line("With no turn to write it up from: lead", entry)
                yield _Piece(self._fitted(["", line], self._budget // 2), [entry], [entry], [mark])

    def _pairs(self) -> Iterator[_Piece]:
        """Yield the doubts and disputes, and then each trusted memory with the one that is most like it."""
        for name, doubt in sorted(self._catalog.doubts(self._branch).items()):
            for other in (
                entry for each in doubt.against for entry in self._catalog.with_id(self._branch, each)
            ):
                if name in self._here:
                    yield from self._pair("at odds", self._here[name], other)
        for entry in sorted(each for each in self._here.values() if not each.unsure):
            alike = (
                each for each in self._trusted.like(entry.text, _LOOK_ALIKE) if each.branch == self._branch
            )
            if nearest := next((each for each in alike if each.id != entry.id), None):
                yield from self._pair("alike", entry, nearest)

    def _pair(self, why: str, one: Entry, other: Entry) -> Iterator[_Piece]:
        """Yield two memories, or a memory and a remark on it, unless they are done or only the user can choose."""
        mark = progress.of_pair(one, other)
        both = sorted((one, other), key=lambda entry: (entry.kind == "remark", entry.said, entry.id))
        memories = [entry for entry in both if entry.kind != "remark"]
        if mark in self._done or all(map(self._is_users, memories)):
            return
        lines = [self._line("  memory", entry) for entry in memories]
        if other.kind == "remark":
            how = " this failed" if other.evidence == "failed" else " the user said" * (other.by == "user")
            lines = ["A doubt:", *lines, f"  later{how}: {self._scrub(other.text)}"]
        else:
            lines = [f"A pair, {why}, earlier first:", *lines]
        fitted = self._fitted(["", *lines], self._budget // 2)
        yield _Piece(fitted, memories, marks=[mark], pair=[entry.id for entry in both])

    def _is_lead(self, entry: Entry) -> bool:
        """Whether it is unsure, or rests only on how the language rules read one turn."""
        return (entry.unsure or (entry.by == "rules" and entry.strength == 1)) and not self._is_users(entry)

    def _is_users(self, entry: Entry) -> bool:
        memory = self._catalog.memory(entry.branch, entry.id)
        return memory is None or is_protected(memory)

    def _line(self, name: str, entry: Entry) -> str:
        remarks = [entry.said[:10]] if not name.startswith("lead") else []
        remarks += ["unsure"] if entry.unsure else []
        remarks += ["the user's own, not to be changed"] if self._is_users(entry) else []
        about = f" ({', '.join(filter(None, remarks))})" if any(remarks) else ""
        longest = _UNSURE_TEXT if entry.unsure and name == "lead" else MAX_STATEMENT  # its turn has the rest
        return f"{name} {entry.id[:8]}{about}: {shorten(self._scrub(entry.text), longest)}"

    @staticmethod
    def _fitted(lines: list[str], room: int) -> list[str]:
        """Shorten the longest lines until all fit, which only a small model's batch needs."""
        longest = max(map(len, lines), default=0)
        while _Piece(lines).size > room and longest > 20:
            longest = longest * 4 // 5
            lines = [shorten(line, longest) for line in lines]
        return lines


def _add(batch: Batch, piece: _Piece) -> None:
    shown = batch.shown
    if piece.turn:
        label = f"T{len(shown.turns) + 1}"
        shown.turns[label] = piece.turn
        batch.lines.append(label)
    batch.lines += piece.lines
    shown.memories |= {entry.id: digest(entry.text) for entry in piece.memories}
    shown.leads += [entry.id for entry in piece.leads]
    shown.rest += [entry.id for entry in piece.leads if entry.unsure and piece.turn]
    shown.pairs += [piece.pair] if piece.pair else []
    shown.steps |= piece.steps
    shown.marks += piece.marks
