"""Precision, recall and next step of a distiller on labelled chats.

python benchmarks/quality.py DATA_FOLDER [--set KEY=VALUE ...] [--env NAME ...] [--direct] [--errors] [--lines FILE]

The folder holds `<repository>--<name>.jsonl` Cursor transcripts, each with a `.labels.json` beside it.
Each chat is imported by the real command line into a project of its own, under a temporary home, so the
settings choose the distiller. docs/benchmarks.md gives the method.

With `--lines`, an agent's recorded closing lines are first appended to the replies, and only trusted memories count.
The file has, for each chat, `notes` with `turn`, `text` and perhaps `dropped_at`, and `next` with `turn` and `text`.
"""

import argparse
import hashlib
import json
import os
import re
import tempfile
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from gitmem.demo.machine import Machine
from gitmem.distill.extract import find, summarize
from gitmem.editors.rules_file import RULES_PATH
from gitmem.model import MAX_STATEMENT, RULES_CONFIDENCE, Step, Turn

Label = dict[str, Any]


@dataclass(frozen=True)
class Kept:
    kind: str
    text: str
    in_rules: bool
    is_trusted: bool = True


# From a chat to its memories and its next step.
Distiller = Callable[[Path], tuple[list[Kept], str]]


def repository_of(chat: Path) -> str:
    return chat.name.partition("--")[0]


def set_aside(chats: list[Path]) -> set[str]:
    """The repositories whose chats nobody who works on the distiller reads: every other one of a third."""
    names = sorted({repository_of(chat) for chat in chats})
    return set([name for name in names if hashlib.sha256(name.encode()).digest()[0] % 3 == 0][::2])


def load_turns(chat: Path) -> list[Turn]:
    turns: list[Turn] = []
    for line in chat.read_text(encoding="utf-8").splitlines():
        record = json.loads(line)
        text = "\n\n".join(part.get("text", "") for part in record.get("message", {}).get("content", []))
        if record.get("role") == "user":
            turns.append(Turn(str(len(turns)), re.sub(r"</?user_query>", "", text).strip()))
        elif turns and text:
            turns[-1].steps.append(Step("say", text))
    return turns


def with_lines(chat: Path, recorded: Label, folder: Path) -> Path:
    """Copy a chat, with each recorded line at the end of its turn's last reply."""
    lines = defaultdict(list)
    for note in (note for note in recorded["notes"] if note.get("dropped_at")):
        lines[note["dropped_at"]].append(f"gitmem drop: {' '.join(note['text'].split()[:8])[:80]}")
    for note in recorded["notes"]:
        lines[note["turn"]].append(f"gitmem: {note['text']}")
    for step in recorded["next"]:
        lines[step["turn"]].append(f"gitmem next: {step['text'] or 'none'}")
    records = [json.loads(line) for line in chat.read_text(encoding="utf-8").splitlines()]
    starts = [at for at, record in enumerate(records) if record.get("role") == "user"]
    for number, end in reversed(list(enumerate([*starts[1:], len(records)], 1))):
        text = "\n".join(lines[number])
        if text and records[end - 1].get("role") == "user":
            records.insert(
                end, {"role": "assistant", "message": {"content": [{"type": "text", "text": text}]}}
            )
        elif text:
            records[end - 1]["message"]["content"][-1]["text"] += f"\n\n{text}"
    copy = folder / chat.name
    copy.write_text("".join(f"{json.dumps(record)}\n" for record in records), encoding="utf-8")
    return copy


def trusted_with_lines(distiller: Distiller, recorded: dict[str, Label], folder: Path) -> Distiller:
    def distill(chat: Path) -> tuple[list[Kept], str]:
        kept, step = distiller(with_lines(chat, recorded[chat.stem], folder))
        return [each for each in kept if each.is_trusted], step

    return distill


def direct(chat: Path) -> tuple[list[Kept], str]:
    """The default distiller alone: no redaction, and no merging of repeats."""
    turns = load_turns(chat)
    kept = [Kept(each.kind, each.text, each.confidence >= RULES_CONFIDENCE) for each in find(turns)]
    return kept, summarize(turns).next_step


