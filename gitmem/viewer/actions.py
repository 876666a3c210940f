"""The changes that a page can ask for. One that reaches beyond what the page shows first raises a `Question`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from gitmem.app import changes, chat_notes, reading, team, undo
from gitmem.app.changes import MemoryChange
from gitmem.app.team_status import team_status
from gitmem.errors import GitmemError
from gitmem.memory.differences import Difference
from gitmem.memory.history import Logged
from gitmem.store.catalog import Entry
from gitmem.text import count, shorten
from gitmem.viewer.journal import Done, Outcome
from gitmem.viewer.request import PageRequest

_SCOPES = ("project", "global")
_NOTHING = Outcome("Nothing changed: it was so already, or later work has replaced it.")
_MAY_CROWD = ("remember", "edit", "move", "pin", "keep", "restore", "next")


@dataclass
class Question(Exception):
    """What the user must agree to before an action is taken. Nothing has changed."""

    title: str
    detail: str
    answer: str  # the label of the button that agrees
    effects: Sequence[Difference] = ()
    confirmed: str = "1"  # what agreeing sends as this field


def perform(action: str, request: PageRequest) -> Done:
    """Take an action for a page, and enter it in the journal with what it pushed out of the rules."""
    if action == "undo":
        return _undo(request)
    app, project = request.app, request.project
    before = reading.in_rules(app, project) if action in _MAY_CROWD else set()
    outcome = ACTIONS[action](request)
    if action in _MAY_CROWD and outcome.commits:
        wanted = [outcome.memory] if outcome.memory and action in ("pin", "remember") else []
        if crowded := reading.crowded_out(app, project, before, wanted):
            warning = f"The rules are full. {_named(crowded, 2)} will come only with a prompt or a file."
            outcome = replace(outcome, warning=f"{outcome.warning} {warning}".strip())
    return request.journal.add(request.branch, outcome)


def _undo(request: PageRequest) -> Done:
    """Take back the journal's entry of this number. To undo an undo is to redo."""
    done = request.journal.get(request["number"], request.branch)
    if not done or done.is_undone or not done.outcome.can_be_undone:
        raise GitmemError("That is undone already. History shows each change, and can revert any.")
    commits = ",".join(logged.commit.id for logged in reversed(done.outcome.commits))
    fields = done.outcome.reverse or {"action": "revert", "id": commits}
    outcome = ACTIONS[fields["action"]](request.instead({"confirmed": "1", **fields}))
    request.journal.mark_undone(done)
    if outcome.can_be_undone:
        outcome = replace(
            outcome, message=done.undid or f"Undone: {done.outcome.message}", memory=done.outcome.memory
        )
    return request.journal.add(request.branch, outcome, "" if done.undid else done.outcome.message)


def _quoted(text: str) -> str:
    return f"“{shorten(text.rstrip('.'), 60)}”"


def _named(entries: Sequence[Entry], most: int = 1) -> str:
    if len(entries) > most == 1:
        return count(len(entries), "memory", "memories")
    more = f" and {len(entries) - most:,} more" if entries[most:] else ""
    return ", ".join(_quoted(entry.text) for entry in entries[:most]) + more


def _outcome(sentence: str, *made: MemoryChange) -> Outcome:
    """Sum up changes to memories in a sentence, in which {} stands for their names."""
    entries = [change.entry for change in made if change.commits]
    if not entries:
        return _NOTHING
    commits = [logged for change in made for logged in change.commits]
    return Outcome(sentence.format(_named(entries)), commits, None if entries[1:] else entries[0])


def _listed(change: str, entries: Sequence[Entry], detail: str = "") -> list[Difference]:
    return [Difference(change, entry.id, entry.kind, entry.text, detail=detail) for entry in entries]


def _entries(request: PageRequest) -> list[Entry]:
    return [reading.memory(request.app, request.project, name).entry for name in request.ids]


# Memories


def _remember(request: PageRequest) -> Outcome:
    everywhere = request.one_of("scope", _SCOPES) == "global"
    text, kind = request["text"], request["kind"] or None
    change = changes.remember(
        request.app, request.project, text, kind, everywhere=everywhere, found_in=request["from"]
    )
    ended = {
        status: [old for old in change.ended if old.status == status] for status in ("superseded", "disputed")
    }
    warnings = [
        f"It {how} {_named(ended[status])}."
        for status, how in (("superseded", "replaces"), ("disputed", "is at odds with"))
        if ended[status]
    ]
    return replace(_outcome(f"Remembered {{}} as a {change.entry.kind}", change), warning=" ".join(warnings))


