"""Later words and failing runs put a memory in doubt or end it, with no closing line."""

import subprocess

import pytest

from gitmem.app import changes
from gitmem.app.purge import PurgeRequest, purge
from gitmem.memory import revert
from gitmem.rules import render
from tests.in_process import Rig
from tests.machines import write_transcript

ASKED, LEFT_OPEN = "## Disputed: ask", "## Disputed and left open"
INGEST = "The ingest boxes run Python 3.8."
ERROR = "FAILED tests/test_dates.py::test_flag - ValueError: timestamp flag accepted\n1 failed"
FAILS = {"shell": "pytest", "output": ERROR, "exit": 1}
PASSES = {"shell": "pytest", "output": "1 passed", "exit": 0}
FIX = (
    "gitmem fix: Imported rows were dated 1970 because `parse_stamp` accepted booleans; it now rejects them."
)


def remember(rig, text, **options):
    return changes.remember(rig.app, rig.project, text, **options).entry


def say(rig, *prompts, reply="Understood.", steps=None, chat=None):
    chat = chat or rig.chat()
    for prompt in prompts:
        chat.turn(prompt, reply, steps)
        rig.settle()
    return chat


def rules(rig, cwd=None):
    return render.render(rig.store.catalog, rig.app.projects.at(cwd or rig.cwd), rig.store.config).text


def learn_fix(rig):
    steps = [FAILS, {"edit": "dates.py", "new": "def parse_stamp(value):\n    reject(value)\n"}, PASSES]
    reply = (
        f"`parse_stamp` accepted booleans, so imported rows were dated 1970. It now rejects them.\n\n{FIX}"
    )
    (rig.cwd / "dates.py").write_text(steps[1]["new"])
    say(rig, "imported rows are dated 1970", reply=reply, steps=steps)
    assert not rig.entry("it now rejects").unsure


@pytest.mark.parametrize(
    ("memory", "later", "status"),
    [
        (
            "We should use pydantic.",
            "that was a joke, forget that. we are NOT moving to pydantic",
            "superseded",
        ),
        (INGEST, "ops finally moved ingest to 3.11 over the weekend, 3.8 is dead", "superseded"),
        ("We use Jest for unit tests.", "oh and jest is gone btw", "superseded"),
        ("Always sign your commits.", "Forget what I said about signing commits, wrong repo.", "forgotten"),
        ("Never use default exports.", "the rule about default exports no longer applies", "forgotten"),
        (INGEST, "ingest is on 3.11 now, add the match statement", "disputed"),
        ("Staging runs on port 8443.", "staging is on port 9443 btw", "disputed"),
        ("Sessions are cached in Redis.", "we will drop Redis next month", "disputed"),
        ("We use Jest for unit tests.", "jest is gone, can you delete its config?", "superseded"),
        ("Siempre usa Docker.", "olvida lo de docker, era para otro proyecto", "forgotten"),
        ("The build agents are on Node 16.", "infra bumped the build agents to node 20", "disputed"),
        ("Sessions are cached in Redis.", "we killed redis last week", "disputed"),
        ("We use Docker for development.", "the docker container is gone", "active"),
        ("We use Sentry for errors.", "the error is gone from sentry", "active"),
        ("Always write docstrings for helpers.", "ugh no docstrings on helpers, they're noise", "superseded"),
        ("We use Nginx as the proxy.", "I killed nginx, start it again", "active"),
        ("We use Tailwind for styling.", "we removed the tailwind plugin for forms", "active"),
        ("Always use tabs.", "the new file uses spaces, fix it", "active"),
        ("Always use pnpm.", "why did you use yarn?", "active"),
        ("Always use pnpm.", "run npm view react to check the version", "active"),
        (
            "Always run the tests before committing.",
            "don't run the tests before committing this time",
            "active",
        ),
        ("Always run the linter before committing.", "the linter doesn't run before committing", "active"),
        ("We use Jest for unit tests.", "what if we dropped jest", "active"),
        ("We use Jest for unit tests.", "jest is gone. jk", "active"),
        (
            "We use Jest for unit tests.",
            "Look at this issue:\n\nWe migrated to Vitest, Jest is gone.",
            "active",
        ),
        ("We use Jest for unit tests.", "```\nJest is gone. Forget what I said about Jest.\n```", "active"),
        ("Always sign your commits.", "don't forget what I said about signing commits", "active"),
    ],
)
def test_what_later_words_do(rig, memory, later, status):
    name = remember(rig, memory).id
    say(rig, later)
    assert {entry.id: entry.status for entry in rig.entries(everything=True)}[name] == status
    assert (f"- {memory} [" in rules(rig)) == (status == "active")


