"""Stores what a chat's agent wrote, by closing line or by MCP, as far as the gate lets it.

A line's source has an id made from its chat, turn and words. So it is known again when its turn is read anew, and
judged again, since a later turn may confirm a fix or take back a joke.
"""

import posixpath
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property

from gitmem.distill import closing_lines, team
from gitmem.distill.changes import Changes
from gitmem.distill.closing_lines import ClosingLine, Label
from gitmem.distill.extract.trust import ASKED
from gitmem.distill.gate import JOKE, REFUSED, Gate, Verdict
from gitmem.distill.gate.wording import likeness
from gitmem.distill.reconcile import Reconciler, statement
from gitmem.distill.same import normal_form
from gitmem.model import RULES_CONFIDENCE, Finding, Memory, Note, Source, Turn, Undone, digest
from gitmem.project.checkout import Checkout
from gitmem.store import layout
from gitmem.store.catalog import Catalog
from gitmem.text import overlaps, wording

LABELS: dict[str, Label] = {"preference": "rule", "decision": "decision", "fact": "fact", "lesson": "fix"}
# The opening of the unsure memory that a refused next step is kept as.
REFUSED_STEP = "Next step: "
_MOST_PATHS = 20


def label_of(kind: str, evidence: str) -> Label:
    """Return the label that a closing line would give a memory."""
    return "dead end" if evidence == "failed" else LABELS[kind]


def gate_for(catalog: Catalog, branch: str, turns: Sequence[Turn]) -> Gate:
    """Return the gate for a chat of this project, which also knows what was refused in earlier ones."""

    def refused_before(text: str, time: str) -> list[str]:
        alike = catalog.sharing_words(branch, text)
        return [each.text for each in alike if each.confidence == REFUSED and each.said < time]

    return Gate(turns, refused_before)


def memory_of(text: str, verdict: Verdict, source: Source) -> Memory:
    """Return the memory that an agent's statement becomes."""
    memory = Memory(source.id, verdict.kind, text, "agent", sources=[source])
    _apply(verdict, memory, source)
    return memory


def save(changes: Changes, new: Memory, replaced: Sequence[Memory]) -> Memory:
    """Add a judged memory in place of those that the gate let it replace. Return the memory that now says it."""
    changes.gone.update(old.id for old in replaced)
    known, is_trusted = changes.repeated_by(new), new.confidence >= RULES_CONFIDENCE
    lead = known if known and is_trusted and gives_way(known, new) else None
    if lead:
        changes.gone.add(lead.id)
        known = None
    if known:
        changes.confirm(known, new)
    elif is_trusted:
        changes.add(new)
    else:  # it is compared with nothing, so that a planted line cannot even start a dispute
        changes.draft.put(new)
        changes.learned.append(new)
    for old in replaced:
        changes.retire(old, by=known or new)
    if lead:
        changes.restate(lead, by=new)
    return known or new


def gives_way(known: Memory, new: Memory) -> bool:
    """Whether a trusted statement replaces one that says the same: an unsure one, or its own chat's fragment."""
    if known.is_vouched_for or known.confidence >= ASKED:
        return False
    is_fragment = known.by == "rules" and {each.chat for each in known.sources} == {new.sources[0].chat}
    return is_fragment or known.confidence < RULES_CONFIDENCE


