"""Chooses what to recall for a prompt from one project's index. The hook and `gitmem context` both use this.

In order, while there is room: memories that fit, excerpts from the chat that fits best (and from one more on the
same subject), and pointers to docs and commits. `relevance` judges the fit, and `excerpts` picks what to quote.
"""

from sqlite3 import Connection

from gitmem.index.bm25 import CHECKOUT_WORDS, Bm25
from gitmem.recall import frame
from gitmem.recall.cues import AMENDING
from gitmem.recall.excerpts import Excerpt, best_excerpts
from gitmem.recall.lookup import Lookup, RecallItem
from gitmem.recall.relevance import Subject, Window, best_first, candidates, memory_fit
from gitmem.rules.saved import ELSEWHERE
from gitmem.terms import keywords

GIVEN = "given earlier in this chat"

# Rooms are in characters.
_USUAL_ROOM = 1140 - frame.OVERHEAD  # more is taken only for a second chat
_CHAT_ROOM = 830  # for each chat that is quoted, at least
_PASSAGES_BEFORE, _PASSAGES_AFTER = 10, 40  # the outcome may come long after the words that matched
_MOST_MEMORIES = 4
_MOST_CANDIDATES = 5  # chats, and also docs and commits
_MOST_CITED = 2
_NEARLY_AS_GOOD = 0.8  # of the best fit
_FIT_BESIDE_MEMORY = 1.2  # what a doc or a commit needs when memory has already answered
_CITED_HEADING = "In this repository, if you want to read them (titles are their authors' words):"


class Verdict:
    """Whether one candidate was given to the agent, and why."""

    def __init__(self, item: RecallItem, given: bool, reason: str, text: str = "") -> None:
        self.id, self.kind, self.chat = item.id, item.kind, item.chat
        self.text = text or item.text
        self.given = given
        self.reason = reason


