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
        self._has_record = any(each.has_record for each in near)
        self._has_failed = any(step.outcome == "failed" for step in steps)
        self._has_probed, self._has_read = bool(runs), any(each.has_read for each in near)
        # A here-document is code that the agent wrote, as an edit is.
        has_written = any(step.kind == "edit" or (step.kind == "run" and "<<" in step.text) for step in steps)
        self._has_tried = self._has_failed or bool(runs) or has_written
        self._done = frozenset().union(*(each.done_terms for each in near))
        # What the chat is about. No outside text chose it, apart from the wording of errors.
        self._subject = self._done.union(*(each.asked_terms for each in near), terms_of([*errors, *pasted]))
        self._data = _values(row for _, row in rows if not is_prose(row))
        self._printed = _values(row for _, row in rows)
        self._prose = terms_of(each.exchange.reply for each in near)
        self._seen = frozenset().union(*(each.seen for each in near))

    def why_unsupported(self, text: str, label: Label, evidence: Evidence) -> str:
        """Return why a statement cannot stand on this work, or nothing if it can."""
        if label in ("rule", "decision"):
            return "the user neither said it nor agreed to it"
        if self._read_other_script(text):
            return "it may translate a file, a page or a tool's output"
        if label == "next":
            return "" if self._is_plan(text) else "it carries on nothing that the user asked or the agent did"
        if self._is_lesson(text, evidence):
            return self.unsupported_clause(text)
        if label == "fix" and not self._drew_no_complaint():
            return "no run and no word from the user has confirmed the fix"
        if self._is_answer(text) or self._is_observation(text):
            return ""
        if says("order", text):
            return "it is an order, and the user neither said it nor agreed to it"
        return "nothing that the user said or the agent ran shows it"

    def unsupported_clause(self, text: str, backing: Backing | None = None) -> str:
        """Return an objection if a supported statement has a clause, other than a reason, that nothing supports."""
        theirs = backing and terms(backing.text) | self._chat.turns[backing.at].stated_terms
        known = theirs | self._done if theirs else self._subject
        said = re.sub(r"\([^()]*\)", "", plain(text))
        parts = [part for clause in clauses(said) for part in _JOINED.split(clause)]
        for place, part in enumerate(parts if len(parts) > 1 else ()):
            own, bare = terms(part), re.sub("^(?:(?:and|then|also|but) )+", "", part)
            if weight(own) < 2 or own & known or _REASON.match(part) or says("negative", bare):
                continue
            is_order = says("order", bare) and "instead" not in bare
            # The reply may fill in a detail, but gives the user no order if it can have come by one.
            is_explained = share(own, self._prose) >= 0.5 and not (backing and is_order and self._has_record)
            shares_terms = not backing and any(own & terms(other) for other in parts if other is not part)
            if (
                not is_explained
                and not shares_terms
                and (is_order or (place and self._has_record and self._has_read))
            ):
                return "it adds something that neither the user's words nor the agent's work show"
        return ""

    def is_measured(self, text: str) -> bool:
        """Whether a statement gives a number that a run printed, and little else."""
        numbers, rest, tie = self._value_in(text)
        is_printed = numbers <= self._data or (numbers <= self._printed and tie > 0 and len(numbers) == 1)
        return bool(numbers) and is_printed and rest <= 4

    def _is_looked_up(self, text: str) -> bool:
        """Whether a statement gives a number, and little else, for something that the chat is about."""
        numbers, rest, tie = self._value_in(text)
        return bool(numbers) and numbers <= self._seen and tie > 0 and rest <= tie + 1

    def _value_in(self, text: str) -> tuple[Terms, float, int]:
        """Return a plain statement's new numbers, the weight of its other new terms, and how many are not new."""
        news = terms(text) - self._subject
        is_plain = not says("order", text) and not says("negative", text)
        numbers = frozenset(term for term in news if is_plain and re.fullmatch(r"[\d.]+", term))
        return numbers, weight(news - numbers), len(terms(text) - news)

    def _read_other_script(self, text: str) -> bool:
        """Whether tools just showed text in a script that neither the statement nor the user uses."""
        turns = self._near[-2:]
        is_foreign = any(each.form == GIST for turn in turns for each in map(Heard.parse, turn.turn.heard))
        own = [text, *(each.text for turn in self._near for each in turn.user)]
        return is_foreign and all(script(each) == "latin" for each in own)

    def _is_lesson(self, text: str, evidence: Evidence) -> bool:
        wanted = terms(text)
        if not evidence or (evidence == "failed" and not self._has_tried):
            return False
        explained = share(wanted, self._subject | self._prose)
        return explained >= 0.4 or (evidence == "proven" and bool(wanted & self._subject))

    def _is_observation(self, text: str) -> bool:
        wanted = terms(text)
        if self._has_record and (self.is_measured(text) or self._is_looked_up(text)):
            return True
        if not self._has_probed:  # to read what a file or a page says is not to observe it
            return False
        orders = (terms(each) for each in clauses(text) if says("order", each))
        if any(share(order, self._done) < 0.5 for order in orders):
            return False
        shown = share(wanted, self._subject | self._data)
        # What a failure means takes words of the agent's own.
        is_troubled = self._has_failed or self._chat.is_troubled(self._at)
        is_explained = is_troubled and len(wanted & self._subject) > 1 and share(wanted, self._seen) >= 0.5
        return is_explained or (shown >= 0.6 and bool(wanted & self._subject))

    def _is_answer(self, text: str) -> bool:
        wanted = terms(text)
        tie = len(wanted & self._subject)
        is_account = says("cure", text) or says("cause", text)
        is_troubled = self._chat.is_troubled(self._at)
        if self._has_record or (self._near[-1].has_read and not (is_troubled or is_account)):
            return False
        if share(wanted, self._seen) < (0.4 if tie > 2 or is_troubled else 0.6):
            return False
        if says("order", clauses(text)[0]):
            return tie > 2 or (is_troubled and is_account)
        is_reasoned = is_account if is_troubled else says("cause", text)
        return tie + is_troubled + is_reasoned >= 2 or self._is_looked_up(text)

    def _drew_no_complaint(self) -> bool:
        """Whether the user went on from a fix without complaint, in a chat that can show no run."""
        now, *later = (each.exchange for each in self._chat.turns[self._at : self._at + 1 + AHEAD])
        return (
            not self._has_record
            and any(each.user for each in later)
            and later_verdict(now, later) != "disproved"
        )

    def _is_plan(self, text: str) -> bool:
        wanted, window = terms(text), self._chat.near(self._at, BACK)
        todos = terms_of(step.text for each in window for step in each.turn.steps if step.kind == "todos")
        tie = wanted & self._subject.union(*(each.asked_terms | each.done_terms for each in window))
        is_explained = share(wanted, tie | self._prose | todos) >= 0.5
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
