"""Encrypted remotes, which hold memory as git bundles encrypted with age.

`transport` fetches and pushes through a local `mirror` of the remote, whose files `archive` reads and writes.
`enrol` sets a remote up, and `policy` remembers which remotes may get readable memory.
"""
