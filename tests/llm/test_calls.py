"""When the model is called, what it is sent, and what a failure leaves."""

import json
import time

import pytest

from gitmem.distill import queue
from gitmem.doctor.status import status
from gitmem.llm import call, choice, context
from gitmem.llm.usage import Usage
from tests.machines import made_up, write_transcript
from tests.stand_ins import Endpoint, Raw, add, answer, completion, wait_for

RULE = "Always use pnpm in this repo, never npm."
BETTER = "Use pnpm, never npm, in this repo."
GOOD = answer(add(BETTER, RULE))


def prompts(heard):
    return [turn["user"] for turn in heard.data["turns"]]


@pytest.fixture
def wait(monkeypatch):
    def advance(seconds):
        now = time.time
        monkeypatch.setattr(time, "time", lambda: now() + seconds)

    return advance


def test_a_chat_is_read_after_a_pause_and_then_only_its_new_turns(rig, ask, endpoint, wait):
    chat = rig.chat()
    for said in (RULE, "Rename the cart."):
        chat.turn(said)
        assert ask(everything=False).calls == 0
    assert "cart" not in (rig.home.state / "model" / "queue.json").read_text()
    wait(601)
    ask(everything=False)
    chat.turn("Is pnpm set up?")
    ask()
    assert [prompts(heard) for heard in endpoint.heard] == [[RULE, "Rename the cart."], ["Is pnpm set up?"]]
    assert [memory["text"] for memory in endpoint.heard[1].data["memories"]] == [RULE]
    assert ask().calls == 0


def test_moving_on_ends_a_chat_but_two_side_by_side_do_not_end_each_other(rig, ask, endpoint):
    one, other = rig.chat(), rig.chat()
    for number, chat in enumerate([one, other] * 3):
        chat.turn(f"Rename module {number}.")
        ask(everything=False)
    assert [prompts(heard) for heard in endpoint.heard] == [["Rename module 0."]]


def test_closing_a_chat_has_the_worker_ask(machine, shop, endpoint):
    endpoint.reply = GOOD
    machine.ok("init", "--ai", endpoint.url, "--ai-model", "stand-in")
    chat = machine.say(RULE)
    assert endpoint.heard == []
    chat.send("sessionEnd")
    wait_for(lambda: BETTER in machine.rules(shop), machine.log)
    assert machine.json("status")["model"]["calls_today"] == 1
    assert "1 of 40 calls today, 120 tokens" in machine.ok("status")
    assert [(heard.path, heard.authorization) for heard in endpoint.heard] == [("/v1/chat/completions", None)]


def test_no_secret_and_no_other_project_is_sent(rig, ask, endpoint):
    token = "ghp_" + made_up(36)
    rig.store.configure("ai.enabled", False)
    rig.chat(rig.checkout("code/blog", "git@example.com:acme/blog.git")).turn("Always deploy with zebra.")
    rig.settle()
    rig.store.configure("ai.enabled", True)
    rig.chat().turn(f"Deploy with {token}.", "Done.", [{"shell": "deploy", "output": token, "exit": 1}])
    ask()
    (heard,) = endpoint.heard
    assert token not in heard.body
    assert "zebra" not in heard.body


def test_a_long_chat_is_sent_in_bounded_parts(rig, ask, endpoint):
    chat = rig.chat()
    for number in range(8):
        chat.turn(f"Part {number}. " + "lorem ipsum " * 1000, "dolor sit " * 1000)
    ask()
    assert [said[:6] for heard in endpoint.heard for said in prompts(heard)] == [
        f"Part {n}" for n in range(8)
    ]
    assert all(size(heard) <= 3072 for heard in endpoint.heard)


def size(heard):
    return sum(context.tokens(message["content"]) for message in json.loads(heard.body)["messages"])


@pytest.mark.parametrize("filler", ["a9f3c2e7 ", "仓库的规则很长🙂"])
def test_one_long_turn_with_many_memories_leaves_ollama_room_to_answer(rig, ask, endpoint, filler):
    steps = [
        {"shell": f"make {n} {filler * 20}", "output": f"Error: {filler * 30}", "exit": 1} for n in range(12)
    ]
    rules = " ".join(f"Always deploy service{n} from branch release{n}." for n in range(25))
    rig.chat().turn(f"{RULE} {rules}\n\n{filler * 900}", filler * 900, steps)
    ask()
    (heard,) = endpoint.heard
    assert 2000 < size(heard) <= 3072
    assert RULE in heard.data["turns"][0]["user"] and heard.data["memories"]


@pytest.mark.slow_variants
@pytest.mark.parametrize("kept", [2050, 4096, 1500])
def test_an_answer_to_a_cut_request_is_dropped_and_the_next_one_is_smaller(rig, ask, endpoint, kept):
    def cutting(data):
        counted = size(endpoint.heard[-1])
        usage = {"prompt_tokens": kept if counted > 4096 else counted}
        return Raw(body=json.dumps(json.loads(completion(GOOD)) | {"usage": usage}).encode())

    rig.store.configure("ai.context", 8000)
    chat = rig.chat()
    chat.turn(RULE)
    for number in range(20):
        chat.turn(f"Rename module {number}.", "It has its new name now. " * 30)
    assert f"cut the request to {kept:,} tokens" in ask(cutting).failures[0]
    assert rig.texts() == [RULE]
    assert ask().failures == []
    assert rig.texts() == [BETTER]


