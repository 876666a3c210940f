"""The graph links a project's libraries, files, errors and memories. docs/search.md lists the links.

It is derived from the search index, and kept in the same file. `update` keeps it current, by means of `fixes`,
`commands`, `choices`, `work` and `manifests`. `view` reads a part of it to show, and `hops` serves search.
"""
