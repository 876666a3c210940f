"""Works out what was left to do when a chat stopped."""

import re
from collections.abc import Sequence
from itertools import pairwise

from gitmem import patterns
from gitmem.distill.extract.diagnosis import diagnose, find_fix
from gitmem.distill.extract.evidence import quotable
from gitmem.distill.extract.exchange import Exchange
from gitmem.distill.extract.language import english
from gitmem.distill.extract.pastes import ERROR
from gitmem.distill.extract.sentences import Sentence, sentences
from gitmem.distill.extract.subjects import names_something
from gitmem.distill.extract.terms import coverage, terms
from gitmem.distill.extract.wording import (
    account,
    capitalized,
    is_prose,
    is_question,
    is_redacted,
    join,
    labelled,
    plan,
    state,
    tidy,
)
from gitmem.model import Turn
from gitmem.text import shorten

_LIMIT = 300
# In terms: fewer, with no name among them, say nothing without the task.
_INFORMATIVE = 4
_TODO = patterns.pattern(r"^(?:[-*] )?\[([\w -]{1,12})\] (.+)$", re.MULTILINE)
_OPEN = ("pending", "in_progress", " ", "-")


def next_step(chat: Sequence[Exchange], turns: Sequence[Turn]) -> str:
    """Return the open step, or nothing if the work was finished. `chat` is the end of `turns`, as exchanges."""
    spoken = [each for each in chat if each.turn.steps or _says_something(each)]
    for index in reversed(range(len(spoken))):
        last = spoken[index]
        # What was announced before the work went on is no longer the end of it.
        closing = [] if _was_cut_off(last) else last.agent
        if step := _announced(closing) or _announced([] if last.edits else last.user):
            return step
        if not _is_farewell(last):
            left = _open_todos(turns, last) or _in_context(
                _left_open(last, spoken[:index]), spoken[: index + 1]
            )
            return left or _announced_before_remarks(spoken[: index + 1])
    return _open_todos(turns, None)


def _announced_before_remarks(chat: Sequence[Exchange]) -> str:
    """Return a step that was announced before a passing rule or question, with no work since."""
    for later, earlier in pairwise(reversed(chat)):
        if not _is_passing_remark(later):
            break
        if step := _announced([] if _was_cut_off(earlier) else earlier.agent):
            return step
    return ""


def _is_passing_remark(exchange: Exchange) -> bool:
    if exchange.edits or exchange.runs or len(exchange.reply) > 300 or len(exchange.turn.prompt) > 200:
        return False
    return bool(exchange.user) and all(
        any(map(each.has, ("standing", "remember", "rule", "decided")))
        or (is_question(each) and not asks_for_work(each))
        for each in exchange.user
    )


def _in_context(step: str, chat: Sequence[Exchange]) -> str:
    """Add the task to a step, since a new chat cannot tell what "these changes" or "the command" were."""
    said = sentences(step)
    if len(said) != 1 or names_something(said[0]) or not (said[0].has("unnamed") or len(terms(step)) < 2):
        return step
    task = _task(chat[-1], chat[:-1])
    return step if coverage(terms(step), terms(task)) == 1 else join([step, task], _LIMIT)


def _says_something(exchange: Exchange) -> bool:
    """Whether a prompt says more than "continue", which unanswered leaves the work where it was."""
    if exchange.user:
        return not (len(exchange.user) == 1 and exchange.user_says("carry_on"))
    return exchange.reports_trouble and not exchange.canned


def request(exchange: Exchange) -> str:
    """Return what the user asked for, if the prompt says so by itself."""
    said = [each for each in exchange.user if not is_redacted(each.text) and not each.has("works")]
    informative = [
        each
        for each in said
        if (is_prose(each) and len(terms(each.text, each.language)) >= 2) or each.has("chore")
    ]
    asks = [each for each in informative if asks_for_work(each)]
    if asks and asks[0] is not informative[0] and asks[0].without("lead").without("request").has("dangling"):
        asks.insert(0, informative[informative.index(asks[0]) - 1])
    return join(map(_as_asked, (asks or informative)[:2]), 240)


