"""Which few passages of a chat say how its matter was settled.

The words that match a prompt are in the question; the answer comes later, in other words. So passages are
chosen by how much they hold of what the chat kept returning to and the agent has not been told.
"""

from gitmem.recall.lookup import Item
from gitmem.recall.vocabulary import APPROVING, CONCLUDING, NARRATING, REJECTING, REQUESTING, SETTLING
from gitmem.recall.words import is_common, stems

LINE_OVERHEAD = 20  # a line's id and speaker
_LONGEST = 800
_MOST_CHARACTERS_READ = 12_000
_OPENING = 70  # characters, in which a passage shows what it is
_MOST_EXCERPTS = 5
_SHORT_PROMPT = 6  # telling words
_SHORT_CHAT = 2500  # characters
_SIGN_OFF = 120  # a last prompt this short only acknowledges the reply before it
_LEAST_NEWS = 0.8
_BY_MESSAGES = (0, 0.35, 0.8, 1.4, 2.0)


class Excerpt:
    def __init__(self, item: Item, text: str) -> None:
        self.item = item
        self.text = text
        self.stems = stems(text)
        self.trust = 1.0
        self.lower = lower = text.lower()
        self.by_user = item.kind == "prompt"
        self.concludes = any(map(lower[:_OPENING].__contains__, CONCLUDING))
        self.settles = (
            self.concludes
            or (self.by_user and _rejects(lower))
            or any(map(f" {lower}".__contains__, SETTLING))
        )
        self.asks = text.endswith(("?", "？", ":")) or (self.by_user and lower.startswith(REQUESTING))
        self.narrates = not self.by_user and any(map(lower[:_OPENING].__contains__, NARRATING))
        self.answers = False  # it has the words of a short prompt, and is no question
        self.closes = False  # it is the agent's last word in the chat


def best_excerpts(items: list[Item], prompt: str, told: list[str], room: int) -> list[Excerpt]:
    """In the chat's order. `told` is what the agent has in other ways."""
    excerpts = _excerpts(items)
    asked = stems(prompt)
    worth = _worth(excerpts, asked)
    _weigh_trust(excerpts)
    known = [stems(text) for text in told]
    all_known = set().union(*known)
    left = [
        excerpt
        for excerpt in excerpts
        if excerpt.item.status != "superseded"
        and excerpt.trust
        and len(excerpt.stems - all_known) > 0.1 * len(excerpt.stems)
        and all(len(excerpt.stems & one) < 0.7 * len(excerpt.stems) for one in known)
    ]
    for stem in all_known & worth.keys():
        worth[stem] *= 0.6
    # In a long chat most passages are work in progress, and many are on other matters.
    strict = sum(len(excerpt.text) for excerpt in excerpts) > _SHORT_CHAT or len(excerpts) > _SHORT_CHAT / 100
    matter = {stem for stem in asked if not is_common(stem)}
    for excerpt in left if 2 <= len(matter) <= _SHORT_PROMPT else ():
        excerpt.answers = not excerpt.asks and len(excerpt.stems & matter) >= 0.75 * len(matter)
        excerpt.trust *= 2 if excerpt.answers else 1
    chosen: list[Excerpt] = []
    least = _LEAST_NEWS
    while left := [excerpt for excerpt in left if len(excerpt.text) + LINE_OVERHEAD <= room]:
        news = {
            excerpt: sum(map(worth.__getitem__, excerpt.stems)) * excerpt.trust
            for excerpt in left
            if not strict or _belongs(excerpt, matter, leading=not chosen)
        }
        best = max(news, key=lambda excerpt: news[excerpt] / (len(excerpt.text) + 200) ** 0.5, default=None)
        if best is None or news[best] < least or len(chosen) == _MOST_EXCERPTS:
            break
        if not chosen:
            least = max(least, news[best] * 0.06)
            matter |= {stem for stem in best.stems if not is_common(stem)}
        if best.concludes and best.closes:  # what the agent said on the way there may have been dropped since
            left = [e for e in left if e.by_user or e.item.position >= best.item.position]
        chosen.append(best)
        left.remove(best)
        room -= len(best.text) + LINE_OVERHEAD
        worth.update(dict.fromkeys(best.stems, 0))
    return [excerpt for excerpt in excerpts if excerpt in chosen]


