"""Ways to look at what gitmem stored of the real editors' chats."""

import shutil


def chat_of(machine, words):
    """Returns the id of the first chat in whose transcript these words stand."""
    claude = machine.folder.glob(".claude/projects/*/*.jsonl")
    files = sorted(
        [*claude, *machine.folder.glob(".codex/sessions/*/*/*/*")], key=lambda file: file.stat().st_mtime
    )
    return next(file.stem.partition("_")[0][-36:] for file in files if words in file.read_text())


def prompts(machine, chat):
    """Returns the user's words in each turn that stands."""
    return [turn["prompt"] for turn in _standing(machine, chat)]


def work(machine, chat):
    """Returns all that the agent ran, edited and called, with each outcome that is known."""
    steps = (step for turn in _standing(machine, chat) for step in turn["steps"])
    return [
        (step["text"], step["outcome"], step["exit_code"])
        for step in steps
        if step["kind"] in ("run", "edit", "call")
    ]


def texts(machine, chat, kind):
    return [
        step["text"] for turn in _standing(machine, chat) for step in turn["steps"] if step["kind"] == kind
    ]


def import_afresh(machine):
    """Throws away all that the hooks captured, and imports the editors' own transcripts instead."""
    machine.stop_workers()
    shutil.rmtree(machine.home.path)
    machine.ok("init")
    machine.ok("import")


def _standing(machine, chat):
    return [turn for turn in machine.turns(chat) if not turn.get("hidden")]
