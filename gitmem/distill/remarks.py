"""Reads a chat's turns for what speaks against stored memories: the user's later words, and runs that fail again.

It needs no closing line, and the words need be no memory themselves. Only the user's own sentences are read, and of
a run only the command is quoted. As a rule a memory is put in doubt. It ends only if the user plainly says so.
"""

from collections.abc import Iterator
from functools import cached_property

from gitmem import failures, patterns
from gitmem.distill.changes import Changes
from gitmem.distill.extract import announces_change, relate, side_of
from gitmem.distill.extract.claims import claim
from gitmem.distill.extract.exchange import Exchange
from gitmem.distill.extract.sentences import Sentence
from gitmem.distill.extract.terms import coverage, terms
from gitmem.distill.extract.wording import is_question
from gitmem.model import Memory, Note, Step, Undone
from gitmem.terms import is_common
from gitmem.text import shorten

_MOST_SENTENCES = 12  # of one prompt
_MOST_MEANT = 3  # words that fit more memories than this name none of them
_CODE = patterns.pattern(r"`([^`]+)`")
_NO_SUCH_COMMAND = patterns.pattern(
    r"(?i)command not found|is not recognized as|missing script|no rule to make target|unknown command"
)


class Remarks:
    """Holds one chat's turns against the project's memories and the global ones. It runs after the distiller."""

    def __init__(self, note: Note, here: Changes, everywhere: Changes) -> None:
        self._note = note
        self._turns = note.visible_turns
        self._here, self._everywhere = here, everywhere
        self._catalog = here.draft.store.catalog

    def read(self, first: int) -> None:
        """Read the visible turns from `first` on. A failure just before them may since have been mended."""
        for at in range(first, len(self._turns)):
            if not self._turns[at].is_tidying:
                self._read_words(at)
        for at in range(max(first - failures.MOST_TURNS_TO_FIX, 0), len(self._turns)):
            self._read_runs(at)

    def _read_words(self, at: int) -> None:
        exchange = Exchange(self._turns[at], self._turns[max(at - 2, 0) : at])
        said = [each for each in exchange.user[:_MOST_SENTENCES] if not is_question(each)]
        # In "we moved to yarn. jk", the joke is this prompt's own.
        meant = [each for each in said if each in exchange.meant and not each.has("supposing")]
        found = [
            hit for each in meant for hit in (*self._taken_back(each, at), *self._contradicted(each, at))
        ]
        if said and not found:
            found = list(self._taken_back_unnamed(said[0], at))
        found += [(old, words, False) for old, words in self._disproved(exchange, said, at)]
        for old, words, is_plain in found:
            home = self._here if self._here.draft.memory(old.id) else self._everywhere
            if old.id in home.gone:
                continue
            if is_plain and (
                home is self._here or (old.sources[:1] and old.sources[0].chat == self._note.chat)
            ):
                (self._here if old.pinned else home).drop(old, words.text, self._note, exchange.turn)
            elif not self._is_disputed_here(old):
                self._here.doubt(old, words.text, self._note, exchange.turn)

    def _contradicted(self, sentence: Sentence, at: int) -> Iterator[tuple[Memory, Sentence, bool]]:
        """Yield the memories that a sentence is at odds with, each with whether it plainly ends them."""
        rest = sentence.without("lead").without("correcting").without("lead")
        said = claim(rest.text)
        is_order = rest.opens_with("request") or rest.opens_with("ordering")
        is_firm = said.is_change or rest.has("absolute" if is_order else "speaking_for")
        if (
            rest.has("hedge")
            or rest.has("kidding")
            or rest.has("blaming")
            or (rest.has("trouble") and not is_firm)
        ):
            return
        if is_order and (rest.has("passing") or not is_firm):  # most orders are for the task at hand
            return
        if not (is_firm or any(clause.subject for clause in said.clauses)):
            return
        for old in self._earlier(rest.text, at):
            # A description that goes against a preference most likely reports that it was not followed.
            is_open = old.kind != "lesson" and (is_firm or old.kind != "preference")
            # "The button is gone" tells of the work in hand, and "Jest is gone" of the project.
            is_meant = (
                rest.has("speaking_for")
                or not said.dropped
                or said.dropped & (said.names | claim(old.text).names)
            )
            if is_open and is_meant and relate(rest.text, old.text) == "reverses":
                is_plain = said.is_change and not is_order and not (rest.has("not_yet") or rest.has("joking"))
                yield old, sentence, is_plain and announces_change(rest.text, old.text)

    def _taken_back(self, sentence: Sentence, at: int) -> Iterator[tuple[Memory, Sentence, bool]]:
        """Yield what "forget what I said about signing commits" names."""
        if not (topic := _topic(sentence)):
            return
        fitting = [
            old for old in self._earlier(sentence.text, at) if coverage(topic, terms(old.text)) >= 2 / 3
        ]
        named = [old for old in fitting if topic <= terms(old.text)] or fitting
        for old in named if len(named) <= _MOST_MEANT else ():
            is_all_of_it = (
                topic <= terms(old.text) and sum(bool(each.order) for each in claim(old.text).clauses) <= 2
            )
            # "Forget the tests thing" may be said of the work in hand.
            is_explicit = topic & claim(old.text).names or sentence.has("saying") or sentence.has("kidding")
            yield old, sentence, len(named) == 1 and is_all_of_it and bool(is_explicit)

    def _taken_back_unnamed(self, sentence: Sentence, at: int) -> Iterator[tuple[Memory, Sentence, bool]]:
        """Yield what the turn before taught, if a prompt opens with "forget that" or "I was kidding"."""
        is_explicit = sentence.has("taking_back") or sentence.has("kidding")
        if _topic(sentence) or not (is_explicit or sentence.has("withdrawing")):
            return
        if not at:
            yield from ((old, sentence, False) for old in self._last_words() if is_explicit)
            return
        before = Exchange(self._turns[at - 1], ())
        taught = [old for old in self._taught_at(at - 1) if old.is_users and self._is_earlier(old, at)]
        for old in taught if is_explicit or len(before.user) <= len(taught) else ():
            is_only = len(before.user) == len(taught) == len(old.standing_sources) == 1
            yield old, sentence, is_explicit and is_only

    def _disproved(
        self, exchange: Exchange, said: list[Sentence], at: int
    ) -> Iterator[tuple[Memory, Sentence]]:
        """Yield the fixes of which the user says that they did not work, or that their problem is back."""
        rests = (each.without("lead") for each in said[:3])
        complaints = (each for each in rests if each.has("persists") or each.has("recurring"))
        complaint = next(
            (each for each in complaints if not (each.opens_with("ordering") or each.has("works"))), None
        )
        if complaint is None:
            return
        words = " ".join(each.text for each in said[:3])
        telling = {term for term in terms(words) if not is_common(term) or (len(term) > 3 and term.isdigit())}
        found = self._fixes_for(failures.errors_of(exchange.turn.prompt[:3000]), at)
        for old in self._earlier(words, at):
            shared = telling & terms(old.text)
            is_named = shared & claim(old.text).names and complaint.has("repair")
            found += [old] if len(shared) >= max(2, len(telling) / 3) or is_named else []
        if at and complaint.start == said[0].without("lead").start and complaint.has("persists"):
            found += [old for old in self._taught_at(at - 1) if len(telling - terms(old.text)) <= 1]
        yield from ((old, complaint) for old in found if _is_fix(old) and self._is_earlier(old, at))

    def _read_runs(self, at: int) -> None:
        turn = self._turns[at]
        failed = {
            failures.plain_command(step.text): step
            for step in turn.steps
            if step.kind == "run" and step.outcome == "failed" and failures.is_check(step.text)
        }
        found = {
            old.id: (old, command) for command, run in failed.items() for old in self._failed_by(run, at)
        }
        for name, (old, command) in found.items():
            if name not in self._catalog.doubts(self._here.draft.branch) and not self._is_disputed_here(old):
                self._here.doubt(old, shorten(command, 80), self._note, turn, by_run=True)
        for remark in self._cited_at(self._note.chat, turn.key) if failed else ():
            if (
                remark.kind == "remark"
                and remark.evidence == "failed"
                and found.keys().isdisjoint(remark.disputes)
            ):
                remark.sources[0].undone = remark.sources[0].undone or Undone.RETRACTED
                self._here.draft.put(remark)

    def _failed_by(self, run: Step, at: int) -> Iterator[Memory]:
        """Yield the fixes whose error this run met again, and the memories that recommend a command which is gone."""
        command = failures.plain_command(run.text)
        steps = [
            step for turn in self._turns[at : at + failures.MOST_TURNS_TO_FIX + 1] for step in turn.steps
        ]
        place = next(place for place, step in enumerate(steps) if step is run)
        passed = {failures.plain_command(step.text) for step in steps[place:] if step.outcome == "ok"}
        if command not in passed and _NO_SUCH_COMMAND.search(run.detail):
            for old in self._earlier(command, at):
                if (
                    command in _CODE.findall(old.text)
                    and old.kind != "lesson"
                    and side_of(old.text, command) == "for"
                ):
                    yield old
        work = "\n".join(step.text for step in steps)
        before = (step for turn in self._turns[:at] for step in turn.steps)
        is_own_doing = any(step.kind == "edit" for step in (*before, *steps[:place]))
        for old in self._fixes_for(failures.errors_of(run.detail), at):
            changed_code = any(source.paths or source.code for source in old.sources)
            cures = [code for code in _CODE.findall(old.fix or old.text) if " " in code and code != command]
            cures = [code for code in cures if not failures.is_trouble(code)]
            if command in passed:
                # An error that is mended as before, or that this chat's edits caused, says nothing against the fix.
                was_repeated = coverage(terms(old.fix or old.text), terms(work)) >= 0.6
                yield from [old] if changed_code and not (is_own_doing or was_repeated) else []
            elif changed_code or not cures or any(cure in work for cure in cures):
                yield old  # but not a command to run each time, if it was not run

    def _fixes_for(self, errors: list[str], at: int) -> list[Memory]:
        """Return the earlier fixes that quote one of these errors, or that were learned where they were met."""
        if not errors:
            return []
        found = [
            old
            for old in self._earlier(" ".join(errors[:8]), at)
            if (told := f" {' '.join(failures.distinctive_words(old.text))} ")
            and any(error.count(" ") > 1 and f" {error} " in told for error in errors)
        ]
        met = self._catalog.failed_alike(self._here.draft.branch, errors)
        for chat in [chat for chat in dict.fromkeys(chat for chat, _ in met) if chat != self._note.chat][:5]:
            note = self._catalog.note(self._here.draft.branch, chat)
            turns = note.visible_turns if note else []
            for place, turn in enumerate(turns):
                outputs = (failures.errors_of(step.detail) for step in turn.steps if step.outcome == "failed")
                if (chat, turn.key) in met and any(
                    coverage(set(each), set(errors)) > 0.5 for each in outputs
                ):
                    following = turns[place : place + failures.MOST_TURNS_TO_FIX + 1]
                    fixes = (list(filter(_is_fix, self._cited_at(chat, each.key))) for each in following)
                    found += next(filter(None, fixes), [])
        return [old for old in found if _is_fix(old) and self._is_earlier(old, at)]

    def _earlier(self, text: str, at: int) -> list[Memory]:
        """Return the memories that are like a text, and that held before this turn."""
        scopes = (self._here, self._everywhere)
        found = (scope.draft.memory(name) for scope in scopes for name in scope.candidates(text))
        return [old for old in found if old and self._is_earlier(old, at)]

    def _is_earlier(self, old: Memory, at: int) -> bool:
        """Whether a memory holds, and was last said before this turn. Imported turns may all have one time."""
        turn = self._turns[at]
        own = [
            self._places.get(source.turn, -1)
            for source in old.standing_sources
            if source.chat == self._note.chat
        ]
        others = [source for source in old.standing_sources if source.chat != self._note.chat]
        if max(own, default=-1) >= at or any(
            old.redated.get(each.said, each.said) > turn.said for each in others
        ):
            return False
        return old.kind != "remark" and (self._here.holds(old.id) or self._everywhere.holds(old.id))

    def _is_disputed_here(self, old: Memory) -> bool:
        """Whether a memory or a remark from the turns being read already speaks against it."""
        drafted = (*self._here.draft.memories, *self._everywhere.draft.memories)
        settled = {*old.settles, *(name for source in old.sources for name in source.settles)}
        if any(each.id in old.disputes for each in self._here.confirmed):  # its rival was said again
            return True
        return any(old.id in each.disputes and not (each.undone or each.id in settled) for each in drafted)

    @cached_property
    def _places(self) -> dict[str, int]:
        return {turn.key: at for at, turn in enumerate(self._turns)}

    def _taught_at(self, at: int) -> list[Memory]:
        return [old for old in self._cited_at(self._note.chat, self._turns[at].key) if old.kind != "remark"]

    def _cited_at(self, chat: str, turn: str) -> list[Memory]:
        """Return the memories and remarks that rest on a turn."""
        found: dict[str, Memory | None] = {}
        for draft in (self._everywhere.draft, self._here.draft):
            stored = (
                passage.memory
                for passage in self._catalog.passages(draft.branch, chat)
                if passage.turn == turn
            )
            found |= {name: draft.memory(name) for name in (*stored, *(each.id for each in draft.memories))}
        return [
            memory
            for memory in found.values()
            if memory
            and not memory.undone
            and any((s.chat, s.turn) == (chat, turn) for s in memory.standing_sources)
        ]

    def _last_words(self) -> list[Memory]:
        """Return what the user said in the last turn of the chat before this one."""
        branch = self._here.draft.branch
        chats = [each.chat for each in self._catalog.chats(branch, 2) if each.chat != self._note.chat]
        note = self._catalog.note(branch, chats[0], latest=1) if chats and self._here.live else None
        found = self._cited_at(note.chat, note.turns[-1].key) if note and note.turns else []
        return [old for old in found if old.is_users and self._is_earlier(old, 0)]


def _topic(sentence: Sentence) -> set[str]:
    """Return the terms by which a sentence names what it takes back."""
    language, text = sentence.language, sentence.text.lower()
    cue = language.cue("taking_back").search(sentence.words) or language.cue("kidding").search(sentence.words)
    if cue is None:
        return set()
    start = max(text.rfind(mark, 0, cue.start()) for mark in ",;:") + 1
    end = min(
        (at for mark in (",", ";", " - ", "—") if (at := text.find(mark, cue.end())) >= 0), default=len(text)
    )
    clause = sentence.part(start, end).without("lead").before("reason").text.lower()
    for name in ("taking_back", "kidding", "saying"):
        clause = language.cue(name).sub(" ", clause)
    return terms(clause, language)


def _is_fix(memory: Memory) -> bool:
    return memory.evidence != "failed" and (memory.kind == "lesson" or claim(memory.text).is_lesson)