def _edit(request: PageRequest) -> Outcome:
    def changed(name: str) -> str | None:
        """A field that is as the form showed it must not undo a change that was made elsewhere since."""
        given = request.fields.get(name)
        return None if given == request.fields.get(f"was_{name}") else given

    text, kind, until = request.fields.get("text"), changed("kind") or None, changed("until")
    change = changes.edit(
        request.app, request.project, request["id"], text, kind, was=request["was"], until=until
    )
    return _outcome("Edited {}", change)


def _move(request: PageRequest) -> Outcome:
    scope = request.one_of("scope", _SCOPES)
    project = request.project if scope == "global" else request.project_needed()
    where = "global memory, for all projects" if scope == "global" else "this project. The others lose it"
    return _outcome(f"Moved {{}} to {where}", changes.edit(request.app, project, request["id"], scope=scope))


def _pin(request: PageRequest) -> Outcome:
    return _outcome("Pinned {}", changes.pin(request.app, request.project, request["id"]))


def _unpin(request: PageRequest) -> Outcome:
    return _outcome("Unpinned {}", changes.pin(request.app, request.project, request["id"], pinned=False))


def _keep(request: PageRequest) -> Outcome:
    # One of several that was retired meanwhile is passed over, since a refusal would leave the rest half done.
    names = request.ids
    if names[1:]:
        names = [each.id for each in _entries(request) if each.status not in ("forgotten", "superseded")]
    return _outcome("Kept {}", *changes.keep(request.app, request.project, names))


def _forget(request: PageRequest) -> Outcome:
    entries = _entries(request)
    everywhere = [entry for entry in entries if entry.scope == "global" and entry.holds]
    if everywhere and request.project and request.may_ask:
        detail = "All your projects will lose what is in global memory, and not only this one."
        raise Question("Forget in all projects?", detail, "Forget", _listed("retired", everywhere, "global"))
    made = changes.forget(request.app, request.project, request.ids)
    if all(entry.scope == "team" for entry in entries):
        return _outcome("Muted {} for you. The team keeps it", *made)
    return _outcome("Forgot {} in all projects" if everywhere == entries else "Forgot {}", *made)


def _restore(request: PageRequest) -> Outcome:
    full = reading.memory(request.app, request.project, request["id"])
    replaced = [old for old in reading.predecessors(request.app, request.project, full) if old.holds]
    if replaced and request.may_ask:
        detail = "It had replaced what is listed here, and will do so again."
        raise Question("Restore this memory?", detail, "Restore", _listed("retired", replaced, "superseded"))
    return _outcome("Restored {}", changes.restore(request.app, request.project, full.entry.id))


def _resolve(request: PageRequest) -> Outcome:
    return _outcome(
        "Settled the dispute for {}", changes.resolve(request.app, request.project, request["id"])
    )


# Next steps


def _next(request: PageRequest) -> Outcome:
    app, project, text = request.app, request.project_needed(), request["text"]
    if request["id"]:
        commits = changes.change_next_step(app, project, request["id"], text, request["was"])
    else:
        commits = changes.pin_next_step(app, project, text)
    return (
        Outcome(f"Set the next step to {_quoted(commits[0].commit.subject[6:])}", commits)
        if commits
        else _NOTHING
    )


def _finish(request: PageRequest) -> Outcome:
    commits = changes.change_next_step(
        request.app, request.project_needed(), request["id"], None, request["was"]
    )
    return Outcome(f"Closed the step {_quoted(request['was'] or request['id'])}", commits)


# History


def _revert(request: PageRequest) -> Outcome:
    app, project = request.app, request.project
    effects = undo.effects_of_commits(app, project, request.ids) if request.may_ask else []
    if {found.id for found in effects} - {*request["shown"].split(",")}:
        detail = "It did more than is shown here. Reverting it makes all of these changes."
        raise Question("Revert the whole commit?", detail, "Revert", effects)
    return _reverted(undo.revert_commits(app, project, request.ids))


def _reverted(commits: list[Logged]) -> Outcome:
    return Outcome(commits[0].commit.subject, commits) if commits else _NOTHING


