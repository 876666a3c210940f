"""Choosing what to recall for a prompt from one project's index. The hook and `gitmem context` both call this."""

from gitmem.recall import frame
from gitmem.recall.excerpts import Excerpt, best_excerpts
from gitmem.recall.lookup import Item, Lookup
from gitmem.recall.relevance import Stretch, Subject, best_first, candidates, memory_fit
from gitmem.recall.vocabulary import AMENDING, PLAINLY_AMENDING
from gitmem.recall.words import stems
from gitmem.rules.saved import ELSEWHERE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sqlite3 import Connection

GIVEN = "given earlier in this chat"

_USUAL_ROOM = 1160 - frame.OVERHEAD  # more is taken only for a second chat on the same matter
_LEAST_ROOM = 830
_HEADING_ROOM = 20
_PASSAGES_BEFORE, _PASSAGES_AFTER = 10, 40
_MOST_MEMORIES = 4
_MOST_CHATS = 5
_NEARLY_AS_GOOD = 0.8
_MOST_CITED = 2
_CITED_HEADING = "In this repository, if you want to read them (titles are their authors' words):"
_BESIDE_MEMORY = 1.2  # the fit that a doc or a commit needs when memory has already answered


class Verdict:
    def __init__(self, item: Item, given: bool, reason: str, text: str = "") -> None:
        self.id, self.kind, self.chat = item.id, item.kind, item.chat
        self.text = text or item.text
        self.given = given
        self.reason = reason


