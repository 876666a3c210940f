import json
import os
import time

import pytest

from gitmem.editors.rules_file import RULES_PATH
from tests.machines import write_transcript


class Asker:
    """Sends prompts through the real hook, and keeps them out of memory."""

    def __init__(self, machine):
        self.machine = machine
        self._imported = 0

    def ask(self, prompt, editor=None, fresh_rules=False):
        editor = editor or self.machine.chat(self.machine.cwd)
        for rules in [] if fresh_rules else self.machine.folder.glob(f"code/*/{RULES_PATH}"):
            os.utime(rules, (time.time() - 60,) * 2)
        (self.machine.home.state / "caught-up").touch()
        (answer,) = editor.prompt(prompt)
        for spooled in self.machine.home.spool.glob("*.beforeSubmitPrompt"):
            spooled.unlink(missing_ok=True)
        assert answer.pop("continue") is True
        return answer.get("additional_context", "")

    def had(self, *chats, project=None):
        """Each chat is the user's and the agent's words in turn. They took place a day apart."""
        files = []
        for said in chats:
            self._imported += 1
            turns = [said[at : at + 2] for at in range(0, len(said), 2)]
            files.append(write_transcript(self.machine.folder / f"chat-{self._imported}.jsonl", *turns))
            os.utime(files[-1], (1_780_000_000 + 86400 * self._imported,) * 2)
        self.machine.ok("import", *files, cwd=project)
        self.machine.settle()

    def overflow(self, *texts, cwd=None):
        """Memories for which the rules file has no room."""
        self.machine.ok("config", "set", "context_budget", "218")
        self.machine.ok(
            "pin", self.machine.remember("Keep " + "it very tidy, " * 18 + "always.", cwd=cwd), cwd=cwd
        )
        return [self.machine.remember(text, cwd=cwd) for text in texts]


@pytest.fixture
def agent(machine, shop):
    return Asker(machine)


@pytest.fixture(scope="session")
def invented(request):
    data = json.loads((request.config.rootpath / "tests/recall/tasks.json").read_bytes())
    for task in data["tasks"]:
        task["chats"] = [[message["text"] for message in chat] for chat in task["chats"]]
    return {task["name"]: task for task in data["tasks"]} | {"unrelated": data["unrelated"]}
