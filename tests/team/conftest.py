import pytest

from gitmem.app import changes, context, team
from gitmem.app.team_status import team_status
from gitmem.team.folder import FOLDER
from tests.checkouts import put
from tests.in_process import Rig


class Colleague(Rig):
    """A person with a store and a checkout, and shorthands for team memory."""

    def type_file(self, name, content, cwd=None):
        """Writes a team file as a person would. `content` is text, or bytes."""
        file = put((cwd or self.cwd) / FOLDER / name, "")
        file.write_bytes(content if isinstance(content, bytes) else content.encode())
        return file

    def team_files(self):
        return {file.name: file.read_text("utf-8") for file in (self.cwd / FOLDER).glob("*.md")}

    def trust(self, trusted=True):
        team.set_trust(self.app, self.project, trusted)

    def note_down(self, text, **options):
        return changes.remember(self.app, self.project, text, **options).entry

    def share(self, *entries, **options):
        return team.share(self.app, self.project, [entry.id for entry in entries], **options)

    def theirs(self, everything=False, cwd=None):
        return {each.text: each for each in self.entries(everything, cwd) if each.scope == "team"}

    def given(self, prompt="", cwd=None):
        """Returns all that a new chat with this prompt would be given."""
        shown = context.for_prompt(self.app, self.app.projects.at(cwd or self.cwd), prompt)
        return shown.rules + shown.additional_context

    @property
    def status(self):
        return team_status(self.app, self.project)


@pytest.fixture
def me(temporary_home):
    return Colleague(temporary_home)
