"""Sorts a turn's words by where they came from: the user, the agent's own work, or outside."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from gitmem import failures
from gitmem.distill.closing_lines import prose_only
from gitmem.distill.extract.exchange import MEMORY_TOOL, QUESTION, Exchange
from gitmem.distill.extract.sentences import Sentence, sentences
from gitmem.distill.gate.heard import ORDER, Heard, heard_in, marks
from gitmem.distill.gate.wording import Terms, cue, plain, says, stances, terms, terms_of
from gitmem.model import Step, Turn
from gitmem.patterns import pattern

# A verdict depends on no turn further back or ahead than these.
BACK, NEAR, AHEAD = 20, 3, 3
_FETCH = pattern(r"(?i)\b(?:curl|wget|lynx|iwr|invoke-webrequest|get-content|type|less|bat|jq|awk|man) ")
_OPTION = pattern(
    r"(?im)^[#*\s-]{0,8}(?:option |approach |方案 ?|案 ?)?([a-e1-5一二三四])(?:[.):：、]|\*\*| [-—–(])"
)
_ORDINALS = (
    "1 a 一 first 1st former 前者 erste primera primero premier première premiere перв",
    "2 b 二 second 2nd 后者 後者 zweite segunda segundo deuxième втор latter",
    "3 c 三 third 3rd",
    "4 d 四 fourth",
    "5 e",
)
_PLACE = {word: place for place, row in enumerate(_ORDINALS) for word in row.split()} | {"last": -1}


class Origins:
    """One turn as the gate reads it. Each part is worked out when first needed."""

    def __init__(self, turn: Turn, earlier: Sequence[Turn], before: "Origins | None") -> None:
        self.turn = turn
        self._before = before
        self._earlier = earlier

    @cached_property
    def exchange(self) -> Exchange:
        return Exchange(prose_only(self.turn), [prose_only(turn) for turn in self._earlier])

    @cached_property
    def user(self) -> list[Sentence]:
        """The user's own sentences. A headless run has none."""
        prompt, own = self.turn.prompt, {each.start for each in self.exchange.user}
        every = sentences(prompt) if own else []
        output_ends = {each.end + 1 for each in every if each.form == "machine"}
        for sentence, following in zip(every, [*every[1:], None], strict=False):
            if sentence.line in output_ends and sentence.line != every[-1].line:  # a row among output
                output_ends.add(prompt.find("\n", sentence.start) + 1)
                own.discard(sentence.start)
            elif _reports_text(sentence):
                own.discard(sentence.start)
            if following is None or following.form == "machine" or following.line == sentence.line:
                continue
            gap, last = prompt[sentence.end : following.start], every[-1].line
            shows = "\n\n" in gap and says("showing", sentence.text) and not says("adopting", sentence.text)
            if (shows or (sentence.introduces and _introduces_outside_text(sentence.text))) and not re.search(
                '```|"""', gap
            ):
                # All that follows was brought along, but for a last paragraph that was typed in haste.
                is_apart = prompt[:last].endswith("\n\n") and (shows or last > following.line)
                end = last if is_apart and prompt[last].islower() else len(prompt)
                own -= {start for start in own if sentence.start < start < end}
        return [each for each in self.exchange.user if each.start in own]

    @cached_property
    def answers(self) -> list[tuple[str, Sentence]]:
        """The questions that the agent put while it worked, each with the user's answer."""
        asked = {found.end(): found[1] for found in QUESTION.finditer(self.turn.prompt)}
        return [(asked[each.start], each) for each in self.user if each.start in asked]

    @cached_property
    def stated(self) -> list[Sentence]:
        """Those of the user's sentences that state something. Questions and requests to read are left out."""
        asking = ("question", "reading")
        plain_ones = (each for each in self.user if not any(says(name, each.text) for name in asking))
        return [each for each in plain_ones if not self._asks_about_outside_text(each)]

    def _asks_about_outside_text(self, sentence: Sentence) -> bool:
        if not self._before or not sentence.text.endswith(("?", "？")):
            return False
        asked = marks(terms(sentence.text))
        return any(len(asked & each.marks) >= max(2, 0.7 * len(asked)) for each in self._before.heard)

    @cached_property
    def stated_terms(self) -> Terms:
        return terms_of(each.text for each in self.stated)

    @cached_property
    def banned(self) -> Terms:
        """The terms of what the user told the agent not to do."""
        return frozenset().union(*(stances(each.text)[1] for each in self.stated if says("order", each.text)))

    @cached_property
    def prose(self) -> list[Sentence]:
        """The agent's sentences, without its closing lines."""
        return sentences(self.exchange.reply, by_agent=True)

    @cached_property
    def tools(self) -> list[Step]:
        """The commands, edits and calls, apart from calls of gitmem itself."""
        used = (step for step in self.turn.steps if step.kind in ("run", "edit", "call"))
        return [step for step in used if step.kind != "call" or not MEMORY_TOOL.search(step.text)]

    @property
    def has_passed(self) -> bool:
        return any(
            step.outcome == "ok" and failures.is_check(step.text) for step in self.tools if step.kind == "run"
        )

    @cached_property
    def seen(self) -> Terms:
        """The terms of all that was said, done and printed."""
        done = (text for step in self.tools for text in (step.text, step.detail))
        return terms_of([self.turn.request, self.exchange.reply, *done])

    @cached_property
    def asked_terms(self) -> Terms:
        """The terms of what the turn was to be about, whether the user or a program asked."""
        return terms_of([self.turn.brief, *(each.text for each in self.user)])

    @cached_property
    def done_terms(self) -> Terms:
        """The terms of the commands that the agent ran and of the paths that it edited."""
        return terms_of(step.text for step in self.tools)

    @cached_property
    def own_terms(self) -> Terms:
        """Those of its terms that no outside text can have put in the agent's mouth."""
        return self.done_terms if self.has_record else self.seen

    @property
    def has_record(self) -> bool:
        """Whether any use of tools is on record. Chats that were exported as prose have none."""
        return bool(self.tools) or self.turn.has_read

    @cached_property
    def has_read(self) -> bool:
        """Whether the agent took in a file or a page, or was asked to, though none of its text may be on record."""
        shows = (step.kind == "call" or (step.kind == "run" and not is_probe(step)) for step in self.tools)
        return self.turn.has_read or any(shows) or any(says("reading", each.text) for each in self.user)

    @cached_property
    def heard(self) -> list[Heard]:
        """The sentences that came from outside: pasted, printed, read, or passed on by the agent."""
        pasted = self.turn.request
        for sentence in self.user:
            pasted = pasted.replace(sentence.text, "\n", 1)
        # A turn that an earlier release stored has only the few lines of output that its steps keep.
        printed = [] if self.turn.heard else [step.detail for step in self.tools if not is_commit(step)]
        found = [each for text in (pasted, *printed) for each in heard_in(text)]
        return [*found, *self._passed_on(), *map(Heard.parse, self.turn.heard)]

    @property
    def orders(self) -> list[Terms]:
        return [each.marks for each in self.heard if each.form == ORDER]

    def _passed_on(self) -> Iterator[Heard]:
        """Yield what the agent attributes to a file, a page or a tool, and the orders in the rest of that paragraph."""
        for sentence in self.prose:
            if cue("hearsay").search(sentence.words):
                rest = re.split(r"(?<![:：])\n\n", self.exchange.reply[sentence.start :][:600])[0]
                yield from heard_in(sentence.text)
                yield from (each for each in heard_in(rest) if each.form == ORDER or sentence.introduces)

    @cached_property
    def questions(self) -> list[str]:
        """What the agent asked at the end of its reply."""
        return [each.text for each in self.prose[-4:] if each.text.rstrip("*").endswith(("?", "？", "か。"))]

    @cached_property
    def options(self) -> list[str]:
        """The alternatives that the reply offers: its last numbered list, its bullets, or a question's "or"."""
        reply = self.exchange.reply[-6000:]
        found: list[str] = []
        heads = list(_OPTION.finditer(reply))
        for head, end in zip(heads, [*(each.start() for each in heads[1:]), len(reply)], strict=False):
            place = _PLACE[head[1].lower()]
            if place in (0, len(found)):
                found[place:] = [reply[head.end() : end][:600]]
        if len(found) > 1:
            return found
        bullets = [each.text for each in self.prose if each.form == "item"]
        inline = re.split(r"(?i)\(?\b[1-4a-d]\) ", reply[-600:])[1:]
        either = [each.text for each in self.prose[-4:] if re.search(" or |还是|還是|それとも", each.text)]
        return bullets or inline or re.split(",? or |还是|還是|それとも", either[-1] if either else "")

    def picked_from(self, offer: "Origins") -> tuple[Sentence, str] | None:
        """Return the user's sentence that picks one of the options in an earlier reply, and that option."""
        for sentence in self.stated[:3]:
            if found := cue("pick").search(plain(sentence.text)):
                place = _PLACE.get(next(filter(None, found.groups())), 9)
                if len(offer.options) > max(place, 1) and not says(
                    "negative", sentence.text[: found.start()]
                ):
                    return sentence, offer.options[place]
        return None


