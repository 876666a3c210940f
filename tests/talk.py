"""A chat on the rig that can be rewound, forked and read again."""

from gitmem.app import redistill
from tests.machines import write_transcript


class Talk:
    """A Cursor chat with a transcript, which begins with `turns` if it is a fork."""

    def __init__(self, rig, turns=()):
        self.rig, self.editor, self.turns = rig, rig.chat(), list(turns)

    def say(self, *turns):
        for turn in turns:
            self.turns.append(turn)
            file = self.rig.folder / f"{self.editor.chat}.jsonl"
            self.editor.transcript = write_transcript(file, *self.turns)
            self.editor.turn(*turn)
            self.rig.settle()
        return self

    def replay(self, turns):
        """Does all that reads these turns a second time."""
        rig = self.rig
        for chat in redistill.chats_of(rig.app, rig.project):
            redistill.redistill(rig.app, rig.project, chat)
        rig.take_in(write_transcript(rig.folder / "copy" / f"{self.editor.chat}.jsonl", *turns))
        Talk(rig, turns).say(("now list the tests", "There are none."))
