"""The editors as a person uses them, in a terminal."""

from tests.real_editors import shop, stored
from tests.real_editors.scripted_model import Call

PNPM = "Use pnpm here, never npm."
PATHLIB = "Always use pathlib in this repo."
SIGNING = "Sign every commit."
MISTAKE = "Always use tabs for indentation."
BROKERS = [{"label": "Redis", "description": "Simple"}, {"label": "RabbitMQ", "description": "Durable"}]


def test_what_the_user_tells_claude_code_reaches_codex_on_another_machine(editors, new_machine, remote):
    laptop, desktop = new_machine("laptop"), new_machine("desktop")
    for machine in (laptop, desktop):
        editors.install_on(machine)
        machine.cwd = machine.checkout("code/shop", "git@example.com:acme/shop.git")
        machine.ok("init", "--remote", remote)
    (laptop.folder / ".claude/commands").mkdir()
    (laptop.folder / ".claude/commands/feature.md").write_text("Never skip a step. Build this: $ARGUMENTS")
    laptop.remember(SIGNING)
    feature = "/feature add a job queue. Always store money as integer cents."
    question = {"question": "Which broker?", "header": "Broker", "multiSelect": False, "options": BROKERS}

    with editors.claude_in_terminal(laptop) as claude:
        screen = claude.screen
        claude.say(MISTAKE, "Tabs it is.")
        screen.submit("/rewind")
        screen.wait_for("(current)")
        screen.press("Up", "Enter")
        screen.wait_for("Restore conversation")
        screen.press("Enter")
        claude.clear_draft(MISTAKE)

        claude.model.script(
            claude.typing(PATHLIB, Call("Read", {"file_path": str(laptop.cwd / "README.md")})),
            Call("AskUserQuestion", {"questions": [question]}),
            Call("Bash", {"command": "npm install amqplib"}),
            Call(
                "Bash",
                {"command": shop.SLOW, "run_in_background": True},
            ),
            "The queue is added.",
        )
        screen.submit(feature)
        screen.wait_for("RabbitMQ")
        screen.press("Down", "Enter")
        screen.wait_for("Do you want to proceed?")
        screen.press("Up", "Tab")
        screen.submit(PNPM)
        claude.wait_for_reply("The queue is added.")
        assert claude.model.requests[0].text.count(SIGNING) == 1

        claude.model.script("The background job has ended.")
        shop.end_slow_command(laptop.cwd)
        claude.wait_for_reply("The background job has ended.")

    laptop.ok("sync")
    desktop.ok("sync")
    (request,) = editors.codex(desktop, "Say hello.", "Hello.")
    assert all(rule in request.text for rule in (PNPM, PATHLIB, "Always store money as integer cents."))
    assert "tabs for indentation" not in request.text and "Never skip a step" not in request.text

    chat = stored.chat_of(laptop, PATHLIB)
    for look_again in (lambda: None, lambda: stored.import_afresh(laptop)):
        look_again()
        assert stored.prompts(laptop, chat) == [
            feature,
            f"{PATHLIB}\n\n> Which broker?\n\nRabbitMQ\n\n{PNPM}",
            "",
        ]
        assert [outcome for _, outcome, _ in stored.work(laptop, chat)] == ["interrupted", "unknown"]
        assert stored.texts(laptop, chat, "say") == ["The queue is added.", "The background job has ended."]
        assert b"task-id" not in laptop.every_byte()


def test_codex_with_a_queued_message_a_rewind_and_a_compaction(editors, machine):
    machine.remember(PNPM)
    with editors.codex_in_terminal(machine) as codex:
        screen = codex.screen
        codex.say(MISTAKE, "Tabs it is.")
        screen.press_until("Escape", "esc again")
        screen.press_until("Escape", "↵ rewind")
        screen.press("Enter")
        screen.wait_for("Conversation reverted")
        codex.clear_draft(MISTAKE)

        requests = codex.say(
            "Add a footer.", codex.typing(PATHLIB, Call("exec", "text(1)")), "The footer is added."
        )
        assert requests[0].text.count(PNPM) == 1 and MISTAKE not in requests[0].text

        codex.model.script("A summary.")
        screen.submit("/compact")
        screen.wait_for("Context compacted")
        (request,) = codex.say("Add a header.", "The header is added.")
        assert "A summary." in request.text and request.text.count(PNPM) == 1

    chat = stored.chat_of(machine, PATHLIB)
    for look_again in (lambda: None, lambda: stored.import_afresh(machine)):
        look_again()
        assert stored.prompts(machine, chat) == ["Add a footer.", PATHLIB, "Add a header."]
        assert PATHLIB in machine.texts() and MISTAKE not in machine.texts()