class Choice:
    """What is recalled for one prompt: `lines` for the agent, and `verdicts` that explain them to the user.

    `withheld` has the ids that must not be given, each with the reason. `folder` is the workspace.
    """

    def __init__(
        self,
        db: Connection,
        prompt: str,
        withheld: dict[str, str],
        own_chat: str = "",
        room: int = 0,
        folder: str = "",
    ) -> None:
        self.lines: list[str] = []
        self.verdicts: list[Verdict] = []
        self._lookup = Lookup(db, own_chat)
        self.heads = self._lookup.heads()
        self._own_chat = own_chat
        self._withheld = withheld
        self._room = room or frame.MOST_RECALLED - frame.OVERHEAD
        self._known: list[str] = []  # texts that the agent has, from these lines or from the rules
        self._quotable: dict[Window, list[RecallItem]] = {}
        self._subject = Subject(self._lookup, prompt)
        if self._subject.is_known:
            self._add_memories_and_chats()
        if self._subject.terms and Bm25(db, CHECKOUT_WORDS).size:
            self._add_citations(db, folder)

    @property
    def ids(self) -> list[str]:
        """The ids of what is given."""
        return list(dict.fromkeys(verdict.id for verdict in self.verdicts if verdict.given))

    def _add_memories_and_chats(self) -> None:
        memories, windows = candidates(self._lookup, self._subject, _MOST_CANDIDATES)
        windows = best_first(windows, self._subject)
        quoted = self._chats_to_quote(windows) if windows and windows[0].fit >= 1 else []
        quoted_chats = {window.chat for window in quoted}
        self._add_memories(memories, quoted_chats)
        if quoted:
            self._quote_chats(quoted, windows[0])
        for window in windows:
            if window.chat not in quoted_chats:
                self._reject_by_fit(window.best, window.fit, window.shared, "another chat fits better")

    # Memories

    def _add_memories(self, memories: list[RecallItem], quoted_chats: set[str]) -> None:
        fits = [(*memory_fit(memory, self._subject), memory) for memory in memories]
        fits.sort(key=lambda fit: (fit[0], fit[2].said), reverse=True)
        least = max(1, 0.6 * fits[0][0]) if fits else 1
        for rank, (fit, shared, memory) in enumerate(fits):
            if fit < least or rank >= _MOST_MEMORIES:
                self._reject_by_fit(memory, fit, shared, "other memories fit better")
            elif memory.status == "superseded":
                self._reject(memory, "superseded")
                if successor := self._lookup.successor(memory):
                    self._add_memory(successor, f"supersedes {memory.id[:8]}, which {_explain(fit, shared)}")
            elif memory.chat in quoted_chats and memory.id not in self._withheld and len(quoted_chats) > 1:
                self._reject(memory, "its chat is quoted instead, in order of amendment")
            elif _is_repeated_by(memory, self._subject.text):
                self._reject(memory, "the prompt says the same")
            else:
                self._add_memory(memory, _explain(fit, shared))

    def _add_memory(self, memory: RecallItem, reason: str) -> None:
        if memory.id in self.ids:
            return
        label = "dead end" if memory.evidence == "failed" else memory.kind
        label += "" if memory.status == "active" else f", {memory.status}"
        line = f"- [{memory.id[:8]}] {memory.said[:10] or 'undated'}, {label}: {frame.inert(memory.text)}"
        if memory.chat and memory.chat == self._own_chat:
            self._reject(memory, "from this chat")
        elif memory.id in self._withheld:
            self._known.append(memory.text)
            self._reject(memory, self._withheld[memory.id])
        elif memory.text in self._known:
            self._reject(memory, "another memory says the same")
        elif self._add_lines([line]):
            self._known.append(memory.text)
            self.verdicts.append(Verdict(memory, True, reason))
        else:
            self._reject(memory, "no room left")

    # Chats

    def _chats_to_quote(self, windows: list[Window]) -> list[Window]:
        """Return the best window and at most one more that may amend it, is amended by it or fits as well.

        The later comes first. A chat that changes an outcome need not say so, and often shares few words with
        the prompt. So any later chat that has the words of the best chat's outcome may amend it.
        """
        best = windows[0]
        excerpts = best_excerpts(self._passages_around(best), self._subject.text, [], 700)
        outcome = Subject(self._lookup, " ".join(excerpt.text for excerpt in excerpts), most_terms=24)
        others = {window.chat: window for window in candidates(self._lookup, outcome, 4)[1]}
        others |= {window.chat: window for window in windows}
        del others[best.chat]
        scores = {}
        for other in others.values():
            if other not in windows:
                other.judge(self._subject)
            likeness = other.overlap(outcome)[0] / (1 + 0.2 * outcome.weight)
            may_amend = _recency(other) > _recency(best) or _amends(best)
            if may_amend and likeness >= 0.9 and likeness + other.fit >= 1.5:
                scores[other] = 1 + likeness + other.fit
            elif other.fit >= max(1, _NEARLY_AS_GOOD * best.fit) or (likeness >= 1.1 and other.fit >= 0.7):
                scores[other] = likeness + other.fit
        second = sorted(scores, key=scores.__getitem__)[-1:]
        return sorted([best, *second], key=_recency, reverse=True)

    def _quote_chats(self, quoted: list[Window], best: Window) -> None:
        if any(self._withheld.get(i.id) == GIVEN for window in quoted for i in self._passages_around(window)):
            for window in quoted:
                self._reject(window.best, GIVEN)
            return
        spare = max(_USUAL_ROOM - _CHAT_ROOM - sum(len(line) + 1 for line in self.lines), 0)
        rooms = [_CHAT_ROOM + (spare if window is best else 0) for window in quoted]
        found = [self._excerpts(window, room) for window, room in zip(quoted, rooms, strict=True)]
        # An earlier chat is never quoted without the one that amends it, even if the rules have the amendment.
        if found[1:] and found[1] and not found[0] and _amends(quoted[0]):
            found[0] = self._excerpts(quoted[0], rooms[0], may_repeat=True)
            found[1] = found[1] if found[0] else []
        follows_later_chat = False
        for window, excerpts in zip(quoted, found, strict=True):
            follows_later_chat = self._quote(window, excerpts, follows_later_chat)

    def _excerpts(self, window: Window, room: int, may_repeat: bool = False) -> list[Excerpt]:
        """Choose what to quote, leaving out turns about code that is elsewhere, and what was superseded."""
        learned = self._lookup.memories_from(window.chat)
        elsewhere = {memory.turn for memory in learned if self._withheld.get(memory.id) == ELSEWHERE}
        replaced = [keywords(memory.text) for memory in learned if memory.status == "superseded"]
        items = [
            item
            for item in self._passages_around(window)
            if item.turn not in elsewhere
            and (item.status != "superseded" or self._will_give_successor(item))
            and not any(len(old & keywords(item.text)) >= 0.7 * len(old) for old in replaced)
        ]
        known = self._known + [memory.text for memory in learned if memory.id in self._withheld]
        return best_excerpts(items, self._subject.text, [] if may_repeat else known, room)

    def _quote(self, window: Window, excerpts: list[Excerpt], follows_later_chat: bool) -> bool:
        """Add one chat's excerpts, after any memory that supersedes part of it. Return whether any fitted."""
        replaced = [item for item in self._passages_around(window) if item.status == "superseded"]
        for item in {item.successor: item for item in replaced}.values():
            if successor := self._relevant_successor(item):
                self._add_memory(successor, "supersedes part of a chat that fits")
        heading = f"Chat of {window.said[:10] or 'unknown date'}"
        heading += ", partly superseded since" if replaced else ""
        heading += ", earlier; where they differ, the above holds:" if follows_later_chat else ":"
        while excerpts and not self._add_lines([heading, *map(_quotation, excerpts)]):
            excerpts = excerpts[1:]
        if not excerpts:
            self._reject(window.best, "its chat settles nothing that the agent lacks")
        fit = _explain(window.fit, window.shared)
        reason = f"its chat {fit}" if window.fit >= 1 else "its chat is on the same matter as one that fits"
        self.verdicts += [Verdict(excerpt.item, True, reason, excerpt.text) for excerpt in excerpts]
        return bool(excerpts)

    def _relevant_successor(self, item: RecallItem) -> RecallItem | None:
        successor = self._lookup.successor(item)
        return successor if successor and keywords(successor.text) & keywords(self._subject.text) else None

    def _will_give_successor(self, item: RecallItem) -> bool:
        successor = self._relevant_successor(item)
        return successor is not None and successor.id not in self._withheld

    def _passages_around(self, window: Window) -> list[RecallItem]:
        if window not in self._quotable:
            at = window.best.position
            self._quotable[window] = self._lookup.passages(
                window.chat, at - _PASSAGES_BEFORE, at + _PASSAGES_AFTER
            )
        return self._quotable[window]

    # Docs and commits

    def _add_citations(self, db: Connection, folder: str) -> None:
        from gitmem.recall.citations import Citations

        citations = Citations(db, folder)
        found = citations.bearing_on(self._subject.text)[:_MOST_CANDIDATES]
        least = max(_FIT_BESIDE_MEMORY if self.lines else 1, _NEARLY_AS_GOOD * found[0].fit) if found else 1
        # Two sections of a decision record point to the same decision, and then the better fit stays.
        chosen = {each.item.id: each for each in found[:_MOST_CITED][::-1] if each.fit >= least}
        heading = [_CITED_HEADING]
        for citation in sorted(chosen.values(), key=lambda each: (each.item.said, each.fit), reverse=True):
            item, pointer = citation.item, frame.inert(citation.pointer())
            said = keywords(f"{citation.title} {citation.body}")
            if item.id in self._withheld:
                self._reject(item, self._withheld[item.id])
            elif pointer in self._known or any(
                len(keywords(t) & said) >= 0.7 * len(said) for t in self._known
            ):
                self._reject(item, "the agent is told the same already")
            elif not citations.is_current(citation):
                self._reject(item, "the checkout has changed since")
            elif self._add_lines([*heading, f"- [{item.id[:8]}] {pointer}"]):
                self.verdicts.append(Verdict(item, True, _explain(citation.fit, citation.shared), pointer))
                self._known.append(pointer)
                heading = []
            else:
                self._reject(item, "no room left")
        for citation in found:
            self._reject_by_fit(citation.item, citation.fit, citation.shared, "something else fits better")

    # Lines and verdicts

    def _add_lines(self, lines: list[str]) -> bool:
        """Add all of them if there is room, and return whether there was."""
        size = sum(frame.size(line) + 1 for line in lines)
        if size > self._room:
            return False
        self._room -= size
        self.lines += lines
        return True

    def _reject(self, item: RecallItem, reason: str) -> None:
        """Record why an item is not given, unless it has a verdict already."""
        if all(verdict.id != item.id for verdict in self.verdicts):
            self.verdicts.append(Verdict(item, False, reason))

    def _reject_by_fit(self, item: RecallItem, fit: float, shared: list[str], if_it_fits: str) -> None:
        self._reject(item, f"{if_it_fits if fit >= 1 else 'too loosely related'}: {_explain(fit, shared)}")


def _amends(window: Window) -> bool:
    """Whether a chat says, where it opens or where it ends, that it changes an earlier outcome."""
    said = [item.text for item in window.items if item.kind in ("prompt", "reply")]
    text = " ".join([*said[:1], *said[-3:]]).lower()
    return any(cue in text for cue in AMENDING)


def _recency(window: Window) -> tuple[str, bool, str]:
    """A sort key. Chats imported together may have the same minute, and then one that amends is the later."""
    return window.said[:16], _amends(window), window.said


def _quotation(excerpt: Excerpt) -> str:
    return f"- [{excerpt.item.id[:8]}] {'user' if excerpt.by_user else 'agent'}: {frame.inert(excerpt.text)}"


def _is_repeated_by(memory: RecallItem, prompt: str) -> bool:
    """Whether the prompt already says it. Never for a short memory, which may answer in the question's words."""
    stated = keywords(memory.text)
    return len(stated) > 12 and len(stated & keywords(prompt)) >= 0.5 * len(stated)


def _explain(fit: float, shared: list[str]) -> str:
    return f"fits {int(fit * 10) / 10} where 1 is needed, by {', '.join(shared[:6]) or 'no word'}"
