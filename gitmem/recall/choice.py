"""Chooses what to recall for a prompt from one project's index. The hook and `gitmem context` both use this.

In order, while there is room: memories (found by `memories`), excerpts from at most two chats (`chats` and
`excerpts`), and pointers to docs and commits (`citations`).
"""

from sqlite3 import Connection

from gitmem.constants import TEAM_ID
from gitmem.index.bm25 import CHECKOUT_WORDS, Bm25
from gitmem.recall import frame
from gitmem.recall.cues import UNFINISHED
from gitmem.recall.lookup import Lookup, RecallItem
from gitmem.recall.memories import Match, best_memories
from gitmem.recall.relevance import NEARLY_AS_GOOD, Subject, shortened
from gitmem.rules.saved import ELSEWHERE, in_doubt
from gitmem.terms import keywords

TYPE_CHECKING = False  # importing `typing` would slow the prompt hook
if TYPE_CHECKING:
    from collections.abc import Sequence

    from gitmem.recall.chats import Window
    from gitmem.recall.excerpts import Excerpt

GIVEN = "given earlier in this chat"

# Rooms are in characters.
_USUAL_ROOM = 1140 - frame.OVERHEAD  # more is taken only for a second chat
_CHAT_ROOM = 830  # for each chat that is quoted, at least
_MOST_MEMORIES = 3
_RUNNER_UP = 0.57  # of the best fit
_MOST_JUDGED_CITATIONS, _MOST_CITED = 5, 2
_FIT_BESIDE_MEMORY = 1.2  # what a doc or a commit needs when memory has already answered
_CITED_HEADING = "In this repository, if you want to read them (titles are their authors' words):"


class Verdict:
    """Whether one candidate was given to the agent, and why.

    `reason` may name words of the prompt. `why` is the reason without any, and so may be stored.
    """

    def __init__(self, item: RecallItem, given: bool, why: str, detail: str = "", text: str = "") -> None:
        self.id, self.kind, self.chat = item.id, item.kind, item.chat
        self.text = text or item.text
        self.given = given
        self.why = why
        self.reason = f"{why}: {detail}" if detail else why


