"""The rules: the short page of open work and trusted memories that the agent is given when a chat starts.

`render.py` writes the text, and `workspaces.py` keeps a file with that text in each workspace.
"""
