"""Failures that a user can act on. Anything else that is raised is a bug."""


class GitmemError(Exception):
    """The message names the cause and the next step."""


class FormatError(GitmemError):
    """A file or payload is not what it should be."""