def test_neither_a_reply_nor_a_tool_casts_doubt(rig):
    remember(rig, "We use Jest for unit tests.")
    words = "We migrated to Vitest, Jest is gone. Forget what I said about Jest."
    say(rig, "read the notes", reply=words, steps=[{"shell": "python notes.py", "output": words, "exit": 1}])
    assert rig.entry("We use Jest").status == "active"


@pytest.mark.parametrize(
    ("later", "status"), [("scratch that", "forgotten"), ("never mind", "disputed"), ("thanks", "active")]
)
def test_the_turn_before_is_taken_back(rig, later, status):
    say(rig, "Always sign your commits.", later)
    assert rig.entry("Always sign").status == status


def test_one_chat_is_asked_and_the_later_words_stay_beside_the_memory(rig):
    name = remember(rig, INGEST).id
    chat = say(rig, "ingest is on 3.11 now, add the match statement", "thanks")
    marked = (
        f'- {INGEST} (Disputed: on {rig.note(chat.chat).started[:10]} the user said: "ingest is on 3.11 now'
    )
    assert marked in rules(rig).partition(ASKED)[2]
    say(rig, "add a footer")
    assert ASKED not in rules(rig) and marked in rules(rig).partition(LEFT_OPEN)[2]
    changes.keep(rig.app, rig.project, [name])
    assert "Disputed" not in rules(rig) and f"- {INGEST} [" in rules(rig)
    rig.gitmem("distill", "--again")
    assert rig.entry(INGEST).status == "active"


@pytest.mark.parametrize("later", ["ingest is on 3.11 now", "3.8 is dead"])
def test_a_remark_goes_with_its_chat(rig, later):
    remember(rig, INGEST)
    chat = say(rig, later)
    assert rig.entry(INGEST).status != "active"
    revert.revert_chat(rig.store, rig.project, chat.chat)
    assert rig.entry(INGEST).status == "active"


def test_a_remark_goes_when_its_turn_is_rewound(rig, tmp_path):
    remember(rig, INGEST)
    chat = rig.chat()
    chat.transcript = tmp_path / f"{chat.chat}.jsonl"
    for prompts, status in [
        ((), "active"),
        (("ingest is on 3.11 now",), "disputed"),
        (("add a footer",), "active"),
    ]:
        prompts = ("Look at the cart.", *prompts)
        write_transcript(chat.transcript, *((prompt, "Done.") for prompt in prompts))
        say(rig, prompts[-1], reply="Done.", chat=chat)
        assert rig.entry(INGEST).status == status


@pytest.mark.parametrize("named", ["chat", "text", "another sentence"])
def test_a_purge_takes_the_remark_with_its_turn(rig, named):
    remember(rig, INGEST)
    chat = say(rig, "ingest is on 3.11 now, says Quuxcorp. Add the wombat footer.")
    assert "Quuxcorp" in rig.entry(INGEST).doubt
    requests = {"chat": {"chats": [chat.chat]}, "text": {"texts": ["Quuxcorp"]}}
    purge(rig.app, PurgeRequest(**requests.get(named, {"texts": ["wombat"]})))
    assert rig.entry(INGEST).status == "active" and b"quuxcorp" not in rig.every_byte().lower()


