"""The viewer's pages at 10,000 memories and a 1,000-turn chat, against the same at ten."""

import statistics
import subprocess
import sys
import urllib.request
from functools import partial

from benchmarks.filling import invented_chats
from benchmarks.rig import VOCABULARY, fill_with_memories, machine_with_project, seconds
from gitmem.app.core import App
from gitmem.model import Note
from gitmem.store.store import Store

PAGES = {
    "": "",
    "review": "",
    "chat": "id=long",
    "search": f"q={VOCABULARY[50]}",
    "history": "",
    "rules": "",
    "stats": "",
}


def fetch(address: str) -> None:
    with urllib.request.urlopen(address) as answer:
        answer.read()


def medians(memories: int) -> dict[str, float]:
    with machine_with_project() as (machine, folder):
        fill_with_memories(machine, folder, memories)
        app = App(Store(machine.home))
        project = app.projects.at(folder)
        assert project
        turns = [turn for chat in invented_chats(max(memories // 10, 10)) for turn in chat.turns]
        with app.changing():
            draft = project.draft(app.store)
            draft.put(Note("long", "cursor", "A long chat", turns=turns))
            draft.commit("Chat", "distill")
        command = [sys.executable, "-m", "gitmem", "ui", "--no-open", "--port", "0"]
        with subprocess.Popen(
            command, cwd=folder, env=machine.environment, stdout=subprocess.PIPE, text=True
        ) as server:
            try:
                base, _, token = server.stdout.readline().strip().partition("/?")
                visits = {
                    page: partial(fetch, f"{base}/{page}?{token}&{query}") for page, query in PAGES.items()
                }
                return {
                    page: statistics.median(seconds(visit) for _ in range(7))
                    for page, visit in visits.items()
                }
            finally:
                server.terminate()


if __name__ == "__main__":
    small, large = medians(10), medians(10_000)
    for page in PAGES:
        print(f"/{page}: {large[page] * 1000:.0f} ms, {large[page] / small[page]:.1f} times its time at ten")
