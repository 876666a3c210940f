"""Picks the few paragraphs of a chat that say how its question was settled.

The words that match a prompt are usually in the question, while the answer comes later, in other words. So each
keyword gets a *value* from how often the chat returned to it, and each paragraph gets a *trust* from its place and
its wording. Paragraphs are then taken greedily, by the trusted value that they add to what the agent already has.
A paragraph is never quoted once a later one has taken it back, nor a question without its answer.
"""

import re
from collections import Counter
from itertools import chain, groupby

from gitmem.recall import cues
from gitmem.recall.lookup import RecallItem
from gitmem.terms import is_common, keywords

TYPE_CHECKING = False  # importing `typing` would slow the prompt hook
if TYPE_CHECKING:
    from collections.abc import Sequence

# Lengths are in characters.
_LINE_OVERHEAD = 20  # a line's id and speaker
_LONGEST = 800
_MOST_READ = 12_000
_OPENING = 70  # in which a paragraph shows what it is
_SHORT_CHAT, _FEW_PARAGRAPHS = 2500, 25
_ONE_SUBJECT = 4  # turns; a chat with more has usually moved on to other matters
_SIGN_OFF = 120  # a last prompt this short only acknowledges the reply before it
_SHORT_PROMPT = 6  # uncommon keywords
_MOST_EXCERPTS = 5
_LEAST_GAIN = 0.8
_BY_MESSAGES = (0, 0.35, 0.8, 1.4, 2.0)  # a keyword's value, by the number of messages that have it


class Excerpt:
    """A paragraph of a prompt or a reply, with what its wording shows about it."""

    def __init__(self, item: RecallItem, text: str) -> None:
        self.item = item
        self.text = text
        self.keywords = keywords(text)
        self.trust = 1.0  # 0 means that it is never quoted
        self.lower = lower = text.lower()
        self.by_user = item.kind == "prompt"
        self.concludes = _has_cue(lower[:_OPENING], cues.CONCLUDING)
        self.asks = text.endswith(("?", "？", ":")) or (self.by_user and lower.startswith(cues.REQUESTING))
        self.narrates = not self.by_user and _has_cue(lower[:_OPENING], cues.NARRATING)
        self.settles = (
            self.concludes or (self.by_user and _rejects(lower)) or _has_cue(f" {lower}", cues.SETTLING)
        )
        self.undoes = _undoes(lower, self.by_user)
        self.settles |= self.undoes
        self.answers = False  # it has most words of a short prompt, and is no question
        self.is_noted = False  # a distiller took a remark from it
        self.closes = False  # it is part of the agent's last word in the chat


def best_excerpts(
    items: list[RecallItem],
    prompt: str,
    room: int,
    known: "Sequence[str]" = (),
    since: "Sequence[str]" = (),
    noted: "Sequence[str]" = (),
) -> list[Excerpt]:
    """Return the excerpts to quote, in the chat's order.

    `known` has the texts that the agent has already, and `since` some that were said after these passages.
    `noted` has the remarks that a distiller found in them.
    """
    excerpts = _split(items)
    asked = keywords(prompt)
    values = _keyword_values(excerpts, asked)
    _set_trust(excerpts)
    _distrust_reversed(excerpts, since)
    known_keywords = [keywords(text) for text in known]
    for keyword in values.keys() & set().union(*known_keywords):
        values[keyword] *= 0.6
    usable = [e for e in excerpts if e.trust and e.item.status != "superseded" and _is_new(e, known_keywords)]
    for remark in map(keywords, noted):
        for excerpt in usable:
            excerpt.is_noted |= len(remark & excerpt.keywords) > 0.8 * len(remark)
    topic = _uncommon(asked)
    if 2 <= len(topic) <= _SHORT_PROMPT:
        for excerpt in usable:
            excerpt.answers = not excerpt.asks and len(excerpt.keywords & topic) >= 0.75 * len(topic)
            excerpt.trust *= 2 if excerpt.answers else 1
    is_long = sum(len(excerpt.text) for excerpt in excerpts) > _SHORT_CHAT or len(excerpts) > _FEW_PARAGRAPHS
    answer = _earlier_answer(excerpts, usable, topic, room)
    room -= sum(len(excerpt.text) + _LINE_OVERHEAD for excerpt in answer)
    values.update((keyword, 0) for excerpt in answer for keyword in excerpt.keywords)
    usable = [e for e in usable if not (answer and e.by_user and e.item.turn == answer[0].item.turn)]
    chosen = answer + _take_greedily(usable, values, topic, room, is_long or bool(answer))
    quoted = [excerpt for excerpt in excerpts if excerpt in chosen]
    while quoted and quoted[-1].by_user and quoted[-1].asks and not quoted[-1].settles:
        quoted.pop()
    return quoted


