"""Tells the user's own sentences from text that they pasted among them."""

from gitmem import patterns
from gitmem.distill.extract.sentences import Sentence, sentences

ERROR = patterns.pattern(
    r"error|exception|traceback|failed|fatal|warning|denied|not found|cannot |unable to|err!|panic"
    r"|enospc|enoent|eacces|econn|eaddr|\.exc\."
)
_EDITED = 60
_SHELL = patterns.pattern(r"[$%(]|PS |\w+@|\[(?!Image)")
_COMMAND = patterns.pattern(r"[$%] |PS |\w+@")
_SPEAKER = patterns.pattern(r"[A-Z][a-z]{1,15}(?: [A-Z]\w{0,15})?(?: \[[^\]]{3,12}\])?: ")


def own_words(prompt: str) -> list[Sentence]:
    """Return the sentences that the user wrote. Once a paste begins, only lines in their own voice count."""
    found = sentences(prompt)
    starts = (_paste_start(found, index) for index in range(len(found)))
    start = next((at for at in starts if at is not None), len(found))
    before = [each for each in found[:start] if each.form != "machine"]
    if start == len(found):
        return before
    rest = [each for each in found[start:] if each.form == "plain"]
    own = {each.line for each in rest if _is_personal(each)}
    if found[start].form != "machine":
        # A pasted document has a voice of its own, so there only the closing line counts.
        opening = found[start : start + 1 + found[start].introduces]
        own &= {found[-1].line} - {each.line for each in opening}
    else:
        # What follows output without a gap is more of it. People do type one last line straight after an error.
        gap = prompt.find("\n\n", found[start].start)
        last = -1 if _COMMAND.match(found[start].text) else found[-1].line
        own = {line for line in own if 0 <= gap < line or line == last}
    return before + [each for each in rest if each.line in own]


def _paste_start(found: list[Sentence], index: int) -> int | None:
    """Return where a paste begins, if this sentence opens or announces one."""
    sentence = found[index]
    if sentence.form == "heading":
        return None if sentence.has("rule_list") else index
    if sentence.form == "machine":
        is_log = all(each.form == "machine" for each in found[index : index + 2])
        return index if is_log or _SHELL.match(sentence.text) or ERROR.search(sentence.words) else None
    if _changes_voice(found, index) or sentence.has("hearsay") or _opens_dialogue(found[index : index + 2]):
        return index
    ends_line = index + 1 < len(found) and found[index + 1].line != sentence.line
    if (
        ends_line
        and sentence.part(max(0, len(sentence.text) - 50)).has("paste_intro")
        and not sentence.has("rule_list")
    ):
        return index + 1 if sentence.introduces or sentence.has("below") else None
    return None


def _changes_voice(found: list[Sentence], index: int) -> bool:
    """Whether edited, impersonal prose follows a line that was typed in haste or in another script."""
    first, sentence = found[0], found[index]
    if not index or found[index - 1].line == sentence.line or sentence.form != "plain":
        return False
    is_hasty = first.text[0].islower() or (sentence.language.spaced and not first.language.spaced)
    if not is_hasty or not sentence.text[0].isupper():
        return False
    line = [each for each in found[index : index + 8] if each.line == sentence.line]
    is_edited = line[-1].end - sentence.start >= _EDITED and line[-1].text.endswith((".", ":"))
    return (
        is_edited
        and not any(each.has("first_person") or each.has("ours") for each in line)
        and not _directs(sentence)
    )


def _directs(sentence: Sentence) -> bool:
    rest = sentence.without("lead")
    return sentence.has("standing") or any(map(rest.opens_with, ("verb", "request", "rule", "prohibition")))


def _opens_dialogue(said: list[Sentence]) -> bool:
    """Whether two lines each begin with a name, as when they are copied from a team chat."""
    return len(said) == 2 and all(
        each.form == "plain" and _SPEAKER.match(each.text) and not each.has("own_label") for each in said
    )


def _is_personal(sentence: Sentence) -> bool:
    return sentence.has("personal") or sentence.text.endswith(("?", "？"))
