"""The section "Where work stopped" of the rules: the steps that are still open, and how far their work got."""

from typing import NamedTuple

from gitmem.model import BACKGROUND, BLOCKED, DONE, HANDED_OVER, Undone
from gitmem.patterns import pattern
from gitmem.rules.ranking import days_between
from gitmem.store import layout
from gitmem.store.catalog import Catalog, Entry
from gitmem.store.note_file import Heading
from gitmem.terms import is_common, keywords
from gitmem.text import overlaps, shorten

OPEN_STEP_DAYS = 30
_AGENTS_NOTE = "agent's note"
FROM_COLLEAGUE = "Handed over (a colleague's account, not the user's words). "
_MOST_REJECTED = 100
_NAME = pattern(r"`[^`]+`|(?<=[a-z] )[A-Z]\w+|(?<=[Uu]se )(?:the )?\w+")
_DENIES = pattern(r"(?i)\b(?:never|not|no longer|avoid|stop)\b|n['’]t\b|不|别|禁止")
_PROGRESS = pattern(rf"(?:^|(?<=[.。…?] ))(?:{DONE}|{BLOCKED}).+?(?= {BLOCKED}|$)")


class OpenStep(NamedTuple):
    """A next step that the rules tell of."""

    id: str  # of its memory if it is pinned, else of the chat that left it open
    text: str
    line: str  # as the rules put it
    pinned: bool


def open_steps(catalog: Catalog, branch: str, most_chats: int, code_branch: str) -> list[OpenStep]:
    """Returns the steps, most important first: pinned steps and chats on `code_branch`, then those elsewhere."""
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
    replaced = catalog.outdated(branch) | catalog.outdated(layout.GLOBAL)
    lines, away, steps = [], [], {""}
    for chat in offered:
        said = "" if chat.next_step in steps else open_work(catalog, branch, chat, replaced)
        steps.add(chat.next_step if said else "")
        if said and _is_on_other_branch(chat.branch, code_branch):
            line = f"{chat.updated[:10]}, on branch {shorten(chat.branch, 60)}: {said}"
            away.append(OpenStep(chat.chat, chat.next_step, line, False))
        elif said:
            lines.append(OpenStep(chat.chat, chat.next_step, f"{chat.updated[:10]}: {said}", False))
    return pinned + lines + _colleagues(catalog, branch, code_branch) + pinned_away + away


def handed_over(catalog: Catalog, branch: str, code_branch: str) -> list[Entry]:
    """Returns what a colleague's hand-off says of a code branch, for as long as one of its steps is open."""
    entries = [entry for entry in catalog.handed_over(branch, code_branch) if entry.holds]
    return entries if any(entry.evidence != BACKGROUND for entry in entries) else []


def _colleagues(catalog: Catalog, branch: str, code_branch: str) -> list[OpenStep]:
    """Returns a hand-off's lines. Each is marked, since a small budget may leave any of them alone on the page."""
    steps = []
    for entry in handed_over(catalog, branch, code_branch):
        opening = FROM_COLLEAGUE + ("" if entry.evidence == BACKGROUND else "Next: ")
        steps.append(OpenStep(entry.id, entry.text, f"{opening}{entry.text} [{entry.id[:8]}]", True))
    return steps


def _is_on_other_branch(made_on: str, code_branch: str) -> bool:
    return bool(code_branch) and made_on not in (code_branch, "")


def _pinned(catalog: Catalog, branch: str, code_branch: str) -> tuple[list[OpenStep], list[OpenStep]]:
    """Returns the pinned steps of this code branch, and those of the other branch that last had one pinned."""
    steps = [step for step in catalog.pinned_steps(branch) if step.by != HANDED_OVER]
    pinned_on = catalog.pinned_on(branch)
    other = next(
        (pinned_on[step.id] for step in steps if _is_on_other_branch(pinned_on[step.id], code_branch)), None
    )
    here, away = [], []
    for step in sorted(steps, key=lambda step: step.agents_own):
        author, text = _AGENTS_NOTE if step.agents_own else "pinned", f"{step.text} [{step.id[:8]}]"
        if not _is_on_other_branch(pinned_on[step.id], code_branch):
            here.append(OpenStep(step.id, step.text, f"Next ({author}): {text}", True))
        elif pinned_on[step.id] == other:
            line = f"Next ({author} on branch {shorten(pinned_on[step.id], 60)}): {text}"
            away.append(OpenStep(step.id, step.text, line, True))
    return here, away


def _left_open_on(catalog: Catalog, branch: str, code_branch: str, most_chats: int) -> Heading | None:
    """Finds the latest chat that left a step open on this code branch, however much was done on others since."""
    chats = catalog.chats_on(branch, code_branch, most_chats) if code_branch else []
    recent = (chat for chat in chats if days_between(chat.updated, chats[0].updated) <= OPEN_STEP_DAYS)
    return next((chat for chat in recent if chat.next_step), None)


def open_work(catalog: Catalog, branch: str, chat: Heading, replaced: set[str]) -> str:
    """Returns what a chat did, what blocks it and what is next, or nothing if its step must not be shown.

    These are quotes from the chat, so they could bring back a memory that has since been edited, replaced or undone.
    """
    ended: list[str] = []
    rejected: list[str] = []
    dropped: set[str] = set()  # the terms that an edit or a successor took out
    for scope in (branch, layout.GLOBAL):
        rejected += catalog.rejected(scope, _MOST_REJECTED)
        for _, said_in, _, quote, text in catalog.edited_passages(scope):
            if said_in == chat.chat:
                dropped |= _dropped(quote or chat.title, text)
                ended.append(quote)
        for memory, _, text, quote, undone, _ in catalog.taught(scope, chat.chat):
            if memory in replaced:
                dropped |= _dropped(text, _successor_text(catalog, scope, memory, replaced))
            if undone not in (Undone.NO, Undone.RETRACTED, Undone.MOVED) or memory in replaced:
                ended += [text, quote]
    step = chat.next_step
    if any(overlaps(step, said) for said in ended) or not dropped.isdisjoint(keywords(step)):
        return ""
    # The report of the work may put an ended memory in any words, so it goes altogether.
    progress = [] if ended else _PROGRESS.findall(chat.summary)
    shown = [part for part in progress if not any(overlaps(part, said) for said in [step, *rejected])]
    return " ".join([*shown, f"Next: {shorten(step, 300)}"])


def _dropped(old: str, new: str) -> set[str]:
    """Returns the terms for the choice that `old` made and `new` does not. A step with one follows the old choice."""
    from gitmem.distill.gate.wording import names  # slow to import, and few chats have a corrected memory

    distinctive = {term for term in keywords(old) if term.isdigit() or not is_common(term)}
    gone = distinctive - keywords(new)
    if not gone and bool(_DENIES.search(old)) != bool(_DENIES.search(new)):
        gone = distinctive
    # Where several have gone, most are only wording. A name or a number is not.
    named = names(old) | keywords(" ".join(_NAME.findall(old)))
    return gone if len(gone) == 1 else gone & named


def _successor_text(catalog: Catalog, scope: str, memory: str, replaced: set[str]) -> str:
    """Returns the text of the memories that now stand in place of this one."""
    later = {link.id for link in catalog.links(scope) if link.target == memory} - replaced
    return " ".join(entry.text for name in later for entry in catalog.with_id(scope, name))