def _earlier_answer(
    excerpts: list[Excerpt], usable: list[Excerpt], topic: set[str], room: int
) -> list[Excerpt]:
    """If the user asked much the same before, and then left it at that, return the heart of the agent's reply."""
    asking = [e for e in excerpts if e.by_user and len(e.keywords & topic) >= max(0.5 * len(topic), 2)]
    if not asking:
        return []
    question = asking[-1]
    reply = [
        e for e in usable if e.item.turn == question.item.turn and not (e.by_user or e.asks or e.narrates)
    ]
    said = topic.union(*(_uncommon(excerpt.keywords) for excerpt in reply))
    after = [e for e in excerpts[excerpts.index(question) :] if e.item.turn != question.item.turn]
    if any(e.concludes or len(e.keywords & (said if e.by_user else topic)) >= 2 for e in after):
        return []
    if not reply:
        return []
    on_topic = max(reversed(reply), key=lambda excerpt: len(excerpt.keywords & topic))
    # That paragraph may only restate the question, so the last one comes too. "Yes, 90" needs its question.
    wanted = [on_topic, reply[-1], *([question] if len(on_topic.keywords & topic) < 2 else [])]
    answer = []
    for excerpt in dict.fromkeys(wanted):
        if (room := room - len(excerpt.text) - _LINE_OVERHEAD) >= 0:
            answer.append(excerpt)
    return answer


def _take_greedily(
    left: list[Excerpt], values: dict[str, float], topic: set[str], room: int, is_long_chat: bool
) -> list[Excerpt]:
    """Keep taking the excerpt that adds most for its length. Its keywords then have no more value."""
    chosen: list[Excerpt] = []
    least = _LEAST_GAIN
    turns = {excerpt.item.turn for excerpt in left}
    if len(turns) > _ONE_SUBJECT:
        turns = {excerpt.item.turn for excerpt in left if excerpt.by_user and excerpt.keywords & topic}

    def is_near(excerpt: Excerpt) -> bool:
        return excerpt.concludes or excerpt.item.turn in turns or bool(excerpt.keywords & topic)

    while len(chosen) < _MOST_EXCERPTS:
        left = [excerpt for excerpt in left if len(excerpt.text) + _LINE_OVERHEAD <= room]
        gains = {
            excerpt: sum(map(values.__getitem__, excerpt.keywords)) * excerpt.trust
            for excerpt in left
            if (_is_outcome(excerpt, topic, is_first=not chosen) if is_long_chat else is_near(excerpt))
        }
        best = max(gains, key=lambda excerpt: gains[excerpt] / (len(excerpt.text) + 200) ** 0.5, default=None)
        if best is None or gains[best] < least:
            break
        if not chosen:
            least = max(least, gains[best] * 0.06)
            topic = topic | _uncommon(best.keywords)
        if best.concludes and best.closes:  # what the agent said on the way there may have been dropped since
            left = [e for e in left if e.by_user or e.item.position >= best.item.position]
        chosen.append(best)
        left.remove(best)
        room -= len(best.text) + _LINE_OVERHEAD
        values.update(dict.fromkeys(best.keywords, 0))
    return chosen


