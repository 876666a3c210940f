"""Projects: which memory branch a folder belongs to, and how private that is.

`checkout` asks git about a folder. `projects` matches the answer with the `aliases` in the store and with the
checkouts `known` to this machine. `privacy` and `kinship` decide what may be captured and pushed. In doubt, two
projects stay apart and private.
"""