class Choice:
    """`lines` are for the agent, and `verdicts` say why."""

    def __init__(
        self,
        db: "Connection",
        prompt: str,
        withheld: dict[str, str],
        own_chat: str = "",
        room: int = 0,
        folder: str = "",
    ) -> None:
        """`withheld` has the ids that must not be given, each with the reason. `folder` is the workspace."""
        self.lines: list[str] = []
        self.verdicts: list[Verdict] = []
        self._lookup = Lookup(db, own_chat)
        self.heads = self._lookup.heads()
        self._own_chat = own_chat
        self._withheld = dict(withheld)
        self._matters: dict[Stretch, list[Item]] = {}
        self._room = room or frame.MOST_RECALLED - frame.OVERHEAD
        self._told: list[str] = []
        self._subject = Subject(self._lookup, prompt)
        if any(term.spread and not term.word.common for term in self._subject.terms):
            self._choose()
        if db.execute("SELECT 1 FROM parts").fetchone():
            self._cite(db, folder)

    @property
    def ids(self) -> list[str]:
        return list(dict.fromkeys(verdict.id for verdict in self.verdicts if verdict.given))

    def _choose(self) -> None:
        memories, stretches = candidates(self._lookup, self._subject, _MOST_CHATS)
        stretches = best_first(stretches, self._subject)
        quoted = self._on_one_matter(stretches) if stretches and stretches[0].fit >= 1 else []
        self._offer_memories(memories, {stretch.chat for stretch in quoted})
        self._quote_in_order(quoted, stretches[0] if quoted else None)
        for stretch in stretches:
            if all(stretch.chat != other.chat for other in quoted):
                verdict = "another chat fits better" if stretch.fit >= 1 else "too loosely related"
                self._leave(stretch.anchor, f"{verdict}: {_because(stretch.fit, stretch.shared)}")

    def _cite(self, db: "Connection", folder: str) -> None:
        """Docs and commits come last, in the room that is left. Of two commits, the later leads."""
        from gitmem.recall.citations import Knowledge

        knowledge = Knowledge(db, folder)
        found = knowledge.bearing_on(self._subject.text)[:_MOST_CHATS]
        least = max(_BESIDE_MEMORY if self.lines else 1, _NEARLY_AS_GOOD * found[0].fit) if found else 1
        chosen = {cited.item.id: cited for cited in found[:_MOST_CITED][::-1] if cited.fit >= least}
        heading = [_CITED_HEADING]
        for cited in sorted(chosen.values(), key=lambda cited: (cited.item.said, cited.fit), reverse=True):
            item, pointer, said = (
                cited.item,
                frame.inert(cited.pointer()),
                stems(f"{cited.title} {cited.body}"),
            )
            if item.id in self._withheld:
                self._leave(item, self._withheld[item.id])
            elif pointer in self._told or any(
                len(stems(told) & said) >= 0.7 * len(said) for told in self._told
            ):
                self._leave(item, "the agent is told the same already")
            elif not knowledge.still_holds(cited):
                self._leave(item, "the checkout has changed since")
            elif self._add([*heading, f"- [{item.id[:8]}] {pointer}"]):
                self.verdicts.append(Verdict(item, True, _because(cited.fit, cited.shared), pointer))
                self._told.append(pointer)
                heading = []
            else:
                self._leave(item, "no room left")
        for cited in found:
            verdict = "too loosely related" if cited.fit < 1 else "something else fits better"
            self._leave(cited.item, f"{verdict}: {_because(cited.fit, cited.shared)}")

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
            elif _echoes(memory, self._subject.text):
                self._leave(memory, "the prompt says the same")
            else:
                self._offer(memory, _because(fit, shared))

    def _offer(self, memory: Item, reason: str) -> None:
        if memory.id in self.ids:
            return None
        if memory.chat and memory.chat == self._own_chat:
            return self._leave(memory, "from this chat")
        if memory.id in self._withheld:
            self._told.append(memory.text)
            return self._leave(memory, self._withheld[memory.id])
        if memory.text in self._told:
            return self._leave(memory, "another memory says the same")
        label = "dead end" if memory.evidence == "failed" else memory.kind
        label += "" if memory.status == "active" else f", {memory.status}"
        line = f"- [{memory.id[:8]}] {memory.said[:10] or 'undated'}, {label}: {frame.inert(memory.text)}"
        if not self._add([line]):
            return self._leave(memory, "no room left")
        self._told.append(memory.text)
        return self.verdicts.append(Verdict(memory, True, reason))

    def _on_one_matter(self, stretches: list[Stretch]) -> list[Stretch]:
        """The best stretch and at most one more, which amends it, is amended by it or fits as well. Latest first.

        An amendment often shares few words with the prompt, so it is sought by the words of what it amends.
        """
        best = stretches[0]
        outcome = best_excerpts(self._whole_matter(best), self._subject.text, [], 700)
        matter = Subject(self._lookup, " ".join(excerpt.text for excerpt in outcome), most_terms=24)
        others = {stretch.chat: stretch for stretch in candidates(self._lookup, matter, 4)[1]}
        others |= {stretch.chat: stretch for stretch in stretches}
        kinship = {}
        for other in others.values():
            if other.chat != best.chat:
                if other not in stretches:
                    other.judge(self._subject)
                alike = other.overlap(matter)[0] / (1 + 0.2 * matter.weight)
                later = max(best, other, key=_recency)
                needed = 0.7 if _amends(later, PLAINLY_AMENDING) else 1
                if _amends(later) and alike + other.fit >= 1.5 * needed and alike >= 0.9 * needed:
                    kinship[other] = 1 + alike + other.fit
                elif other.fit >= max(1, _NEARLY_AS_GOOD * best.fit) or (alike >= 1.1 and other.fit >= 0.7):
                    kinship[other] = alike + other.fit
        second = sorted(kinship, key=kinship.__getitem__)[-1:]
        return sorted([best, *second], key=_recency, reverse=True)

    def _quote_in_order(self, quoted: list[Stretch], best: Stretch | None) -> None:
        """An earlier chat never stands without the one that amends it, even if the rules have the amendment."""
        if any(self._withheld.get(i.id) == GIVEN for stretch in quoted for i in self._whole_matter(stretch)):
            for stretch in quoted:
                self._leave(stretch.anchor, GIVEN)
            return
        rooms = [_LEAST_ROOM + (0 if stretch is not best else self._spare()) for stretch in quoted]
        found = [self._excerpts(stretch, room) for stretch, room in zip(quoted, rooms, strict=True)]
        if found[1:] and found[1] and not found[0] and _amends(quoted[0]):
            found[0] = self._excerpts(quoted[0], rooms[0], repeating=True)
            found[1] = found[1] if found[0] else []
        follows = False
        for stretch, excerpts in zip(quoted, found, strict=True):
            follows = self._quote(stretch, excerpts, follows)

    def _spare(self) -> int:
        return max(_USUAL_ROOM - _HEADING_ROOM - _LEAST_ROOM - sum(len(line) + 1 for line in self.lines), 0)

    def _excerpts(self, stretch: Stretch, room: int, repeating: bool = False) -> list[Excerpt]:
        learned = self._lookup.memories_from(stretch.chat)
        absent = {memory.turn for memory in learned if self._withheld.get(memory.id) == ELSEWHERE}
        replaced = [stems(memory.text) for memory in learned if memory.status == "superseded"]
        items = [
            item
            for item in self._whole_matter(stretch)
            if item.turn not in absent
            and (item.status != "superseded" or self._is_amended_here(item))
            and not any(len(old & stems(item.text)) >= 0.7 * len(old) for old in replaced)
        ]
        told = self._told + [memory.text for memory in learned if memory.id in self._withheld]
        return best_excerpts(items, self._subject.text, [] if repeating else told, room)

    def _is_amended_here(self, item: Item) -> bool:
        """A turn that was overtaken is quoted only where what overtook it will lead."""
        successor = self._lookup.successor(item)
        return bool(
            successor
            and successor.id not in self._withheld
            and stems(successor.text) & stems(self._subject.text)
        )

    def _quote(self, stretch: Stretch, excerpts: list[Excerpt], follows: bool) -> bool:
        replaced = [item for item in self._whole_matter(stretch) if item.status == "superseded"]
        for item in {item.successor: item for item in replaced}.values():
            successor = self._lookup.successor(item)
            if successor and stems(successor.text) & stems(self._subject.text):
                self._offer(successor, "supersedes part of a chat that fits")
        heading = f"Chat of {stretch.said[:10] or 'unknown date'}"
        heading += ", partly superseded since" if replaced else ""
        heading += ", earlier; where they differ, the above holds:" if follows else ":"
        while excerpts and not self._add([heading, *map(_quoted, excerpts)]):
            excerpts = excerpts[1:]
        if not excerpts:
            self._leave(stretch.anchor, "its chat settles nothing that the agent lacks")
        fit = _because(stretch.fit, stretch.shared)
        reason = f"its chat {fit}" if stretch.fit >= 1 else "its chat is on the same matter as one that fits"
        self.verdicts += [Verdict(excerpt.item, True, reason, excerpt.text) for excerpt in excerpts]
        return bool(excerpts)

    def _whole_matter(self, stretch: Stretch) -> list[Item]:
        """The outcome may come long after the words that matched."""
        at = stretch.anchor.position
        if stretch not in self._matters:
            self._matters[stretch] = self._lookup.passages(
                stretch.chat, at - _PASSAGES_BEFORE, at + _PASSAGES_AFTER
            )
        return self._matters[stretch]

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


def _amends(stretch: Stretch, cues: tuple[str, ...] = AMENDING) -> bool:
    """An amendment says so where it opens or where it ends."""
    said = [item.text for item in stretch.items if item.kind in ("prompt", "reply")]
    text = " ".join([*said[:1], *said[-3:]]).lower()
    return any(cue in text for cue in cues)


def _recency(stretch: Stretch) -> tuple[str, bool, str]:
    """Chats imported together may bear one time, or times that mean nothing."""
    return stretch.said[:16], _amends(stretch), stretch.said


def _quoted(excerpt: Excerpt) -> str:
    return f"- [{excerpt.item.id[:8]}] {'user' if excerpt.by_user else 'agent'}: {frame.inert(excerpt.text)}"


def _echoes(memory: Item, prompt: str) -> bool:
    """A short memory may answer a question in the question's own words."""
    stated = stems(memory.text)
    return len(stated) > 12 and len(stated & stems(prompt)) >= 0.5 * len(stated)


def _because(fit: float, shared: list[str]) -> str:
    return f"fits {int(fit * 10) / 10} where 1 is needed, by {', '.join(shared[:6]) or 'no word'}"
