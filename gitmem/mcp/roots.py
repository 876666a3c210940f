"""Asks the client which folders it has open. Whatever it answers, the tool call goes on."""

import os
import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit
from urllib.request import url2pathname

from mcp.server.context import CallNext, HandlerResult, ServerRequestContext
from mcp.server.mcpserver import Context, ListRoots
from mcp.shared.message import ServerMessageMetadata
from mcp.types import ListRootsRequest, ListRootsResult
from pydantic import BaseModel

from gitmem.health import log

_TIMEOUT_SECONDS = 2


class _RootsAnswer(BaseModel):
    """A client's list of roots, unchecked. The SDK's own type takes only file:// URIs, and Cursor gives bare paths."""

    roots: list[Any]


async def ask(ctx: Context[Any, Any], project: str) -> ListRoots | ListRootsResult:
    """Get the client's roots, unless the call names its project. A client that fails to answer has none."""
    nothing = ListRootsResult(roots=[])
    if project or not ctx.client_capabilities or ctx.client_capabilities.roots is None:
        return nothing
    if not ctx.session.can_send_request:
        # Since 2026-07-28 the question ends the call, and only the client can take it up again. So it is
        # asked only where nothing else tells.
        return nothing if folders_in_environment() else ListRoots()
    about = ServerMessageMetadata(related_request_id=ctx.request_context.request_id)
    try:
        answer = await ctx.session.send_request(ListRootsRequest(), _RootsAnswer, _TIMEOUT_SECONDS, about)
    except Exception as error:  # a refusal, silence or a malformed answer
        log.info("The MCP client gave no roots (%s)", type(error).__name__)
        return nothing
    return ListRootsResult.model_validate(_well_formed(answer.model_dump()))


async def mend_answers(ctx: ServerRequestContext[Any, Any], call_next: CallNext) -> HandlerResult:
    """Middleware for roots that come with a repeated call, which the SDK would refuse whole if they are malformed."""
    answers = (ctx.params or {}).get("inputResponses")
    if ctx.params and isinstance(answers, Mapping):
        mended = {key: _well_formed(answer) for key, answer in answers.items()}
        ctx = replace(ctx, params={**ctx.params, "inputResponses": mended})
    return await call_next(ctx)


def folders(answer: ListRootsResult) -> list[Path]:
    """List the folders on this machine that the roots name."""
    return [folder for root in answer.roots if (folder := _folder(str(root.uri)))]


def folders_in_environment() -> list[Path]:
    """List the workspace folders that an editor names in environment variables."""
    listed = os.environ.get("WORKSPACE_FOLDER_PATHS", "")
    named = [listed] if os.path.isdir(listed) else listed.split(",")
    named = [name for name in named if name] or [
        os.environ.get(variable, "") for variable in ("CURSOR_PROJECT_DIR", "CLAUDE_PROJECT_DIR")
    ]
    return [Path(name) for name in named if os.path.isabs(name) and os.path.isdir(name)]


def _well_formed(answer: object) -> dict[str, list[dict[str, str]]]:
    roots = answer.get("roots") if isinstance(answer, Mapping) else None
    named = (
        [root.get("uri") for root in roots if isinstance(root, Mapping)] if isinstance(roots, list) else []
    )
    found = [_folder(name) for name in named if isinstance(name, str)]
    return {"roots": [{"uri": folder.as_uri()} for folder in found if folder]}


def _folder(root: str) -> Path | None:
    """Return the folder on this machine that a path, a file URI or a remote workspace's URI names."""
    try:
        if re.match(r"(?i)file:|vscode-remote:", root):
            parts = urlsplit(root)
            is_share = parts.scheme == "file" and parts.netloc not in ("", "localhost")
            root = url2pathname(f"//{parts.netloc}{parts.path}" if is_share else parts.path)
    except (ValueError, OSError):
        return None
    return Path(root) if Path(root).is_absolute() and os.path.isdir(root) else None
