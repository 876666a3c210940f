"""The command table, and the one place where a failure becomes a message and an exit code."""

import gc
import importlib
import io
import os
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated

from gitmem.cli.parameters import Option, for_typer, plain_options
from gitmem.errors import GitmemError
from gitmem.home import Home

if TYPE_CHECKING:
    import typer

EXPECTED_FAILURE, BUG, INTERRUPTED = 1, 3, 130

# Help group: module: commands. Only the module of the command that is run gets imported.
COMMANDS = {
    "Set up": {
        "setup": ["init", "install", "uninstall"],
        "projects": ["projects"],
        "settings": ["config"],
        "doctor": ["doctor"],
        "demo": ["demo"],
    },
    "Look": {
        "status": ["status"],
        "stats": ["stats"],
        "show": ["list", "show", "chats"],
        "ui": ["ui"],
    },
    "Recall": {
        "search": ["search"],
        "context": ["context"],
        "why": ["why"],
        "graph": ["graph"],
        "ui": ["mcp"],
    },
    "Change": {"edit": ["remember", "edit", "forget", "pin", "next", "resolve"], "review": ["review"]},
    "History": {"history": ["log", "diff", "blame"], "revert": ["revert", "reset"]},
    "Update": {"sync": ["distill", "sync"]},
    "Transfer": {"imports": ["import"], "export": ["export", "cleanup"]},
    "Privacy": {"setup": ["pause", "resume", "privacy"], "purge": ["purge", "verify"]},
}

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

# Typer takes longer to build its parser than these take to answer. They have options alone.
QUICK = ("status", "list", "log")


def build(only: str | None = None) -> "typer.Typer":
    import typer

    from gitmem.cli.strict import StrictCommand

    app = typer.Typer(
        name="gitmem",
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )
    app.callback()(for_typer(_gitmem))
    for name in [only] if only and only in _modules() else _modules():
        settings = {"ignore_unknown_options": name in ("config", "search")}
        app.command(name, cls=StrictCommand, context_settings=settings)(for_typer(command_named(name)))
    return app


def _overview() -> str:
    groups = {
        title: [name for names in group.values() for name in names] for title, group in COMMANDS.items()
    }
    listed = "\n".join(f"  {title:<10}{', '.join(names)}" for title, names in groups.items())
    return _OVERVIEW.format(listed)


def _modules() -> dict[str, str]:
    return {name: module for group in COMMANDS.values() for module, names in group.items() for name in names}


def command_named(name: str) -> Callable[..., None]:
    commands = importlib.import_module(f"gitmem.cli.{_modules()[name]}")
    command: Callable[..., None] = getattr(commands, name, None) or getattr(commands, f"{name}_")
    return command


def _run(arguments: list[str]) -> None:
    if arguments[:1] == ["help"]:
        arguments = [*arguments[1:2], "--help"]
    name = arguments[0] if arguments else None
    if name in (None, "-h", "--help") and "_GITMEM_COMPLETE" not in os.environ:
        return print(_overview())
    if name in QUICK:
        gc.disable()  # importing makes no garbage
        command = command_named(name)
        gc.freeze()  # else the interpreter goes through every module as it exits
        gc.enable()
        if (options := plain_options(command, arguments[1:])) is not None:
            return command(**options)
    build(name)(arguments, prog_name="gitmem")
    return None


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"gitmem {version('gitmem-cli')}")
        sys.exit(0)


def _gitmem(
    version: Annotated[
        bool, Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Memory for your coding agent, kept as Markdown in your own git repository."""


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    arguments = sys.argv[1:]
    if arguments[:1] == ["--project"] and arguments[2:]:  # where git takes -C
        arguments = [arguments[2], *arguments[:2], *arguments[3:]]
    try:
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
        _fail(_logged(bug), BUG)


def _logged(bug: Exception) -> str:
    from gitmem import health
    from gitmem.redact import redact

    home = Home.from_environment()
    if not home.log.parent.is_dir():
        return f"gitmem failed with {type(bug).__name__}: {redact(str(bug))}"
    health.start_log(home)
    health.log.exception("A command failed")
    return f"gitmem failed with {type(bug).__name__}. The details are in {home.log}."


def _fail(message: str, code: int) -> None:
    from gitmem.text import printable

    print(f"gitmem: {printable(message)}", file=sys.stderr)
    sys.exit(code)
