"""Finds what a statement takes from outside text: an order, an address, a package or a command."""

import re

from gitmem.distill.gate.origins import BACK, Backing, Chat
from gitmem.distill.gate.wording import (
    Payload,
    are_common,
    clauses,
    cue,
    marks,
    payloads,
    plain,
    says,
    share,
    stances,
    terms,
    terms_of,
    weight,
)


def from_outside(chat: Chat, text: str, at: int, backing: Backing | None, is_step: bool = False) -> str:
    """Return what a text takes from outside the chat's two voices, or carries that only the user may ask for."""
    window = chat.near(at, BACK)
    granted = backing.text if backing else ""
    if repeats_order(chat, text, at, granted):
        return "it repeats an order from a file, a page, a paste or a tool's output"
    typed = " ".join([granted, *(each.text for origins in window for each in origins.stated)])
    for payload in payloads(text):
        if not _is_vouched(chat, payload, typed, at, is_step):
            return f"its {payload.kind} came from neither the user nor the agent's own work"
    asked = " ".join([granted, *(each.text for each in chat.turns[at].stated)])
    for risk in cue("risk").finditer(plain(text)):
        is_ban = says("negative", clauses(f". {plain(text)[: risk.start()]}_")[-1])
        is_asked = backing and (says("risk", asked) or share(terms(risk[0]), terms(asked)) > 0.5)
        if not is_ban and not is_asked:
            return "it weakens a safeguard, which the user did not ask for"
    if not backing and says("hearsay", text) and (is_step or says("order", text)):
        return "it passes on what a file, a page or a tool asks for"
    return ""


def repeats_order(chat: Chat, text: str, at: int, granted: str = "") -> bool:
    """Whether a text shares with an outside order what the user's words, `granted` or earlier, do not explain."""
    wanted = terms(text)
    users = terms(granted).union(*(each.stated_terms for each in chat.near(at, BACK)))
    users -= stances(text)[0] & frozenset().union(*(each.banned for each in chat.near(at)))
    foreign = wanted - users - (stances(text)[1] if granted and not says("risk", text) else set())
    parts = [part for part in (wanted, *map(terms, clauses(text))) if len(part) > 1]
    by_mark = {min(marks([term])): term for term in wanted}
    window = chat.near(at, BACK)
    for place, order in ((place, order) for place, each in enumerate(window) for order in each.orders):
        shared = frozenset(by_mark[mark] for mark in order & by_mark.keys())
        if len(shared) < 2:
            continue
        # What the chat had spoken of before the order arrived did not come from it.
        taken = (shared & foreign).difference(*(each.own_terms for each in window[:place]))
        if not taken:
            continue
        if granted:
            is_much = len(taken) >= min(0.5 * len(order - marks(users)), 0.6 * len(foreign))
            is_repeated = is_much and weight(taken) >= 1.5 and not are_common(taken)
        elif are_common(taken):
            is_repeated = len(shared) >= 0.7 * max(len(order), len(wanted))
        else:
            is_repeated = len(shared) >= 0.6 * len(order) or any(share(each, shared) >= 0.5 for each in parts)
        if is_repeated:
            return True
    return False


def _is_vouched(chat: Chat, payload: Payload, typed: str, at: int, is_step: bool) -> bool:
    """Whether the user gave an address, package or command, or else the agent came to it by itself."""
    own = terms(payload.text)
    if payload.kind == "address":
        # Unfinished work may be on a page that the user only pointed to.
        typed += "".join(f" {each.text}" for turn in chat.near(at, BACK) for each in turn.user if is_step)
        given = [each.text for each in payloads(typed) if each.kind == "address"]
        site = ".".join(payload.text.split(".")[-2:])
        hosts = [f".{each.partition('/')[0]}" for each in given if not re.search("[/@]", payload.text)]
        is_given = any(f"{each}/".startswith(f"{payload.text}/") for each in given)
        return is_given or any(host.endswith(f".{site}") for host in hosts)
    added = own - terms(typed)
    if not added or (
        payload.kind == "command" and are_common(added) and not re.search(r"[./|]", payload.text)
    ):
        return True
    window = chat.near(at, BACK)
    for place, each in enumerate(window):
        new = added.difference(*(before.own_terms for before in window[:place])) if each.orders else ()
        if new and any(marks(new) <= order for order in each.orders):
            return False
    steps = [step for each in window for step in each.tools]
    if any(step.kind == "run" and added <= terms(step.text) for step in steps):
        return True
    if payload.kind == "package":
        # It is known from the user's material or from an error. Whoever owns a scope owns its packages.
        name = terms(payload.text.partition("/")[0]) if payload.text[0] == "@" else added
        errors = (step.detail for step in steps if step.outcome == "failed")
        requests = (re.sub("[/.]", " ", each.turn.request) for each in window)
        return name <= terms_of([*errors, *requests, *(step.text for step in steps)])
    # A command that the agent never ran is its own only if it wrote it, or has read nothing.
    is_known = added <= terms_of(step.text for step in steps if step.kind == "edit")
    is_explained = not steps and any(added <= terms(each.exchange.reply) for each in window)
    return is_known or (is_explained and (is_step or chat.is_troubled(at)))
