"""The command table, and the one place where a failure becomes a message and an exit code."""

import importlib
import io
import os
import sys
from typing import Annotated

import typer

from gitmem.errors import GitmemError
from gitmem.home import Home

EXPECTED_FAILURE, BUG, INTERRUPTED = 1, 3, 130

# Help group: module: commands. Only the module of the command that is run gets imported.
COMMANDS = {
    "Set up": {
        "setting_up": ["init", "install", "uninstall", "pause", "resume", "privacy"],
        "projects": ["projects"],
        "settings": ["config"],
        "demo": ["demo"],
    },
    "Look": {"status": ["status"], "reading": ["list", "show", "chats"]},
    "Recall": {"search": ["search"], "context": ["context"], "serving": ["mcp"]},
    "Change": {"editing": ["remember", "edit", "forget", "pin", "next", "resolve"], "review": ["review"]},
    "History": {"history": ["log", "diff"], "blame": ["blame"], "undoing": ["revert", "reset"]},
    "Bring up to date": {"updating": ["distill", "sync", "import"]},
}


def build(only: str | None = None) -> typer.Typer:
    app = typer.Typer(
        name="gitmem",
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )
    app.callback()(_gitmem)
    table = [
        (module, name) for group in COMMANDS.values() for module, names in group.items() for name in names
    ]
    for module, name in [row for row in table if row[1] == only] or table:
        commands = importlib.import_module(f"gitmem.cli.{module}")
        app.command(name, context_settings={"ignore_unknown_options": name == "config"})(
            getattr(commands, name, None) or getattr(commands, f"{name}_")
        )
    return app


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        typer.echo(f"gitmem {version('gitmem-cli')}")
        raise typer.Exit


def _gitmem(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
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
        build(arguments[0] if arguments else None)(arguments, prog_name="gitmem")
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except GitmemError as error:
        _fail(str(error), EXPECTED_FAILURE)
    except OSError as error:
        _fail(
            f"{error.filename or 'The disk'}: {error.strerror or error}. Mend that and try again.",
            EXPECTED_FAILURE,
        )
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
