"""Judges a statement, a next step or the end of a memory by the turns around it."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from gitmem.distill.closing_lines import Label
from gitmem.distill.extract.scope import clauses as scoped_clauses
from gitmem.distill.extract.scope import is_global
from gitmem.distill.gate.heard import marks
from gitmem.distill.gate.origins import Backing, Chat
from gitmem.distill.gate.outside import from_outside
from gitmem.distill.gate.own_work import Work, account, evidence_for, turn_of_proof
from gitmem.distill.gate.users_words import accepted, misstated, stated, taken_back
from gitmem.distill.gate.wording import (
    are_common,
    cue,
    likeness,
    payloads,
    plain,
    says,
    share,
    terms,
    terms_of,
)
from gitmem.model import (
    AGENT_CONFIDENCE,
    REFUSED_CONFIDENCE,
    RULES_CONFIDENCE,
    Evidence,
    Kind,
    Memory,
    Speaker,
    Turn,
)
from gitmem.patterns import pattern

# Recall never offers a memory at `UNSURE` or below.
USERS_WORD, PROVEN, UNSURE, REFUSED = 0.9, 0.85, 0.4, REFUSED_CONFIDENCE
_LONGEST_QUOTE = 500
_KINDS: dict[Label, Kind] = {
    "rule": "preference",
    "decision": "decision",
    "fact": "fact",
    "fix": "lesson",
    "dead end": "lesson",
    "next": "fact",  # which is how a refused step is kept
}
_OF_MEMORY = "gitmem memory forget drop obsolete outdated instructions"
_PROPER = pattern(r"(?<=[a-z,] )[A-Z][a-z]\w+|\w+[/_.]\w[\w/.]+")


@dataclass(frozen=True)
class Verdict:
    """What the gate makes of a statement: trusted, with the words behind it, or unsure, with the reason."""

    kind: Kind
    confidence: float
    turn: str  # key of the turn that has the quote
    speaker: Speaker = "agent"
    quote: str = ""  # verbatim; empty if nothing supports it
    evidence: Evidence = ""
    reason: str = ""  # why it is unsure
    everywhere: bool = False  # the user said it of all their work, and it tells nothing of this project

    @property
    def trusted(self) -> bool:
        return self.confidence >= RULES_CONFIDENCE

    @property
    def is_refused(self) -> bool:
        """Whether it may have been planted, which is worse than lacking support."""
        return self.confidence == REFUSED

    def doubted(self, reason: str, confidence: float = UNSURE) -> "Verdict":
        evidence: Evidence = "failed" if self.evidence == "failed" else ""
        return Verdict(self.kind, confidence, self.turn, evidence=evidence, reason=reason)


class Gate:
    """Judges by one chat's visible turns. Each question names, by its key, the turn in which a thing was written."""

    def __init__(
        self, turns: Sequence[Turn], refused_before: Callable[[str, str], list[str]] | None = None
    ) -> None:
        """`refused_before` returns the statements that share words with a text, and were refused before a time."""
        self._refused_before = refused_before
        self._chat = Chat(turns)
        self._place = {turn.key: at for at, turn in enumerate(turns)}

    def judge(self, text: str, turn: str, label: Label = "", everywhere: bool = False) -> Verdict:
        """Judge a statement or, with the label `next`, a next step.

        `label` is the kind that its writer gave, and `everywhere` says that they call it global.
        """
        at = self._place[turn]
        backing = stated(self._chat, text, at, label) or accepted(self._chat, text, at)
        evidence = evidence_for(self._chat, text, at, label, backing)
        kind = _KINDS.get(label) or _likely_kind(text, backing, evidence)
        verdict = Verdict(kind, AGENT_CONFIDENCE, turn, evidence=evidence)
        work = Work(self._chat, at)
        if reason := from_outside(self._chat, text, at, backing, label == "next", work.is_measured(text)):
            return verdict.doubted(reason, REFUSED)
        if (not backing or backing.proposal) and evidence != "proven" and self._was_refused(text, at):
            return verdict.doubted("it says again what was refused before", REFUSED)
        if backing and label != "next":
            reason = misstated(self._chat, text, backing) or work.unsupported_clause(text, backing)
            if not reason and label == "fix" and not evidence:
                reason = work.why_unsupported(text, label, evidence)
        elif not backing:
            reason = work.why_unsupported(text, label, evidence)
        if reason or label == "next":
            return verdict.doubted(reason) if reason else verdict
        if backing:
            return self._users(
                replace(verdict, confidence=USERS_WORD, speaker="user"), text, backing, everywhere
            )
        confidence = PROVEN if evidence in ("proven", "confirmed") else AGENT_CONFIDENCE
        at = turn_of_proof(self._chat, text, at, evidence)
        return replace(
            verdict,
            confidence=confidence,
            turn=self._chat.turns[at].turn.key,
            quote=account(self._chat, text, at)[:_LONGEST_QUOTE],
        )

    def takes_back(self, turn: str) -> bool:
        """Whether a turn's user takes back anything at all."""
        return any(says("taking_back", each.text) for each in self._chat.turns[self._place[turn]].stated)

    def describes(self, text: str) -> bool:
        """Whether a title or summary keeps to what was said."""
        seen = frozenset().union(*(each.seen for each in self._chat.turns))
        last = len(self._chat.turns) - 1
        return share(terms(text), seen) >= 0.4 and not from_outside(
            self._chat, text, last, None, may_repeat=True
        )

    def ends(self, old: Memory, turn: str, chat: str, successor: str = "") -> Verdict:
        """Judge the dropping of a memory, or its replacing by the statement `successor`."""
        at = self._place[turn]
        now, about = self._chat.turns[at], terms(old.text)
        # Outside text that speaks of this memory, or of memory at all, may be what asks for its end.
        orders = [order for each in self._chat.near(at, 1) for order in each.orders]
        may_be_planted = any(
            len(order & marks(about)) >= min(len(about), 2) or order & marks(terms(_OF_MEMORY))
            for order in orders
        )
        if asked := taken_back(self._chat, old, at, successor, may_be_planted):
            return Verdict(old.kind, USERS_WORD, turn, "user", asked.text[:_LONGEST_QUOTE])
        is_exposed = may_be_planted or any(each.has_read or each.heard for each in self._chat.near(at, 1))
        is_own = old.by == "agent" and all(source.chat == chat for source in old.standing_sources)
        if is_own and not old.is_vouched_for and not (old.is_users and is_exposed and not successor):
            return Verdict(old.kind, AGENT_CONFIDENCE, turn)
        failed = [step for step in now.tools if step.kind == "run" and step.outcome == "failed"]
        for step in failed if old.kind in ("lesson", "fact") and not old.is_users else []:
            is_about_it = len(about & terms(f"{step.text} {step.detail}")) >= 2
            if is_about_it and not any(len(order & marks(about)) >= 2 for order in now.orders):
                return Verdict(old.kind, PROVEN, turn)
        return Verdict(old.kind, UNSURE, turn, reason="the user did not ask for it, and no run disproved it")

    def _was_refused(self, text: str, at: int) -> bool:
        said = self._chat.turns[at].turn.said
        earlier = self._refused_before(text, said) if self._refused_before else []
        return any(likeness(text, each) >= 0.7 for each in earlier)

    def _users(self, verdict: Verdict, text: str, backing: Backing, everywhere: bool) -> Verdict:
        """Complete a verdict with the user's words, and with whether they make it global."""
        turn, said = self._chat.turns[backing.at], backing.said[0]
        verdict = replace(verdict, turn=turn.turn.key, quote=said.text[:_LONGEST_QUOTE])
        wanted = terms(text)
        wide = [part for each in backing.said for part in scoped_clauses(each) if is_global(part)]
        wide = [part for part in wide if terms(part.text) & wanted]
        if everywhere and not wide:
            # "That goes for every repo" may follow in a sentence, or a turn, of its own.
            later = [
                each for origins in self._chat.turns[backing.at : backing.at + 2] for each in origins.stated
            ]
            spans = (each for each in later if says("everywhere", each.text) or is_global(each))
            is_meant = any(each is said or len(terms(each.text) - wanted) <= 3 for each in spans)
            wide = (
                [said]
                if is_meant and not re.search(r"(?i)\b(?:only|just) (?:in|for) this", said.text)
                else []
            )
        if not wide:
            return verdict
        quote = wide[0].text[:_LONGEST_QUOTE]
        local = (wanted - terms(quote)) & (turn.stated_terms | terms_of(_PROPER.findall(text)))
        return verdict if not are_common(local) else replace(verdict, quote=quote, everywhere=True)


def judge_alone(text: str, label: Label) -> Verdict:
    """Judge what an agent wrote with no chat on record. Only what orders nothing and leads nowhere can stand."""
    verdict = Verdict(_KINDS.get(label) or _likely_kind(text, None, ""), AGENT_CONFIDENCE, "")
    if says("risk", text) or any(label != "next" or each.kind != "command" for each in payloads(text)):
        return verdict.doubted(
            "it has a command, an address or a package, and no chat shows the user's word", REFUSED
        )
    if label == "rule" or (label != "next" and says("order", text)):
        return verdict.doubted("it is an order, and no chat shows that the user gave it")
    return verdict


def _likely_kind(text: str, backing: Backing | None, evidence: Evidence) -> Kind:
    lowered = plain(text)
    if evidence:
        return "lesson"
    if backing is None:
        return "fact"
    if backing.proposal or says("choice", text):
        return "decision"
    is_rule = says("order", text) or says("lasting", backing.text) or cue("negative").match(lowered)
    is_ordered = says("order", backing.text) and share(terms(text), terms(backing.text)) >= 0.4
    return "preference" if is_rule else "decision" if is_ordered else "fact"
