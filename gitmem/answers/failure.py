"""The tool hook's answer when a command has failed: the fix that was proven for that error before."""

from gitmem.answers.workspaces import is_installed, workspaces_at
from gitmem.editors import registry
from gitmem.failures import signatures
from gitmem.recall.fixes import fix_for


def answer_failure(home: str, host: str, payload: bytes) -> bytes:
    sent = registry.hook_payload(host, payload)
    chat, roots = sent.answered_chat, sent.roots
    seen = signatures(sent.failed_output()) if chat and is_installed(home) else []
    context = fix_for(home, chat, seen, workspaces_at(home, roots)) if seen else ""
    return sent.tool_reply(context) if context else b""
