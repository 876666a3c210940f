"""Stores what the answers to a batch say, as far as the chats support it, in one commit."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

from gitmem import known_secrets
from gitmem.distill import extract
from gitmem.distill.changes import Changes
from gitmem.distill.same import signs
from gitmem.model import RULES_CONFIDENCE, Memory, Undone, digest
from gitmem.project.projects import Project
from gitmem.store import layout
from gitmem.store.store import Draft, Store
from gitmem.text import count, shorten, words
from gitmem.tidy import progress
from gitmem.tidy.alike import terms_of
from gitmem.tidy.answers import Answer
from gitmem.tidy.batch import Shown
from gitmem.tidy.offered import Offered, is_protected
from gitmem.tidy.write_up import Refused, WriteUps


@dataclass
class Tidied:
    """What one batch changed."""

    commit: str = ""
    saved: list[str] = field(default_factory=list)  # statements that are trusted
    unsure: list[str] = field(default_factory=list)
    retired: list[str] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)  # why an answer was left out, or is unsure

    @property
    def totals(self) -> str:
        return f"{len(self.saved)} saved, {len(self.unsure)} kept as unsure, {len(self.retired)} retired"


def apply(
    store: Store,
    project: Project,
    shown: Shown,
    answers: Sequence[Answer],
    done: Collection[str],
    may_be_global: bool,
) -> Tidied:
    """Carry out each answer that may be, and record the batch as done. The caller holds the store's lock."""
    work = _Work(store, project, shown, done, may_be_global)
    # Leads that are dropped go first, so that no write-up is taken for a repeat of one.
    for answer in sorted(
        answers, key=lambda each: (each.drops_rest, bool(each.kept), each.line.is_statement)
    ):
        work.carry_out(answer)
    return work.commit()


