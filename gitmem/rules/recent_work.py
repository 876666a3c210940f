"""The section "Where work stopped" of the rules: the latest chats, and the next steps that are still open."""

import re

from gitmem.model import RULES_CONFIDENCE, Undone
from gitmem.rules.ranking import days_between
from gitmem.stemming import stem
from gitmem.store import layout
from gitmem.store.catalog import Catalog
from gitmem.store.note_file import Heading
from gitmem.store.status import superseded
from gitmem.terms import is_common
from gitmem.text import overlaps, shorten, words

OPEN_STEP_DAYS = 30
_AGENTS_NOTE = "agent's note"


def recent_work(catalog: Catalog, branch: str, most_chats: int, code_branch: str = "") -> list[str]:
    """Returns the lines, most important first: pinned steps and chats on `code_branch`, then those elsewhere."""
    pinned, pinned_away = _pinned(catalog, branch, code_branch)
    chats = [chat for chat in catalog.chats(branch, most_chats) if chat.updated]
    earlier = [
        chat
        for chat in catalog.open_steps(branch, 2 * most_chats)
        if chat not in chats and days_between(chat.updated, chats[0].updated) <= OPEN_STEP_DAYS
    ]
    offered = [*chats, *earlier[:most_chats]]
    if last := _left_open_on(catalog, branch, code_branch, most_chats):
        offered += [] if last in offered else [last]
    offered.sort(key=lambda chat: _is_on_other_branch(chat.branch, code_branch))
    replaced = superseded([*catalog.links(branch), *catalog.links(layout.GLOBAL)])
    lines, away, steps = [], [], set()
    for chat in offered:
        title, step = _title_and_step(catalog, branch, chat, replaced)
        step = "" if step in steps else step
        steps.add(step)
        title = title + "." if title[-1:].isascii() and title[-1:] not in ".?!" else title
        topic = title and f" ({shorten(title.rstrip('.'), 50)})"
        parts = (
            [title, step and f"Next: {step}"] if chat in chats else [step and f"Still open{topic}: {step}"]
        )
        said = " ".join(filter(None, parts))
        if said and _is_on_other_branch(chat.branch, code_branch):
            away.append(f"{chat.updated[:10]}, on branch {shorten(chat.branch, 60)}: {said}")
        elif said:
            lines.append(f"{chat.updated[:10]}: {said}")
    return pinned + lines + pinned_away + away


def _is_on_other_branch(made_on: str, code_branch: str) -> bool:
    return bool(code_branch) and made_on not in (code_branch, "")


def _pinned(catalog: Catalog, branch: str, code_branch: str) -> tuple[list[str], list[str]]:
    """Returns the pinned steps of this code branch, and those of the other branch that last had one pinned."""
    steps, pinned_on = catalog.pinned_steps(branch), catalog.pinned_on(branch)
    other = next(
        (pinned_on[step.id] for step in steps if _is_on_other_branch(pinned_on[step.id], code_branch)), None
    )
    here, away = [], []
    for step in sorted(steps, key=lambda step: step.agents_own):
        author, text = _AGENTS_NOTE if step.agents_own else "pinned", f"{step.text} [{step.id[:8]}]"
        if not _is_on_other_branch(pinned_on[step.id], code_branch):
            here.append(f"Next ({author}): {text}")
        elif pinned_on[step.id] == other:
            away.append(f"Next ({author} on branch {shorten(pinned_on[step.id], 60)}): {text}")
    return here, away


def _left_open_on(catalog: Catalog, branch: str, code_branch: str, most_chats: int) -> Heading | None:
    """Finds the latest chat that left a step open on this code branch, however much was done on others since."""
    chats = catalog.chats_on(branch, code_branch, most_chats) if code_branch else []
    recent = (chat for chat in chats if days_between(chat.updated, chats[0].updated) <= OPEN_STEP_DAYS)
    return next((chat for chat in recent if chat.next_step), None)


def _title_and_step(catalog: Catalog, branch: str, chat: Heading, replaced: set[str]) -> tuple[str, str]:
    """Returns a chat's title and next step. Either is empty if the rules must not show it.

    Both are quotes from the chat, so they could bring back a memory that has since been edited, replaced or undone.
    Nor does a title repeat a trusted memory, which has its own line.
    """
    undone_texts, trusted_texts = [], []
    dropped: set[str] = set()  # the words that an edit or a successor took out
    for scope in (branch, layout.GLOBAL):
        for _, said_in, _, quote, text in catalog.edited_passages(scope):
            if said_in == chat.chat:
                dropped |= _dropped(quote or chat.title, text)
        for memory, kind, text, quote, undone, confidence in catalog.taught(scope, chat.chat):
            if memory in replaced:
                dropped |= _dropped(text, _successor_text(catalog, scope, memory, replaced))
            if undone not in (Undone.NO, Undone.RETRACTED, Undone.MOVED) or memory in replaced:
                undone_texts += [text, quote]
            elif confidence >= RULES_CONFIDENCE:
                trusted_texts += (
                    [quote] if kind == "lesson" else [text, quote]
                )  # a lesson opens with the task
    openings = [chat.title, *re.split(r"(?<=[.?!。？！]) ", chat.summary.removeprefix(chat.title))[:2]]
    current = (text for text in openings if words(text) and dropped.isdisjoint(words(text)))
    fresh = (
        text for text in current if not any(_repeats(text, said) for said in undone_texts + trusted_texts)
    )
    step = "" if any(overlaps(chat.next_step, said) for said in undone_texts) else chat.next_step
    step = step if dropped.isdisjoint(words(step)) else ""
    title = next(fresh, "")
    return "" if step and overlaps(title, step) else shorten(title.strip(" ."), 100), shorten(step, 300)


def _dropped(old: str, new: str) -> set[str]:
    """Returns the distinctive words of `old` that `new` lacks. If it lacks none, returns them all."""
    distinctive = {word for word in words(old) if word.isdigit() or not is_common(stem(word))}
    return distinctive.difference(words(new)) or distinctive


def _successor_text(catalog: Catalog, scope: str, memory: str, replaced: set[str]) -> str:
    """Returns the text of the memories that now stand in place of this one."""
    later = {link.id for link in catalog.links(scope) if link.target == memory} - replaced
    return " ".join(entry.text for name in later for entry in catalog.with_id(scope, name))


def _repeats(title: str, quote: str) -> bool:
    """Whether a title is largely the quote, or shares three words in a row with it."""
    one, other = words(title), " ".join(["", *words(quote), ""])
    return overlaps(title, quote) or any(
        f" {' '.join(one[at : at + 3])} " in other for at in range(len(one) - 2)
    )
