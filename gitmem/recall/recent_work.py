"""Where work stopped: the latest chats, and the next steps that are still open."""

from gitmem.recall.ranking import days_between
from gitmem.store.catalog import Catalog
from gitmem.store.note_file import Heading
from gitmem.store.standing import superseded
from gitmem.text import overlaps, shorten, words

OPEN_STEP_DAYS = 30
_AGENTS = "agent's note"


def recent_work(catalog: Catalog, branch: str, most_chats: int) -> list[str]:
    """Most important first."""
    pinned = [
        f"Next ({_AGENTS if step.agents_own else 'pinned'}): {step.text} [{step.id[:8]}]"
        for step in sorted(catalog.pinned_steps(branch), key=lambda step: step.agents_own)
    ]
    chats = [chat for chat in catalog.chats(branch, most_chats) if chat.updated]
    earlier = [
        chat
        for chat in catalog.open_steps(branch, 2 * most_chats)
        if chat not in chats and days_between(chat.updated, chats[0].updated) <= OPEN_STEP_DAYS
    ]
    replaced = superseded(catalog.links(branch))
    lines, steps = [], set()
    for chat in [*chats, *earlier[:most_chats]]:
        title, step = _offered(catalog, branch, chat, replaced)
        step = "" if step in steps else step
        steps.add(step)
        title = title + "." if title[-1:].isascii() and title[-1:] not in ".?!" else title
        topic = title and f" ({shorten(title.rstrip('.'), 50)})"
        parts = (
            [title, step and f"Next: {step}"] if chat in chats else [step and f"Still open{topic}: {step}"]
        )
        if any(parts):
            lines.append(f"{chat.updated[:10]}: {' '.join(filter(None, parts))}")
    return pinned + lines


def _offered(catalog: Catalog, branch: str, chat: Heading, replaced: set[str]) -> tuple[str, str]:
    """A title or next step is left out when it repeats words that were undone or superseded since."""
    passages = catalog.passages(branch, chat.chat)
    void = [p.quote for p in passages if p.undone not in ("", "retracted", "moved") or p.memory in replaced]
    title = "" if any(_repeats(chat.title, quote) for quote in void) else chat.title
    step = "" if any(overlaps(chat.next_step, quote) for quote in void) else chat.next_step
    return shorten(title, 100), shorten(step, 300)


def _repeats(title: str, quote: str) -> bool:
    one, other = words(title), " ".join(["", *words(quote), ""])
    return overlaps(title, quote) or any(
        f" {' '.join(one[at : at + 3])} " in other for at in range(len(one) - 2)
    )