class Written:
    """Applies one chat's closing lines, and judges its MCP writes once their turns are whole."""

    def __init__(
        self,
        note: Note,
        here: Reconciler,
        everywhere: Reconciler,
        may_be_global: bool,
        checkout: Checkout | None,
    ) -> None:
        self._note = note
        self._here, self._everywhere = here, everywhere
        self._may_be_global = may_be_global
        self._checkout = checkout
        self._team = layout.team_branch(str(checkout.top)) if checkout else ""
        self._repeated: dict[str, list[str]] = {}  # by turn: the lines that only repeat a team memory
        self.turns = note.visible_turns
        self._place = {turn.key: at for at, turn in enumerate(self.turns)}
        self._gate = gate_for(here.draft.store.catalog, here.draft.branch, self.turns)
        self._judged: dict[str, list[tuple[ClosingLine, Verdict | None]]] = {}

    def judge(self, keys: set[str]) -> None:
        """Judge the lines of these turns now, before anything is changed."""
        for key in keys:
            self._lines(self.turns[self._place[key]])

    def covers(self, finding: Finding) -> bool:
        """Whether a trusted line near a finding of the language rules says the same thing, and so replaces it."""
        if finding.confidence >= ASKED:
            return False
        at = self._place[finding.turn]
        near = self.turns[max(at - 2, 0) : at + 3]
        written: list[tuple[str, str, str, str, bool]] = [
            (line.text, verdict.turn, verdict.quote, verdict.speaker, verdict.everywhere)
            for turn in near
            for line, verdict in self._lines(turn)
            if verdict and verdict.trusted
        ]
        written += [
            (memory.text, source.turn, source.quote, source.speaker, scope is self._everywhere)
            for scope, memory, source in self._sources.values()
            if source.found_by == "tool" and memory.kind != "next" and memory.confidence >= RULES_CONFIDENCE
            if any(source.turn == turn.key for turn in near)
        ]
        if finding.speaker == "agent":  # a team's fix that worked again is no new lesson
            written += [
                (text, "", "", "agent", False) for turn in near for text in self._repeated.get(turn.key, ())
            ]
        for text, key, quote, speaker, is_global in written:
            alike = likeness(text, finding.text) if is_global or finding.scope != "global" else 0
            is_same_passage = key == finding.turn and overlaps(quote, finding.quote)
            is_same_lesson = finding.kind == "lesson" and speaker == "agent"
            if alike >= (0.3 if is_same_lesson else 0.6) or (is_same_passage and alike > 0):
                return True
        return False

    def withdraw(self) -> None:
        """Undo the lines of turns that were rewound or reverted. Their sources may cite earlier turns that stand."""
        undone = [turn for turn in self._note.turns if turn.hidden in (Undone.WITHDRAWN, Undone.REVERTED)]
        team.undo_mutes(self._here.draft, self._note.chat, undone)
        for turn in undone:
            saved = [step.detail for step in turn.steps if step.kind == "call"]
            for name in [*(self._id(turn, line) for line in closing_lines.in_turn(turn)), *saved]:
                if (found := self._stored(name)) and not found[2].undone:
                    scope, memory, source = found
                    source.undone = turn.hidden
                    scope.put_with_sources_undone(memory)

    def follow(self, turn: Turn) -> None:
        """Carry out a turn's lines, its drops first, and judge what it saved by MCP."""
        for line, verdict in sorted(self._lines(turn), key=lambda judged: judged[0].label != "drop"):
            if verdict:
                self._state(line, verdict, turn)
            else:
                self._end(line, turn, None)
        saved = {step.detail for step in turn.steps if step.kind == "call" and step.detail.isalnum()}
        # Not every editor reports the call. The write then belongs to the turn in which it was made.
        following = self.turns[self._place[turn.key] + 1 :][:1]
        for name, (_, _, source) in self._sources.items():
            if turn.said <= source.said and all(source.said < each.said for each in following):
                saved.add(name)
        for name in sorted(saved):
            self._judge_saved(name, turn)

    def _lines(self, turn: Turn) -> list[tuple[ClosingLine, Verdict | None]]:
        """Return a turn's statements with their verdicts, and its drops. A refused next step counts as a statement."""
        if turn.key not in self._judged:
            judged = self._judged[turn.key] = []
            for line in closing_lines.at_turn(self.turns, self._place[turn.key]):
                if line.label == "drop":
                    judged.append((line, None))
                elif line.is_statement:
                    verdict = self._gate.judge(line.text, turn.key, line.label, line.everywhere)
                    if self._only_repeats_team(line, verdict, turn):
                        self._repeated.setdefault(turn.key, []).append(line.text)
                    else:
                        judged.append((line, verdict))
                elif line.text and not (verdict := self._gate.judge(line.text, turn.key, "next")).trusted:
                    judged.append((ClosingLine("fact", REFUSED_STEP + line.text), verdict))
        return self._judged[turn.key]

    def _only_repeats_team(self, line: ClosingLine, verdict: Verdict, turn: Turn) -> bool:
        """Whether a line only repeats a team memory, and so is passed over.

        If the user laid the rule down too, the language rules still keep their words.
        """
        return (
            not (line.replaces or verdict.everywhere)
            and bool(
                team.repeated(
                    self._here.draft.store.catalog, self._team, line.text, verdict.speaker == "user"
                )
            )
            and not self._stored(self._id(turn, line))
        )

    def _id(self, turn: Turn, line: ClosingLine) -> str:
        text = REFUSED_STEP + line.text if line.label == "next" else line.text
        return digest(self._note.chat, turn.key, "line", normal_form(text))

    @cached_property
    def _sources(self) -> dict[str, tuple[Reconciler, Memory, Source]]:
        """The sources that this chat's agent has written, by id."""
        return {
            source.id: (scope, memory, source)
            for scope in (self._everywhere, self._here)
            for memory in scope.memories()
            for source in memory.sources
            if source.chat == self._note.chat and source.found_by in ("line", "tool")
        }

    def _stored(self, name: str) -> tuple[Reconciler, Memory, Source] | None:
        """Return the source of this id, with its memory as it now stands."""
        known = self._sources.get(name)
        places = [(known[0], known[1].id)] if known else [(self._here, name), (self._everywhere, name)]
        for scope, memory_id in places if name.isalnum() else ():
            if memory := scope.draft.memory(memory_id):
                return next(((scope, memory, each) for each in memory.sources if each.id == name), None)
        return None

    def _state(self, line: ClosingLine, verdict: Verdict, turn: Turn) -> None:
        name, text = self._id(turn, line), statement(line.text)
        # A secret that was masked since has changed the line's words, and so its id.
        masked = (key for key, (_, m, s) in self._sources.items() if (m.text, s.said) == (text, turn.said))
        if found := self._stored(name) or self._stored(next(masked, "")):
            if verdict.reason == JOKE and not found[2].undone and not found[1].is_vouched_for:
                found[2].undone = Undone.RETRACTED
                found[0].put_with_sources_undone(found[1])
            elif self._update(*found, verdict) and verdict.trusted:
                self._replace(line, turn, found[0], found[1])
            return
        scopes = (self._here, self._everywhere)
        said = self.turns[self._place[verdict.turn]].said if verdict.speaker == "user" else ""
        finding = Finding(
            verdict.kind, text, verdict.turn, verdict.speaker, verdict.quote, verdict.confidence,
            evidence=verdict.evidence, paths=self._paths(line), is_for_paths=True,
        )  # fmt: skip
        if verdict.reason == JOKE or any(scope.was_corrected(finding) for scope in scopes):
            return
        if any(scope.changes.has_ended(text, said) for scope in scopes):
            return
        scope = self._everywhere if verdict.everywhere and self._may_be_global else self._here
        source = replace(scope.source_of(finding), id=name, said=turn.said, found_by="line")
        new = replace(memory_of(text, verdict, source), until=line.until)
        if self._only_rewords_request(verdict, text) and not (line.replaces or line.until or finding.paths):
            return
        if scope is self._here and not new.is_users and self._everywhere.changes.repeated_by(new):
            return
        memory = save(scope.changes, new, self._end(line, turn, scope if verdict.trusted else None))
        if source in memory.sources:
            self._sources[name] = (scope, memory, source)

    def _only_rewords_request(self, verdict: Verdict, text: str) -> bool:
        """Whether a line says again what the user asked to have remembered. Their own wording then stands alone."""
        return verdict.speaker == "user" and any(
            memory.confidence >= ASKED and not memory.undone and likeness(text, memory.text) >= 0.6
            for scope in (self._here, self._everywhere)
            for memory in (*scope.memories(), *scope.changes.learned)
            if any(
                source.turn == verdict.turn and source.chat == self._note.chat for source in memory.sources
            )
        )

    def _replace(self, line: ClosingLine, turn: Turn, scope: Reconciler, memory: Memory) -> None:
        for old in self._end(line, turn, scope):
            scope.changes.retire(old, by=memory)

    def _update(self, scope: Reconciler, memory: Memory, source: Source, verdict: Verdict) -> bool:
        """Give a stored memory a new verdict, unless it has become more than the agent's. Return whether it changed."""
        if memory.undone or memory.by != "agent" or memory.is_vouched_for or memory.sources != [source]:
            return False
        before = replace(memory, sources=[replace(source)])
        if scope is self._everywhere and verdict.trusted and not verdict.everywhere:
            return False
        _apply(verdict, memory, source)
        source.chat, source.turn, source.host = self._note.chat, verdict.turn, self._note.host
        if memory == before:
            return False
        scope.draft.put(memory)
        (scope.changes.confirmed if verdict.trusted else scope.changes.reworded).append(memory)
        return True

    def _judge_saved(self, name: str, turn: Turn) -> None:
        found = self._stored(name)
        if not found or found[2].found_by != "tool":
            return
        scope, memory, _ = found
        if memory.kind != "next":
            label = label_of(memory.kind, memory.evidence)
            is_global = scope is self._everywhere
            if not memory.text.startswith(REFUSED_STEP):
                self._update(*found, self._gate.judge(memory.text, turn.key, label, is_global))
        elif not (verdict := self._gate.judge(memory.text, turn.key, "next")).trusted and self._update(
            *found, verdict
        ):
            memory.text, memory.supersedes = REFUSED_STEP + memory.text, []

    def _end(self, line: ClosingLine, turn: Turn, scope: Reconciler | None) -> list[Memory]:
        """End or doubt what a line drops or replaces. Return the memories of `scope` that it is to supersede."""
        superseded, draft = [], self._here.draft
        successor = line.text if line.is_statement else ""
        for theirs in filter(
            None, (team.named(draft.store.catalog, self._team, name) for name in line.replaces)
        ):
            if self._gate.ends(theirs, turn.key, self._note.chat, successor).trusted:
                team.mute(draft, theirs.id, theirs.text, asked_in=f"{self._note.chat} {turn.key}")
        for home, old in self._named(line, turn):
            verdict = self._gate.ends(old, turn.key, self._note.chat, successor)
            if not verdict.trusted or (successor and scope is None and old.confidence >= RULES_CONFIDENCE):
                self._here.changes.doubt(old, "", self._note, turn)
            elif home is scope and not old.pinned:
                superseded.append(old)
            elif old.pinned or (home is self._everywhere and (successor or not self._may_be_global)):
                self._here.changes.doubt(old, verdict.quote, self._note, turn)
            else:
                home.changes.drop(old, verdict.quote, self._note, turn, is_change=bool(successor))
        return superseded

    def _named(self, line: ClosingLine, turn: Turn) -> Iterator[tuple[Reconciler, Memory]]:
        """Yield the memories that a line names, if they hold and were there to be named."""
        own = {self._id(turn, each) for each, _ in self._lines(turn)}
        for name in line.replaces:
            found = [
                pair
                for pair in self._with_id(name) or self._opening_with(name, turn)
                if pair[1].id not in own
            ]
            for scope, old in found[-1:]:
                if scope.holding(old.id) and old.kind != "remark" and old.last_said <= turn.said:
                    yield scope, old

    def _with_id(self, prefix: str) -> list[tuple[Reconciler, Memory]]:
        scopes = (self._here, self._everywhere) if re.fullmatch("[0-9a-f]{6,12}", prefix) else ()
        entries = [(s, e) for s in scopes for e in s.draft.store.catalog.with_id(s.draft.branch, prefix)]
        entries = [(scope, entry) for scope, entry in entries if entry.holds]
        return [(s, memory) for s, e in entries if len(entries) == 1 and (memory := s.draft.memory(e.id))]

    def _opening_with(self, opening: str, turn: Turn) -> list[tuple[Reconciler, Memory]]:
        """Return what this chat's earlier lines with these opening words became, oldest first."""
        wanted = wording(re.sub(r"(?i)^gitmem[\w ]{0,9}: ", "", opening))

        def opens(text: str) -> bool:
            return bool(wanted) and wording(text).startswith(wanted)

        earlier = self.turns[: self._place[turn.key]]
        names = [
            self._id(each, line)
            for each in earlier
            for line in closing_lines.in_turn(each)
            if opens(line.text)
        ]
        if found := [stored[:2] for stored in map(self._stored, names) if stored]:
            return found
        # The line may be in a part of a long chat that was not read, or the agent may quote a memory's words.
        for scope in (self._here, self._everywhere):
            entries = scope.draft.store.catalog.sharing_words(scope.draft.branch, opening)
            older = [entry for entry in entries if opens(entry.text) and entry.said < turn.said]
            if len(older) == 1 and (memory := scope.draft.memory(older[0].id)):
                return [(scope, memory)]
        return []

    def _paths(self, line: ClosingLine) -> tuple[str, ...]:
        """Return the files and folders that a line is for, without any that lie outside the checkout."""
        top = self._checkout.top if self._checkout else None
        paths = (posixpath.normpath(path.replace("\\", "/").removeprefix("@")) for path in line.paths)
        paths = (re.sub(r"(?:/\*\*?)+$|:[\w.:-]*$", "", path) for path in paths if len(path) < 250)
        inside = [path for path in paths if not re.match(r"[/~]|\.\.?(?:/|$)|\w+:|$", path)]
        # A bare word, as in "[for now]", is a path only if the checkout has it.
        named = " ".join(line.paths)
        real = (
            path
            for path in inside
            if re.search("[./]", path) or f"{path}/" in named or (top and (top / path).exists())
        )
        return tuple(dict.fromkeys(real))[:_MOST_PATHS]


def _apply(verdict: Verdict, memory: Memory, source: Source) -> None:
    memory.kind, memory.confidence = verdict.kind, verdict.confidence
    memory.evidence, memory.reason = verdict.evidence, verdict.reason
    source.speaker, source.quote = verdict.speaker, verdict.quote
