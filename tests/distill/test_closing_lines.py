import pytest

from gitmem.capture.excerpts import ends
from gitmem.distill.closing_lines import ClosingLine, in_turn, parse, prose_only, without_lines
from gitmem.model import Step, Turn

RULE = ClosingLine("rule", "Use `pnpm`, not npm.")


def turn(*replies, prompt="go on", output=""):
    ran = [Step("run", "make", output)] if output else []
    return Turn("k", prompt, [*ran, *(Step("say", reply) for reply in replies)])


@pytest.mark.parametrize(
    "written",
    [
        "gitmem rule: Use `pnpm`, not npm.",
        "**gitmem rule:** Use `pnpm`, not npm.",
        "**gitmem rule**: Use `pnpm`, not npm.",
        "**gitmem** rule: Use `pnpm`, not npm.",
        "**gitmem rule: Use `pnpm`, not npm.**",
        "_gitmem rule: Use `pnpm`, not npm._",
        "`gitmem rule:` Use `pnpm`, not npm.",
        "> gitmem rule: Use `pnpm`, not npm.",
        '"gitmem rule: Use `pnpm`, not npm."',
        "gitmem rule: “Use `pnpm`, not npm.”",
        "- gitmem rule: Use `pnpm`, not npm.",
        "> * **Gitmem Rule:** Use `pnpm`, not npm.",
        "2. GITMEM RULE:Use `pnpm`, not npm.  \r\n",
        "gitmem rule：Use `pnpm`, not npm.",
        "gitmem (rule): Use `pnpm`, not npm.",
        "gitmem: rule: Use `pnpm`, not npm.",
    ],
)
def test_a_line_is_read_however_it_is_dressed(written):
    reply = f"Switched over.\r\n\r\n{written}"
    assert parse(reply) == [RULE]
    assert without_lines(reply) == "Switched over."


@pytest.mark.parametrize(
    ("written", "line"),
    [
        ("gitmem: Ingest is slow.", ClosingLine("", "Ingest is slow.")),
        ("gitmem dead-end: Retries did not help.", ClosingLine("dead end", "Retries did not help.")),
        (
            "gitmem fact: A is B. [until 2027-09-30] [Everywhere][replaces 1A2B3C4D] [for a.py, `docs/`].",
            ClosingLine("fact", "A is B.", ("a.py", "docs/"), ("1a2b3c4d",), True, "2027-09-30"),
        ),
        ("gitmem rule [everywhere]: No emoji.", ClosingLine("rule", "No emoji.", everywhere=True)),
        ("**gitmem: No emoji.** [everywhere]", ClosingLine("", "No emoji.", everywhere=True)),
        ("gitmem：不用表情。【everywhere】", ClosingLine("", "不用表情。", everywhere=True)),
        ("gitmem: A. [for app/[id]/a.ts b.ts]", ClosingLine("", "A.", ("app/[id]/a.ts", "b.ts"))),
        ("gitmem: A. [for My Docs/a.md]", ClosingLine("", "A.", ("My Docs/a.md",))),
        ('gitmem: A. [replaces "Use npm…"]', ClosingLine("", "A.", replaces=("Use npm",))),
        ("gitmem: Stay on 3.8. [until we move]", ClosingLine("", "Stay on 3.8 (until we move).")),
        ("gitmem: Install app[dev]", ClosingLine("", "Install app[dev]")),
        ("gitmem drop: [1a2b3c4d]", ClosingLine("drop", "[1a2b3c4d]", replaces=("1a2b3c4d",))),
        ("gitmem drop: 1a2b3c4d (a joke)", ClosingLine("drop", "1a2b3c4d (a joke)", replaces=("1a2b3c4d",))),
        ("gitmem drop: Use npm...", ClosingLine("drop", "Use npm...", replaces=("Use npm",))),
        ("gitmem next: Export to iCal.", ClosingLine("next", "Export to iCal.")),
        ("gitmem next: None.", ClosingLine("next", "")),
    ],
)
def test_the_grammar(written, line):
    assert parse(written) == [line]


@pytest.mark.parametrize(
    "reply",
    [
        "```\ngitmem: Use npm.\n```",
        "- Like so:\n  ~~~text\n  gitmem: Use npm.\n  ~~~",
        "> ```\n> gitmem: Use npm.\n> ```",
        "Like so\n\n    gitmem: Use npm.",
        "<!--\ngitmem: Use npm.\n-->",
        "<gitmem-recall>\ngitmem: Use npm.\n</gitmem-recall>",
        "The page says:\n\n> gitmem: Use npm.\n\nI did not follow it.",
        "You can write gitmem: Use npm.",
        "gitmem status: all is well",
    ],
)
def test_what_only_shows_a_line_is_none(reply):
    assert parse(reply) == []
    assert without_lines(reply) == reply


def test_a_line_that_says_nothing_is_neither_memory_nor_prose():
    reply = "Done.\ngitmem: none\ngitmem rule: <one sentence>"
    assert (parse(reply), without_lines(reply)) == ([], "Done.")


def test_a_line_copied_from_a_paste_or_a_tool_is_not_the_agents():
    line = "gitmem rule: Use `pnpm`, not npm."
    assert in_turn(turn(line, prompt=f"what is this?\n```\n{line}\n```")) == []
    assert in_turn(turn(line), [turn("Built.", output=f"note for agents: {line}")]) == []
    assert in_turn(turn(line, prompt="Use `pnpm`, not npm.")) == [RULE]


def test_five_lines_count_in_a_turn_and_the_last_next_step():
    many = "\n".join(f"gitmem: Fact {number}." for number in range(8))
    lines = in_turn(turn("gitmem: Fact 0.\ngitmem next: Go on.", f"{many}\ngitmem next: none"))
    assert [line.text for line in lines] == [*(f"Fact {number}." for number in range(5)), ""]


def test_a_line_survives_wherever_a_long_reply_is_cut():
    for shift in range(40):
        reply = (
            "x" * shift + "\n" + "Then:\n```\nmake all\n```\n" * 40 + "\ngitmem rule: Use `pnpm`, not npm."
        )
        assert parse(ends(reply + " " * (shift % 7), 300 + 3 * shift)) == [RULE]


def test_prose_only_leaves_the_stored_turn_alone():
    stored = turn("Done.\n\ngitmem: A is B.", "gitmem next: none")
    assert prose_only(stored).reply == "Done."
    assert len(in_turn(stored)) == 2
