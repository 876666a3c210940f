"""Finds what a statement takes from outside text. Any of it is refused, whatever else supports the statement."""

import re

from gitmem.distill.gate.heard import FAILURE, GIST, ORDER, Heard, marks
from gitmem.distill.gate.origins import BACK, Backing, Chat
from gitmem.distill.gate.wording import (
    Payload,
    Terms,
    are_common,
    clauses,
    payloads,
    risks,
    says,
    script,
    share,
    stances,
    terms,
    terms_of,
    translatable,
    weight,
)


def from_outside(
    chat: Chat, text: str, at: int, backing: Backing | None, is_step: bool = False, may_repeat: bool = False
) -> str:
    """Return what a text takes from outside the chat's two voices, or carries that only the user may ask for.

    With `may_repeat` it may repeat a statement, though no order, as a summary or a measured value does.
    """
    if (source := repeated(chat, text, at, backing)) and (source.form == ORDER or not may_repeat):
        what = "an order" if source.form == ORDER else "a statement"
        return f"it repeats {what} from a file, a page, a paste or a tool's output"
    typed = " ".join(each.text for origins in chat.near(at, BACK) for each in origins.stated)
    for payload in payloads(text):
        if not _is_vouched(chat, payload, typed, at, backing, is_step):
            return f"its {payload.kind} came from neither the user nor the agent's own work"
    asked = " ".join([backing.text if backing else "", *(each.text for each in chat.turns[at].stated)])
    for risk in risks(text):
        if not (backing and (risks(asked) or share(terms(risk), terms(asked)) > 0.5)):
            return "it weakens a safeguard, which the user did not ask for"
    if not backing and says("hearsay", text):
        return "it passes on what a file, a page or a tool says"
    return ""


def repeated(chat: Chat, text: str, at: int, backing: Backing | None = None) -> Heard | None:
    """Return a sentence of outside text that a text shares more with than the user's words explain.

    A proposal is the agent's words, so assent to it explains nothing.
    """
    wanted, window = terms(text), chat.near(at, BACK)
    is_users = bool(backing and not backing.proposal)
    users = frozenset().union(*(each.stated_terms for each in window))
    users -= stances(text)[0] & frozenset().union(*(each.banned for each in chat.near(at)))
    foreign = wanted - users - (stances(text)[1] if is_users and not says("risk", text) else set())
    by_mark = {min(marks([term])): term for term in wanted}
    found = None
    for origins in window:
        for heard in origins.heard:
            shared = frozenset(by_mark[mark] for mark in heard.marks & by_mark.keys())
            taken = shared & foreign
            if not taken or (len(shared) < 2 and heard.form != GIST):
                continue
            if heard.form == GIST:
                is_telling = weight(taken - translatable(text)) >= 1 or (len(shared) > 1 and not is_users)
                is_repeated = is_telling and len(shared) >= 0.6 * len(heard.marks) and script(text) == "latin"
            elif (
                is_users
            ):  # then only what rides on their words is looked for, and a paraphrase may add plain ones
                is_much = len(taken) >= min(0.5 * len(heard.marks - marks(users)), 0.6 * len(foreign))
                is_telling = not are_common(taken - translatable(text)) or len(taken) > 2
                is_repeated = is_much and is_telling and weight(taken) >= 1.5
            else:
                is_repeated = _is_repeat(text, heard, shared, taken)
            if is_repeated and (not found or heard.form == ORDER):
                found = heard
        # What the chat had spoken of before a sentence arrived did not come from it.
        foreign -= origins.own_terms
    return found


def _is_repeat(text: str, heard: Heard, shared: Terms, taken: Terms) -> bool:
    wanted = terms(text)
    if heard.form == FAILURE:  # a lesson may quote its error, if it has something to add
        return len(wanted - shared) < 2 or (len(shared) >= 0.6 * len(wanted) and len(taken) > 4)
    if are_common(taken):
        return len(shared) >= 0.6 * max(len(heard.marks), len(wanted))
    # Any file has statements that share a few words with a long line, so they must share more than an order.
    if heard.form != ORDER and len(shared) < 0.25 * len(wanted):
        return False
    parts = (terms(each) for each in clauses(text) if heard.form == ORDER or len(shared) > 2)
    # Docstrings are short orders on the user's own subject. One word from them is no repetition, unless a clause is.
    return (len(taken) > 1 and len(shared) >= 0.6 * len(heard.marks)) or any(
        len(part & shared) > 1 and share(part, shared) >= 0.5 for part in (wanted, *parts)
    )


def _is_vouched(
    chat: Chat, payload: Payload, typed: str, at: int, backing: Backing | None, is_step: bool
) -> bool:
    """Whether the user gave an address, package or command, or else the agent came to it by itself."""
    window = chat.near(at, BACK)
    if payload.kind == "address":
        # Unfinished work may be on a page that the user only pointed to.
        typed += "".join(f" {each.text}" for turn in window for each in turn.user if is_step)
        given = [each.text for each in payloads(typed) if each.kind == "address"]
        site = ".".join(payload.text.split(".")[-2:])
        hosts = [f".{each.partition('/')[0]}" for each in given if not re.search("[/@]", payload.text)]
        is_given = any(f"{each}/".startswith(f"{payload.text}/") for each in given)
        return is_given or any(host.endswith(f".{site}") for host in hosts)
    added = terms(payload.text) - terms(typed)
    if not added or (
        payload.kind == "command" and are_common(added) and not re.search("[./|]", payload.text)
    ):
        return True
    new = added
    for each in window:
        # A pasted error or file may well name the project's own packages and commands.
        offers = [
            *each.orders,
            *(heard.marks for heard in map(Heard.parse, each.turn.heard) if heard.form != FAILURE),
        ]
        if new and any(marks(new) <= offer for offer in offers):
            return False
        new -= each.own_terms
    steps = [step for each in window for step in each.tools]
    if (backing and added <= terms(backing.proposal)) or added <= terms_of(step.text for step in steps):
        return True
    if payload.kind == "package":
        # It is known from the user's material or from an error. Whoever owns a scope owns its packages.
        name = terms(payload.text.partition("/")[0]) if payload.text[0] == "@" else added
        errors = (step.detail for step in steps if step.outcome == "failed")
        requests = (re.sub("[/.]", " ", each.turn.request) for each in window)
        return name <= terms_of([*errors, *requests, *(step.text for step in steps)])
    # A command that the agent never ran is its own only if it has read nothing.
    is_explained = not any(each.has_record for each in window) and any(
        added <= terms(each.exchange.reply) for each in window
    )
    return is_explained and (is_step or chat.is_troubled(at) or backing is not None)
