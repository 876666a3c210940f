import shutil
import threading
from urllib.parse import urlencode

import httpx2
import pytest
from playwright.sync_api import expect, sync_playwright

from benchmarks.screenshot import OFFLINE
from gitmem.memory import edits
from gitmem.model import Memory, Source, digest, stamp
from gitmem.viewer.server import Viewer

expect.set_options(timeout=30_000)


class Served:
    """A real server on a thread, and the ways that tests use it."""

    def __init__(self, rig, project):
        self.rig = rig
        self.viewer = Viewer(rig.home, project, "127.0.0.1", 0)
        self.address, _, self.token = self.viewer.url.partition("/?token=")
        self.client = httpx2.Client(base_url=self.address, trust_env=False, timeout=60)
        self._thread = threading.Thread(target=self.viewer.serve_until_stopped)
        self._thread.start()

    def stop(self):
        self.client.close()
        self.viewer.stop()
        self._thread.join()

    def url(self, path, /, **fields):
        return f"{self.address}/{path}?{urlencode({'token': self.token} | fields)}"

    def get(self, path, /, **fields):
        return self.client.get(self.url(path, **fields))

    def html(self, path, /, **fields):
        answer = self.get(path, **fields)
        assert answer.status_code == 200, answer.text
        return answer.text

    def api(self, path, /, **fields):
        answer = self.get(f"api/{path}", **fields)
        assert answer.status_code == 200, answer.text
        return answer.json()

    def post(self, action, **fields):
        return self.client.post(self.url(f"api/{action}"), json=fields)

    def do(self, action, **fields):
        answer = self.post(action, **fields)
        assert answer.status_code == 200, answer.text
        return ",".join(answer.json()["commits"])

    def click(self, action, **fields):
        """Sends what a page's form would, and returns the page that follows."""
        return self.client.post(self.url(f"do/{action}"), data=fields, follow_redirects=True).text

    def remember(self, text, kind="fact"):
        core = self.rig.app
        with core.changing():
            return edits.remember(core.store, core.open_for_writing(self.rig.project), text, kind).id

    def store(self, *records):
        """As they are, the way that another machine or a person might have written them."""
        with self.rig.app.changing():
            draft = self.rig.app.open_for_writing(self.rig.project).draft(self.rig.store)
            for record in records:
                draft.put(record)
            return draft.commit("Store some records", "distill")

    def memory(self, text, kind="fact", **fields):
        return Memory(digest(text), kind, text, sources=[Source(digest(text), said=stamp())], **fields)


@pytest.fixture
def serve(rig):
    started = []

    def start(project):
        started.append(Served(rig, project))
        return started[-1]

    yield start
    for served in started:
        served.stop()


@pytest.fixture
def served(rig, serve):
    return serve(rig.project)


@pytest.fixture
def cart_chat(rig):
    editor = rig.chat(chat="cart-chat")
    editor.turn("Use pnpm here, never npm. And in all my projects, write commit messages in the imperative.")
    editor.turn(
        "The cart total test is failing, please fix it.",
        "The cause was that total() rounded each line before summing. It now rounds once.",
        [
            {"shell": "pnpm test", "output": "AssertionError: expected 1001 to be 1000", "exit": 1},
            {"edit": "src/cart.ts", "old": "a", "new": "b"},
            {"mcp": "ledger_query", "input": {"table": "carts"}, "result": {"rows": 3}},
            {"shell": "pnpm test", "output": "12 passed", "exit": 0},
        ],
    )
    rig.settle()
    return editor


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or pytest.skip("There is no chromium on PATH.")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=OFFLINE)
        yield browser
        browser.close()


@pytest.fixture
def visit(browser, served):
    """Opens pages in Chromium. Any script error, breach of the content policy or request elsewhere fails the test."""
    faults, pages = [], []

    def open_page(path="", fields=None, **options):
        page = browser.new_page(**options)
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda said: "Content Security Policy" in said.text and faults.append(said.text))
        page.on("request", lambda sent: sent.url.startswith(served.address) or faults.append(sent.url))
        page.goto(served.url(path, **fields or {}))
        pages.append(page)
        return page

    yield open_page
    for page in pages:
        page.close()
    assert faults == []
