"""How many real prompts look like a correction or decision, and so may get the reminder of closing lines.

python -m benchmarks.reminders DATA_FOLDER

The folder is that of quality.py. The pause after each reminder is left out, so the figures are upper bounds.
"""

import sys
from pathlib import Path

from benchmarks.quality import load_turns, repository_of, set_aside
from gitmem.answers.asking import looks_settling


def main(folder: Path) -> None:
    chats = sorted(folder.glob("*.jsonl"))
    aside = set_aside(chats)
    for name, is_aside in (("tuned on", False), ("set aside", True)):
        part = [chat for chat in chats if (repository_of(chat) in aside) == is_aside]
        prompts = [turn.prompt for chat in part for turn in load_turns(chat)]
        print(f"{name}: {sum(map(looks_settling, prompts))} of {len(prompts)} prompts in {len(part)} chats")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
