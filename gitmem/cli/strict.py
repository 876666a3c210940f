"""A typer command that refuses the options which the parser would silently drop."""

from collections import Counter
from typing import Any

from typer.core import TyperCommand, TyperOption

from gitmem.errors import GitmemError


class StrictCommand(TyperCommand):
    """Refuses a repeated option, of which only the last would count, and an empty one, which would not count."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        values, _, occurrences = self.make_parser(ctx).parse_args(list(args))
        for option, times in () if ctx.resilient_parsing else Counter(occurrences).items():
            if not isinstance(option, TyperOption) or (option.is_flag and not option.secondary_opts):
                continue
            name, given = max(option.opts, key=len), values[option.name or ""]
            if times > 1 and not option.multiple:
                ctx.fail(f"{name} was given more than once. Give it once, or run the command for each.")
            if any(not str(value).strip() for value in (given if option.multiple else [given])):
                raise GitmemError(f"{name} is empty. Give it a value, or leave it out.")
        return super().parse_args(ctx, args)
