"""Whether a statement outlasts the task in hand, and so may go in the rules file."""

from dataclasses import dataclass

from gitmem.distill.extract.sentences import Sentence
from gitmem.distill.extract.subjects import is_lasting, names_something, names_tool


@dataclass(frozen=True)
class Setting:
    """Where in the chat a sentence was said."""

    corrects: bool = False  # the user contradicts the agent, or the agent concedes
    steers: bool = False  # the user ordered nothing, and yet the agent changed course
    answers: bool = False  # the agent had asked questions
    reports: bool = False  # the agent takes the message for a bug report
    muses: bool = False  # the user is thinking aloud
    orders: bool = False  # the message also sets a task
    is_brief: bool = False  # it is long, and so full of "should" and "don't" that end with the task
    listed_as_rule: bool = False  # an item under words like "our rules:"


def stands(sentence: Sentence, setting: Setting, cue: str) -> bool:
    """The rules file is read in every chat, so what is in doubt stays out of it."""
    main, explained = sentence.before("reason"), sentence.has("reason")
    if cue == "swap" or (sentence.has("absolute") and not sentence.has("one_element")):
        return True
    if main.has("moment") or main.has("feature") or (cue == "notice" and main.has("event")):
        return explained and is_lasting(main)
    if main.has("task_limit") or main.has("for_now") or main.has("pointing"):
        return explained
    if setting.is_brief and cue != "rule":
        return explained or names_tool(sentence)
    if cue not in ("setup", "notice", "myself") and main.has("particular"):
        return _reaches_beyond(sentence)
    if is_lasting(sentence) or explained:
        return True
    # In another script any Latin word passes for a name, and so shows nothing.
    is_named = names_something(sentence) and not sentence.language.script
    is_aside = setting.orders or (setting.reports and cue != "choice")
    in_passing = is_aside and cue != "rule" and not is_named
    return not (
        in_passing or sentence.has("one_element") or (setting.is_brief and not sentence.has("general"))
    )


def is_momentary(sentence: Sentence) -> bool:
    """Whether it holds only at this point of the chat, however firmly it is put."""
    main = sentence.before("reason")
    if main.has("absolute") or main.has("enduring"):
        return False
    return main.has("underway") or (main.has("relative") and not _is_grounded(sentence))


def _reaches_beyond(sentence: Sentence) -> bool:
    """An order about one thing at hand is a step of the work, unless something says otherwise."""
    main = sentence.before("reason")
    if main.has("one_element") and not is_lasting(main):
        return False
    if main.has("practice") or main.has("invariant") or main.has("justified"):
        return True
    # "Don't touch the CSS" names a language, and means the files of this change.
    if main.has("hands_off"):
        return names_something(main) or sentence.has("reason")
    return _is_grounded(sentence)


def _is_grounded(sentence: Sentence) -> bool:
    return sentence.has("reason") or sentence.has("kinds") or names_tool(sentence)