class _Work:
    """The changes of one batch, while they are gathered."""

    def __init__(
        self, store: Store, project: Project, shown: Shown, done: Collection[str], may_be_global: bool
    ) -> None:
        self._store, self._shown = store, shown
        self._here = Changes(project.draft(store), live=False)
        self._everywhere = Changes(Draft(store, layout.GLOBAL), live=False)
        offered = Offered(store.catalog, project.branch)
        self._holding = {entry.id: entry.text for entry in offered.entries if entry.holds}
        self._chats = WriteUps(self._here, self._everywhere if may_be_global else None, offered, shown, done)
        self._remarks: list[str] = []

    def carry_out(self, answer: Answer) -> None:
        if answer.drops_rest:
            self._drop_rest()
            return
        if (answer.line.is_statement or answer.line.label == "next") and not answer.kept:
            self._write_up(answer)
            return
        for name in answer.line.replaces or answer.kept:
            try:
                if not answer.kept:
                    self._drop(self._changeable(name), answer.turn)
                elif answer.line.replaces:
                    self._merge(self._as_shown(answer.kept[0]), self._changeable(name))
                else:
                    self._settle(name, answer.kept)
            except Refused as why:
                self._remarks.append(f"{name[:8]} is left as it is: {why}.")

    def commit(self) -> Tidied:
        both = (self._everywhere, self._here)
        learned = [memory for changes in both for memory in changes.learned if memory.id not in changes.gone]
        tidied = Tidied(
            saved=[memory.text for memory in learned if memory.confidence >= RULES_CONFIDENCE],
            unsure=[memory.text for memory in learned if memory.confidence < RULES_CONFIDENCE],
            retired=[self._scrub(memory.text) for changes in both for memory in changes.retired]
            + [self._scrub(step) for step in self._here.finished_steps],
            remarks=self._remarks,
        )
        progress.record(self._here.draft, [*self._shown.marks, *(progress.of_memory(m.id) for m in learned)])
        # Both commits have one subject, which tells global memory nothing of the project.
        subject = f"Tidy batch {self._shown.id}: {count(len(learned), 'memory', 'memories')} written up"
        subject += f", {len(tidied.retired)} retired" if tidied.retired else ""
        for changes in both:  # the project's commit comes last: until it exists, the batch is still due
            verbs = {"Learn": changes.learned, "Retire": changes.retired, "Confirm": changes.confirmed}
            body = [f"{verb} {m.kind}: {self._scrub(m.text)}" for verb, each in verbs.items() for m in each]
            body += [f"Finish: {self._scrub(step)}" for step in changes.finished_steps]
            tidied.commit = changes.draft.commit(subject, "tidy", body=body) or ""
        return tidied

    def _write_up(self, answer: Answer) -> None:
        line = replace(answer.line, text=self._scrub(answer.line.text))
        named = []
        for name in line.replaces:
            try:
                named.append(self._changeable(name))
            except Refused as why:
                self._remarks.append(f"{name[:8]} is left as it is: {why}.")
        try:
            if line.label == "next":
                self._chats.set_step(line.text, answer.turn)
            else:
                self._remarks += self._chats.write(line, answer.turn, named)
        except Refused as why:
            self._remarks.append(f'"{shorten(line.text, 50)}" is not saved: {why}.')

    def _drop(self, old: Memory, turn: str) -> None:
        if old.id in self._shown.leads:
            self._chats.retract(old)
        elif remarks := self._remarks_on(old.id):
            if old.is_users and not any(remark.sources[0].speaker == "user" for remark in remarks):
                raise Refused("only the user can end what the user said")
            self._here.retire(old, by=remarks[-1])
        elif turn:
            self._chats.drop(old, turn)
        else:
            raise Refused("it is no lead, so only a turn in which the user took it back can drop it")

    def _drop_rest(self) -> None:
        for name in self._shown.rest:
            with suppress(Refused):  # it was written up, or the user has taken it over
                if (lead := self._changeable(name)).confidence < RULES_CONFIDENCE:
                    self._chats.retract(lead)

    def _merge(self, kept: Memory, old: Memory) -> None:
        """Let one of a pair stand for both. No new wording is made, so a merge says no more than its parts."""
        differs = extract.relate(kept.text, old.text) == "reverses" or _values(kept.text) != _values(old.text)
        is_disputed = old.id in self._against(kept.id)
        if (
            (differs or is_disputed)
            and kept.last_said < old.last_said
            and (old.is_users or not kept.is_users)
        ):
            raise Refused("an earlier memory does not overrule a later one")
        if old.is_users and not kept.is_users:
            raise Refused("the agent's words do not replace the user's")
        if kept.confidence < RULES_CONFIDENCE <= old.confidence and not kept.pinned:
            raise Refused("an unsure memory replaces nothing")
        (self._here.retire if differs or is_disputed else self._here.restate)(old, by=kept)

    def _settle(self, name: str, kept: Sequence[str]) -> None:
        """Record that a memory holds in spite of the remarks on it, and of the others that are kept with it."""
        rivals = [other for other in kept if {name, other} in map(set, self._shown.pairs)]
        settled = {*rivals, *(remark.id for remark in self._remarks_on(name))}.intersection(
            self._against(name)
        )
        if settled:
            memory = self._changeable(name)
            for other in settled.intersection(rivals):
                if _exclude_each_other(self._changeable(other).text, memory.text):
                    raise Refused(f"it cannot hold together with {other[:8]}")
            memory.settles = sorted({*memory.settles, *settled})
            self._here.draft.put(memory)
            self._here.confirmed.append(memory)

    def _against(self, name: str) -> list[str]:
        doubt = self._store.catalog.doubts(self._shown.branch).get(name)
        return list(doubt.against) if doubt else []

    def _remarks_on(self, name: str) -> list[Memory]:
        later = (self._here.draft.memory(other) for one, other in self._shown.pairs if one == name)
        return [each for each in later if each and each.kind == "remark" and each.standing_sources]

    def _as_shown(self, name: str) -> Memory:
        memory = self._here.draft.memory(name)
        if name in self._holding and (memory is None or memory.undone == Undone.MOVED):
            raise Refused("it is global memory")
        is_same = digest(self._holding.get(name, "")) == self._shown.memories[name]
        if memory is None or not is_same or name in self._here.gone:
            raise Refused("it has changed since the batch was made")
        return memory

    def _changeable(self, name: str) -> Memory:
        memory = self._as_shown(name)
        if is_protected(memory):
            raise Refused("it is the user's own, and only they can change it")
        return memory

    def _scrub(self, text: str) -> str:
        return known_secrets.scrub(self._store.home, text)


def _exclude_each_other(one: str, other: str) -> bool:
    """Whether two statements are plainly at odds: one ends the other, or they differ in nothing but the choice."""
    if extract.relate(one, other) != "reverses":
        return False
    mine, theirs = ({term for term in terms_of(text) if not term[0].isdigit()} for text in (one, other))
    is_one_matter = max(len(mine - theirs), len(theirs - mine)) <= 1
    return is_one_matter or extract.announces_change(one, other) or extract.announces_change(other, one)


def _values(text: str) -> tuple[list[str], set[str]]:
    return signs(text), {word for word in words(text) if word.isdigit()}
