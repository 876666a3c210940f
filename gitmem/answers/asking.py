"""Which runs are asked for closing lines, and when a prompt gets a one-line reminder of them.

In a long chat the instruction is far back, and an agent at work forgets it. The cues here decide only when to remind,
never what is remembered, so they are few and plain: a missed one costs little, and a needless one is noise.
"""

from gitmem import instruction

TYPE_CHECKING = False  # importing `typing` would slow the prompt hook
if TYPE_CHECKING:
    from gitmem.editors.payload import Payload
    from gitmem.recall.given import Delivery

REMINDER = (
    "Reminder from gitmem: if this settles or retracts something that outlasts the task, "
    "end your reply with a `gitmem` line, as the rules describe."
)
QUIET_SECONDS = 600  # after a reminder
_LONGEST = 700  # characters; a longer prompt is a specification, a report or a paste

# Words that may come before what a clause says.
_LEAD_INS = (
    "no", "nope", "ok", "okay", "oh", "and", "but", "also", "so", "actually", "please", "pls", "just", "btw", "fyi",
    "yes", "well", "hey",
)  # fmt: skip
# How a clause opens when it lays down a rule, settles a choice or takes one back.
_OPENINGS = (
    "always ", "never ", "don't ever ", "don't use ", "stop using ", "only ever ", "i prefer ", "i'd rather ",
    "we use ", "we don't use ", "we always ", "we only ", "we prefer ", "remember that ", "remember this", "remember:",
    "keep in mind ", "make sure you don't ", "make sure that you don't ", "you got it wrong", "this is wrong",
    "that's wrong", "we're going with ", "let's stick ", "decision:", "forget that", "forget what i ", "scratch that",
    "всегда ", "никогда ", "запомни", "记住", "記住", "不要再", "siempre ", "nunca ", "sempre ", "toujours ",
)  # fmt: skip
# What says the same anywhere in a clause.
_PHRASES = (
    "from now on", "going forward", "all my projects", "in every project", "in every repo",
    "we should always", "we should never", "you should always", "you should never", "must always", "must never",
    "we never use", "we decided", "we've decided", "we have decided", "we agreed", "we moved to", "we switched",
    "we migrated", "we no longer", "i told you", "i already told", "how many times do i", "was kidding", "was joking",
    "с этого момента", "впредь", "мы решили", "以后都", "以后不", "今后", "从现在", "我们决定", "今後は", "これからは",
    "ab jetzt", "ab sofort", "de ahora en adelante", "a partir de ahora", "a partir de agora", "désormais",
)  # fmt: skip
_CHOOSING = ("use ", "let's use ", "lets use ", "let's go with ", "we'll use ", "we'll go with ")
_WEIGHING = (" not ", " instead", " because ", " rather than ")
_PASSING = ("for now", "this time", "right now", "never mind", "for this task")


def is_asked(sent: "Payload", rules: str) -> bool:
    """Whether these rules ask for closing lines, and ask them of the run that sent this payload."""
    wording = instruction.found_in(rules)
    starter = sent.started_by() if wording else ""
    return starter == "user" or (starter == "headless" and not instruction.spares_headless(wording))


def is_reminder_due(prompt: str, past: "list[Delivery]") -> bool:
    """Whether this prompt calls for the reminder, in a chat that has not just had one."""
    return not any(each.reminded and each.is_within(QUIET_SECONDS) for each in past) and looks_settling(
        prompt
    )


def looks_settling(prompt: str) -> bool:
    """Whether the user's own sentences, questions aside, lay down a rule, settle a choice or take one back."""
    typed = prompt.partition("```")[0]
    if len(typed) > _LONGEST:
        return False
    typed = typed.lower().replace("’", "'").replace("dont ", "don't ").replace("do not ", "don't ")
    typed = "\n".join(line for line in typed.strip().split("\n") if not line.startswith((">", " ", "\t")))
    for end in (". ", "! ", "? ", "。", "！", "？"):
        typed = typed.replace(end, f"{end}\n")
    return any(map(_settles, typed.split("\n")))


def _settles(sentence: str) -> bool:
    if sentence.rstrip().endswith(("?", "？")) or any(words in sentence for words in _PASSING):
        return False
    if any(phrase in sentence for phrase in _PHRASES):
        return True
    clauses = list(map(_without_lead_in, sentence.replace("，", ",").replace(" - ", ",").split(",")))
    if any(clause.startswith(_OPENINGS) for clause in clauses):
        return True
    # One way is chosen over another, or for a reason.
    is_choice = any(clause.startswith(_CHOOSING) for clause in clauses)
    return is_choice and (sentence.startswith(("no ", "no,")) or any(word in sentence for word in _WEIGHING))


def _without_lead_in(clause: str) -> str:
    words = clause.split()
    while words and words[0] in _LEAD_INS:
        del words[0]
    return " ".join(words)