def _belongs(excerpt: Excerpt, matter: set[str], leading: bool) -> bool:
    shared = len(excerpt.stems & matter)
    if excerpt.answers and not excerpt.narrates:
        return True
    if excerpt.concludes:
        return shared >= (1 if excerpt.closes else 2)
    if excerpt.asks or excerpt.narrates:
        return False
    if not excerpt.settles:
        return excerpt.closes and shared >= 4
    return shared >= (2 if excerpt.by_user or excerpt.closes else 3) and (
        leading or shared >= 0.15 * len(excerpt.stems)
    )


def _is_clutter(text: str) -> bool:
    """Pasted output or markup, or a decorated report of work done."""
    marks = len(text) - len(text.encode().translate(None, b"/\\<>{}|@=").decode())
    decorated = text.count(" **") > 3 or text.count(" - [") > 1 or "✅" in text or max(text) > "\U0001f000"
    return decorated or marks > 8 + 0.03 * len(text) or text.startswith(("[", "<"))


def _excerpts(items: list[Item]) -> list[Excerpt]:
    found: list[Excerpt] = []
    room, in_code, turn = _MOST_CHARACTERS_READ, False, ("", "")
    for item in items:
        if item.kind in ("prompt", "reply") and room > 0:
            in_code, turn = in_code and turn == (item.turn, item.kind), (item.turn, item.kind)
            prose, in_code = _without_code(item.text, in_code)
            room -= len(prose)
            found += [Excerpt(item, text) for text in _paragraphs(prose)]
    return found


def _without_code(text: str, in_code: bool) -> tuple[str, bool]:
    """A block of code may have begun in the passage before."""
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
            ends = (text.rfind(mark, _LONGEST // 3, _LONGEST) for mark in (". ", "。", "; ", " "))
            end = next((at + 1 for at in ends if at > 0), _LONGEST)
            found.append(text[:end].rstrip())
            text = text[end:].lstrip()
        found += [text] if text else []
    return found


def _worth(excerpts: list[Excerpt], asked: frozenset[str]) -> dict[str, float]:
    """Words that one side took up from the other are the matter; those said once are asides."""
    messages: dict[str, set[tuple[str, str]]] = {}
    for excerpt in excerpts:
        for stem in excerpt.stems:
            messages.setdefault(stem, set()).add((excerpt.item.kind, excerpt.item.turn))
    worth = {}
    for stem, holders in messages.items():
        speakers = {kind for kind, _ in holders}
        recurring = _BY_MESSAGES[min(len(holders), 4)] * (1 if "prompt" in speakers else 0.6)
        plain = not stem.isdigit() and is_common(stem)
        worth[stem] = recurring * (0.5 if plain else 1) * (0.5 if stem in asked else 1)
    return worth


def _rejects(prompt: str) -> bool:
    return prompt.startswith(REJECTING) and not any(cue in prompt[:100] for cue in APPROVING)


def _weigh_trust(excerpts: list[Excerpt]) -> None:
    """The last word outweighs the first guess, and a statement outweighs a question or a plan."""
    turns = list(dict.fromkeys(excerpt.item.turn for excerpt in excerpts))
    prompts = {e.item.turn: e.lower for e in reversed(excerpts) if e.item.kind == "prompt"}
    closing = len(turns) - (2 if turns and len(prompts.get(turns[-1], "")) < _SIGN_OFF else 1)
    for excerpt in excerpts:
        at = turns.index(excerpt.item.turn)
        last = at == len(turns) - 1
        excerpt.trust = 0.7 + 0.3 * (at + 1) / len(turns)
        if _is_clutter(excerpt.text):
            excerpt.trust *= 0.5 if excerpt.concludes and "✅" not in excerpt.text else 0
        if excerpt.concludes:
            excerpt.trust *= 1.6
        if not excerpt.by_user and at >= closing:
            excerpt.trust *= 1.2
            excerpt.closes = True
        if excerpt.by_user:
            excerpt.trust *= 0.5 if at == 0 and not last else 1.1
        elif not last and _rejects(prompts.get(turns[at + 1], "")):
            excerpt.trust *= 0.5 if excerpt.concludes else 0
        elif at == 0 and len(turns) > 2:
            excerpt.trust *= 0.6
        if excerpt.narrates:
            excerpt.trust *= 0.6
        if excerpt.asks:
            excerpt.trust *= 0.4
