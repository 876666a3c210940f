"""Decides whether a sentence of the user's may be a standing line, by five tests that each name their reason.

A pattern cannot mend a sentence, so whatever fails a test is left unsure, for the agent or the user to write up.
"""

from collections.abc import Sequence

from gitmem import patterns
from gitmem.distill.extract.exchange import QUESTION, Exchange
from gitmem.distill.extract.scope import is_global
from gitmem.distill.extract.sentences import Sentence
from gitmem.distill.extract.subjects import is_lasting, names_something, names_tool, swaps_tool
from gitmem.distill.extract.terms import terms
from gitmem.distill.extract.wording import is_question
from gitmem.model import Kind

# The confidence in what the user asked to have remembered, in what passes the tests, and in the rest.
ASKED, TRUSTED, UNSURE = 1.0, 0.85, 0.6

NOT_PLAIN = "it was not said as a plain rule or decision"
NOT_MEANT = "it may be a joke, a guess or a suggestion"
PASTED = "it may be part of pasted text"
NOT_ALONE = "it makes no sense without its chat"
ONE_TASK = "it may be meant only for the task at hand"

# The forms in which people lay something down. The first that a sentence has gives its kind.
_FORMS: dict[str, Kind] = {
    "standing": "preference",
    "decided": "decision",
    "rule": "preference",
    "remember": "fact",
    "choice": "decision",
    "myself": "fact",
    "prohibition": "preference",
    "setup": "fact",
}
# In characters. A longer sentence tells a story, and scripts without spaces need fewer.
_PLAIN, _PLAIN_UNSPACED = 220, 50
# In sentences that lay nothing down. A message with more of them is the brief for a task.
_BRIEF = 4
# In characters. A longer reply has done a piece of work, and has not just agreed.
_AGREEMENT = 400
_NEAR = 6  # the sentences at either end of a message, which say what it is for
_FLAG_OR_NUMBER = patterns.pattern(r"(?<![\w-])(?:--?[a-z][\w=-]*|\d+(?:\.\d+)*(?:px)?\b)")
_LETTERS = patterns.pattern(r"[^\W\d_]{2}")


def core_of(sentence: Sentence) -> Sentence:
    """Return a sentence without its lead-in and its "can you"."""
    return sentence.without("lead").without("request")


def stated_kind(sentence: Sentence) -> Kind | None:
    """Return the kind of memory that a sentence has the form of, if any."""
    core = core_of(sentence)
    for cue, kind in _FORMS.items():
        # These forms are often themselves the lead-in.
        if (sentence if cue in ("standing", "decided", "remember") else core).has(cue):
            return kind
    if sentence.has("everywhere") and (is_global(sentence) or sentence.has("all_mine")):
        return "preference"
    return "decision" if swaps_tool(core) else None


def is_rule(sentence: Sentence) -> bool:
    """Whether it says how to work from now on, and so is nothing to get done."""
    core = core_of(sentence.without("agent_lead"))
    return any(map(sentence.has, ("standing", "remember", "decided", "promise"))) or any(
        map(core.opens_with, ("absolute", "prohibition"))
    )


def stands_alone(sentence: Sentence) -> bool:
    """Whether it names its subject, and points at nothing in the chat."""
    core = core_of(sentence)
    main, language = core.before("reason"), sentence.language
    pronoun = language.cue("dangling").search(main.words)
    before = main.text[: pronoun.start()] if pronoun else ""
    # A pronoun that comes after a verb and a noun, or after a whole clause, has had its noun.
    dangles = pronoun and len(terms(before, language)) + ("," in before) < 2
    return not (dangles or main.has("pointing") or sentence.introduces) and has_subject(main)


def has_subject(sentence: Sentence) -> bool:
    """Whether it is more than "always do the right thing", "for all my projects", or a flag with no command."""
    language = sentence.language
    named, count = _FLAG_OR_NUMBER.subn(" ", language.cue("everywhere").sub(" ", sentence.text.lower()))
    named = language.cue("hollow").sub(" ", language.cue("verb").sub(" ", named) if count else named)
    return bool(terms(named, language)) or ("`" in named and not count)


def is_for_now(sentence: Sentence) -> bool:
    return sentence.before("reason").has("passing")


