"""Stand-ins for a model: an endpoint on the loopback interface, and executables named as the agents are."""

import json
import os
import select
import shlex
import shutil
import subprocess
import sys
import threading
import time
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path


def answer(*operations, **fields):
    return json.dumps({"operations": operations, **fields})


def add(text, quote, kind="preference", turn=1, **fields):
    return {"op": "add", "kind": kind, "text": text, "quote": quote, "turn": turn} | fields


def completion(text, finish="stop"):
    choice = {"message": {"role": "assistant", "content": text}, "finish_reason": finish}
    return json.dumps({"choices": [choice], "usage": {"total_tokens": 120}}).encode()


@dataclass
class Raw:
    """An HTTP response that the endpoint sends as it is."""

    status: int = 200
    body: bytes = b""
    headers: dict = field(default_factory=dict)


@dataclass
class Heard:
    """A request that the endpoint received."""

    path: str
    authorization: str | None
    body: str

    @property
    def data(self):
        """The material: JSON for distilling, and text for tidying."""
        material = json.loads(self.body)["messages"][-1]["content"]
        return json.loads(material) if material.startswith("{") else material


class Endpoint:
    """A stand-in for a chat completions API.

    `reply` is the model's text, a Raw response, or a function from the request's data to either.
    """

    def __init__(self):
        self.reply = answer()
        self.heard = []
        self.closing = threading.Event()
        endpoint = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body = self.rfile.read(int(self.headers["Content-Length"])).decode()
                heard = Heard(self.path, self.headers["Authorization"], body)
                endpoint.heard.append(heard)
                reply = endpoint.reply(heard.data) if callable(endpoint.reply) else endpoint.reply
                raw = reply if isinstance(reply, Raw) else Raw(body=completion(reply))
                try:
                    self.send_response(raw.status)
                    for name, value in ({"Content-Length": len(raw.body)} | raw.headers).items():
                        self.send_header(name, str(value))
                    self.end_headers()
                    self.wfile.write(raw.body)
                except OSError:  # gitmem has hung up
                    pass

            def log_message(self, *args):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}/v1"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def never_answers(self, data):
        self.closing.wait()
        return answer()

    def close(self):
        self.closing.set()
        self._server.shutdown()
        self._server.server_close()


_AGENT = """
import json, os, subprocess, sys, time
from pathlib import Path

here = Path(__file__).parent
plan = json.loads((here / "plan.json").read_text())
question = sys.stdin.buffer.read().decode()
if not question:  # it is asked about its login or its models
    sys.exit(1)
files = {p.as_posix(): p.read_text() for p in Path().rglob("*") if p.is_file()}
call = {"arguments": sys.argv[1:], "question": question, "folder": os.getcwd(), "files": files}
call |= {"environment": dict(os.environ), "pids": [os.getpid()]}
for detached in plan.get("children", []):
    sleeper = [sys.executable, "-c", "import time; time.sleep(50)"]
    call["pids"].append(subprocess.Popen(sleeper, start_new_session=detached).pid)
if plan.get("hooks"):
    from gitmem.demo.editor import Editor

    scrubbed = {name: os.environ[name] for name in ("HOME", "PATH", "SYSTEMROOT") if name in os.environ}
    editor = Editor(scrubbed if plan["hooks"] == "scrubbed" else os.environ, Path.cwd())
    call["hooks"] = len(editor.send("sessionStart"))
    editor.turn("Always use tabs in this project.")
    editor.send("sessionEnd")
with open(here / "calls.jsonl", "a") as calls:
    print(json.dumps(call), file=calls)
print(plan.get("say", ""), flush=True)
print(plan.get("complain", ""), file=sys.stderr, flush=True)
time.sleep(plan.get("sleep", 0))
sys.exit(plan.get("exit", 0))
"""


class Agent:
    """A stand-in for an agent's executable.

    `path` leads to it, git and a shell alone, so that no real agent can be found.
    """

    def __init__(self, folder, name):
        self.folder = folder
        folder.mkdir()
        script = folder / "agent.py"
        script.write_text(_AGENT)
        self.path = str(folder)
        if os.name == "nt":
            (folder / f"{name}.cmd").write_text(f'@"{sys.executable}" "{script}" %*\n')
            tools = [str(Path(shutil.which(tool)).parent) for tool in ("git", "powershell")]
            self.path = os.pathsep.join([self.path, *tools])
        else:
            (folder / name).write_text(f'#!/bin/sh\nexec {shlex.join([sys.executable, str(script)])} "$@"\n')
            (folder / name).chmod(0o755)
            for tool in ("git", "sh"):
                (folder / tool).symlink_to(shutil.which(tool))
        self.will(say=answer())

    def will(self, **plan):
        (self.folder / "plan.json").write_text(json.dumps(plan))

    @property
    def calls(self):
        file = self.folder / "calls.jsonl"
        return [json.loads(line) for line in file.read_text().splitlines()] if file.exists() else []


class Terminal:
    """gitmem run in a pseudo-terminal of its own."""

    def __init__(self, machine, *args, **variables):
        self._ours, theirs = os.openpty()
        self.screen = ""
        self._seen = 0
        # Opening it by name in a new session makes it the controlling terminal, which is where keys are read.
        launch = "import os, sys; os.login_tty(os.open(sys.argv[1], os.O_RDWR)); os.execv(sys.argv[2], sys.argv[2:])"
        command = [sys.executable, "-c", launch, os.ttyname(theirs), sys.executable, "-P", "-m", "gitmem"]
        self._process = subprocess.Popen(
            [*command, *args],
            cwd=machine.cwd or machine.folder,
            env=machine.environment | {"NO_COLOR": "1"} | variables,
            stdin=theirs,
        )
        os.close(theirs)

    def __enter__(self):
        return self

    def __exit__(self, *failure):
        self._process.kill()
        self._process.wait()
        os.close(self._ours)

    def type(self, after, keys):
        wait_for(lambda: self._read() and after in self.screen[self._seen :], lambda: self.screen)
        self._seen = self.screen.index(after, self._seen) + len(after)
        os.write(self._ours, keys.encode())

    def press(self, key):
        """Presses a key once the program waits for one, since switching to that mode discards earlier input."""
        import termios

        self.type("[q]uit", "")
        wait_for(lambda: not termios.tcgetattr(self._ours)[3] & termios.ICANON)
        os.write(self._ours, key.encode())

    def finish(self):
        wait_for(lambda: self._read() and self._process.poll() is not None, lambda: self.screen)
        self._read()
        return self._process.returncode

    def _read(self):
        try:
            while select.select([self._ours], [], [], 0)[0] and (chunk := os.read(self._ours, 1 << 16)):
                self.screen += chunk.decode(errors="replace")
        except OSError:  # the program has ended
            pass
        return True


def wait_for(condition, told=str):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline, told()
        time.sleep(0.02)
