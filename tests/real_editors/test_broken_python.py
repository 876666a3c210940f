"""What the real editors pass on when the hooks' Python has lost gitmem's libraries."""

import subprocess
import sys

from gitmem.state import START_ERRORS


def test_the_warning_reaches_the_model_once(editors, machine, tmp_path):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "bare"], check=True)
    for file in (machine.folder / ".claude/settings.json", machine.folder / ".codex/hooks.json"):
        file.write_text(file.read_text().replace(sys.executable, str(tmp_path / "bare/bin/python")))
    machine.settle = lambda: None  # no worker will finish
    START_ERRORS.path(machine.home).write_text("ModuleNotFoundError\n")  # as the first one leaves it
    for run in (editors.claude, editors.codex):
        told = [run(machine, "Say hello.", "Hello.")[-1].text.count("gitmem is failing") for _ in range(2)]
        assert told == [1, 0]