def asks_for_work(sentence: Sentence) -> bool:
    """Whether a sentence is an order, a request or a wish."""
    rest = sentence.without("lead")
    asks = rest.opens_with("request") or rest.opens_with("verb") or rest.has("intent")
    return asks and not rest.has("caution")


def _as_asked(sentence: Sentence) -> str:
    text = capitalized(sentence.language.rewrite("orders", state(sentence)))
    return text[:-1] + "?" if text and sentence.text.endswith("?") and not asks_for_work(sentence) else text


def _is_farewell(exchange: Exchange) -> bool:
    if exchange.edits or exchange.runs or len(exchange.reply) > 300 or len(exchange.turn.prompt) > 150:
        return False
    return bool(exchange.user) and all(
        each.has("farewell") and not asks_for_work(each) for each in exchange.user[-1:]
    )


def _announced(said: list[Sentence]) -> str:
    """Return what follows the last "Next step:" or the like, unless it is a mere offer."""
    for index in reversed(range(max(0, len(said) - 30), len(said))):
        sentence = said[index].part(0)
        heading = sentence.form == "heading" or sentence.introduces
        cue = sentence.language.cue("next_label" if heading else "next")
        found = cue.search(sentence.words) if heading else cue.match(sentence.without("lead").words)
        if found is None or sentence.has("offer") or (heading and sentence.has("looking")):
            continue
        steps = _items(said[index + 1 :]) if heading else [sentence.without("lead").part(found.end())]
        steps = [each for each in steps if each.text and not each.has("offer") and not each.has("nothing")]
        steps = [each for each in steps if not is_redacted(each.text)]
        # Bare names of things say nothing without the heading that they stood under.
        is_bare = (
            heading
            and len(steps) > 1
            and not sentence.has("plain_next")
            and not any(asks_for_work(each.part(0)) for each in steps)
        )
        title = (
            [capitalized(tidy(sentence.text).rstrip(":：")) + ":"]
            if is_bare and sentence.language.spaced
            else []
        )
        step = join([*title, *map(plan, steps)], _LIMIT)
        return step[:1].upper() + step[1:] if step.partition(" ")[0].isalpha() else step
    return ""


def _items(following: list[Sentence]) -> list[Sentence]:
    firsts = list({each.line: each for each in reversed(following)}.values())[::-1]
    items = firsts[:1]
    for sentence in firsts[1:3]:
        if sentence.form != "item" or items[0].form != "item":
            break
        items.append(sentence)
    return [each for each in items if not is_question(each)]


def _open_todos(turns: Sequence[Turn], last: Exchange | None) -> str:
    lists = (
        step.text for turn in reversed(turns[-200:]) for step in reversed(turn.steps) if step.kind == "todos"
    )
    written = (
        last.reply[-6000:].rpartition("## Todo List")[2] if last and "## Todo List" in last.reply else ""
    )
    items = _TODO.findall(next(lists, written)[:20_000])
    return shorten("; ".join([tidy(item) for status, item in items if status in _OPEN][:3]), _LIMIT)


def _left_open(last: Exchange, earlier: Sequence[Exchange]) -> str:
    """Return what the last turn left undone, when nobody announced a next step."""
    asked = request(last)
    if not last.turn.steps:
        return "" if _only_remarks(last) else asked or _implied_request(last, earlier)
    if _was_cut_off(last):
        return _resumed(last, earlier)
    closing = [each for each in last.agent[-4:] if not is_redacted(each.text) and not each.has("offer")]
    if owed := [each for each in closing if each.has("unfinished") or each.has("handover")]:
        step = join((capitalized(account(each)) for each in owed), _LIMIT)
        is_vague = not any(map(names_something, owed)) and any(each.has("waiting") for each in owed)
        return join([step, _task(last, earlier) if is_vague else ""], _LIMIT)
    offers = [plan(each) for each in last.agent[-1:] if each.has("continuing")]
    if any(each.has("blocked") for each in last.agent[-25:]):
        return asked or join(offers, _LIMIT) or _standing_request(last, earlier)
    # A question after the work was done leaves the request closed.
    is_open = not (last.edits or last.reply_has("mended"))
    if offers:
        task = asked if is_open and any(map(asks_for_work, last.user[:8])) else ""
        return join([*offers, labelled("task", task, last.agent[-1].language)], _LIMIT)
    if is_open and any(each.has("awaiting") for each in last.agent[-1:]):
        return asked or _standing_request(last, earlier)
    return _advice(last)


