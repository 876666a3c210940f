"""Phrases that show what a passage of a chat does, such as concluding, rejecting or asking. All are lower case."""

# How a passage opens, or what it holds, when it states an outcome.
CONCLUDING = (
    "final", "summar", "to confirm", "to be clear", "to sum", "in short", "decision", "conclu",
    "the rule", "root cause", "the cause", "the fix", "turned out", "going forward", "from now on",
    "итог", "решили", "решено", "причина", "总结", "决定", "结论", "原因", "まとめ", "結論", "決定",
)  # fmt: skip
# What a chat holds when it changes an earlier outcome.
AMENDING = (
    "no longer", "revised", "overrid", "revers", "changed our", "change to the", "update to the", "new rule",
    "old rule", "previous rule", "earlier decision", "replaces",
    "больше не", "отменя", "поправка", "不再", "改为", "改成", "修订", "改定", "に変更",
)  # fmt: skip
# How the user turns down what the agent has just said.
REJECTING = (
    "no ", "no,", "no.", "nope", "not ", "don't", "do not", "never", "wrong", "careful", "wait", "stop",
    "still", "that's not", "that's wrong", "that won't", "that didn't", "that doesn't", "it still",
    "нет", "не ", "不", "还是", "いいえ", "違",
)  # fmt: skip
# "No errors now, that did it" turns nothing down.
APPROVING = (
    "that did it",
    "works now",
    "now works",
    "that worked",
    "that fixed",
    "solved",
    "thank",
    "perfect",
)
# How a prompt or a reply opens, and what a prompt holds, when it takes earlier work or an earlier choice back.
UNDOING_OPENINGS = (
    "revert", "undo ", "undone", "undid", "actually", "on second thought", "scrap", "scratch that", "rolled back",
    "switched back", "i reverted", "i've reverted", "i have reverted", "откат", "отмени", "верни", "算了", "やっぱり",
)  # fmt: skip
UNDOING = (
    "revert th", "revert it", "undo th", "undo it", "roll back th", "go back to", "going back to", "switch back",
    "move back", "moving back", " it back", " that back", "changed my mind", "never mind", "forget that",
    "撤销", "撤銷", "改回", "换回", "还原", "元に戻",
)  # fmt: skip
# What a report holds when an attempt came to nothing. That stays true after the attempt is undone.
FRUITLESS = (
    "n't help",
    "not help",
    "n't work",
    "not work",
    "no difference",
    "no measurable",
    "no effect",
    "worse",
)
# What a sentence holds when it tells how far the work has come, which is soon out of date.
UNFINISHED = (
    " yet.", " yet;", " yet,", "not yet implemented", "not yet done", "still need", "still to ", "still missing",
    "still fail", "still broken", "left to do", "remains to be", "remaining work", "unfinished", "in progress",
    "half done", "half-done", "next step", "todo:", "尚未", "还没", "未完成", "未実装", "ещё не", "еще не",
)  # fmt: skip
# What a passage holds when it lays down a rule or gives a reason, where another only asks or reports.
SETTLING = (
    " never ", " always ", " only ", " must ", " has to ", " have to ", " unless ", " except", " instead", " because ",
    " rather than ", " exactly ", " don't ", " stays ", " we use ",
    " we keep ", " rule", " policy", " caused by ", " issue was ", " issue is ", " problem was ", " problem is ",
    " required", " means ", "всегда", "никогда", "только", "потому", "из-за", "нельзя", "вместо",
    "必须", "不要", "不能", "只", "因为", "一律",
    "必ず", "ため", "ないで", "のみ", " immer ", " nie ", " nur ", " weil ",
    " siempre ", " nunca ", " porque ", " sempre ", " toujours ", " jamais ", " parce ",
)  # fmt: skip
# The user asking for work.
REQUESTING = (
    "please", "can you", "could you", "can we", "i want", "i'd like", "i would like", "now ", "ok", "also ", "add ",
    "help ", "let's", "/", "@", "[", "<", "请", "帮", "接下来", "and ", "we're going to", "hmm",
)  # fmt: skip
# The agent saying what it is about to do, or has done.
NARRATING = (
    "let me", "let's", "i'll", "i will", "i need to", "i'm going to", "would you like", "i can", "apolog",
    "successfully", "i've ", "next step", "我将", "我先",
)  # fmt: skip
