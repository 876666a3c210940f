"""What the model receives from gitmem in the real editors."""

PNPM = "Use pnpm here, never npm."


def test_both_editors_give_the_model_the_rules(editors, machine):
    machine.remember(PNPM)
    for run in (editors.claude, editors.codex):
        (request,) = run(machine, "Say hello.", "Hello.")
        assert request.text.count(PNPM) == 1