def _resumed(last: Exchange, earlier: Sequence[Exchange]) -> str:
    """Return what the agent was about to do when it stopped, and the request that this served."""
    plans = [each for each in last.agent[-2:] if each.line == last.agent[-1].line and _is_plan(each)]
    doing = join(map(plan, plans))
    # Looking around is no task of its own, and "modify the code" says less than the request did.
    is_informative = any(
        not each.has("looking")
        and (names_something(each) or len(terms(doing, each.language)) >= _INFORMATIVE)
        for each in plans
    )
    is_order = any(map(asks_for_work, last.user[:8])) or last.reports_trouble
    asked = request(last) if (is_order or not is_informative) and not last.user_says("caution", 1) else ""
    if not (asked or is_informative) or last.user_says("carry_on", 1):
        asked = _standing_request(last, earlier) or asked
    if not (asked and is_informative) or coverage(terms(doing), terms(asked)) >= 0.7:
        return asked or doing
    return join([doing, labelled("task", asked, plans[0].language)], _LIMIT)


def _only_remarks(exchange: Exchange) -> bool:
    said = exchange.user
    is_polite = bool(said) and all(each.has("farewell") and len(each.text) < 40 for each in said)
    is_chat = is_polite or exchange.musings > 0 or exchange.user_says("own_plan")
    return is_chat and not any(asks_for_work(each) or is_question(each) for each in said[:12])


def _is_plan(sentence: Sentence) -> bool:
    announces = sentence.without("agent_lead").has("narration") or sentence.introduces
    return announces and len(terms(sentence.text, sentence.language)) >= 2


def _task(last: Exchange, earlier: Sequence[Exchange]) -> str:
    """Return the latest request that names its subject, for a step that does not."""
    asked = (
        each
        for exchange in [last, *reversed(earlier)]
        for each in exchange.user[:3]
        if not each.has("going_on")
    )
    named = (each for each in asked if names_something(each) and each.has("work") and not is_question(each))
    task = next((each for each in named if not is_redacted(each.text)), None)
    return labelled("task", _as_asked(task), task.language) if task else ""


def _implied_request(last: Exchange, earlier: Sequence[Exchange]) -> str:
    """Return what a prompt means that says nothing alone: a pasted error, or a yes to an offer."""
    if earlier and last.user_says("assent", 1):
        return join((plan(each) for each in earlier[-1].agent[-2:] if is_question(each)), _LIMIT)
    errors = (line for line in last.turn.prompt[:3000].splitlines() if ERROR.search(line.lower()))
    language = last.user[0].language if last.user else english()
    error = quotable(last.error or next(errors, ""), 200)
    return language.labels["to_fix"].format(error) if error else ""


def _advice(last: Exchange) -> str:
    """Return a fix that the agent described for a reported problem, and did not make."""
    is_problem = last.reports_trouble or not (last.user or last.canned)
    if not is_problem or last.edits or any(each.has("changed") or each.has("did") for each in last.agent):
        return ""
    diagnosis = diagnose(last)
    fix = (diagnosis.fix if diagnosis else None) or find_fix(last.agent, set())
    return join([capitalized(account(fix))], _LIMIT) if fix and not fix.has("past") else ""


def _standing_request(last: Exchange, earlier: Sequence[Exchange]) -> str:
    asked = (request(each) for each in reversed(earlier[-6:]) if not each.user_says("carry_on", 1))
    return _implied_request(last, earlier) or next(filter(None, asked), "")


def _was_cut_off(last: Exchange) -> bool:
    if last.turn.ended in ("aborted", "error"):
        return True
    if not last.agent or last.reply.rstrip().endswith("```"):
        return False
    ending = last.agent[-1]
    acted_since = last.turn.ended == "completed" and last.turn.steps[-1].kind != "say"
    announces = ending.without("agent_lead").has("narration") or last.reply.rstrip().endswith((":", "："))
    return announces and not acted_since and not ending.has("offer")
