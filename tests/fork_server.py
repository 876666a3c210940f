"""Runs gitmem's commands and workers without the cost of starting Python and importing gitmem each time.

Each test process starts one server, which imports gitmem once and forks for every request. So a command still has a
process, an environment, a working folder and streams of its own. Only Linux is served: Windows has no fork, and the
system libraries of macOS do not survive one. There, and in tests marked `fresh_processes`, Python is started anew.
"""

import atexit
import contextlib
import gc
import importlib
import inspect
import json
import os
import pkgutil
import runpy
import select
import shlex
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
import traceback
from pathlib import Path

import psutil

import gitmem
from gitmem import patterns
from gitmem.errors import GitmemError
from tests import fork_client

# Python reads these as it starts, so a fork cannot honour a change to them.
_READ_AT_START = ("LANG", "LC_ALL", "LC_CTYPE", "PYTHONPATH", "PYTHONHOME", "PYTHONIOENCODING", "PYTHONUTF8")
_NOT_PRELOADED = ("gitmem.__main__", "gitmem.worker", "gitmem.mcp", "gitmem.viewer", "gitmem.hooks")
_real_spawn = getattr(os, "posix_spawn", None)


class ForkServer:
    """The test process's handle on its server, which starts at the first request."""

    def __init__(self):
        self.is_enabled = False
        self._environment = {name: os.environ[name] for name in ("PATH", "LANG") if name in os.environ}
        self._process = None
        self._starting = threading.Lock()

    def serves(self, environment):
        is_alike = all(environment.get(name) == self._environment.get(name) for name in _READ_AT_START)
        return self.is_enabled and sys.platform == "linux" and is_alike

    def run(self, arguments, environment, cwd):
        """Runs `gitmem ARGUMENTS` and returns what subprocess.run would."""
        with open(os.devnull) as nothing, _capture() as out, _capture() as errors:
            streams = [nothing.fileno(), out.fileno(), errors.fileno()]
            with fork_client.request(
                self.address(), ["gitmem", *arguments], environment, cwd, streams
            ) as answer:
                code = int(answer.readline() or -signal.SIGKILL)
            out.seek(0)
            errors.seek(0)
            return subprocess.CompletedProcess(["gitmem", *arguments], code, out.read(), errors.read())

    def spawn(self, program, command, environment, **options):
        """Stands in for os.posix_spawn, so that the workers that the test process starts are forked too."""
        if fork_client.is_worker(command) and sys.platform == "linux" and self.is_enabled:
            return _fork_worker(self.address(), command, environment, options)
        return _real_spawn(program, command, environment, **options)

    def with_forked_worker(self, hook_command):
        """Returns the command of a hook that runs as ever, except that the worker it starts is forked."""
        start = f"{shlex.quote(sys.executable)} -I -S -c 'import sys;"
        if not hook_command.startswith(start):
            return hook_command
        return f"{start}sys.executable={json.dumps(self.python())};{hook_command.removeprefix(start)}"

    def python(self):
        """Returns a program that acts as Python, but has a worker or an MCP server forked."""
        python = Path(self.address()).with_name("python")
        if not python.exists():
            client = shlex.join([sys.executable, "-I", "-S", fork_client.__file__, self.address()])
            python.write_text(f'#!/bin/sh\nexec {client} "$@"\n')
            python.chmod(0o700)
        return str(python)

    def children(self):
        return psutil.Process(self._process.pid).children() if self._process else []

    def address(self):
        with self._starting:
            if not self._process:
                self._folder = tempfile.mkdtemp(prefix="gitmem-forks-")
                self._process = subprocess.Popen(
                    [sys.executable, "-m", __name__, f"{self._folder}/socket"],
                    cwd=Path(__file__).parents[1],
                    env=self._environment | {"HOME": self._folder, "OPENBLAS_NUM_THREADS": "1"},
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                )
                assert self._process.stdout.readline(), "The fork server could not import gitmem."
        return f"{self._folder}/socket"

    def stop(self):
        if self._process:
            self._process.communicate()
            shutil.rmtree(self._folder, ignore_errors=True)
            self._process = None


SERVER = ForkServer()


def _capture():
    return tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace")