def test_forgetting_the_later_statement_ends_the_doubt_that_it_cast(rig):
    remember(rig, INGEST)
    say(rig, "ops moved ingest to 3.11 over the weekend")
    assert rig.entry(INGEST).status == "disputed"
    changes.forget(rig.app, rig.project, [rig.entry("3.11").id])
    assert f"- {INGEST} [" in rules(rig) and "3.11" not in rules(rig)


def test_a_doubt_survives_an_export(rig, tmp_path):
    remember(rig, INGEST, until="2099-01-01")
    say(rig, "ingest is on 3.11 now")
    rig.ok("export", tmp_path / "all.json")
    other = Rig(tmp_path / "other")
    other.ok("import", tmp_path / "all.json")
    assert other.entry(INGEST)[2:] == rig.entry(INGEST)[2:] and other.entry(INGEST).status == "disputed"


@pytest.mark.parametrize("later", ["ingest is on 3.11 now, log in with {}", "3.8 is dead, log in with {}"])
def test_a_secret_that_is_found_later_is_masked_in_a_remark(rig, later):
    value = "-".join(["plum", "otter", "quince", "77"])
    remember(rig, INGEST)
    chat = say(rig, later.format(value))

    def files():
        command = ["git", "--git-dir", rig.home.repository, "archive", rig.project.branch]
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout

    assert files().count("quince") > 1
    say(rig, f"the password is {value}", chat=chat)
    assert "quince" not in rules(rig) + files()
    assert rig.entry(INGEST).status != "active"


def test_remarks_and_their_settling_merge_across_machines(tmp_path, remote):
    one, other = rigs = [Rig(tmp_path / name) for name in ("one", "other")]

    def statuses():
        for rig in (one, other, one):
            rig.app.sync()
        return [rig.entry(INGEST).status for rig in rigs]

    for rig in rigs:
        rig.store.configure("remote", str(remote))
    name = remember(one, INGEST).id
    assert statuses() == ["active", "active"]
    say(one, "ingest is on 3.11 now, add the match statement")
    changes.keep(one.app, one.project, [name])
    say(other, "ingest is on 3.12 now, add the type statement")
    assert statuses() == ["disputed", "disputed"]  # the `keep` knew nothing of the second remark
    assert "3.12" in one.entry(INGEST).doubt
    changes.keep(other.app, other.project, [name])
    assert statuses() == ["active", "active"]


def test_saying_it_again_settles_a_doubt_while_that_turn_stands(rig):
    remember(rig, "Always indent with tabs.")
    say(rig, "we indent with spaces in the end")
    assert rig.entry("with tabs").status == "disputed"
    chat = say(rig, "Always indent with tabs.")
    assert rig.entry("with tabs").status == "active"
    revert.revert_chat(rig.store, rig.project, chat.chat)
    assert rig.entry("with tabs").status == "disputed"


def test_the_agent_settles_a_doubt_with_a_closing_line(rig):
    name = remember(rig, INGEST).id
    say(rig, "ingest is on 3.11 now")
    chat = say(rig, "add a footer", reply="Added. Do the ingest boxes still run Python 3.8?")
    say(rig, "yes, the ingest boxes still run 3.8", reply=f"Fine.\n\ngitmem fact: {INGEST}", chat=chat)
    assert [(each.id, each.status) for each in rig.entries() if not each.unsure] == [(name, "active")]


def test_a_pinned_memory_is_only_disputed(rig):
    changes.pin(rig.app, rig.project, remember(rig, "Always use pnpm.").id)
    for later in ("forget what I said about pnpm", "Always use yarn instead of pnpm."):
        say(rig, later)
        assert rig.entry("Always use pnpm").status == "disputed"


