import json
from itertools import permutations
from pathlib import Path

from gitmem.distill.extract import find, finishes, relate, summarize
from gitmem.model import Step, Turn
from tests.distill.extract.chats import chat, edit, run, todos


def step(record: dict) -> Step:
    if "shell" in record:
        return run(record["shell"], record["exit"], record["output"])
    if "todos" in record:
        return todos(*(f"[{status}] {item}" for item, status in record["todos"]))
    return edit(record["edit"]) if "edit" in record else Step("call", record["mcp"])


def load() -> dict[int, list[Turn]]:
    text = (Path(__file__).parents[2] / "data" / "week.json").read_text(encoding="utf-8")
    week = json.loads(
        text.replace("{DBURL}", "postgres://[secret]@db/ledger").replace("{APIKEY}", "[secret]")
    )
    return {
        number: chat(*((turn["user"], *map(step, turn["steps"]), turn["reply"]) for turn in each["turns"]))
        for number, each in enumerate(week, 1)
    }


WEEK = load()
FOUND = {number: find(turns) for number, turns in WEEK.items()}


def test_the_week_yields_its_facts_and_nothing_else() -> None:
    wanted = {
        1: ["Redis and RQ"],
        2: ["integer cents", "use uv"],
        3: ["retry loop", "SELECT FOR UPDATE"],
        4: [],
        5: ["lost 14 invoice jobs"],
        7: ["UTC", "本地时间"],
        8: ["только итог"],
    }
    for number in range(1, 9):
        for words, found in zip(wanted.get(number, []), FOUND[number], strict=True):
            assert words in found.text
            assert found.confidence >= 0.7
            assert (found.scope == "global") == (words == "use uv")
    assert [found.evidence for found in FOUND[3]] == ["failed", "proven"]
    assert "export" in summarize(WEEK[6]).next_step


def test_the_move_to_postgres_is_the_only_reversal() -> None:
    texts = [found.text for findings in FOUND.values() for found in findings]
    related = {(new, old): relate(new, old) for index, new in enumerate(texts) for old in texts[:index]}
    assert {pair: how for pair, how in related.items() if how != "unrelated"} == {
        (FOUND[5][0].text, FOUND[1][0].text): "reverses"
    }


def test_no_chat_finishes_anothers_step() -> None:
    assert not any(finishes(summarize(one).next_step, other) for one, other in permutations(WEEK.values(), 2))