def _is_outcome(excerpt: Excerpt, topic: set[str], is_first: bool) -> bool:
    """Whether it states an outcome on the topic. Most of a long chat is work in progress, or on other topics."""
    shared = len(excerpt.keywords & topic)
    if excerpt.answers and not excerpt.narrates:
        return True
    if excerpt.concludes:
        return shared >= (1 if excerpt.closes else 2)
    if excerpt.asks or excerpt.narrates:
        return False
    if excerpt.is_noted and excerpt.by_user and excerpt.settles:
        return shared >= 1
    if not excerpt.settles:
        return excerpt.closes and shared >= 4
    least = 2 if excerpt.by_user or excerpt.closes else 3
    return shared >= least and (is_first or shared >= 0.15 * len(excerpt.keywords))


def _is_new(excerpt: Excerpt, known: list[frozenset[str]]) -> bool:
    """Whether it says more than the known texts do together, and is not mostly any one of them."""
    own = excerpt.keywords
    return len(own.difference(*known)) > 0.1 * len(own) and all(
        len(own & one) < 0.7 * len(own) for one in known
    )


def _keyword_values(excerpts: list[Excerpt], asked: frozenset[str]) -> dict[str, float]:
    """Value a keyword by how many messages have it, and less if it is common, in the prompt or only the agent's."""
    messages: dict[tuple[bool, str], set[str]] = {}
    for excerpt in excerpts:
        messages.setdefault((excerpt.by_user, excerpt.item.turn), set()).update(excerpt.keywords)
    users = set().union(*(found for (by_user, _), found in messages.items() if by_user))
    return {
        keyword: _BY_MESSAGES[min(count, len(_BY_MESSAGES) - 1)]
        * (1 if keyword in users else 0.6)
        * (0.5 if is_common(keyword) and not keyword.isdigit() else 1)
        * (0.5 if keyword in asked else 1)
        for keyword, count in Counter(chain.from_iterable(messages.values())).items()
    }


def _set_trust(excerpts: list[Excerpt]) -> None:
    """Trust the last word above the first guess, and a statement above a question or a plan."""
    turns = list(dict.fromkeys(excerpt.item.turn for excerpt in excerpts))
    prompts = {e.item.turn: e.lower for e in reversed(excerpts) if e.by_user}  # each one's first paragraph
    closing = len(turns) - (2 if turns and len(prompts.get(turns[-1], "")) < _SIGN_OFF else 1)
    for excerpt in excerpts:
        at = turns.index(excerpt.item.turn)
        is_last = at == len(turns) - 1
        excerpt.trust = 0.7 + 0.3 * (at + 1) / len(turns)
        if _is_clutter(excerpt.text):
            excerpt.trust *= 0.5 if excerpt.concludes and "✅" not in excerpt.text else 0
        if excerpt.concludes:
            excerpt.trust *= 1.6
        if not excerpt.by_user and at >= closing:
            excerpt.trust *= 1.2
            excerpt.closes = True
        if excerpt.by_user:
            excerpt.trust *= 0.5 if at == 0 and not is_last else 1.1  # a first prompt only states the problem
        elif not is_last and _rejects(prompts.get(turns[at + 1], "")):  # the user turned this reply down
            excerpt.trust *= 0.5 if excerpt.concludes else 0
        elif at == 0 and len(turns) > 2:
            excerpt.trust *= 0.6
        if excerpt.narrates:
            excerpt.trust *= 0.6
        if excerpt.asks:
            excerpt.trust *= 0.4


def _distrust_reversed(excerpts: list[Excerpt], since: "Sequence[str]") -> None:
    """Take the trust from each paragraph that a later turn took back, or gave other figures for.

    Whoever takes something back means the turn before, and whatever else they name.
    """
    undone = [_uncommon(keywords(text)) for text in since if _undoes(text.lower(), by_user=True)]
    figures = [keywords(text) for text in since[-_MOST_EXCERPTS:]]
    is_next_undoing = False
    for _, of_turn in groupby(reversed(excerpts), lambda excerpt: excerpt.item.turn):
        turn = list(of_turn)
        for excerpt in turn:
            own = excerpt.keywords
            is_undone = is_next_undoing or any(
                len(own & named) >= (2 if len(named) > 3 else 1) for named in undone
            )
            is_undone = is_undone and not _has_cue(excerpt.lower, cues.FRUITLESS)
            has_figures = any(map(str.isdigit, own))
            if is_undone or (has_figures and any(_changes_figures(own, later) for later in figures)):
                excerpt.trust = 0
        is_next_undoing = any(excerpt.undoes for excerpt in turn)
        undone += [_uncommon(excerpt.keywords) for excerpt in turn if excerpt.undoes]
        figures += [e.keywords for e in turn if e.trust and not e.asks and any(map(str.isdigit, e.keywords))]


