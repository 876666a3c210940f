"""Deprecated: use `gitmem.editors.rules_file`."""

from gitmem.editors.rules_file import (
    RULES_PATH,
    packaging_has_changed,
    remove_rules,
    why_reduced,
    write_rules,
)

__all__ = ["RULES_PATH", "packaging_has_changed", "remove_rules", "why_reduced", "write_rules"]
