"""Choosing what to recall for a prompt from one project's index. The hook and `gitmem context` both call this."""

from gitmem.prompt import frame
from gitmem.prompt.excerpts import best_excerpts
from gitmem.prompt.lookup import Item, Lookup
from gitmem.prompt.relevance import Stretch, Subject, candidates, memory_fit
from gitmem.prompt.vocabulary import AMENDING
from gitmem.prompt.words import stems

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sqlite3 import Connection

    from gitmem.prompt.workspace import Workspace

IN_RULES = "already in the rules file"
GIVEN = "given earlier in this chat"
ELSEWHERE = "its code is not in this checkout"

_USUAL_ROOM = 1200 - frame.OVERHEAD  # more is taken only for a second chat on the same matter
_MOST_MEMORIES = 4
_MOST_CHATS = 5
_NEARLY_AS_GOOD = 0.8


class Verdict:
    def __init__(self, item: Item, given: bool, reason: str, text: str = "") -> None:
        self.id, self.kind, self.chat = item.id, item.kind, item.chat
        self.text = text or item.text
        self.given = given
        self.reason = reason


class Choice:
    """`lines` are for the agent, and `verdicts` say why."""

    def __init__(
        self, db: "Connection", prompt: str, withheld: dict[str, str], own_chat: str = "", room: int = 0
    ) -> None:
        """`withheld` has the ids that must not be given, each with the reason."""
        self.lines: list[str] = []
        self.verdicts: list[Verdict] = []
        self._lookup = Lookup(db, own_chat)
        self.heads = self._lookup.heads()
        self._own_chat = own_chat
        self._withheld = dict(withheld)
        self._whole = self._room = room or frame.MOST_RECALLED - frame.OVERHEAD
        self._told: list[str] = []
        self._subject = Subject(self._lookup, prompt)
        if any(term.spread and not term.word.common for term in self._subject.terms):
            self._choose()

    @property
    def ids(self) -> list[str]:
        return list(dict.fromkeys(verdict.id for verdict in self.verdicts if verdict.given))

    def _choose(self) -> None:
        memories, stretches = candidates(self._lookup, self._subject, _MOST_CHATS)
        for stretch in stretches:
            stretch.judge(self._subject)
        stretches.sort(key=lambda stretch: -stretch.fit)
        quoted = self._on_one_matter(stretches) if stretches and stretches[0].fit >= 1 else []
        self._offer_memories(memories, {stretch.chat for stretch in quoted})
        for stretch in quoted:
            self._quote(stretch, quoted)
        for stretch in stretches:
            if all(stretch.chat != other.chat for other in quoted):
                verdict = "another chat fits better" if stretch.fit >= 1 else "too loosely related"
                self._leave(stretch.anchor, f"{verdict}: {_because(stretch.fit, stretch.shared)}")

    def _offer_memories(self, memories: list[Item], quoted_chats: set[str]) -> None:
        fits = [(*memory_fit(memory, self._subject), memory) for memory in memories]
        fits.sort(key=lambda fit: (fit[0], fit[2].said), reverse=True)
        least = max(1, 0.6 * fits[0][0]) if fits else 1
        for rank, (fit, shared, memory) in enumerate(fits):
            if fit < least or rank >= _MOST_MEMORIES:
                verdict = "too loosely related" if fit < 1 else "other memories fit better"
                self._leave(memory, f"{verdict}: {_because(fit, shared)}")
            elif memory.status == "superseded":
                self._leave(memory, "superseded")
                if successor := self._lookup.successor(memory):
                    self._offer(successor, f"supersedes {memory.id[:8]}, which {_because(fit, shared)}")
            elif memory.chat in quoted_chats and memory.id not in self._withheld and len(quoted_chats) > 1:
                self._leave(memory, "its chat is quoted instead, in order of amendment")
            else:
                self._offer(memory, _because(fit, shared))

    def _offer(self, memory: Item, reason: str) -> None:
        if memory.chat and memory.chat == self._own_chat:
            return self._leave(memory, "from this chat")
        if memory.id in self._withheld:
            self._told.append(memory.text)
            return self._leave(memory, self._withheld[memory.id])
        if memory.text in self._told:
            return self._leave(memory, "another memory says the same")
        label = "dead end" if memory.evidence == "failed" else memory.kind
        label += "" if memory.status == "active" else f", {memory.status}"
        line = f"- [{memory.id[:8]}] {memory.said[:10] or 'undated'}, {label}: {_cut(frame.inert(memory.text), 600)}"
        if not self._add([line]):
            return self._leave(memory, "no room left")
        self._told.append(memory.text)
        self._withheld[memory.id] = "given above"
        return self.verdicts.append(Verdict(memory, True, reason))

    def _on_one_matter(self, stretches: list[Stretch]) -> list[Stretch]:
        """The best stretch and at most one more, which amends it, is amended by it or fits as well. Latest first.

        An amendment often shares few words with the prompt, so it is sought by the words of what it amends.
        """
        best = stretches[0]
        outcome = best_excerpts(best.items, self._subject.text, [], 500)
        matter = Subject(self._lookup, " ".join(excerpt.text for excerpt in outcome), most_terms=18)
        others = {stretch.chat: stretch for stretch in candidates(self._lookup, matter, 3)[1]}
        others |= {stretch.chat: stretch for stretch in stretches}
        kinship = {}
        for other in others.values():
            if other.chat != best.chat:
                other.judge(self._subject)
                alike = other.overlap(matter)[0] / (1 + 0.2 * matter.weight)
                if _amends(max(best, other, key=_recency)) and alike + other.fit >= 1.4 and alike >= 0.6:
                    kinship[other] = 1 + alike + other.fit
                elif other.fit >= max(1, _NEARLY_AS_GOOD * best.fit) or (alike >= 1.2 and other.fit >= 0.6):
                    kinship[other] = alike + other.fit
        second = sorted(kinship, key=kinship.__getitem__)[-1:]
        return sorted([best, *second], key=_recency, reverse=True)

    def _quote(self, stretch: Stretch, quoted: list[Stretch]) -> None:
        if any(self._withheld.get(item.id) == GIVEN for item in stretch.items):
            return self._leave(stretch.anchor, GIVEN)
        learned = self._lookup.memories_from(stretch.chat)
        absent = {memory.turn for memory in learned if self._withheld.get(memory.id) == ELSEWHERE}
        items = [item for item in stretch.items if item.turn not in absent and item.id not in self._withheld]
        told = self._told + [memory.text for memory in learned if memory.id in self._withheld]
        replaced = [memory for memory in learned if memory.status == "superseded"]
        for item in [*replaced, *(item for item in items if item.status == "superseded")][:3]:
            successor = self._lookup.successor(item)
            if successor and all(verdict.id != successor.id for verdict in self.verdicts):
                self._offer(successor, "supersedes part of a chat that fits")
        items = [item for item in items if not any(_repeats(item, memory) for memory in replaced)]
        heading = f"Chat of {stretch.said[:10] or 'unknown date'}"
        if stretch is not quoted[0]:
            heading += ", earlier; where they differ, the above holds"
        elif replaced:
            heading += ", partly superseded since"
        used = self._whole - self._room
        room = min(self._room, max(_USUAL_ROOM - used, 800)) - len(heading) - 2
        excerpts = best_excerpts(items, self._subject.text, told, room)
        lines = [
            f"- [{e.item.id[:8]}] {'user' if e.item.kind == 'prompt' else 'agent'}: {frame.inert(e.text)}"
            for e in excerpts
        ]
        if not lines or not self._add([heading + ":", *lines]):
            return self._leave(stretch.anchor, "its chat adds nothing current to what the agent has")
        fit = _because(stretch.fit, stretch.shared)
        reason = f"its chat {fit}" if stretch.fit >= 1 else "its chat is on the same matter as one that fits"
        self.verdicts += [Verdict(excerpt.item, True, reason, excerpt.text) for excerpt in excerpts]
        return None

    def _add(self, lines: list[str]) -> bool:
        size = sum(frame.size(line) + 1 for line in lines)
        if size > self._room:
            return False
        self._room -= size
        self.lines += lines
        return True

    def _leave(self, item: Item, reason: str) -> None:
        if all(verdict.id != item.id for verdict in self.verdicts):
            self.verdicts.append(Verdict(item, False, reason))


def withheld_in(workspaces: "list[Workspace]") -> dict[str, str]:
    withheld = {name: IN_RULES for workspace in workspaces for name in workspace.in_rules}
    return withheld | {name: ELSEWHERE for workspace in workspaces for name in workspace.left_out}


def _amends(stretch: Stretch) -> bool:
    """An amendment says so where it opens or where it ends."""
    said = [item.text for item in stretch.items if item.kind in ("prompt", "reply")]
    text = " ".join([*said[:1], *said[-3:]]).lower()
    return any(cue in text for cue in AMENDING)


def _recency(stretch: Stretch) -> tuple[str, bool, str]:
    """Chats imported together may bear one time, or times that mean nothing."""
    return stretch.said[:16], _amends(stretch), stretch.said


def _repeats(passage: Item, memory: Item) -> bool:
    stated = stems(memory.text, {})
    return len(stated & stems(passage.text, {})) >= 0.7 * len(stated)


def _because(fit: float, shared: list[str]) -> str:
    return f"fits {fit:.1f} where 1 is needed, by {', '.join(shared[:6]) or 'no word'}"


def _cut(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"
