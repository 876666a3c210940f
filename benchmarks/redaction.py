"""Leaks, false masks and speed of redaction: python -m benchmarks.redaction CHATS... [--show] [--others]

CHATS is a folder of Cursor transcripts, or sde-bench's tasks.json or decoys.json. They hold no secrets, so each
mask in them is false. --others also measures the scanners that are
installed, none of which is asked to validate anything.
"""

import argparse
import importlib
import importlib.util
import json
import random
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path

from benchmarks import secret_samples as samples
from gitmem.redact import MASK, Redactor, redact
from gitmem.redact.registry import EVERYWHERE, Registry

Masker = Callable[[str], str]

MEGABYTE = 1_000_000
REPEATS = [
    *[
        "a",
        "aB3",
        " ",
        "\n",
        '"',
        "\\",
        "@",
        "a://b:",
        "<private>",
        "eyJa.",
        "password",
        "password ",
        "password=",
    ],
    *[
        'token="',
        "password= a",
        "a_token|",
        "--auth=a:-aaaaaaaaaaaa",
        "password: |\n [secret]\n ",
        "eyJaaaa1aaa-",
        "key: [",
        "mysql ",
        "curl -u ",
        "Cookie: a=",
        "密码是",
        "-----BEGIN PRIVATE " + "KEY-----",
        "| ",
        "kind: Secret\ndata:\n ",
        '["-a",',
        "value: {",
        "4111 ",
        "DE89",
        "ssn 123 ",
        "admin:aB3",
        "şifre ",
    ],
]


def messages(path: Path) -> list[list[str]]:
    """The messages of each chat in a folder of transcripts, or in one of sde-bench's JSON files."""
    if path.is_dir():
        files = [file.read_bytes().splitlines() for file in sorted(path.glob("*.jsonl"))]
        return [
            [part.get("text", "") for line in lines for part in json.loads(line)["message"]["content"]]
            for lines in files
        ]
    entries = json.loads(path.read_bytes())
    chats = [chat for entry in entries for chat in (entry["chats"] if isinstance(entry, dict) else [entry])]
    return [[message["text"] for message in chat] for chat in chats]


def report_false_masks(chats: list[list[str]], registry: Registry, show: bool) -> None:
    """Scrubs as capture does: each message as an answer to the last, and with what earlier chats taught."""
    masks = 0
    for number, chat in enumerate(chats):
        redactor = Redactor("salt", registry=registry, chat=str(number))
        for before, text in pairwise(["", *chat]):
            redactor.learn_answer(before, text)
            scrubbed = redactor.scrub(text)
            masks += scrubbed.count(MASK) - text.count(MASK)
            for line in set(text.splitlines()) - set(scrubbed.splitlines()) if show else ():
                print(f"    {line[:300]}")
        registry.add(redactor.scoped())
    print(
        f"  masks in {len(chats)} chats ({sum(len(text) for chat in chats for text in chat):,} characters): {masks}"
    )


def report_many_secrets(chats: list[str], registry: Registry) -> None:
    rng, times = random.Random(0), []
    for more in (10, 10_000):
        registry.add((samples.password(rng) + samples.chars(rng, "b", 4), EVERYWHERE) for _ in range(more))
        times.append(seconds(list, map(Redactor("salt", registry=registry).mask_known, chats)))
    print(f"  masking with 10,000 known secrets takes {times[1] / times[0]:.2f} times as long as with 10")


def seconds(work: Callable[..., object], *arguments: object) -> float:
    start = time.process_time()
    work(*arguments)
    return time.process_time() - start