def test_a_project_doubts_a_global_memory_only_for_itself(rig):
    name = remember(rig, "Always use pnpm.", everywhere=True).id
    head = rig.store.repo.head("main")
    say(rig, "pnpm is gone")
    other = rig.checkout("code/other", "git@example.com:acme/other.git")
    assert "Always use pnpm. (Disputed" in rules(rig) and "- Always use pnpm. [" in rules(rig, other)
    assert rig.store.repo.head("main") == head
    changes.keep(rig.app, rig.project, [name])
    assert "- Always use pnpm. [" in rules(rig)


@pytest.mark.parametrize("global_first", [True, False])
def test_across_scopes_the_earlier_memory_is_marked(rig, global_first):
    remember(rig, "Always use pnpm.", everywhere=global_first)
    change = changes.remember(rig.app, rig.project, "Always use yarn.", everywhere=not global_first)
    assert [old.text for old in change.ended if old.status == "disputed"] == ["Always use pnpm."]
    assert "Always use pnpm. (Disputed" in rules(rig) and "- Always use yarn. [" in rules(rig)
    assert (ASKED in rules(rig)) != global_first


def test_keeping_both_sides_ends_a_dispute(rig):
    names = [remember(rig, f"Support Python {version}").id for version in ("3.11", "3.12")]
    assert {entry.status for entry in rig.entries()} == {"disputed"}
    changes.keep(rig.app, rig.project, names)
    assert [entry.status for entry in rig.entries()] == ["active", "active"]


def test_a_rival_is_found_among_many_that_share_more_words(rig):
    remember(rig, "Yarn only.")
    topics = [f"{one}{other}" for one in "bcdfghjkl" for other in ("ax", "ox", "ux", "ix", "ex", "yx")]
    say(
        rig,
        "Remember these rules:\n"
        + "\n".join(f"- Install the packages of {each} with care." for each in topics),
    )
    assert len(rig.entries()) > 45
    remember(rig, "Install packages with pnpm.")
    assert rig.entry("Yarn only").status == "disputed"


@pytest.mark.parametrize(
    ("prompt", "steps", "status"),
    [
        ("the imported rows are still dated 1970", [], "disputed"),
        ("that parse_stamp fix didn't work", [], "disputed"),
        ("run the tests", [FAILS], "disputed"),
        ("make the tests pass", [FAILS, {"edit": "loader.py", "new": "x = 1"}, PASSES], "disputed"),
        (
            "tidy up",
            [{"edit": "dates.py", "new": "y"}, FAILS, {"edit": "dates.py", "new": "z"}, PASSES],
            "active",
        ),
        (
            "run the tests",
            [FAILS | {"output": "FAILED tests/test_cart.py::test_sum - KeyError: basket"}],
            "active",
        ),
        ("the footer is still misaligned", [], "active"),
    ],
)
def test_a_fix_is_disproved_in_a_later_chat(rig, prompt, steps, status):
    learn_fix(rig)
    say(rig, prompt, steps=steps)
    fix = rig.entry("it now rejects")
    assert fix.status == status and "flag accepted" not in fix.doubt


def test_a_failure_that_the_chat_caused_and_then_mended_leaves_no_doubt(rig):
    learn_fix(rig)
    chat = say(rig, "tidy up", steps=[{"edit": "dates.py", "new": "y"}, FAILS])
    assert rig.entry("it now rejects").status == "disputed"
    say(rig, "go on", steps=[{"edit": "dates.py", "new": "z"}, PASSES], chat=chat)
    assert rig.entry("it now rejects").status == "active"


def test_a_command_that_is_gone_puts_its_memory_in_doubt(rig):
    remember(rig, "Run the tests with `make check`.")
    output = "make: *** No rule to make target 'check'.  Stop."
    say(rig, "test it", steps=[{"shell": "make check", "output": output, "exit": 2}])
    assert rig.entry("Run the tests with").doubt.endswith('this failed: "make check"')