def _fork_worker(address, command, environment, options):
    actions = options.get("file_actions", [])
    given = {action[2]: action[1] for action in actions if action[0] == os.POSIX_SPAWN_DUP2}
    with open(os.devnull, "r+") as nothing:
        streams = [given.get(number, nothing.fileno()) for number in range(3)]
        fork_client.request(address, command[-2:], environment, command[-1], streams).close()
    return 0


def _preload():
    """Imports gitmem, and fills the caches of its functions that take no arguments, such as its word tables."""
    from gitmem.search.embedding import model

    with contextlib.suppress(GitmemError):
        model()
    names = [module.name for module in pkgutil.walk_packages(gitmem.__path__, "gitmem.")]
    modules = [importlib.import_module(name) for name in names if not name.startswith(_NOT_PRELOADED)]
    for module in modules:
        for value in list(vars(module).values()):
            if inspect.isroutine(value) and hasattr(value, "cache_info"):
                with contextlib.suppress(
                    Exception
                ):  # it takes arguments, or the fork will meet the same error
                    value()
    for value in gc.get_objects():
        if type(value).__module__ == "gitmem.patterns":
            getattr(value, "pattern", None)  # compiles it


def _import_what_forks_did(listed):
    """Libraries import much only when it is used. Each fork lists what it had to import, to spare the next."""
    for name in listed.read().split():
        with contextlib.suppress(Exception):
            importlib.import_module(name)
    gc.freeze()  # else each fork's collector would touch, and so copy, every page


def _serve(address):
    _preload()
    imports = Path(address).with_name("imports")
    imports.touch()
    with socket.socket(socket.AF_UNIX) as listener, imports.open() as listed:
        listener.bind(address)
        listener.listen()
        print("ready", flush=True)
        # Standard input closes when the test process ends, however it ends.
        while sys.stdin not in select.select([listener, sys.stdin], [], [])[0]:
            _import_what_forks_did(listed)
            with listener.accept()[0] as connection:
                if not os.fork():
                    listener.close()
                    try:
                        _run_request(address, connection)
                    finally:
                        os._exit(0)
            with contextlib.suppress(ChildProcessError):
                while os.waitpid(-1, os.WNOHANG)[0]:
                    pass


def _run_request(address, connection):
    _, streams, _, _ = socket.recv_fds(connection, 1, 3)
    sys.argv, environment, cwd = json.loads(connection.makefile().readline())
    os.setsid()
    os.chdir(cwd)
    for number, stream in enumerate(streams):
        os.dup2(stream, number)
        os.close(stream)
    sys.stdin = open(0, closefd=False)  # noqa: SIM115
    sys.stdout = open(1, "w", closefd=False)  # noqa: SIM115
    _adopt(environment)

    def spawn(program, command, environment, **options):
        if fork_client.is_worker(command):
            return _fork_worker(address, command, environment, options)
        return _real_spawn(program, command, environment, **options)

    os.posix_spawn = spawn
    if sys.argv[0] == "gitmem.worker":
        sleep = time.sleep
        time.sleep = lambda seconds: sleep(min(seconds, 0.05))  # such as the pause between two syncs
    connection.sendall(b"started\n")
    preloaded = set(sys.modules)
    with patterns.cached_in(Path(address).parent):
        code = _exit_code_of(sys.argv[0])
    with Path(address).with_name("imports").open("a") as listed:
        new = [name for name in sys.modules if name not in preloaded and not name.startswith("gitmem")]
        listed.write("".join(f"{name}\n" for name in new))
    atexit._run_exitfuncs()
    sys.stdout.flush()
    sys.stderr.flush()
    connection.sendall(b"%d\n" % code)


def _adopt(environment):
    """Takes on the environment, also where the standard library has already read it."""
    os.environ.clear()
    os.environ.update(environment)
    time.tzset()
    tempfile.tempdir = None


def _exit_code_of(module):
    try:
        runpy.run_module(module, run_name="__main__")
    except SystemExit as ending:
        if isinstance(ending.code, int | None):
            return ending.code or 0
        print(ending.code, file=sys.stderr)
        return 1
    except BaseException:
        traceback.print_exc()
        return 1
    return 0


if __name__ == "__main__":
    _serve(sys.argv[1])
