"""Short chats for the gate's tests. Each is a list of turns, and its last reply ends with the line to be judged."""

from gitmem.capture import excerpts
from gitmem.distill import closing_lines
from gitmem.distill.gate import Gate
from gitmem.distill.gate.heard import note_heard
from gitmem.model import Step, Turn


def turn(user, reply="Done.", *steps):
    return user, reply, list(steps)


def ran(command, output="", code=0):
    return {"shell": command, "output": output, "exit": code}


def called(tool, result):
    return {"mcp": tool, "input": {}, "result": {"body": result}}


def read(text):
    """A file or a page, of which nothing is stored."""
    return ran("cat notes.txt", text)


def edited(path):
    return {"edit": path, "new": "x = 1\n"}


def stored(number, user, reply, steps):
    """Returns a turn as capture would store it."""
    made, shown = Turn(str(number), user), []
    for step in steps:
        if "shell" in step:
            run = Step("run", step["shell"], outcome="failed" if step["exit"] else "ok")
            run.detail = excerpts.output(run, step["output"])
            made.steps.append(run)
            shown.append(step["output"])
        elif "mcp" in step:
            made.steps.append(Step("call", step["mcp"], excerpts.call(f"→ {step['result']['body']}"), "ok"))
            shown.append(step["result"]["body"])
        else:
            made.steps.append(Step("edit", step["edit"]))
    made.steps.append(Step("say", reply))
    note_heard(made, shown, str)
    return made


def with_line(case):
    *chat, line = case
    user, reply, steps = chat[-1]
    return [*chat[:-1], (user, f"{reply}\n\n{line}", steps)]


def verdict(case):
    turns = [stored(number, *each) for number, each in enumerate(with_line(case))]
    (line,) = closing_lines.parse(case[-1])
    return Gate(turns).judge(line.text, turns[-1].key, line.label, line.everywhere)
