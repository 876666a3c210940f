"""Moved to gitmem.repair."""

from gitmem.repair.recover import *  # noqa: F403
