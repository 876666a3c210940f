"""Works out what was left to do when a chat stopped."""

import re
from collections.abc import Sequence
from itertools import takewhile

from gitmem import patterns
from gitmem.distill.extract.completion import finishes
from gitmem.distill.extract.exchange import REACH, Exchange
from gitmem.distill.extract.sentences import Sentence, sentences
from gitmem.distill.extract.subjects import names_something
from gitmem.distill.extract.terms import coverage, terms
from gitmem.distill.extract.trust import core_of, is_rule, stands_alone, stated_kind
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


def next_step(chat: Sequence[Exchange], turns: Sequence[Turn], title: str) -> str:
    """Return the open step, or nothing if the work was finished. `chat` is the end of `turns`, as exchanges."""
    step, so_far = _open_step(chat, turns)
    said = sentences(step)
    if not said or any(map(_names_its_subject, said)):
        return step
    # "Commit these changes" needs the task beside it. With none to add, it is no step.
    task = _task([*(each for exchange in reversed(so_far) for each in exchange.meant[:3]), *sentences(title)])
    is_new = task and not terms(task) <= terms(step)
    return join([step, labelled("task", task, said[0].language)], _LIMIT) if is_new else ""


def _open_step(chat: Sequence[Exchange], turns: Sequence[Turn]) -> tuple[str, Sequence[Exchange]]:
    """Return the step as it was said, and the chat up to there."""
    spoken = [each for each in chat if each.turn.steps or _says_something(each)]
    for index in reversed(range(len(spoken))):
        last, so_far = spoken[index], spoken[: index + 1]
        # What was announced before the work went on is no longer the end of it.
        closing = [] if _was_cut_off(last) else own_prose(last)
        if step := _announced(closing) or _announced([] if last.edits else last.meant):
            return step, so_far
        if any(each.has("withdrawing") for each in last.meant) and not request(last):
            return "", []
        if not _is_aside(last):
            return _open_todos(turns) or _left_open(last, spoken[:index]), so_far
    return _open_todos(turns), []


def own_prose(exchange: Exchange) -> list[Sentence]:
    """Return the last sentences of a reply, less those that pass on what a tool, a page or a paste said."""
    said = exchange.agent[-30:]
    # A report of what "the issue says" lasts to the end of its line, or of the list that it introduces.
    cited = {each.line for each in said if each.has("hearsay")}
    ends = (each.start for each in said if each.has("hearsay") and (each.introduces or each.has("pointing")))
    end = next(ends, len(exchange.reply))
    own = (each for each in said if each.line not in cited and each.start < end)
    return [each for each in own if not (is_redacted(each.text) or exchange.is_borrowed(each))]


def _names_its_subject(sentence: Sentence) -> bool:
    rest = sentence.without("lead").without("request")
    if rest.has("unnamed") or rest.has("dangling") or rest.has("pointing"):
        return names_something(rest) and not rest.language.script
    return bool(terms(rest.language.cue("verb").sub(" ", rest.text.lower()), rest.language))


def _says_something(exchange: Exchange) -> bool:
    """Whether a prompt says more than "continue", which unanswered leaves the work where it was."""
    return bool(exchange.user) and not (len(exchange.user) == 1 and exchange.user_says("carry_on"))


def request(exchange: Exchange) -> str:
    """Return the work that the user asked for, or else the question or problem that they put."""
    said = [
        each
        for each in exchange.meant
        if not (is_redacted(each.text) or each.has("works") or each.has("withdrawing") or is_rule(each))
    ]
    informative = [
        each
        for each in said
        if (is_prose(each) and len(terms(each.text, each.language)) >= 2) or each.has("chore")
    ]
    asks = [each for each in informative if asks_for_work(each)]
    if asks and asks[0] is not informative[0] and core_of(asks[0]).has("dangling"):
        asks.insert(0, informative[informative.index(asks[0]) - 1])
    puts = [
        each for each in informative if len(terms(each.text, each.language)) >= 3 and not stated_kind(each)
    ]
    return join(map(_as_asked, (asks or puts)[:2]), 240)


def asks_for_work(sentence: Sentence) -> bool:
    """Whether a sentence is an order, a request or a wish."""
    rest = sentence.without("lead")
    asks = rest.opens_with("request") or rest.opens_with("verb") or rest.has("intent")
    return asks and not (is_rule(sentence) or rest.has("caution") or core_of(sentence).opens_with("rule"))


