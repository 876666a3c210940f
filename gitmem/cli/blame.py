"""blame."""

from dataclasses import asdict

from gitmem.audit import lookup
from gitmem.audit.blame import Event
from gitmem.audit.blame import blame as trace
from gitmem.cli import output
from gitmem.cli.common import JsonOption, MemoryId, ProjectOption, open_core, project_meant
from gitmem.cli.output import change_lines, memory_line, page, paint, print_json, source_lines
from gitmem.dates import local
from gitmem.store.optional_fields import as_dict


def blame(name: MemoryId, project: ProjectOption = None, as_json: JsonOption = False) -> None:
    """Show who said a memory, where and in which words, and each change since.

    Example: gitmem blame 3f2a1c9e
    """
    core = open_core()
    entry = lookup.memory(core.store.catalog, project_meant(core, project), name)
    memory = core.store.catalog.memory(entry.branch, entry.id)
    assert memory
    events = trace(core.store, entry.branch, memory)
    if as_json:
        return print_json(output.as_json(entry) | {"history": [_as_json(event) for event in events]})
    lines = [memory_line(entry)]
    for event in events:
        commit = event.commit
        about = f"{local(commit.time)}, {commit.action or 'by hand'}, {'on' if commit.action else 'by'} {commit.author}"
        lines += ["", f"{paint(commit.id[:8], 'yellow')} {about}", *change_lines(event.changes, "  ")]
        lines += [f"  {line}" for source in event.sources for line in source_lines(source)]
    return page(lines)


def _as_json(event: Event) -> dict[str, object]:
    commit = event.commit
    return {
        "commit": commit.id,
        "time": commit.time,
        "action": commit.action or None,
        "machine": commit.author,
        "changes": [asdict(change) for change in event.changes],
        "sources": [as_dict(source) for source in event.sources],
    }