class Message:
    """One prompt's sentences, as the setting in which each of them is judged."""

    def __init__(self, exchange: Exchange, said: Sequence[Sentence]) -> None:
        self._exchange = exchange
        answers = {found.end() for found in QUESTION.finditer(exchange.turn.prompt)}
        unasked = (each for each in said if each.start not in answers)
        self._rest = [each for each in unasked if not stated_kind(each) and terms(each.without("lead").text)]
        self._jokes = any(each.has("joking") for each in said)

    def why_unsure(self, sentence: Sentence) -> str:
        """Return the first test that a sentence fails, as a reason for the user. Empty if it is trusted."""
        if not _is_plain(sentence):
            return NOT_PLAIN
        if self._jokes or sentence.has("hedge"):
            return NOT_MEANT
        if self.may_be_pasted(sentence):
            return PASTED
        if not stands_alone(sentence):
            return NOT_ALONE
        return "" if self._lasts(sentence) else ONE_TASK

    def why_unsure_in_list(self, item: Sentence) -> str:
        """The same for an item under "our rules:", which needs no form of its own."""
        if self.may_be_pasted(item):
            return PASTED
        if not stands_alone(item):
            return NOT_ALONE
        # The brief for a task may have its "rules" too.
        sets_task = any(each.form == "plain" and _sets_task(each) for each in self._rest[:_NEAR])
        return ONE_TASK if sets_task or is_for_now(item) else ""

    def may_be_pasted(self, sentence: Sentence) -> bool:
        """Whether it stands where a paste would: after "look at this:", or before "what does this mean?"."""
        if any(each.has("trouble") and each.has("pointing") for each in self._exchange.opening[:1]):
            return not self._rest and not sentence.has("personal")  # the agent calls it "this error"
        if self._follows_foreign_text(sentence):
            return is_global(sentence) or not (sentence.has("standing") or sentence.has("remember"))
        for other in self._rest[:_NEAR] + self._rest[_NEAR:][-_NEAR:]:
            points = other.line != sentence.line and other.has("pointing")
            if other.start < sentence.start:
                # Whatever the language, a line that ends in a colon hands over to someone else's text.
                hands_over = other.introduces and sentence.form == "plain" and not sentence.has("personal")
                shows = hands_over or other.has("showing") or (points and other.has("paste_intro"))
            else:
                shows = points and is_question(other)
            if shows and not other.has("rule_list"):
                return True
        return False

    def _follows_foreign_text(self, sentence: Sentence) -> bool:
        own = [each for each in self._exchange.user if each.end <= sentence.start]
        starts, ends = [0, *(each.end for each in own)], [*(each.start for each in own), sentence.line]
        prompt = QUESTION.sub(lambda found: " " * len(found[0]), self._exchange.turn.prompt)
        return any(_LETTERS.search(prompt, start, end) for start, end in zip(starts, ends, strict=True))

    def _lasts(self, sentence: Sentence) -> bool:
        main = core_of(sentence).before("reason")
        afterthoughts = [each for each in self._rest if each.start > sentence.start and len(each.text) < 40]
        if is_for_now(sentence) or any(map(is_for_now, afterthoughts[:1])):
            return False
        if sentence.has("standing") or is_global(sentence):
            return True
        if len(self._rest) > _BRIEF or (main.has("one_element") and not names_tool(main)):
            return False
        if sentence.has("remember") and not (self._rest and main.has("task_limit")):
            return True
        # "I decided" is also said of restarting a server.
        if main.has("absolute") or (sentence.has("decided") and not main.has("first_person")):
            return len(self._rest) <= 1 or is_lasting(main) or sentence.has("reason")
        explained = sentence.has("reason") or sentence.has("justified")
        if main.has("chore") or main.has("persists") or (main.has("task_limit") and not explained):
            return False
        if names_tool(main) and (explained or main.has("contrast") or swaps_tool(main)):
            return True
        return not self._is_about_work(sentence) and _is_general(main, explained)

    def _is_about_work(self, sentence: Sentence) -> bool:
        """Whether the message sets a task or reports a problem, so that a bare "use" or "don't" belongs to that."""
        if len(self._rest) > 1 or sentence.form == "item" or len(self._exchange.reply) > _AGREEMENT:
            return True
        # A pasted error says "must" too, and may show only in how the agent takes it.
        is_impersonal = not any(map(core_of(sentence).has, ("order", "ours", "first_person", "prohibition")))
        is_trouble = any(each.has("trouble") or each.has("cause") for each in self._exchange.opening)
        is_trouble = is_trouble or (
            sentence.has("error_wording")
            and not sentence.opens_with("general")
            and names_something(sentence.before("error_wording"))
        )
        if self._exchange.investigates or (is_impersonal and is_trouble):
            return True
        return any(is_question(each) or each.has("trouble") or _sets_task(each) for each in self._rest)


def _sets_task(sentence: Sentence) -> bool:
    core = core_of(sentence)
    return core.has("order") or core.has("intent") or sentence.without("lead").opens_with("request")


def _is_plain(sentence: Sentence) -> bool:
    core = core_of(sentence)
    # "Can you always ...?" asks nothing.
    asks = is_question(sentence) and (core is sentence.without("lead") or not core.has("absolute"))
    longest = _PLAIN if sentence.language.spaced else _PLAIN_UNSPACED
    return stated_kind(sentence) is not None and not asks and len(core.text) <= longest


def _is_general(main: Sentence, explained: bool) -> bool:
    """Whether an order is about a tool, a way of working or a whole kind of thing, rather than one thing at hand."""
    if main.has("feature"):
        return False
    if main.has("setup"):
        return names_something(main) or is_lasting(main) or main.has("attribute")
    if explained:
        is_ours = main.has("choice") and not main.has("order")
        return is_ours or any(map(main.has, ("practice", "kinds", "general")))
    if main.before("particular").text.count(" ") < 1 and main.has("particular"):
        return is_lasting(main) and main.has("contrast")  # "use the ..." mostly means one thing at hand
    if main.has("particular"):
        return names_tool(main) or (main.has("practice") and (main.has("kinds") or main.has("general")))
    return is_lasting(main) or main.has("kinds")
