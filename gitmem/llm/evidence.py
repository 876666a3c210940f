"""Checks what the model claims against the chat. A claim that the chat does not support is dropped.

Who really said a passage is decided as the language rules decide it, leaving out pastes, output and recalled text.
"""

import re
from collections.abc import Iterable
from functools import cached_property

from gitmem.distill.extract.exchange import exchanges
from gitmem.distill.extract.scope import clauses, is_global
from gitmem.distill.extract.sentences import Sentence
from gitmem.distill.extract.terms import coverage, terms
from gitmem.llm.answer import Operation
from gitmem.model import KINDS, Evidence, Finding, Kind, Speaker, Turn
from gitmem.text import one_line, overlaps

_LONGEST_QUOTE = 700
_LONG_ENOUGH_TO_COPY = 20
USERS_WORD, PROVEN, DEAD_END, UNSURE = 0.9, 0.85, 0.75, 0.6
_ENOUGH_OF_THE_CHATS_TERMS = 0.4  # leaves room for a paraphrase
_LITERAL = re.compile(r"(?<=`)[^`\s][^`]*(?=`(?!\w))|\w+://[^\s`]*[\w/]|\b\w[\w-]+(?:\.[a-z][\w-]+)+")


class TurnWords:
    """The words of one turn that are the user's or the agent's own."""

    def __init__(self, turn: Turn, earlier: list[Turn]) -> None:
        self.turn = turn
        self._nearby = [*earlier[-2:], turn]
        self._exchange = exchanges(self._nearby)[-1]

    @cached_property
    def spoken(self) -> str:
        return " ".join(sentence.text for sentence in [*self._exchange.user, *self._agent])

    def locate(self, quote: str) -> tuple[Speaker, str] | None:
        """Return a quote's speaker and its text in the turn. Only spacing, case and punctuation may differ."""
        tokens = re.findall(r"[^\W_]+", quote)
        letters = _letters(quote)
        if len(letters) < 2 or len(quote) > _LONGEST_QUOTE:
            return None
        body = r"[\W_]+".join(map(re.escape, tokens))
        pattern = re.compile(rf"`?(?<![a-z0-9]){body}(?![a-z0-9])`?[.!?。]?", re.IGNORECASE)
        if (found := pattern.search(self.turn.prompt)) and letters in _joined(self._exchange.user):
            return "user", found[0]
        found = pattern.search(self.turn.reply)
        if found and letters in _joined(self._agent) and not self._is_echo(found[0]):
            return "agent", found[0]
        return None

    def said_of_all_projects(self, quote: str) -> str:
        """Return the clause of a quote that is about the user or all their work, if any."""
        parts = (part for sentence in self._exchange.user for part in clauses(sentence))
        return next((part.text for part in parts if is_global(part) and overlaps(part.text, quote)), "")

    @cached_property
    def _agent(self) -> list[Sentence]:
        return [sentence for sentence in self._exchange.agent if not self._exchange.is_output(sentence)]

    def _is_echo(self, quote: str) -> bool:
        letters = _letters(quote)
        received = [self.turn.prompt, *(step.detail for turn in self._nearby for step in turn.steps)]
        return len(letters) >= _LONG_ENOUGH_TO_COPY and any(letters in _letters(text) for text in received)


def likeness(one: str, other: str) -> float:
    """Return the share of the shorter text's terms that the longer has."""
    return coverage(*sorted((terms(one), terms(other)), key=len))


def _letters(text: str) -> str:
    return re.sub(r"[\W_]+", "", text).casefold()


def _joined(sentences: Iterable[Sentence]) -> str:
    return _letters("".join(sentence.text for sentence in sentences))


