"""Typer's Option and Argument, declared without importing it: that takes longer than `status` does to answer."""

from collections.abc import Callable
from functools import update_wrapper
from inspect import signature
from typing import Annotated, Any, get_args, get_type_hints

from gitmem.errors import GitmemError


class Option:
    def __init__(self, *spellings: str, **settings: Any) -> None:
        self.spellings = spellings
        self.settings = settings


class Argument(Option):
    pass


def refuse_together(given: dict[str, object]) -> None:
    """Fail if more than one of these options was given, since all but one would be ignored."""
    if len(named := [name for name, value in given.items() if value]) > 1:
        raise GitmemError(f"{' and '.join(named)} do not go together. Give one of them.")


def for_typer(command: Callable[..., None]) -> Callable[..., None]:
    import typer

    def declared(*arguments: Any, **options: Any) -> None:
        command(*arguments, **options)

    update_wrapper(declared, command)
    declared.__annotations__ = get_type_hints(command, include_extras=True)
    for name, kind, parameter in _parameters(command):
        make: Any = typer.Argument if isinstance(parameter, Argument) else typer.Option
        declared.__annotations__[name] = Annotated[kind, make(*parameter.spellings, **parameter.settings)]
    plain = signature(command)
    typed = [p.replace(annotation=declared.__annotations__[p.name]) for p in plain.parameters.values()]
    declared.__dict__["__signature__"] = plain.replace(parameters=typed)
    return declared


def plain_options(command: Callable[..., None], words: list[str]) -> dict[str, Any] | None:
    """Its arguments, if the words are only its flags and simple values. All else, mistakes too, is for typer."""
    options = {
        spelling: (name, kind, option)
        for name, kind, option in _parameters(command)
        for spelling in option.spellings or [f"--{name}"]
    }
    given: dict[str, Any] = {}
    remaining = iter(words)
    for word in remaining:
        if word not in options or options[word][0] in given:
            return None
        name, kind, option = options[word]
        value = "" if kind is bool else next(remaining, "-")
        is_count = value.isascii() and value.isdigit() and len(value) < 10
        if kind is bool:
            given[name] = True
        elif kind == str | None and value.strip() and not value.startswith("-"):
            given[name] = value
        elif kind == int | None and is_count and not option.settings.get("min"):
            given[name] = int(value)
        else:
            return None
    return given


def _parameters(command: Callable[..., None]) -> list[tuple[str, Any, Option]]:
    parts = {name: get_args(hint) for name, hint in get_type_hints(command, include_extras=True).items()}
    return [(name, of[0], of[-1]) for name, of in parts.items() if of and isinstance(of[-1], Option)]
