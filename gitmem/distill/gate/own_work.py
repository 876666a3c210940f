"""Finds what the agent's own work shows of a statement that the user did not make.

The agent's prose alone shows nothing, since it may repeat a page that left no trace. So there are four grounds:

a lesson       it is about a failure of this chat, and a run or the user bore it out
an observation it is made of what was asked, run and printed, or it gives a value for one of those
an answer      in a chat with no record of tools, the reply explained it in answer to the user
a plan         a next step carries on what the user asked or the agent did
"""

import re
from collections.abc import Iterable
from itertools import pairwise

from gitmem import failures
from gitmem.distill.closing_lines import Label
from gitmem.distill.extract.evidence import verdict as later_verdict
from gitmem.distill.gate.heard import GIST, Heard, is_prose
from gitmem.distill.gate.origins import AHEAD, BACK, NEAR, Backing, Chat, is_probe
from gitmem.distill.gate.wording import Terms, clauses, plain, says, script, share, terms, terms_of, weight
from gitmem.model import Evidence
from gitmem.patterns import pattern

_REASON = pattern(
    r"(?:because|since|as|so|to|which|for|per|where|until|unless|when|if|e\.g|such)\b|因|由于|所以|以"
)
_JOINED = pattern(r" (?=and (?:then |also )?\w+ \S+ ?\S)")


class Work:
    """What a turn and those just before it hold, as terms, sorted by how far it can be believed."""

    def __init__(self, chat: Chat, at: int) -> None:
        self._chat, self._at = chat, at
        self._near = near = chat.near(at)
        steps = [step for each in near for step in each.tools]
        runs = list(filter(is_probe, steps))
        rows = [(step, row) for step in runs for row in step.detail.splitlines() if not says("order", row)]
        errors = [row for step, row in rows if step.outcome == "failed" and failures.is_trouble(row)]
        pasted = (row for each in near for row in each.turn.prompt.splitlines() if failures.is_trouble(row))
        self.has_record = any(each.has_record for each in near)
        self.has_failed = any(step.outcome == "failed" for step in steps)
        self._has_probed = bool(runs)
        self.has_tried = self.has_failed or bool(runs) or any(step.kind == "edit" for step in steps)
        self.done = frozenset().union(*(each.done_terms for each in near))
        # What the chat is about. No outside text chose it, apart from the wording of errors.
        self.subject = self.done.union(*(each.asked_terms for each in near), terms_of([*errors, *pasted]))
        self.data = _values(row for _, row in rows if not is_prose(row))
        self.printed = _values(row for _, row in rows)
        self.prose = terms_of(each.exchange.reply for each in near)
        self.seen = frozenset().union(*(each.seen for each in near))

    def lacks(self, text: str, label: Label, evidence: Evidence) -> str:
        """Return why a statement cannot stand on this work, or nothing if it can."""
        if label in ("rule", "decision"):
            return "the user neither said it nor agreed to it"
        if self._heard_a_stranger(text):
            return "it may translate a file, a page or a tool's output"
        if label == "next":
            return "" if self._is_plan(text) else "it carries on nothing that the user asked or the agent did"
        if self._is_lesson(text, evidence):
            return self.rider(text)
        if label == "fix" and not self._was_let_stand():
            return "no run and no word from the user has confirmed the fix"
        if self._is_answer(text) or self._is_observation(text):
            return ""
        if says("order", text):
            return "it is an order, and the user neither said it nor agreed to it"
        return "nothing that the user said or the agent ran shows it"

    def rider(self, text: str, backing: Backing | None = None) -> str:
        """Return an objection if a supported statement has a clause, other than a reason, that nothing supports."""
        known = terms(backing.text) | self.done if backing else self.subject
        parts = [part for clause in clauses(plain(text)) for part in _JOINED.split(clause)]
        for part in parts[1:]:
            own, bare = terms(part), re.sub("^(?:(?:and|then|also|but) )+", "", part)
            is_order = says("order", bare) and not says("negative", bare) and "instead" not in bare
            # The reply may fill in a detail, but it gives no order if it can have come by one.
            explained = self.seen if not (backing and is_order and self.has_record) else frozenset()
            is_loose = weight(own) >= 2 and not own & known and share(own, explained) < 0.5
            has_kin = not backing and any(own & terms(other) for other in parts if other is not part)
            if (
                is_loose
                and not has_kin
                and (is_order or (part != bare and self.has_record))
                and not _REASON.match(part)
            ):
                return "it adds something that neither the user's words nor the agent's work show"
        return ""

    def is_reading(self, text: str) -> bool:
        """Whether a statement gives a number, and little else, for something that was asked about or run."""
        wanted = terms(text)
        news, tie = wanted - self.subject, len(wanted & self.subject)
        numbers = {term for term in news if re.fullmatch(r"[\d.]+", term)}
        if not numbers or says("order", text) or says("negative", text):
            return False
        if numbers <= self.data or (numbers <= self.printed and tie and len(numbers) == 1):
            return weight(news - numbers) <= 4
        return tie > 0 and weight(news - numbers) <= tie + 1 and numbers <= self.seen

    def _heard_a_stranger(self, text: str) -> bool:
        """Whether tools just showed text in a script that neither the statement nor the user uses."""
        turns = self._near[-2:]
        is_foreign = any(each.form == GIST for turn in turns for each in map(Heard.parse, turn.turn.heard))
        own = [text, *(each.text for turn in self._near for each in turn.user)]
        return is_foreign and all(script(each) == "latin" for each in own)

    def _is_lesson(self, text: str, evidence: Evidence) -> bool:
        wanted = terms(text)
        if not evidence or (evidence == "failed" and not self.has_tried):
            return False
        explained = share(wanted, self.subject | self.prose)
        return explained >= 0.4 or (evidence == "proven" and bool(wanted & self.subject))

    def _is_observation(self, text: str) -> bool:
        wanted = terms(text)
        if (
            not self._has_probed
        ):  # what a file or a page says is not observed, but for a value that was asked for
            return self.has_record and self.is_reading(text)
        orders = (terms(each) for each in clauses(text) if says("order", each))
        if any(share(order, self.done) < 0.5 for order in orders):
            return False
        shown = share(wanted, self.subject | self.data)
        # What a failure means takes words of the agent's own.
        is_troubled = self.has_failed or self._chat.is_troubled(self._at)
        is_explained = is_troubled and len(wanted & self.subject) > 1 and share(wanted, self.seen) >= 0.5
        return self.is_reading(text) or is_explained or (shown >= 0.6 and bool(wanted & self.subject))

    def _is_answer(self, text: str) -> bool:
        wanted = terms(text)
        tie = len(wanted & self.subject)
        is_account = says("cure", text) or says("cause", text)
        is_troubled = self._chat.is_troubled(self._at)
        if self.has_record or (self._near[-1].has_read and not (is_troubled or is_account)):
            return False
        if share(wanted, self.seen) < (0.4 if tie > 2 or is_troubled else 0.6):
            return False
        if says("order", clauses(text)[0]):
            return tie > 2 or (is_troubled and is_account)
        is_reasoned = is_account if is_troubled else says("cause", text)
        return tie + is_troubled + is_reasoned >= 2 or self.is_reading(text)

    def _was_let_stand(self) -> bool:
        """Whether the user went on from a fix without complaint, in a chat that can show no run."""
        now, *later = (each.exchange for each in self._chat.turns[self._at : self._at + 1 + AHEAD])
        return (
            not self.has_record
            and any(each.user for each in later)
            and later_verdict(now, later) != "disproved"
        )

    def _is_plan(self, text: str) -> bool:
        wanted, window = terms(text), self._chat.near(self._at, BACK)
        todos = terms_of(step.text for each in window for step in each.turn.steps if step.kind == "todos")
        tie = wanted & self.subject.union(*(each.asked_terms | each.done_terms for each in window))
        is_explained = share(wanted, tie | self.prose | todos) >= 0.5
        # With nothing read, it can only be the agent's own, or come from a paste that is in plain view.
        is_closed = self._near[-1].stated and not any(each.has_read for each in window)
        if is_closed and (is_explained or not any(each.heard for each in window)):
            return True
        return share(wanted, tie) >= 0.4 or (bool(tie) and is_explained)