def filled(text: str, size: int) -> str:
    return (text * (size // len(text) + 1))[:size]


def report_accuracy(mask: Masker, chats: list[str], seeds: int) -> None:
    planted = [case for seed in range(100, 100 + seeds) for case in samples.planted(seed)]
    caught = Counter(group for group, text, secret in planted if not samples.leaks(secret, mask(text)))
    for group, total in Counter(group for group, _, _ in planted).items():
        print(f"  {group}: {caught[group]} of {total} caught")
    masks = sum(mask(text).count(MASK) - text.count(MASK) for text in chats)
    print(f"  masks in {len(chats)} messages ({sum(map(len, chats)):,} characters): {masks}")


def report_start() -> None:
    code = (
        "import time; t = time.process_time(); from gitmem.redact import redact; redact('password: a1b2c3')"
    )
    command = [sys.executable, "-c", f"{code}; print(time.process_time() - t)"]
    print(f"  import and first call: {min(float(subprocess.check_output(command)) for _ in range(5)):.3f} s")


def report_speed(chats: list[str]) -> None:
    prose = filled("\n".join(chats), 5 * MEGABYTE)
    statements = [line[:200] for line in prose.splitlines() if len(line) > 40][:10_000]
    first = Redactor("salt")
    first.learn(f"DB_PASSWORD={samples.password(random.Random(0))}")
    print(f"  5 MB of chat: {seconds(redact, prose):.2f} s")
    later = Redactor("salt", first.fingerprints)
    print(f"  5 MB against fingerprints: {seconds(later.mask_known, prose):.2f} s")
    print(f"  {len(statements)} statements: {seconds(list, map(redact, statements)):.2f} s")


def report_repeats() -> None:
    for unit in REPEATS:
        times = (seconds(Redactor("salt").scrub, filled(unit, size * MEGABYTE)) for size in (1, 5))
        print(f"  {unit!r} repeated to 1 and 5 MB:", ", ".join(f"{value:.1f} s" for value in times))


def secret_finder(name: str) -> Callable[[str], list[str]]:
    module = importlib.import_module(name)
    if name == "kingfisher_sdk":
        scanner = module.Scanner()
        return lambda text: [finding.secret for finding in scanner.scan(text) if finding.visible]
    if name == "betterleaks":
        return lambda text: [finding.match.value for finding in module.scan_string(text)]
    settings, scan = (importlib.import_module(f"{name}.{part}") for part in ("settings", "core.scan"))
    plugins = importlib.import_module(f"{name}.core.plugins.util").get_mapping_from_secret_type_to_class()
    # Its entropy plugins report every word of a bare line.
    used = [{"name": plugin.__name__} for plugin in plugins.values() if "Entropy" not in plugin.__name__]
    settings.configure_settings_from_baseline({"plugins_used": used, "filters_used": []})
    return lambda text: [found.secret_value for line in text.splitlines() for found in scan.scan_line(line)]


def report_other(name: str, chats: list[str]) -> None:
    start = time.process_time()
    find = secret_finder(name)
    find("password: a1b2c3")
    print(f"{name}\n  import and first call: {time.process_time() - start:.2f} s")

    def mask(text: str) -> str:
        for secret in filter(None, find(text)):
            text = text.replace(secret, MASK)
        return text

    report_accuracy(mask, chats, seeds=10)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("chats", type=Path, nargs="+")
    parser.add_argument("--show", action="store_true", help="print each line that was masked")
    parser.add_argument("--others", action="store_true")
    parser.add_argument("--repeats", action="store_true", help="time hostile input; takes minutes")
    options = parser.parse_args()
    sets = {path.name: messages(path) for path in options.chats}
    chats = [text for each in sets.values() for chat in each for text in chat]
    print("gitmem")
    report_start()
    report_accuracy(redact, chats, seeds=10)
    with tempfile.TemporaryDirectory() as folder:
        registry = Registry(Path(folder) / "secrets.db")
        for name, each in sets.items():
            print(f"  {name}:")
            report_false_masks(each, registry, options.show)
        report_many_secrets(chats, registry)
    report_speed(chats)
    if options.repeats:
        report_repeats()
    for name in ("kingfisher_sdk", "betterleaks", "detect_secrets") if options.others else ():
        if importlib.util.find_spec(name):
            report_other(name, chats)


if __name__ == "__main__":
    main()