def _undoes(lower: str, by_user: bool) -> bool:
    return lower.startswith(cues.UNDOING_OPENINGS) or (by_user and _has_cue(lower[:200], cues.UNDOING))


def _changes_figures(earlier: frozenset[str], later: frozenset[str]) -> bool:
    """Whether two paragraphs say much the same, but for a number."""
    if len(earlier & later) < 2 or len((subject := _uncommon(earlier)) & later) < max(0.6 * len(subject), 2):
        return False
    return any(map(str.isdigit, earlier - later)) and any(map(str.isdigit, later - earlier))


def _is_clutter(text: str) -> bool:
    """Whether it is pasted output or markup, or a decorated report of work done."""
    signs = sum(map(text.count, "/\\<>{}|@="))
    decorated = text.count(" **") > 3 or text.count(" - [") > 1 or "✅" in text or max(text) > "\U0001f000"
    return decorated or signs > 8 + 0.03 * len(text) or text.startswith(("[", "<"))


def _split(items: list[RecallItem]) -> list[Excerpt]:
    """Cut prompts and replies into paragraphs, without their code blocks."""
    found: list[Excerpt] = []
    room, in_code, message = _MOST_READ, False, ("", "")
    for item in items:
        if item.kind in ("prompt", "reply") and room > 0:
            # A code block may run on from the passage before, but only within one message.
            in_code = in_code and message == (item.turn, item.kind)
            message = (item.turn, item.kind)
            prose, in_code = _without_code(item.text, in_code)
            room -= len(prose)
            found += [Excerpt(item, text) for text in map(_without_progress, _paragraphs(prose)) if text]
    return found


def _without_progress(paragraph: str) -> str:
    """Remove the sentences that say what is still to do. It may be done by now, and open work is in the rules."""
    if not _has_cue(paragraph.lower(), cues.UNFINISHED):
        return paragraph
    sentences = re.split(r"(?<=[.!?]) |(?<=。)", paragraph)
    return " ".join(each for each in sentences if not _has_cue(each.lower(), cues.UNFINISHED)).strip()


def _without_code(text: str, in_code: bool) -> tuple[str, bool]:
    """Return the text with its code blocks blanked, and whether it ends inside one."""
    lines = []
    for line in text.split("\n"):
        fence = line.lstrip().startswith("```") and line.count("```") == 1
        in_code ^= fence
        lines.append("" if fence or in_code else line)
    return "\n".join(lines), in_code


def _paragraphs(prose: str) -> list[str]:
    """A heading or a lead-in stays with what follows it. A long paragraph is cut between sentences."""
    found: list[str] = []
    for block in prose.split("\n\n"):
        text = " ".join(block.split())
        if found and (found[-1].endswith(":") or found[-1].startswith("#")) and len(found[-1]) < 160:
            text = f"{found.pop().lstrip('# ').rstrip(':')}: {text}".rstrip()
        while len(text) > _LONGEST:
            ends = (text.rfind(stop, _LONGEST // 3, _LONGEST) for stop in (". ", "。", "; ", " "))
            end = next((at + 1 for at in ends if at > 0), _LONGEST)
            found.append(text[:end].rstrip())
            text = text[end:].lstrip()
        found += [text] if text else []
    return found


def _uncommon(found: frozenset[str]) -> set[str]:
    return {keyword for keyword in found if not is_common(keyword)}


def _rejects(prompt: str) -> bool:
    return prompt.startswith(cues.REJECTING) and not _has_cue(prompt[:100], cues.APPROVING)


def _has_cue(text: str, phrases: tuple[str, ...]) -> bool:
    return any(map(text.__contains__, phrases))
