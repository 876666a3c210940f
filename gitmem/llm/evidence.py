"""Holding what the model claims against the chat. A claim that the chat does not bear out is dropped."""

import re

from gitmem.llm.answer import Operation
from gitmem.llm.speakers import Voices, coverage, terms
from gitmem.model import KINDS, Evidence, Finding, Kind, Speaker, Turn
from gitmem.text import one_line

USERS_WORD, PROVEN, DEAD_END, UNSURE = 0.9, 0.85, 0.75, 0.6
_ENOUGH_OF_THE_CHATS_TERMS = 0.4  # leaves room for a paraphrase
_LITERAL = re.compile(r"(?<=`)[^`\s][^`]*(?=`(?!\w))|\w+://[^\s`]*[\w/]|\b\w[\w-]+(?:\.[a-z][\w-]+)+")


class Grounds:
    """`turns` are those that were sent, and None where one has since been withdrawn or changed."""

    def __init__(self, turns: list[Turn | None], earlier: list[Turn]) -> None:
        self._voices: dict[int, Voices] = {}
        before = list(earlier)
        for number, turn in enumerate(turns, 1):
            if turn:
                self._voices[number] = Voices(turn, before)
                before.append(turn)
        self._numbers = {voices.turn.key: number for number, voices in self._voices.items()}

    def passage(self, operation: Operation) -> Finding | None:
        """Where the quote is and who said it, as a finding that states only the quote."""
        voices = next((v for number, v in self._voices.items() if str(number) == operation.turn), None)
        located = voices.locate(operation.quote) if voices else None
        if voices is None or located is None:
            return None
        return Finding("fact", one_line(located[1]), voices.turn.key, *located, UNSURE)

    def finding(self, operation: Operation) -> Finding | None:
        said = self.passage(operation)
        kind = next((kind for kind in KINDS if kind == operation.kind), None)
        if said is None or kind is None or (kind == "preference" and said.speaker != "user"):
            return None
        number = self._numbers[said.turn]
        if not self.bears_out(operation.text, said.turn, with_commands=kind == "lesson"):
            return None
        evidence = self._evidence(operation.evidence, number, said.speaker) if kind == "lesson" else ""
        edits = [step.text for step in self._voices[number].turn.steps if step.kind == "edit"]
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
        """A true quote proves nothing of a statement that is about something else."""
        nearby = self._around(self._numbers[turn])
        known = " ".join(voices.spoken for voices in nearby)
        steps = [step for voices in nearby for step in voices.turn.steps]
        known += "".join(f" {step.text}" for step in steps if step.kind in ("run", "edit", "todos"))
        # A lesson may name the error, but no command or address that only a tool has printed.
        errors = " ".join(step.detail for step in steps if with_commands and step.outcome == "failed")
        return coverage(terms(text), terms(f"{known} {errors}")) >= _ENOUGH_OF_THE_CHATS_TERMS and all(
            literal.casefold() in known.casefold()
            or (literal in errors and not re.search(r"://|\|", literal))
            for literal in _LITERAL.findall(text)
        )

    def describes_chat(self, text: str) -> bool:
        spoken = " ".join(voices.spoken for voices in self._voices.values())
        return coverage(terms(text), terms(spoken)) >= _ENOUGH_OF_THE_CHATS_TERMS and all(
            literal in spoken for literal in _LITERAL.findall(text) if re.search(r"://|\|", literal)
        )

    def mentions(self, turn: str, text: str) -> bool:
        return bool(terms(text) & terms(self._voices[self._numbers[turn]].spoken))

    def global_clause(self, said: Finding) -> str:
        voices = self._voices[self._numbers[said.turn]]
        return voices.said_of_all_projects(said.quote) if said.speaker == "user" else ""

    def _around(self, number: int) -> list[Voices]:
        return [voices for other, voices in self._voices.items() if abs(other - number) <= 2]

    def _confidence(self, text: str, kind: Kind, said: Finding, evidence: Evidence) -> float:
        """The agent's word alone does not reach the rules file, since a tool may have put it in its mouth."""
        if evidence:
            return DEAD_END if evidence == "failed" else PROVEN
        if said.speaker == "agent":
            return UNSURE
        if terms(text) & terms(said.quote):
            return USERS_WORD
        proposal = self._voices.get(self._numbers[said.turn] - 1)
        accepted = proposal and coverage(terms(text), terms(proposal.spoken)) >= _ENOUGH_OF_THE_CHATS_TERMS
        return PROVEN if accepted and kind == "decision" else UNSURE

    def _evidence(self, claimed: str, number: int, speaker: Speaker) -> Evidence:
        steps = [step for voices in self._around(number) for step in voices.turn.steps]
        outcomes = [step.outcome for step in steps if step.kind == "run"]
        failed = "failed" in outcomes
        if claimed == "proven" and failed and "ok" in outcomes[outcomes.index("failed") :]:
            return "proven"
        if claimed == "failed" and (failed or speaker == "user"):
            return "failed"
        return "confirmed" if claimed == "confirmed" and speaker == "user" else ""