class ChatEvidence:
    """The turns that were sent to the model, against which its operations are checked.

    A turn is None if it has since been withdrawn or changed.
    """

    def __init__(self, turns: list[Turn | None], earlier: list[Turn]) -> None:
        self._turns: dict[int, TurnWords] = {}
        before = list(earlier)
        for number, turn in enumerate(turns, 1):
            if turn:
                self._turns[number] = TurnWords(turn, before)
                before.append(turn)
        self._numbers = {words.turn.key: number for number, words in self._turns.items()}

    def passage(self, operation: Operation) -> Finding | None:
        """Locate an operation's quote, and return a finding that states only the quote."""
        words = next((v for number, v in self._turns.items() if str(number) == operation.turn), None)
        located = words.locate(operation.quote) if words else None
        if words is None or located is None:
            return None
        return Finding("fact", one_line(located[1]), words.turn.key, *located, UNSURE)

    def finding(self, operation: Operation) -> Finding | None:
        """Return an operation as a finding, with the confidence that the chat gives it, if any."""
        said = self.passage(operation)
        kind = next((kind for kind in KINDS if kind == operation.kind), None)
        if said is None or kind is None or (kind == "preference" and said.speaker != "user"):
            return None
        number = self._numbers[said.turn]
        if not self.bears_out(operation.text, said.turn, with_commands=kind == "lesson"):
            return None
        evidence = self._evidence(operation.evidence, number, said.speaker) if kind == "lesson" else ""
        edits = [step.text for step in self._turns[number].turn.steps if step.kind == "edit"]
        named = {path for path in edits if path.rpartition("/")[2] in f"{operation.text} {said.quote}"}
        confidence = self._confidence(operation.text, kind, said, evidence)
        return Finding(
            kind,
            operation.text,
            said.turn,
            said.speaker,
            said.quote,
            confidence,
            "project",
            evidence,
            (*named,),
        )

    def bears_out(self, text: str, turn: str, with_commands: bool = False) -> bool:
        """Whether the turns around this one have a statement's terms, commands and addresses.

        A true quote is not enough, as it proves nothing of a statement about something else.
        """
        nearby = self._around(self._numbers[turn])
        known = " ".join(words.spoken for words in nearby)
        steps = [step for words in nearby for step in words.turn.steps]
        known += "".join(f" {step.text}" for step in steps if step.kind in ("run", "edit", "todos"))
        # A lesson may name the error, but no command or address that only a tool has printed.
        errors = " ".join(step.detail for step in steps if with_commands and step.outcome == "failed")
        return coverage(terms(text), terms(f"{known} {errors}")) >= _ENOUGH_OF_THE_CHATS_TERMS and all(
            literal.casefold() in known.casefold()
            or (literal in errors and not re.search(r"://|\|", literal))
            for literal in _LITERAL.findall(text)
        )

    def describes_chat(self, text: str) -> bool:
        """Whether a title or summary keeps to what was said."""
        spoken = " ".join(words.spoken for words in self._turns.values())
        return coverage(terms(text), terms(spoken)) >= _ENOUGH_OF_THE_CHATS_TERMS and all(
            literal in spoken for literal in _LITERAL.findall(text) if re.search(r"://|\|", literal)
        )

    def mentions(self, turn: str, text: str) -> bool:
        """Whether a turn has any term of this text."""
        return bool(terms(text) & terms(self._turns[self._numbers[turn]].spoken))

    def global_clause(self, said: Finding) -> str:
        """Return the user's words that make a finding global, if there are any."""
        words = self._turns[self._numbers[said.turn]]
        return words.said_of_all_projects(said.quote) if said.speaker == "user" else ""

    def _around(self, number: int) -> list[TurnWords]:
        return [words for other, words in self._turns.items() if abs(other - number) <= 2]

    def _confidence(self, text: str, kind: Kind, said: Finding, evidence: Evidence) -> float:
        """Rate a finding. The agent's word alone is unsure, since a tool may have put it in its mouth."""
        if evidence:
            return DEAD_END if evidence == "failed" else PROVEN
        if said.speaker == "agent":
            return UNSURE
        if terms(text) & terms(said.quote):
            return USERS_WORD
        proposal = self._turns.get(self._numbers[said.turn] - 1)
        accepted = proposal and coverage(terms(text), terms(proposal.spoken)) >= _ENOUGH_OF_THE_CHATS_TERMS
        return PROVEN if accepted and kind == "decision" else UNSURE

    def _evidence(self, claimed: str, number: int, speaker: Speaker) -> Evidence:
        steps = [step for words in self._around(number) for step in words.turn.steps]
        outcomes = [step.outcome for step in steps if step.kind == "run"]
        failed = "failed" in outcomes
        if claimed == "proven" and failed and "ok" in outcomes[outcomes.index("failed") :]:
            return "proven"
        if claimed == "failed" and (failed or speaker == "user"):
            return "failed"
        return "confirmed" if claimed == "confirmed" and speaker == "user" else ""