def _revert_chat(request: PageRequest) -> Outcome:
    app, project = request.app, request.project_needed()
    note = chat_notes.note(app, project, request["id"])
    if request.may_ask:
        detail = "Search and the agent lose its turns, and all that it alone taught. You can restore it."
        raise Question("Revert this chat?", detail, "Revert", undo.effects_of_chat(app, project, note.chat))
    commits = undo.revert_chats(app, project, [note.chat])
    return Outcome(f"Reverted the chat {_quoted(note.title)}", commits) if commits else _NOTHING


def _restore_chat(request: PageRequest) -> Outcome:
    app, project = request.app, request.project_needed()
    note = chat_notes.note(app, project, request["id"])
    hid = [undo.commit_that_hid(app, project, note.chat).commit.id]
    effects = undo.effects_of_commits(app, project, hid) if request.may_ask else []
    if {found.id for found in effects} - {note.chat, *chat_notes.taught_by(app, project, note.chat)}:
        detail = "More went with it, and all of that comes back too."
        raise Question("Restore this chat?", detail, "Restore", effects)
    commits = undo.revert_commits(app, project, hid)
    return Outcome(f"Restored the chat {_quoted(note.title)}", commits) if commits else _NOTHING


# Team memory


def _share(request: PageRequest) -> Outcome:
    app, project = request.app, request.project_needed()
    waiting = team_status(app, project).waiting
    if waiting and request.may_ask:
        detail = f"Sharing also trusts this repository's team memory: your agent will get its {count(waiting, 'file')}."
        raise Question("Share, and trust the team's memory?", detail, "Share and trust")
    try:
        made = team.share(app, project, request.ids, confirmed=request["confirmed"] == "personal")
    except team.NeedsConfirmation as personal:
        detail = (
            "This seems to be about you or your machine, and all who can read the repository would see it."
        )
        if request.is_for_a_program:
            raise GitmemError(f"{detail} To share it all the same, send confirmed=personal.") from None
        raise Question("Share it?", detail, "Share", _listed("added", personal.entries), "personal") from None
    if not (written := [each for each in made if each.change != "unchanged"]):
        return Outcome("Nothing changed: the team has that already.")
    is_new = all(each.change == "added" and not each.replaced for each in written)
    ignored = (
        "Git ignores .gitmem/memory/ here, so change .gitignore first." if team.is_ignored(project) else ""
    )
    return Outcome(
        f"Shared {_named([each.entry for each in written])}. Commit .gitmem/memory/ to pass it on",
        memory=None if written[1:] else written[0].entry,
        warning=ignored,
        reverse={"action": "unshare", "id": ",".join(each.entry.id for each in written)} if is_new else None,
    )


def _unshare(request: PageRequest) -> Outcome:
    if request.may_ask:
        detail = "Its file under .gitmem/memory/ is deleted. Once you commit that, the whole team loses it."
        raise Question(
            "Stop sharing it?", detail, "Delete the file", _listed("retired", _entries(request), "team")
        )
    removed = team.unshare(request.app, request.project_needed(), request.ids)
    # Only the undo of a share can be taken back: any other file may have had a colleague's changes.
    again = {"action": "share", "id": request["id"], "confirmed": "personal"} if request["action"] else None
    return Outcome(f"Deleted {', '.join(each.path for each in removed)}", reverse=again)


def _unmute(request: PageRequest) -> Outcome:
    return _outcome("Unmuted {}", team.unmute(request.app, request.project_needed(), request["id"]))


def _trust(request: PageRequest) -> Outcome:
    if request.may_ask:
        detail = (
            "Your agent will follow the files under .gitmem/memory/, and later changes to them, on all your machines. "
            "Read them first if you do not know who wrote them."
        )
        raise Question("Trust this repository's team memory?", detail, "Trust")
    commits = team.set_trust(request.app, request.project_needed())
    return Outcome("Trusted the team's memory", commits) if commits else _NOTHING


def _examine(request: PageRequest) -> Outcome:
    request.examinations.start(request.app, request.project)
    return Outcome("")


ACTIONS: dict[str, Callable[[PageRequest], Outcome]] = {
    "remember": _remember,
    "edit": _edit,
    "move": _move,
    "pin": _pin,
    "unpin": _unpin,
    "keep": _keep,
    "forget": _forget,
    "restore": _restore,
    "resolve": _resolve,
    "next": _next,
    "finish": _finish,
    "revert": _revert,
    "revert-chat": _revert_chat,
    "restore-chat": _restore_chat,
    "share": _share,
    "unshare": _unshare,
    "unmute": _unmute,
    "trust": _trust,
    "examine": _examine,
    "undo": lambda request: _undo(request).outcome,
}
