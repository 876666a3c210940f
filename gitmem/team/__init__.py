"""Team memory: one Markdown file for each memory under .gitmem/memory/, committed and reviewed with the code.

`folder` lists the files and `file` is their format. `view` is the one place where they become entries of the catalog,
from which every reader takes them. `sharing` writes them, and `check` judges them without a store.
"""
