"""The help and the manual, checked against the code."""

import re
from pathlib import Path

import pytest
import typer.main

from gitmem import config
from gitmem.cli.main import build

REPOSITORY = Path(__file__).parents[2]
COMMANDS = typer.main.get_command(build()).commands
PAGES = [*REPOSITORY.glob("*.md"), *REPOSITORY.glob("docs/*.md"), *REPOSITORY.glob("templates/**/*.md")]


def text_of(page):
    return (REPOSITORY / page).read_text(encoding="utf-8")


def options_of(name):
    return {
        "--help",
        *(spelling for option in COMMANDS[name].params for spelling in option.opts + option.secondary_opts),
    }


def test_the_overview_fits_a_screen_and_names_every_command(new_machine):
    machine = new_machine("new")
    overview = machine.ok("--help")
    assert len(overview.splitlines()) < 24 and max(map(len, overview.splitlines())) <= 80
    assert set(COMMANDS) <= set(re.findall(r"[a-z]+", overview)) and machine.ok() == overview
    assert "Example" in machine.ok("help", "revert")
    mistyped = machine.gitmem("statsu")
    assert mistyped.returncode == 2 and "status" in mistyped.stderr
    machine.environment |= {
        "_GITMEM_COMPLETE": "complete_bash",
        "COMP_WORDS": "gitmem rev",
        "COMP_CWORD": "1",
    }
    assert machine.ok().split() == ["review", "revert"]


@pytest.mark.parametrize("name", COMMANDS)
def test_each_command_has_an_example_and_is_in_the_manual(name):
    examples = re.findall(rf"gitmem {name}\b(.*)", COMMANDS[name].help.partition("Example")[2])
    assert examples and set(re.findall(r" (--[a-z-]+)", " ".join(examples))) <= options_of(name)
    assert re.search(rf"(?m)^\| `{name}\b", text_of("docs/commands.md"))


def test_every_setting_is_in_the_manual():
    manual = text_of("docs/commands.md")
    assert [name for name in config.SETTINGS if f"`{name}`" not in manual] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_manual_names_only_commands_and_options_that_exist(page):
    text = text_of(page)
    used = re.findall(r"`gitmem ([a-z]+)((?: [^`#\n]*)?)`", text)
    used += re.findall(r"(?m)^\$ gitmem ([a-z]+)(.*)", text)
    for script in re.findall(r"(?s)```sh\n(.*?)```", text):
        used += re.findall(r"(?m)^gitmem ([a-z]+)([^#\n]*)", script)
    used += re.findall(r"(?m)^\| `([a-z]+)( [^`]*)`", text) if page.name == "commands.md" else []
    for name, rest in used:
        assert name in COMMANDS and set(
            re.findall(r"(?<![\w-])(--[a-z-]+)", rest.partition(" -- ")[0])
        ) <= options_of(name), (
            name,
            rest,
        )
