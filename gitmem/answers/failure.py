"""The tool hook's answer when a command has failed: the fix that was proven for that error before."""

import os

from gitmem import state
from gitmem.answers.workspaces import workspaces_at
from gitmem.editors import registry
from gitmem.recall.errors import signatures
from gitmem.recall.fixes import fix_for


def answer_failure(home: str, host: str, payload: bytes) -> bytes:
    editor = registry.part(host, "answers")
    chat, _, roots = editor.read(payload)
    has_store = os.path.isdir(os.path.join(home, "memory.git"))
    is_installed = has_store and not os.path.exists(state.UNINSTALLED.path_in(home))
    seen = signatures(editor.failed_output(payload)) if chat and is_installed else []
    context = fix_for(home, chat, seen, workspaces_at(home, roots)) if seen else ""
    reply: bytes = editor.tool_reply(context, payload) if context else b""
    return reply
