import inspect
import subprocess
import sys

import pytest
import typer

from gitmem.cli import main
from gitmem.cli.parameters import plain_options


@pytest.mark.parametrize("name", main.QUICK)
def test_the_quick_parser_reads_every_option_as_typer_does(name):
    parser = typer.main.get_command(main.build(name)).commands[name]
    command = main.command_named(name)
    defaults = {key: parameter.default for key, parameter in inspect.signature(command).parameters.items()}
    for option in parser.params:
        for spelling in option.opts:
            words = [spelling] if option.is_flag else [spelling, "7"]
            if (quick := plain_options(command, words)) is not None:
                assert defaults | quick == parser.make_context(name, list(words)).params
    assert plain_options(command, ["--json", "-p", "shop"]) == {"as_json": True, "project": "shop"}


@pytest.mark.parametrize(
    "words", [["-h"], ["-n"], ["-n", "-1"], ["-n", "x"], ["--jsn"], ["--limit=2"], ["x"]]
)
def test_all_else_is_left_to_typer(words):
    assert plain_options(main.command_named("log"), words) is None


@pytest.mark.parametrize("name", main.QUICK)
def test_they_import_nothing_heavy(rig, name):
    command = [sys.executable, "-X", "importtime", "-m", "gitmem", name]
    done = subprocess.run(
        command, env=rig.environment, cwd=rig.cwd, capture_output=True, text=True, check=True
    )
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "pygit2" in imported and imported.isdisjoint({"typer", "rich", "git", "filelock", "numpy", "mcp"})