class Choice:
    """What is recalled for one prompt: `lines` for the agent, and `verdicts` that explain them to the user.

    `withheld` has the ids that must not be given, each with the reason. `folder` is the workspace. `bound` has
    the ids of the memories of the files that come with the prompt, best first.
    """

    def __init__(
        self,
        db: Connection,
        prompt: str,
        withheld: dict[str, str],
        own_chat: str = "",
        room: int = 0,
        folder: str = "",
        bound: "Sequence[str]" = (),
    ) -> None:
        self.lines: list[str] = []
        self.verdicts: list[Verdict] = []
        self._lookup = Lookup(db, own_chat)
        self.heads = self._lookup.heads()
        self._own_chat = own_chat
        self._withheld = withheld
        self._room = room or frame.MOST_RECALLED - frame.OVERHEAD
        self._known: list[str] = []  # texts that the agent has, from these lines or from the rules
        self._prompt = prompt = shortened(prompt)
        self._asked = keywords(prompt)
        if not self._asked:
            self._add_bound(bound)
            return
        quoted, passed_over = self._find_chats()
        self._add_memories(best_memories(db, prompt), quoted)
        self._add_bound(bound)
        if quoted:
            self._quote_chats(quoted)
        for window in passed_over:
            self._reject_by_fit(window.best, window.fit, _shares(window.shared), "another chat fits better")
        if Bm25(db, CHECKOUT_WORDS).size:
            self._add_citations(db, folder)

    @property
    def ids(self) -> list[str]:
        """The ids of what is given."""
        return list(self.whys)

    @property
    def whys(self) -> dict[str, str]:
        """For the id of each thing that is given, a few plain words on why, none of them from a chat."""
        return {verdict.id: verdict.why for verdict in self.verdicts if verdict.given}

    # Memories

    def _add_memories(self, matches: list[Match], quoted: "list[Window]") -> None:
        """Give the memories that fit. The best is often not the one that is needed, so runners-up come with it."""
        for match in matches:
            memory, shares = match.memory, _shares(match.words, match.related)
            is_close = match.fit >= _RUNNER_UP * matches[0].fit and len(self.ids) < _MOST_MEMORIES
            if not is_close or (match.fit < 1 and (memory.is_unsure or not self.ids)):
                self._reject_by_fit(memory, match.fit, shares, "other memories fit better")
            elif memory.status == "superseded":
                self._reject(memory, "replaced by a later memory")
                if successor := self._lookup.successor(memory):
                    self._add_memory(successor, "it replaced a memory that bears on the prompt", shares)
            elif memory.id not in self._withheld and _is_spoken_for(memory, quoted):
                self._reject(memory, "its chat is quoted instead")
            elif len(stated := keywords(memory.text)) > 12 and len(stated & self._asked) >= 0.5 * len(stated):
                # A shorter one may answer in the question's words.
                self._reject(memory, "the prompt says the same")
            else:
                self._add_memory(
                    memory,
                    "it bears on the prompt" if match.fit >= 1 else "it may bear on the prompt",
                    shares,
                )

    def _add_bound(self, bound: "Sequence[str]") -> None:
        """Give the first few memories of the prompt's files. The rest come when the agent reads them."""
        before = len(self.lines)
        for name in bound:
            if name not in self._withheld and len(self.lines) - before < _MOST_MEMORIES:
                for memory in self._lookup.where("id = ? AND position < 0 LIMIT 1", name):
                    self._add_memory(memory, "it is about a file that the prompt names or attaches")

    def _add_memory(self, memory: RecallItem, why: str, detail: str = "") -> None:
        if memory.id in self.ids:
            return
        if memory.chat and memory.chat == self._own_chat:
            self._reject(memory, "from this chat")
        elif memory.id in self._withheld:
            self._known.append(memory.text)
            self._reject(memory, self._withheld[memory.id])
        elif memory.status not in ("active", "disputed"):
            self._reject(memory, "no longer holds")
        elif memory.is_unsure and any(cue in memory.text.lower() for cue in UNFINISHED):
            self._reject(memory, "tells of unfinished work, which may be done by now")
        elif memory.text in self._known:
            self._reject(memory, "another memory says the same")
        elif self._add_lines([_statement(memory)]):
            self._known.append(memory.text)
            self.verdicts = [verdict for verdict in self.verdicts if verdict.id != memory.id]
            self.verdicts.append(Verdict(memory, True, why, detail))
        else:
            self._reject(memory, "no room left")

    # Chats

    def _find_chats(self) -> "tuple[list[Window], list[Window]]":
        """Return the windows to quote, the later first, and the other candidates."""
        if not self._lookup.has_chats():
            return [], []
        from gitmem.recall import chats

        subject = Subject(self._lookup, self._prompt)
        windows = chats.best_windows(self._lookup, subject)
        quoted = chats.to_quote(self._lookup, subject, windows)
        return quoted, [window for window in windows if window not in quoted]

    def _quote_chats(self, quoted: "list[Window]") -> None:
        if any(self._withheld.get(item.id) == GIVEN for window in quoted for item in window.quotable):
            for window in quoted:
                self._reject(window.best, GIVEN)
            return
        best = max(quoted, key=lambda window: window.fit)
        self._add_learned(best, quoted)
        spare = max(_USUAL_ROOM - _CHAT_ROOM - sum(len(line) + 1 for line in self.lines), 0)
        later, *earlier = quoted
        rooms = {window: _CHAT_ROOM + (spare if window is best else 0) for window in quoted}
        found = self._excerpts(later, rooms[later])
        # An earlier chat is never quoted without the one that amends it, even if the rules have the amendment.
        if earlier and not found and later.amends:
            found = self._excerpts(later, rooms[later], may_repeat=True)
        is_quoted = self._quote(later, found, follows_later_chat=False)
        for window in earlier:
            since = [excerpt.text for excerpt in found]
            excerpts = self._excerpts(window, rooms[window], since) if is_quoted or not later.amends else []
            self._quote(window, excerpts, is_quoted)

    def _add_learned(self, window: "Window", quoted: "list[Window]") -> None:
        """Give what the best turn's reply taught. The chat has words that those memories lack."""
        turn = window.best.turn
        replies = " ".join(item.text for item in window.items if item.turn == turn and item.kind == "reply")
        for memory in self._lookup.memories_from(window.chat):
            if (
                (memory.turn, memory.status, memory.is_unsure) == (turn, "active", False)
                and len(keywords(memory.text) & (keywords(replies) | self._asked)) >= 2
                and len(self.ids) <= _MOST_MEMORIES
                and not _is_spoken_for(memory, quoted)
            ):
                self._add_memory(memory, "it was learned in a chat about the same thing")

    def _excerpts(
        self, window: "Window", room: int, since: "Sequence[str]" = (), may_repeat: bool = False
    ) -> "list[Excerpt]":
        """Choose what to quote, leaving out turns about code that is elsewhere, and what is superseded or disputed."""
        from gitmem.recall.excerpts import best_excerpts

        learned = self._lookup.memories_from(window.chat)
        elsewhere = {memory.turn for memory in learned if self._withheld.get(memory.id) == ELSEWHERE}
        # A doubt about an unsure memory is a guess about a guess. It holds back its own turn, and no other.
        ended = (m for m in learned if m.status != "active" and not (m.is_unsure and m.status == "disputed"))
        replaced = [keywords(memory.text) for memory in ended]
        items = [
            item
            for item in window.quotable
            if item.turn not in elsewhere
            and item.status != "disputed"
            and (item.status != "superseded" or self._will_give_successor(item))
            and not any(len(old & keywords(item.text)) >= 0.7 * len(old) for old in replaced)
        ]
        known = [] if may_repeat else self._known + [m.text for m in learned if m.id in self._withheld]
        noted = [memory.text for memory in learned if memory.is_unsure]
        return best_excerpts(items, self._prompt, room, known, [*window.later_prompts, *since], noted)

    def _quote(self, window: "Window", excerpts: "list[Excerpt]", follows_later_chat: bool) -> bool:
        """Add one chat's excerpts, after any memory that supersedes part of it. Return whether any fitted."""
        replaced = [item for item in window.quotable if item.status == "superseded"]
        for item in {item.successor: item for item in replaced}.values():
            if successor := self._relevant_successor(item):
                self._add_memory(successor, "it replaced part of a chat about the same thing")
        heading = f"Chat of {window.said[:10] or 'unknown date'}"
        heading += ", partly superseded since" if replaced else ""
        heading += ", earlier; where they differ, the above holds:" if follows_later_chat else ":"
        while excerpts and not self._add_lines([heading, *map(_quotation, excerpts)]):
            excerpts = excerpts[1:]
        if not excerpts:
            self._reject(window.best, "its chat settles nothing that the agent lacks")
        why = (
            "its chat is about the same thing" if window.fit >= 1 else "its chat returns to the same outcome"
        )
        detail = _shares(window.shared) if window.fit >= 1 else ""
        self.verdicts += [Verdict(excerpt.item, True, why, detail, excerpt.text) for excerpt in excerpts]
        return bool(excerpts)

    def _relevant_successor(self, item: RecallItem) -> RecallItem | None:
        successor = self._lookup.successor(item)
        return successor if successor and keywords(successor.text) & self._asked else None

    def _will_give_successor(self, item: RecallItem) -> bool:
        successor = self._relevant_successor(item)
        return successor is not None and successor.id not in self._withheld

    # Docs and commits

    def _add_citations(self, db: Connection, folder: str) -> None:
        from gitmem.recall.citations import Citations

        citations = Citations(db, folder)
        found = citations.bearing_on(self._prompt)[:_MOST_JUDGED_CITATIONS]
        least = max(_FIT_BESIDE_MEMORY if self.lines else 1, NEARLY_AS_GOOD * found[0].fit) if found else 1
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
                self.verdicts.append(
                    Verdict(item, True, "it bears on the prompt", _shares(citation.shared), pointer)
                )
                self._known.append(pointer)
                heading = []
            else:
                self._reject(item, "no room left")
        for citation in found:
            self._reject_by_fit(
                citation.item, citation.fit, _shares(citation.shared), "something else fits better"
            )

    # Lines and verdicts

    def _add_lines(self, lines: list[str]) -> bool:
        """Add all of them if there is room, and return whether there was."""
        size = sum(frame.size(line) + 1 for line in lines)
        if size > self._room:
            return False
        self._room -= size
        self.lines += lines
        return True

    def _reject(self, item: RecallItem, why: str, detail: str = "") -> None:
        """Record why an item is not given, unless it has a verdict already."""
        if all(verdict.id != item.id for verdict in self.verdicts):
            self.verdicts.append(Verdict(item, False, why, detail))

    def _reject_by_fit(self, item: RecallItem, fit: float, shares: str, if_it_fits: str) -> None:
        if fit >= 1:
            self._reject(item, if_it_fits, shares)
        else:
            self._reject(
                item,
                "unsure, and too loosely related" if item.is_unsure else "too loosely related",
                shares.replace(" ", " only ", 1),
            )


