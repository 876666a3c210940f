"""Which few passages of a chat say how its matter was settled.

The words that match a prompt are in the question; the answer comes later, in other words. So passages are
chosen by how much they hold of what the chat kept returning to and the agent has not been told.
"""

from gitmem.prompt.lookup import Item
from gitmem.prompt.vocabulary import CONCLUDING, NARRATING, REJECTING
from gitmem.prompt.words import is_common, stems

LINE_OVERHEAD = 20  # a line's id and speaker
_LONGEST = 800
_MOST_CHARACTERS_READ = 14_000
_LEAST_NEWS = 2.0


class Excerpt:
    def __init__(self, item: Item, text: str, found: set[str]) -> None:
        self.item = item
        self.text = text
        self.stems = found
        self.trust = 1.0


def best_excerpts(items: list[Item], prompt: str, told: list[str], room: int) -> list[Excerpt]:
    """In the chat's order. `told` is what the agent has in other ways."""
    cache: dict[str, list[str]] = {}
    excerpts = _excerpts(items, cache)
    asked = stems(prompt, cache)
    worth = _worth(excerpts, asked)
    _weigh_trust(excerpts, asked)
    known = set().union(*(stems(text, cache) for text in told))
    left = [
        e for e in excerpts if e.item.status != "superseded" and len(e.stems & known) < 0.7 * len(e.stems)
    ]
    for stem in known & worth.keys():
        worth[stem] *= 0.3
    chosen: list[Excerpt] = []
    least = 0.0
    while left := [excerpt for excerpt in left if len(excerpt.text) + LINE_OVERHEAD <= room]:
        news = {excerpt: sum(map(worth.__getitem__, excerpt.stems)) * excerpt.trust for excerpt in left}
        best = max(left, key=lambda excerpt: news[excerpt] / (len(excerpt.text) + 200) ** 0.5)
        if news[best] < max(least, _LEAST_NEWS):
            break
        least = least or news[best] * 0.08
        chosen.append(best)
        left.remove(best)
        room -= len(best.text) + LINE_OVERHEAD
        worth.update(dict.fromkeys(best.stems, 0))
    return [excerpt for excerpt in excerpts if excerpt in chosen]


def _excerpts(items: list[Item], cache: dict[str, list[str]]) -> list[Excerpt]:
    found: list[Excerpt] = []
    room, in_code, turn = _MOST_CHARACTERS_READ, False, ("", "")
    for item in items:
        if item.kind in ("prompt", "reply") and room > 0:
            in_code, turn = in_code and turn == (item.turn, item.kind), (item.turn, item.kind)
            prose, in_code = _without_code(item.text, in_code)
            room -= len(prose)
            found += [Excerpt(item, text, stems(text, cache)) for text in _paragraphs(prose)]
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
        text = " ".join(block.replace("**", "").split())
        if found and (found[-1].endswith(":") or found[-1].startswith("#")) and len(found[-1]) < 160:
            text = f"{found.pop().lstrip('# ').rstrip(':')}: {text}".rstrip()
        while len(text) > _LONGEST:
            ends = (text.rfind(mark, _LONGEST // 3, _LONGEST) for mark in (". ", "。", "; ", " "))
            end = next((at + 1 for at in ends if at > 0), _LONGEST)
            found.append(text[:end].rstrip())
            text = text[end:].lstrip()
        found += [text] if text else []
    return found


def _worth(excerpts: list[Excerpt], asked: set[str]) -> dict[str, float]:
    """Words that one side took up from the other are the matter; those said once are asides."""
    messages: dict[str, set[tuple[str, str]]] = {}
    for excerpt in excerpts:
        for stem in excerpt.stems:
            messages.setdefault(stem, set()).add((excerpt.item.kind, excerpt.item.turn))
    worth = {}
    for stem, holders in messages.items():
        speakers = {kind for kind, _ in holders}
        recurring = min(len(holders), 4) ** 0.5 * (
            1 if len(speakers) > 1 else 0.5 if "prompt" in speakers else 0.4
        )
        plain = not stem.isdigit() and is_common(stem, stem)
        worth[stem] = recurring * (0.5 if plain else 1) * (0.3 if stem in asked else 1)
    return worth


def _weigh_trust(excerpts: list[Excerpt], asked: set[str]) -> None:
    """The last word outweighs the first guess, and a statement outweighs a question or a plan."""
    turns = list(dict.fromkeys(excerpt.item.turn for excerpt in excerpts))
    prompts = {e.item.turn: e.text.lower() for e in reversed(excerpts) if e.item.kind == "prompt"}
    matter = asked.union(*(e.stems for e in excerpts if e.item.turn in turns[:2]))
    for excerpt in excerpts:
        at, text = turns.index(excerpt.item.turn), excerpt.text.lower()
        last = at == len(turns) - 1
        excerpt.trust = 0.7 + 0.3 * (at + 1) / len(turns)
        if any(cue in text[:60] for cue in CONCLUDING):
            excerpt.trust *= 1.5
        if excerpt.item.kind == "prompt":
            excerpt.trust *= 0.5 if at == 0 and not last else 1.1
        elif not last and prompts.get(turns[at + 1], "").startswith(REJECTING):
            excerpt.trust *= 0.15
        elif at == 0 and len(turns) > 2:
            excerpt.trust *= 0.6
        if excerpt.item.kind == "reply" and any(cue in text for cue in NARRATING):
            excerpt.trust *= 0.6
        if text.endswith(("?", "？", ":")):
            excerpt.trust *= 0.4
        if len(excerpt.stems & matter) < 2:  # the chat has moved on
            excerpt.trust *= 0.3