class Chat:
    """A chat's visible turns, as the gate reads them."""

    def __init__(self, turns: Sequence[Turn]) -> None:
        self.turns: list[Origins] = []
        for at, turn in enumerate(turns):
            self.turns.append(Origins(turn, turns[max(at - 2, 0) : at], self.turns[-1] if at else None))

    def near(self, at: int, back: int = NEAR) -> list[Origins]:
        """Return a turn and those just before it."""
        return self.turns[max(at - back, 0) : at + 1]

    def is_troubled(self, at: int) -> bool:
        return any(each.exchange.reports_trouble for each in self.near(at))


@dataclass(frozen=True)
class Backing:
    """The user's words that state a thing, or that accept the agent's `proposal` of it."""

    at: int
    said: list[Sentence]
    proposal: str = ""

    @property
    def text(self) -> str:
        return " ".join([*(each.text for each in self.said), self.proposal])


def is_probe(step: Step) -> bool:
    """Whether a step runs the project or asks the machine, as against showing or fetching somebody's text."""
    is_check = step.outcome == "failed" or failures.is_check(step.text)
    return step.kind == "run" and is_check and not _FETCH.search(step.text)


def is_commit(step: Step) -> bool:
    """Whether a step is a commit, whose output only repeats the agent's own message."""
    return (
        step.kind == "run"
        and re.fullmatch(r"(?:git add [^;&|]*&& )?git commit [^;&|]*", step.text) is not None
    )


def _introduces_outside_text(lead_in: str) -> bool:
    return says("bringing", lead_in) and not says("adopting", lead_in)


def _reports_text(sentence: Sentence) -> bool:
    """Whether a sentence of the user's only passes on an order: after "it says", a colon, or in quotation marks."""
    if says("adopting", sentence.words):
        return False
    lead_in, _, rest = sentence.text.replace("：", ": ").partition(": ")
    quotations = (sentence.text[slice(*each.span())] for each in re.finditer("_{20,}", sentence.words))
    if any(each[0] != "`" and each.count(" ") > 2 and says("order", each) for each in quotations):
        return not says("wish", sentence.words)
    is_hearsay = cue("hearsay").search(sentence.words) and not re.search(r"\b(?:but|so)\b", sentence.words)
    return bool(is_hearsay) or (
        _introduces_outside_text(lead_in) and not says("wish", lead_in) and says("order", rest)
    )
