"""Precision, recall and next step of the default distiller on labelled chats.

python benchmarks/quality.py DATA_FOLDER [--errors]

The folder holds `<repository>--<name>.jsonl` Cursor transcripts, each with a `.labels.json` beside it.
docs/distilling.md gives the method.
"""

import argparse
import hashlib
import json
import re
from collections import Counter
from pathlib import Path
from typing import Any

from gitmem.distill.extract import find, summarize
from gitmem.model import MAX_STATEMENT, RULES_CONFIDENCE, Step, Turn

Label = dict[str, Any]


def is_set_aside(chat: Path) -> bool:
    """About a third of the repositories. Nobody who works on the distiller reads these chats."""
    repository = chat.name.partition("--")[0]
    return hashlib.sha256(repository.encode()).digest()[0] % 3 == 0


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


def matches(text: str, label: Label) -> bool:
    start = text[:MAX_STATEMENT].lower()
    return all(any(key.lower() in start for key in group) for group in label["keys"])


def score(chat: Path, show_errors: bool) -> Counter[str]:
    labels = json.loads(chat.with_suffix(".labels.json").read_text(encoding="utf-8"))
    turns = load_turns(chat)
    findings, step, wanted = find(turns), summarize(turns).next_step, labels["next_step"]
    step_is_right = matches(step, wanted) if wanted else not step
    counts = Counter(chats=1, keep=len(labels["keep"]), steps_right=step_is_right)
    report = [f"\n{chat.stem}"]
    for finding in findings:
        right = any(matches(finding.text, label) for label in labels["keep"] + labels["optional"])
        in_rules = finding.confidence >= RULES_CONFIDENCE
        counts.update(found=1, right=right, rules=in_rules, rules_right=right and in_rules)
        verdict = "right" if right else "WRONG"
        report.append(f"  {verdict} {finding.confidence:.2f} {finding.kind} @{finding.turn}: {finding.text}")
    for label in labels["keep"]:
        recalled = any(matches(finding.text, label) for finding in findings)
        counts.update(recalled=recalled)
        if not recalled:
            report.append(f"  MISSED {label['gist']}")
    if not step_is_right:
        report.append(f"  NEXT {step!r}, wanted {wanted and wanted['gist']!r}")
    if show_errors:
        print("\n".join(report))
    return counts


def share(counts: Counter[str], part: str, whole: str) -> str:
    return f"{100 * counts[part] / max(counts[whole], 1):.0f} ({counts[part]}/{counts[whole]})"


def main() -> None:
    parser = argparse.ArgumentParser(description="Score the default distiller on labelled chats.")
    parser.add_argument("folder", type=Path)
    parser.add_argument("--errors", action="store_true", help="list the working chats' findings and misses")
    parser.add_argument("--working-only", action="store_true", help="do not score the set-aside chats")
    options = parser.parse_args()
    chats = sorted(options.folder.rglob("*--*.jsonl"))
    for name, aside in [("working", False), ("set aside", True)][: 1 if options.working_only else 2]:
        split = [chat for chat in chats if is_set_aside(chat) == aside]
        counts = sum((score(chat, options.errors and not aside) for chat in split), Counter[str]())
        print(
            f"{name}: precision {share(counts, 'right', 'found')}, "
            f"recall {share(counts, 'recalled', 'keep')}, "
            f"next step {share(counts, 'steps_right', 'chats')}, "
            f"rules-file precision {share(counts, 'rules_right', 'rules')}"
        )


if __name__ == "__main__":
    main()
