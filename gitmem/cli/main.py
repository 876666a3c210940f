"""The command table, and the one place where a failure becomes a message and an exit code."""

import gc
import importlib
import io
import os
import re
import sys
from collections.abc import Callable
from typing import Annotated

import typer

from gitmem import patterns
from gitmem.cli.strict import StrictCommand
from gitmem.errors import GitmemError
from gitmem.home import Home

EXPECTED_FAILURE, BUG, INTERRUPTED = 1, 3, 130
_LONGEST_QUOTED = 300  # characters of an argument that a message repeats

# To add a command, write a function in a module of this package and add a line here: the command's name, its
# group in the overview, and where the function is. Only the module of the command that is run gets imported.
COMMANDS = {
    "init": ("Set up", "setup.init"),
    "install": ("Set up", "setup.install"),
    "uninstall": ("Set up", "setup.uninstall"),
    "projects": ("Set up", "projects.projects"),
    "config": ("Set up", "settings.config"),
    "embeddings": ("Set up", "embeddings.embeddings"),
    "doctor": ("Set up", "doctor.doctor"),
    "demo": ("Set up", "demo.demo"),
    "status": ("Look", "status.status"),
    "stats": ("Look", "stats.stats"),
    "list": ("Look", "show.list_"),
    "show": ("Look", "show.show"),
    "chats": ("Look", "show.chats"),
    "ui": ("Look", "ui.ui"),
    "search": ("Recall", "search.search"),
    "context": ("Recall", "context.context"),
    "why": ("Recall", "why.why"),
    "graph": ("Recall", "graph.graph"),
    "mcp": ("Recall", "mcp.mcp"),
    "remember": ("Change", "edit.remember"),
    "keep": ("Change", "edit.keep"),
    "edit": ("Change", "edit.edit"),
    "forget": ("Change", "edit.forget"),
    "pin": ("Change", "edit.pin"),
    "next": ("Change", "edit.next_"),
    "resolve": ("Change", "edit.resolve"),
    "review": ("Change", "review.review"),
    "tidy": ("Change", "tidy.tidy"),
    "share": ("Team", "team.share"),
    "unshare": ("Team", "team.unshare"),
    "team": ("Team", "team.team"),
    "handoff": ("Team", "handoff.handoff"),
    "log": ("History", "history.log"),
    "diff": ("History", "history.diff"),
    "blame": ("History", "history.blame"),
    "revert": ("History", "revert.revert"),
    "reset": ("History", "revert.reset"),
    "distill": ("Update", "sync.distill"),
    "sync": ("Update", "sync.sync"),
    "import": ("Transfer", "imports.import_"),
    "export": ("Transfer", "export.export"),
    "cleanup": ("Transfer", "revert.cleanup"),
    "pause": ("Privacy", "setup.pause"),
    "resume": ("Privacy", "setup.resume"),
    "privacy": ("Privacy", "setup.privacy"),
    "purge": ("Privacy", "purge.purge"),
    "verify": ("Privacy", "purge.verify"),
}
# These take free text, so a word that starts with a dash is a value and not a mistyped option.
_TAKE_ANY_WORD = ("config", "search")

_OVERVIEW = """Usage: gitmem COMMAND [OPTIONS]

Memory for your coding agent, kept as Markdown in your own git repository.

{}

  gitmem init                         set up, then chat as usual
  gitmem list                         what it remembers in this project
  gitmem remember "Dates are UTC"     tell it something
  gitmem search why did we drop redis
  gitmem ui                           check and correct it in a browser

`gitmem COMMAND --help` explains a command. Most take --project PATH|NAME and
--json. There are also --version, --install-completion and --show-completion."""


def build(only: str | None = None) -> typer.Typer:
    """Build the parser: with `only` that command if there is such a one, or else with all."""
    parser = typer.Typer(
        name="gitmem",
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )
    parser.callback()(_gitmem)
    for name in [only] if only in COMMANDS else [] if only == "--version" else COMMANDS:
        settings = {"ignore_unknown_options": name in _TAKE_ANY_WORD}
        parser.command(name, cls=StrictCommand, context_settings=settings)(_function_of(name))
    return parser


def _function_of(name: str) -> Callable[..., None]:
    module, function = f"gitmem.cli.{COMMANDS[name][1]}".rsplit(".", 1)
    if module not in sys.modules:
        # Importing makes no garbage, so the collector need not go through it, either now or at exit.
        gc.disable()
        importlib.import_module(module)
        gc.freeze()
        gc.enable()
    command: Callable[..., None] = getattr(sys.modules[module], function)
    return command


def _overview() -> str:
    groups: dict[str, list[str]] = {}
    for name, (group, _) in COMMANDS.items():
        groups.setdefault(group, []).append(name)
    return _OVERVIEW.format("\n".join(f"  {group:<10}{', '.join(names)}" for group, names in groups.items()))


def _run(arguments: list[str]) -> None:
    if arguments[:1] == ["help"]:
        arguments = [*arguments[1:2], "--help"]
    name = arguments[0] if arguments else None
    if name in (None, "-h", "--help") and "_GITMEM_COMPLETE" not in os.environ:
        print(_overview())
    else:
        build(name)(arguments, prog_name="gitmem")


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"gitmem {version('gitmem-cli')}")
        sys.exit(0)


def _gitmem(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Memory for your coding agent, kept as Markdown in your own git repository."""


def main() -> None:
    """Run the command that `sys.argv` names. This is the `gitmem` program."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    arguments = sys.argv[1:]
    if arguments[:1] == ["--project"] and arguments[2:]:  # where git takes -C
        arguments = [arguments[2], *arguments[:2], *arguments[3:]]
    try:
        with patterns.cached_in(Home.from_environment().cache, saves=False):
            _run(arguments)
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except GitmemError as error:
        _fail(str(error), EXPECTED_FAILURE)
    except OSError as error:
        from gitmem.health import explained

        _fail(explained(error), EXPECTED_FAILURE)
    except Exception as bug:
        if isinstance(bug, UnicodeEncodeError) and re.search(r"[\udc80-\udcff]", "".join(arguments)):
            _fail(
                "An argument is not valid UTF-8. Type it again, or check the terminal's encoding.",
                EXPECTED_FAILURE,
            )
        _fail(_logged(bug), BUG)


def _logged(bug: Exception) -> str:
    """Write an unexpected error to the log, and return the message for the user."""
    from gitmem import health
    from gitmem.redact import redact

    home = Home.from_environment()
    if not home.log.parent.is_dir():
        return f"gitmem failed with {type(bug).__name__}: {redact(str(bug))}"
    health.start_log(home)
    health.log.exception("A command failed")
    return f"gitmem failed with {type(bug).__name__}. The details are in {home.log}."


def _fail(message: str, code: int) -> None:
    from gitmem.text import printable, shorten

    for argument in (
        each for each in sys.argv if len(each) > _LONGEST_QUOTED
    ):  # as when a file was pasted for an id
        for quoted in (argument, repr(argument)[1:-1]):
            message = message.replace(quoted, shorten(quoted, _LONGEST_QUOTED))
    print(f"gitmem: {printable(message)}", file=sys.stderr)
    sys.exit(code)
