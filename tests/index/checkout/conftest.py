import time

import pytest

from benchmarks.repository import write_files
from gitmem.index.location import index_file
from gitmem.index.query import Query
from gitmem.recall.choice import Choice
from gitmem.recall.lookup import open_index
from gitmem.search import find


class Code:
    """A workspace, read in process."""

    def __init__(self, rig, folder):
        self.rig, self.folder = rig, folder
        self.project = rig.app.open_for_writing(rig.app.projects.at(folder))

    @property
    def index(self):
        return self.rig.app.index_with_docs(self.project.branch)

    def write(self, files):
        write_files(self.folder, files)

    def git(self, *words):
        return self.rig.git(self.folder, *words)

    def commit(self, message, files=None):
        if files:
            self.write(files)
            self.git("add", "--force", *files)
        self.git("commit", "--allow-empty", "-m", message)
        return f"commit {self.git('rev-parse', 'HEAD')[:10]}"

    def found(self, text="", kinds=("doc", "commit")):
        return find.search([self.index], Query(text, kinds, folder=str(self.folder), limit=1000))

    def cited(self):
        return {hit.turn for hit in self.found()}

    def recalled(self, prompt):
        """From the index as it stands."""
        db = open_index(index_file(str(self.rig.home.path), self.project.branch), time.monotonic() + 60)
        try:
            return "\n".join(Choice(db, prompt, {}, folder=str(self.folder)).lines)
        finally:
            db.close()


@pytest.fixture
def code_at(rig):
    return lambda folder: Code(rig, folder)


@pytest.fixture
def code(rig, code_at):
    return code_at(rig.cwd)