def test_the_cap_holds_until_the_next_day(rig, ask):
    rig.store.configure("ai.daily_cap", 2)
    for number in range(3):
        rig.chat().turn(f"Rename module {number}.")
    outcome = ask()
    assert (outcome.calls, outcome.capped, ask().calls) == (2, True, 0)
    assert status(rig.app, rig.project).model.waiting == 1
    Usage("2020-01-01", calls=2).save(rig.home)
    assert ask().calls == 1


def test_an_import_leaves_half_the_cap_for_the_days_chats(rig, ask, tmp_path):
    rig.store.configure("ai.daily_cap", 4)
    for number in range(4):
        rig.take_in(write_transcript(tmp_path / f"old-{number}.jsonl", (f"Rename module {number}.", "Done.")))
    assert ask(everything=False).calls == 2


@pytest.mark.slow_variants
@pytest.mark.parametrize(
    ("reply", "told"),
    [
        (Raw(429, headers={"Retry-After": "90"}), "rate limit"),
        (Raw(401), "refused the key"),
        (Raw(500), "HTTP 500"),
        (Raw(400), "HTTP 400"),
        (Raw(body=b"<html>Log in</html>"), "not a chat completion"),
        (Raw(body=b'{"choices": [null]}'), "not a chat completion"),
        (Raw(body=b" " * (2 << 20)), "larger than"),
        (Raw(body=completion(GOOD, "length")), "cut short"),
        ("Sure! The user prefers pnpm.", "prose"),
        (GOOD[:-2], "cut short"),
        ('{"memories": []}', "no list of operations"),
        ("never", "timed out"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else value.status,
)
def test_after_a_failure_the_default_stands_and_the_chat_is_tried_later(
    rig, ask, endpoint, wait, reply, told
):
    if reply == "never":
        reply = endpoint.never_answers
        rig.store.configure("ai.timeout", 1)
    rig.store.configure("ai.pause", 0)
    rig.chat().turn(RULE)
    ask(reply, everything=False)
    found = status(rig.app, rig.project)
    assert rig.texts() == [RULE]
    assert any(told in problem for problem in found.problems)
    assert found.model.retry_at
    assert ask(GOOD, everything=False).calls == 0

    rig.store.configure("ai.timeout", 50)
    wait(91)
    ask(everything=False)
    assert rig.texts() == [BETTER]
    assert status(rig.app, rig.project).model.failure is None


@pytest.mark.parametrize(
    "wrapped", ["Here it is:\n```json\n%s\n```\nAny {more}?", "<think>a {b}</think>\n%s"]
)
def test_json_in_a_wrapping_is_read(rig, ask, wrapped):
    rig.chat().turn(RULE)
    ask(wrapped % GOOD)
    assert rig.texts() == [BETTER]


def test_a_chat_that_always_fails_blocks_no_other_and_is_given_up(rig, ask):
    rig.chat().turn("Rename the cart.")
    rig.chat().turn(RULE)
    ask(lambda data: "No." if "cart" in data["turns"][0]["user"] else GOOD)
    assert rig.texts() == [BETTER]
    assert "prose" in status(rig.app, rig.project).model.failure
    assert sum(ask().calls for _ in range(10)) == call.MOST_BAD_ANSWERS - 1
    assert queue.is_empty(rig.home)
    assert "given up" in status(rig.app, rig.project).model.failure


def test_the_key_follows_no_redirect_and_no_proxy(rig, ask, endpoint, monkeypatch):
    other = Endpoint()
    monkeypatch.setenv(choice.KEY_VARIABLE, made_up(24))
    monkeypatch.setenv("http_proxy", other.url.removesuffix("/v1"))
    monkeypatch.setenv("no_proxy", "")
    rig.chat().turn(RULE)
    outcome = ask(Raw(307, headers={"Location": f"{other.url}/chat/completions"}))
    other.close()
    assert "redirects" in outcome.failures[0]
    assert (endpoint.heard[0].authorization, other.heard) == (f"Bearer {made_up(24)}", [])


@pytest.mark.parametrize(
    ("url", "exposed"),
    [("http://example.com/v1", True), ("https://example.com/v1", False), ("http://localhost:1/v1", False)],
)
def test_which_addresses_would_expose_a_key(url, exposed):
    assert choice.exposes_key(url) is exposed


@pytest.mark.parametrize(("setting", "calls"), [("local_only", 1), ("ignore", 0)])
def test_privacy_is_judged_at_the_call(rig, ask, setting, calls):
    rig.chat().turn(RULE)
    rig.settle()
    rig.store.configure(setting, [rig.project.branch])
    assert ask().calls == calls
    assert queue.is_empty(rig.home)
