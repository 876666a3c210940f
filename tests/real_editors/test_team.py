"""Two people and a CI job, each with a home of their own, who share nothing but the code's remote."""

import pytest

from gitmem.team.folder import FOLDER
from tests.checkouts import put
from tests.machines import made_up, objects
from tests.real_editors.scripted_model import Call

CHECK = Call("Bash", {"command": "sh check.sh"})
ERROR = "SchemaError: the generated client is older than its schema"
FIX = "When `sh check.sh` fails in a fresh clone, run `sh generate.sh` first, since the client is not in git."
PNPM = "Install packages with pnpm, not npm."
# Words that only the chats have.
RANT, ASIDE, QUESTION = (
    "This wretched check ruins my Friday",
    "my dentist is at four",
    "Is the wombat build green?",
)


@pytest.fixture
def clone_for(new_machine, remote):
    """A function that makes a machine with a clone of a project whose check needs a step that nobody wrote down."""
    first = new_machine("founder")
    top = first.checkout("shop", str(remote))
    put(
        top / "check.sh",
        f'[ -e client.gen ] || {{ echo "{ERROR} in $PWD/client.gen"; exit 3; }}\necho "4 passed"\n',
    )
    put(top / "generate.sh", "touch client.gen\n")
    put(top / ".gitignore", "client.gen\n")
    push(first, top, "Start the shop")

    def make(name):
        machine = new_machine(name)
        machine.git(machine.folder, "clone", remote, "shop")
        machine.cwd = machine.folder / "shop"
        return machine

    return make


def push(machine, top, subject):
    machine.git(top, "add", ".")
    machine.git(top, "commit", "-m", subject, "--author", f"The {machine.folder.name} <them@example.com>")
    machine.git(top, "push", "origin", "HEAD")


def test_each_kind_of_subagent_has_a_rule_of_the_block_once(editors, machine):
    machine.ok("share", machine.remember(PNPM))
    machine.ok("team", "agents-md")
    kinds = ("general-purpose", "Explore", "Plan")
    briefs = (
        {"description": "Look", "prompt": "Look.", "run_in_background": False, "subagent_type": k}
        for k in kinds
    )
    script = [step for brief in briefs for step in (Call("Agent", brief), "Nothing.")]
    requests = editors.claude(machine, "Hello.", *script, "Done.")
    assert [request.text.count(PNPM) for request in requests] == [1] * 7


def test_one_persons_fix_reaches_the_others_model_and_no_chat_reaches_the_repository(
    editors, clone_for, remote
):
    author, colleague, job = map(clone_for, ["author", "colleague", "job"])
    for person in (author, colleague):
        editors.install_on(person)
        person.ok("init")
    author.ok("config", "set", "learn_from_headless", "true")
    generate = Call("Bash", {"command": "sh generate.sh"})
    editors.claude(
        author, f"{RANT} and {ASIDE}. Fix it.", CHECK, generate, CHECK, f"It passes.\n\ngitmem fix: {FIX}"
    )
    assert author.git(author.cwd, "status", "--porcelain") == ""
    (fix,) = author.json("share")
    assert (fix["text"], fix["evidence"]) == (FIX, "proven")
    author.ok("share", fix["id"][:8])
    push(author, author.cwd, "Note how to get the check going")

    # Meanwhile the colleague shares something too, and the two merge with no conflict.
    colleague.ok("share", colleague.remember(PNPM))
    colleague.ok("team", "untrust")
    colleague.git(colleague.cwd, "add", ".")
    colleague.git(colleague.cwd, "commit", "-m", "Note the package manager")
    colleague.git(colleague.cwd, "pull", "--rebase")
    before, after = editors.claude(colleague, QUESTION, CHECK, "No.")
    assert "2 team memories waiting" in before.text and ERROR in after.text and FIX not in after.text
    status = colleague.ok("status")
    assert "2 team memories waiting" in status and "1 added" in status

    colleague.ok("team", "trust")
    before, after = editors.claude(colleague, QUESTION, CHECK, "No, but I know why.")
    solved = f"An error like this was solved by the team, as this repository records: {FIX}"
    assert solved not in before.text and after.text.count(solved) == 1 and after.text.count(PNPM) == 1
    (theirs,) = (memory for memory in colleague.json("list") if memory["scope"] == "team")
    assert [each["author"] for each in colleague.json("blame", theirs["id"])["history"]] == ["The author"]
    assert FIX.encode() not in objects(colleague.home.repository)

    # The block is for agents without gitmem. Claude Code loads it by itself, and gets each rule once.
    colleague.ok("team", "agents-md")
    push(colleague, colleague.cwd, "Write the rules for every agent")
    author.git(author.cwd, "pull")
    (request,) = editors.claude(author, "Add zod.", "Added.")
    assert request.text.count(PNPM) == 1 and request.text.count(FIX) == 1

    job.git(job.cwd, "pull")
    assert "2 team memories: 0 errors" in job.ok("team", "check")
    put(job.cwd / FOLDER / "deploy.md", f"Deploy with ghp_{made_up(36)}.")
    assert job.gitmem("team", "check", cwd=job.cwd).returncode == 1 and not job.home.path.exists()

    repository = objects(remote).decode(errors="replace")
    chats = [chat["id"][:8] for person in (author, colleague) for chat in person.json("chats")]
    assert FIX in repository and len(chats) == 4
    for private in (
        RANT,
        ASIDE,
        "wombat",
        "It passes",
        "I know why",
        str(author.folder),
        str(colleague.folder),
        *chats,
    ):
        assert private not in repository
