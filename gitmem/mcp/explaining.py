"""The answer of the tool that explains a piece of code."""

from gitmem.audit import why as reasoning
from gitmem.mcp.session import Call


def why(call: Call, path: str, symbol: str) -> str:
    project = call.project()
    reasons = reasoning.why(call.core, project, f"{path}:{symbol}" if symbol else path)
    call.note_printed(
        project, [hit.id[:8] for hit in reasons.memories] + [work.chat[:8] for work in reasons.chats]
    )
    return "\n".join(reasoning.lines(reasons))
