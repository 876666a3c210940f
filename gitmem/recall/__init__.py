"""What the agent is given with a prompt.

The prompt hook imports this package while the user waits. So it uses the standard library alone, and of that
not `re`, `json`, `typing` or `dataclasses`, any of which takes longer to import than a search takes to run.
"""
