"""Words the answers of `memory_tidy`. Each says all that the agent needs, since it may have lost the earlier ones."""

from gitmem.app import tidy as operations
from gitmem.mcp.session import ToolCall
from gitmem.text import count, shorten
from gitmem.tidy.apply import Tidied
from gitmem.tidy.batch import Batch
from gitmem.tidy.instruction import INSTRUCTION

_MANY_CHATS = 100
_LONGEST_REPORT = 1200
_FINISHED = (
    "Nothing is left to tidy. Tell the user in a few words how many memories were saved and retired, with no "
    "closing lines. `gitmem log` shows a commit for each batch, `gitmem revert` undoes one, and "
    "`gitmem list --unsure` shows what gitmem does not trust."
)


def tidy(call: ToolCall, batch_id: str, answers: str) -> str:
    """Store the answers to the last batch, if there are any, and return the next one."""
    batch_id = batch_id.strip().strip("\"'`").lower()
    project = call.project(batch_id)
    is_first = not (batch_id or answers.strip())
    report = [] if is_first else [_report(operations.answer_batch(call.app, project, batch_id, answers))]
    batch = operations.next_batch(call.app, project)
    if batch is None:
        return "\n\n".join([*report, _FINISHED])
    call.note_printed(project, [batch.shown.id])
    return "\n\n".join([*report, INSTRUCTION, batch.text, _what_to_do(batch, is_first)])


def _report(tidied: Tidied) -> str:
    lines = [f"The last batch is stored: {tidied.totals}.", *tidied.remarks]
    return shorten("\n".join(lines), _LONGEST_REPORT)


def _what_to_do(batch: Batch, is_first: bool) -> str:
    left = f", and {count(batch.chats_after, 'chat')} to go after it" if batch.chats_after else ""
    told = (
        f'That is the end of the data{left}. Call memory_tidy with batch="{batch.shown.id}" and your lines as '
        "`answers`; do not put them in your reply. Go on until nothing is left. Each batch is saved by itself, so "
        "another chat can take over at any point."
    )
    if is_first and batch.chats_after > _MANY_CHATS:
        told += (
            " As there are so many, stop after ten batches. Then tell the user how many chats are left, and that "
            "`gitmem tidy --agent claude`, or codex or cursor-agent, does the rest from a terminal."
        )
    return told