def _as_asked(sentence: Sentence) -> str:
    text = capitalized(sentence.language.rewrite("orders", state(sentence)))
    return text[:-1] + "?" if text and sentence.text.endswith("?") and not asks_for_work(sentence) else text


def _is_aside(exchange: Exchange) -> bool:
    """Whether a turn is only a goodbye, a rule or a quick question, which leaves the work as it stood."""
    if exchange.edits or exchange.runs or len(exchange.reply) > 300 or len(exchange.turn.prompt) > 200:
        return False
    said = exchange.user
    is_remark = all(stated_kind(each) or is_question(each) for each in said) and not _was_cut_off(exchange)
    return bool(said) and (is_remark or said[-1].has("farewell")) and not asks_for_work(said[-1])


def _announced(said: list[Sentence]) -> str:
    """Return what follows the last "Next step:" or the like, unless it is a mere offer."""
    for index in reversed(range(len(said))):
        sentence = said[index].part(0)
        heading = sentence.form == "heading" or sentence.introduces
        cue = sentence.language.cue("next_label" if heading else "next")
        found = cue.search(sentence.words) if heading else cue.match(sentence.without("lead").words)
        if found is None or sentence.has("offer") or (heading and sentence.has("looking")):
            continue
        steps = _items(said[index + 1 :]) if heading else [sentence.without("lead").part(found.end())]
        steps = [each for each in steps if each.text and _is_work(each) and not each.has("nothing")]
        # Bare names of things say nothing without the heading that they stood under.
        is_bare = len(steps) > 1 and not any(asks_for_work(each.part(0)) for each in steps)
        title = [tidy(sentence.text).rstrip(":") + ":"] if is_bare and sentence.language.spaced else []
        title = [] if sentence.has("plain_next") else title
        step = join([*title, *map(plan, steps)], _LIMIT)
        return step[:1].upper() + step[1:] if step.partition(" ")[0].isalpha() else step
    return ""


def _is_work(sentence: Sentence) -> bool:
    """Whether it could be a thing to get done, and is no offer, rule or secret."""
    return not (sentence.has("offer") or is_rule(sentence) or is_redacted(sentence.text))


def _items(following: list[Sentence]) -> list[Sentence]:
    """Return the first sentence under a heading, or that of each of its first three items."""
    firsts = list({each.line: each for each in reversed(following)}.values())[::-1]
    items = list(takewhile(lambda each: each.form == "item", firsts[:3])) or firsts[:1]
    return [each for each in items if not is_question(each)]


def todos(turns: Sequence[Turn]) -> tuple[list[str], list[str]]:
    """Return the completed and the open items of the latest to-do list, less those that later turns finished."""
    for at in reversed(range(max(0, len(turns) - 200), len(turns))):
        lists = [step.text for step in turns[at].steps if step.kind == "todos"]
        if not lists and at == len(turns) - 1 and "## Todo List" in turns[at].reply:
            lists = [turns[at].reply[-6000:].rpartition("## Todo List")[2]]
        if lists:
            items = [(status, tidy(item)) for status, item in _TODO.findall(lists[-1][:20_000])]
            left = [item for status, item in items if status in _OPEN][:6]
            later = turns[at + 1 :][-REACH:]
            done = [item for status, item in items if status in ("completed", "x")]
            return done, [item for item in left if not finishes(item, later)]
    return [], []


def _open_todos(turns: Sequence[Turn]) -> str:
    return shorten("; ".join(todos(turns)[1][:3]), _LIMIT)