@contextmanager
def product(settings: list[str], variables: list[str]) -> Iterator[Distiller]:
    with tempfile.TemporaryDirectory(prefix="gitmem-bench-", ignore_cleanup_errors=True) as scratch:
        machine = Machine(Path(scratch))
        machine.environment |= {name: os.environ[name] for name in variables}

        def gitmem(*args: str | Path, cwd: Path | None = None) -> str:
            done = machine.gitmem(*args, cwd=cwd)
            if done.returncode:
                raise SystemExit(f"gitmem {args[0]} failed: {done.stderr}")
            return done.stdout

        def distill(chat: Path) -> tuple[list[Kept], str]:
            project = machine.checkout(chat.stem)
            gitmem("import", chat, "--project", project, cwd=project)
            if settings:
                gitmem("distill", "--again", cwd=project)
            notes = json.loads(gitmem("chats", "--json", cwd=project))
            memories = json.loads(gitmem("list", "--json", cwd=project))
            rules = machine.rules(project) if (project / RULES_PATH).exists() else ""
            # The list also has the global memories of earlier chats.
            ours = [each for each in memories if each["chat"] in {note["id"] for note in notes}]
            kept = [
                Kept(
                    each["kind"],
                    each["text"],
                    each["id"][:8] in rules,
                    each["confidence"] >= RULES_CONFIDENCE,
                )
                for each in ours
            ]
            return kept, " ".join(note["next_step"] or "" for note in notes).strip()

        gitmem("init")
        for setting in settings:
            gitmem("config", "set", *setting.split("=", 1))
        yield distill
        machine.settle()


def matches(text: str, label: Label) -> bool:
    start = text[:MAX_STATEMENT].lower()
    return all(any(key.lower() in start for key in group) for group in label["keys"])


def score(chat: Path, distiller: Distiller, show_errors: bool) -> Counter[str]:
    labels = json.loads(chat.with_suffix(".labels.json").read_text(encoding="utf-8"))
    (kept, step), wanted = distiller(chat), labels["next_step"]
    step_is_right = matches(step, wanted) if wanted else not step
    counts = Counter(chats=1, keep=len(labels["keep"]), steps_right=int(step_is_right))
    report = [f"\n{chat.stem}"]
    for each in kept:
        right = any(matches(each.text, label) for label in labels["keep"] + labels["optional"])
        counts.update(found=1, right=right, rules=each.in_rules, rules_right=right and each.in_rules)
        report.append(f"  {'right' if right else 'WRONG'} {'*' * each.in_rules}{each.kind}: {each.text}")
    for label in labels["keep"]:
        recalled = any(matches(each.text, label) for each in kept)
        counts.update(recalled=recalled)
        if not recalled:
            report.append(f"  MISSED {label['gist']}")
    if not step_is_right:
        report.append(f"  WRONG next: {step!r}, wanted {wanted and wanted['gist']!r}")
    elif step:
        report.append(f"  right next: {step}")
    if show_errors:
        print("\n".join(report))
    return counts


def share(counts: Counter[str], part: str, whole: str) -> str:
    return f"{100 * counts[part] / max(counts[whole], 1):.0f} ({counts[part]}/{counts[whole]})"


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description="Score a distiller on labelled chats.")
    parser.add_argument("folder", type=Path)
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE", help="a gitmem setting")
    parser.add_argument("--env", action="append", default=[], metavar="NAME", help="a variable to pass on")
    parser.add_argument("--direct", action="store_true", help="call the default distiller alone, in seconds")
    parser.add_argument("--errors", action="store_true", help="list the working chats' memories and misses")
    parser.add_argument("--working-only", action="store_true", help="do not score the set-aside chats")
    parser.add_argument("--lines", type=Path, metavar="FILE", help="closing lines to append to the replies")
    options = parser.parse_args()
    if not all("=" in setting for setting in options.set):
        parser.error("--set takes KEY=VALUE")
    if options.direct and (options.set or options.lines):
        parser.error("--direct reads no settings and no lines")
    if unset := [name for name in options.env if name not in os.environ]:
        parser.error(f"{unset[0]} is not set")
    return options


def main() -> None:
    options = parse_options()
    chats = sorted(options.folder.resolve().rglob("*--*.jsonl"))
    if not chats:
        raise SystemExit(f"{options.folder} holds no <repository>--<name>.jsonl chats.")
    unread = set_aside(chats)
    chosen = nullcontext(direct) if options.direct else product(options.set, options.env)
    with chosen as distiller, tempfile.TemporaryDirectory(prefix="gitmem-bench-") as copies:
        if options.lines:
            distiller = trusted_with_lines(distiller, json.loads(options.lines.read_bytes()), Path(copies))
        for name, aside in [("working", False), ("set aside", True)][: 1 if options.working_only else 2]:
            split = [chat for chat in chats if (repository_of(chat) in unread) == aside]
            scores = (score(chat, distiller, options.errors and not aside) for chat in split)
            counts = sum(scores, Counter[str]())
            print(
                f"{name}: precision {share(counts, 'right', 'found')}, "
                f"recall {share(counts, 'recalled', 'keep')}, "
                f"next step {share(counts, 'steps_right', 'chats')}, "
                f"rules-file precision {share(counts, 'rules_right', 'rules')}"
            )


if __name__ == "__main__":
    main()
