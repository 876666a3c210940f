"""The tool hook's answer."""

import os

from gitmem.editors import registry
from gitmem.recall.fixes import fix_for


def answer_failure(home: str, host: str, payload: bytes) -> bytes:
    editor = registry.part(host, "answers")
    chat, _, roots = editor.read(payload)
    has_store = os.path.isdir(os.path.join(home, "memory.git"))
    context = fix_for(home, chat, editor.failed_output(payload), roots) if has_store else ""
    reply: bytes = editor.tool_reply(context, payload) if context else b""
    return reply