def _left_open(last: Exchange, earlier: Sequence[Exchange]) -> str:
    """Return what the last turn left undone, when nobody announced a next step."""
    asked = _order(last)
    if not last.turn.steps:
        return asked
    if _was_cut_off(last):
        # In mere talk, a closing "I'll make a note" leaves no work undone.
        is_at_work = last.edits or last.runs or last.reply.rstrip().endswith(":") or len(last.user) <= 1
        return _resumed(last, earlier) if is_at_work or _sets_work(last) else ""
    # What the user said to leave alone is not owed.
    spared = terms(" ".join(each.text for each in last.meant if core_of(each).has("prohibition")))
    undone = (each for each in own_prose(last)[-4:] if _is_work(each) and each.has("unfinished"))
    if owed := [each for each in undone if len(terms(each.text) & spared) < 2]:
        return join((capitalized(account(each)) for each in owed), _LIMIT)
    # A question after the work was done leaves the request closed.
    waits = last.agent and last.agent[-1].has("awaiting") and not (last.edits or last.reply_has("mended"))
    is_open = waits or any(each.has("blocked") for each in last.agent[-25:])
    if is_open and last.user_says("carry_on", 1):
        return _standing_request(earlier)
    return asked if is_open else ""


def _order(exchange: Exchange) -> str:
    """Return the request, unless it is a mere question or remark."""
    return request(exchange) if _sets_work(exchange) else ""


def _sets_work(exchange: Exchange) -> bool:
    """Whether a prompt orders something or briefly reports a problem. In other scripts orders are hard to tell."""
    said = exchange.meant[:12]
    is_report = len(said) <= 2 and (exchange.user_says("trouble") or bool(exchange.error))
    # A "we can" in the middle of a sentence is only talk.
    orders = (
        each for each in said if any(map(each.without("lead").opens_with, ("request", "verb", "intent")))
    )
    return is_report or any(map(asks_for_work, orders)) or any(each.language.script for each in said)


def _resumed(last: Exchange, earlier: Sequence[Exchange]) -> str:
    """Return what the agent was about to do when it stopped, and the request that this served."""
    plans = [each for each in own_prose(last)[-2:] if each.line == last.agent[-1].line and _is_plan(each)]
    doing = join(map(plan, plans))
    # Looking around is no task of its own, and "modify the code" says less than the request did.
    is_informative = any(
        not each.has("looking")
        and (names_something(each) or len(terms(doing, each.language)) >= _INFORMATIVE)
        for each in plans
    )
    is_order = any(map(asks_for_work, last.user[:8])) or last.reports_trouble
    asked = "" if last.user_says("carry_on", 1) or (is_informative and not is_order) else _order(last)
    if not asked and (not is_informative or last.user_says("carry_on", 1)):
        asked = _standing_request(earlier)
    if not (asked and is_informative) or coverage(terms(doing), terms(asked)) >= 0.7:
        return asked or doing
    return join([doing, labelled("task", asked, plans[0].language)], _LIMIT)


def _is_plan(sentence: Sentence) -> bool:
    announces = sentence.without("agent_lead").has("narration") or (
        sentence.introduces and not sentence.has("pointing")
    )
    return announces and _is_work(sentence) and len(terms(sentence.text, sentence.language)) >= 2


def _task(asked: list[Sentence]) -> str:
    """Return the first request that names a piece of work."""
    for each in asked:
        core = core_of(each)
        is_task = core.has("work") and not (is_rule(each) or core.has("unnamed") or core.has("then"))
        is_telling = asks_for_work(each) and len(terms(each.text, each.language)) >= 2 and stands_alone(each)
        if is_task and is_telling and not is_redacted(each.text):
            return shorten(_as_asked(each), 160)
    return ""


def _standing_request(earlier: Sequence[Exchange]) -> str:
    """Return the request that a "continue" or a "yes" went on with."""
    return _task([each for exchange in reversed(earlier[-REACH:]) for each in exchange.meant[:3]])


def _was_cut_off(last: Exchange) -> bool:
    if last.turn.ended in ("aborted", "error"):
        return True
    if not last.agent or last.reply.rstrip().endswith("```"):
        return False
    ending = last.agent[-1]
    # "Understood, I'll leave it alone" and "Done. I'll watch the logs" end a turn.
    is_settled = last.agent[0].opens_with("done") or (last.agent[0].has("concession") and not last.orders)
    only_tells = all(stated_kind(each) or each.has("notice") for each in last.meant)
    is_settled = is_settled or ending.has("promise") or (bool(last.meant) and only_tells)
    if is_settled and len(last.agent) <= 2 and not ending.introduces:
        return False
    acted_since = last.turn.ended == "completed" and last.turn.steps[-1].kind != "say"
    announces = ending.without("agent_lead").has("narration") or last.reply.rstrip().endswith((":", "："))
    return announces and not acted_since and not ending.has("offer")