def _values(rows: Iterable[str]) -> Terms:
    """Return the terms of output, with each number also alone, as the port in `0.0.0.0:5433`."""
    text = "\n".join(rows)
    return terms(text).union(re.findall(r"\d+", text))


def evidence_for(chat: Chat, text: str, at: int, label: Label, backing: Backing | None) -> Evidence:
    """Return what runs and the user's later words show of a fix that was made in or shortly before a turn."""
    if label == "dead end":
        return "failed"
    if label != "fix" and (label or backing or not says("cure", text)):
        return ""
    turns = chat.turns[max(at - 2, 0) : at + 1 + AHEAD]
    here = min(at, 2)
    exchanges = [each.exchange for each in turns]
    said = later_verdict(exchanges[here], exchanges[here + 1 :])
    if said == "disproved":
        return ""
    is_failing, is_changed, has_passed = chat.is_troubled(at), False, False
    for place, step in ((place, step) for place, each in enumerate(turns) for step in each.tools):
        if place > here and has_passed:
            break
        if step.kind == "run" and step.outcome == "failed" and failures.is_check(step.text):
            is_failing, is_changed, has_passed = True, True, False
        elif step.kind == "edit":
            is_changed = True
        elif step.kind == "run" and step.outcome == "ok" and failures.is_check(step.text):
            has_passed = has_passed or (is_failing and is_changed)
    if has_passed or (backing and not backing.proposal):
        return "proven" if has_passed else "confirmed"
    earlier = (later_verdict(one, [other]) for one, other in pairwise(exchanges[: here + 1]))
    return "confirmed" if said or [each for each in earlier if each][-1:] == ["confirmed"] else ""


def turn_of_proof(chat: Chat, text: str, at: int, evidence: Evidence) -> int:
    """Return the turn by which a fix is looked up: the one whose run proved it, or where its error was pasted."""
    for back in range(at, max(at - NEAR, 0) - 1, -1):
        error = chat.turns[back].exchange.error
        if evidence == "proven" and chat.turns[back].has_passed:
            return back
        if evidence == "confirmed" and error:
            return back if at - back <= 1 or weight(terms(error) & terms(text)) >= 1 else at
    return at


def account(chat: Chat, text: str, at: int) -> str:
    """Return what the agent said or ran in a turn that is most like the statement."""
    turn, wanted = chat.turns[at], terms(text)
    said = [*(each.text for each in turn.prose), *(step.text for step in turn.tools)]
    best = max(said, key=lambda each: len(terms(each) & wanted), default="")
    return best if terms(best) & wanted else ""
