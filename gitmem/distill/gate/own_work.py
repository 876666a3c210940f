"""Finds what the agent's own work shows of a statement: what it observed, and what runs proved."""

from itertools import pairwise

from gitmem import failures
from gitmem.distill.closing_lines import Label
from gitmem.distill.extract.evidence import verdict as later_verdict
from gitmem.distill.gate.origins import AHEAD, Backing, Chat
from gitmem.distill.gate.wording import says, share, terms, terms_of
from gitmem.model import Evidence


def unobserved(chat: Chat, text: str, at: int, label: Label, evidence: Evidence) -> str:
    """Return why a statement that the user did not make cannot stand on the agent's work, if it cannot."""
    near, wanted = chat.near(at), terms(text)
    if label in ("rule", "decision"):
        return "the user neither said it nor agreed to it"
    has_tools = any(each.tools for each in near)
    # Advice may come with a lesson. With no record of tools, the user's trouble is all there is to show one.
    is_lesson = evidence in ("proven", "confirmed") or (evidence == "failed" and has_tools)
    if says("order", text) and not (is_lesson or (not has_tools and chat.is_troubled(at))):
        return "it is an order, and the user neither said it nor agreed to it"
    asked = terms_of(each.turn.request for each in near)
    steps = [step for each in near for step in each.tools]
    done = terms_of(f"{step.text} {step.detail if step.outcome == 'failed' else ''}" for step in steps)
    has_listened = any(each.orders for each in near) or any(step.kind == "call" for step in steps)
    if has_tools and has_listened and not (wanted & (asked | done) or is_lesson or chat.is_troubled(at)):
        return "it has nothing to do with what the user asked or the agent did"
    has_worked = has_tools or wanted & asked or len(near[-1].exchange.reply) > 300
    # A fix that runs have proven may be explained nowhere but in its line.
    least = 0.1 if evidence == "proven" and not says("order", text) else 0.4
    if not has_worked or share(wanted, frozenset().union(*(each.seen for each in near))) < least:
        return "nothing in the chat shows it"
    return ""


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


def account(chat: Chat, text: str, at: int) -> str:
    """Return what the agent said or ran in a turn that is most like the statement."""
    turn, wanted = chat.turns[at], terms(text)
    said = [*(each.text for each in turn.prose), *(step.text for step in turn.tools)]
    best = max(said, key=lambda each: len(terms(each) & wanted), default="")
    return best if terms(best) & wanted else ""