def _is_spoken_for(memory: RecallItem, quoted: "list[Window]") -> bool:
    """Whether its chat is quoted and says it better: it is only a remark there, or a later chat amends that chat."""
    if memory.is_unsure:
        return any(memory.chat == window.chat for window in quoted)
    return len(quoted) > 1 and memory.chat == quoted[1].chat and quoted[0].amends


def _statement(memory: RecallItem) -> str:
    """Return a trusted memory as a line that stands. An unsure one is only something that was once said."""
    date, text = memory.said[:10], frame.inert(memory.text)
    doubt = in_doubt(frame.inert(memory.doubt))
    if memory.is_unsure:
        return f'- [{memory.id[:8]}] Said {f"on {date}" if date else "once"}, not confirmed: "{text}"{doubt}'
    label = "dead end" if memory.evidence == "failed" else memory.kind
    label = f"the team's {label}, from this repository" if memory.id.startswith(TEAM_ID) else label
    return f"- [{memory.id[:8]}] {date or 'undated'}, {label}: {text}{doubt}"


def _quotation(excerpt: "Excerpt") -> str:
    return f"- [{excerpt.item.id[:8]}] {'user' if excerpt.by_user else 'agent'}: {frame.inert(excerpt.text)}"


def _shares(words: list[str], related: "Sequence[str]" = ()) -> str:
    """Say what a candidate has in common with the prompt, as in "shares the words invoice, font"."""
    parts = [f"the word{'s' * (len(words) > 1)} {', '.join(words[:6])}"] if words else []
    parts += [f"the topic of {', '.join(related[:3])}"] if related else []
    return f"shares {' and '.join(parts) or 'a hint of its subject'}"
