"""The hooks' answers to an editor: the front that hooks/gitmem_hook.py calls when it has something to add.

The user waits while this runs, under `python -I -S`. So this package and all that it imports use the standard
library alone, and of that not `dataclasses`, `pathlib` or `typing`, which take longer to load than a search takes
to run. Only `survey`, which runs as a separate program, is free of that rule.
"""
