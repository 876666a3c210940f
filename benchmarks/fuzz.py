"""Fuzzes gitmem's own parsers: python -m benchmarks.fuzz [--seconds N] [--seed N] [TARGET...]

Each target gets valid samples with random edits, and then samples swollen by a repeat, at growing sizes. It prints the
shortest input for each kind of crash and each repeat whose time outgrows its size, and then exits with 1.
"""

import argparse
import json
import random
import sys
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import suppress

from hypothesis import HealthCheck, Phase, given, seed, settings
from hypothesis import strategies as st

from tests.fuzz_targets import TARGETS, Target

SIZES = (4_000, 16_000, 64_000)
WORST_GROWTH = 7  # from one size to the next: 4 is linear, 16 a square
_ODD = [
    *"\0\n\r\t \x1b\x85\xa0\u2028\ufeff\ud800İς²٣😀\\\"'`{}[]()<>:,=#*-|&!?@%/.0a",
    *["\n\n", "\r\n", "\\u0000", "\\ud800", "9" * 5000, "1e999", "NaN", "null", "[" * 1200, "../"],
]
_VALUES = [
    *[None, True, 0, -1, 10**30, 1e999, "", "\0", "\ud800", "/c:/é", "~x/y", "a" * 5000, "{}", "[]"],
    *[[], {}, [None], [[]], [{}], {"": {}}, json.loads("[" * 400 + "]" * 400)],
]


def pieces(target: Target) -> list[str]:
    return [*target.words, *_ODD]


def edited(sample: str, edits: list[tuple[int, int, str]]) -> str:
    for place, cut, piece in edits:
        at = place % (len(sample) + 1)
        if place % 3 == 0:  # the start of a line or of a value is where the grammar is
            at = max(sample.rfind("\n", 0, at) + 1, sample.rfind(": ", 0, at) + 2)
        sample = sample[:at] + piece + sample[at + cut :]
    return sample


def retyped(sample: str, rng: random.Random) -> str:
    """The same JSON, with values of the wrong type here and there."""

    def change(fields: dict[str, object]) -> dict[str, object]:
        return {name: rng.choice(_VALUES) if rng.random() < 0.15 else value for name, value in fields.items()}

    with suppress(ValueError, RecursionError):
        return "\n".join(json.dumps(json.loads(line, object_hook=change)) for line in sample.split("\n"))
    return sample


def crashes(target: Target, seconds: float, first_seed: int) -> tuple[int, dict[str, str]]:
    """How many inputs were tried, and the shortest for each place where one failed."""
    found: dict[str, str] = {}
    tried = 0

    def attempt(text: str) -> None:
        nonlocal tried
        tried += 1
        try:
            target.check(text)
        except Exception as error:
            frames = traceback.extract_tb(error.__traceback__)
            last = [frame for frame in frames if "site-packages" not in frame.filename][-1]
            kind = f"{type(error).__name__} in {last.name}: {last.line}"
            found[kind] = min(found.get(kind, text), text, key=len)

    piece = st.sampled_from(pieces(target)) | st.sampled_from(target.words) | st.text(max_size=3)
    edits = st.lists(st.tuples(st.integers(0, 9999), st.sampled_from([0, 0, 1, 3, 30]), piece), max_size=6)

    @settings(database=None, deadline=None, phases=[Phase.generate], suppress_health_check=list(HealthCheck))
    @given(edits, st.randoms(use_true_random=True))
    def batch(changes: list[tuple[int, int, str]], rng: random.Random) -> None:
        for sample in rng.choices(target.samples, k=4):
            attempt(edited(sample, [(at + rng.randrange(999), *rest) for at, *rest in changes]))
            attempt(retyped(sample, rng) if sample[:1] == "{" else "".join(rng.choices(pieces(target), k=8)))

    deadline = time.process_time() + seconds
    while time.process_time() < deadline:
        seed(first_seed + tried)(batch)()
    return tried, found


def timed(check: Callable[[str], object], text: str) -> float:
    start = time.process_time()
    with suppress(Exception):  # crashes are the other half's business
        check(text)
    return time.process_time() - start


def repeats(target: Target, rng: random.Random) -> Iterator[tuple[str, str, str]]:
    """What comes before, what is repeated, and what comes after."""
    short = [piece for piece in pieces(target) if len(piece) < 100]
    while True:
        sample = rng.choice(target.samples)
        at = rng.choice([0, len(sample), rng.randrange(len(sample) + 1), rng.randrange(len(sample) + 1)])
        unit = "".join(rng.choice(rng.choice([short, target.words])) for _ in range(rng.choice([1, 1, 2, 3])))
        if rng.random() < 0.3:
            unit = sample[at : at + rng.randint(1, 30)] or unit
        yield sample[:at], unit, rng.choice([sample[at:], sample[at:], ""])


def slowdowns(target: Target, seconds: float, rng: random.Random) -> tuple[int, list[str]]:
    found, tried, deadline = [], 0, time.process_time() + seconds
    for before, unit, after in repeats(target, rng):
        if time.process_time() > deadline:
            break
        tried += 1
        times: list[float] = []
        for size in SIZES:
            times.append(timed(target.check, before + unit * (size // len(unit)) + after))
            if times[-1] < size * 1e-7 or (times[1:] and times[-1] < WORST_GROWTH * times[-2]):
                break
        else:
            found.append(f"{unit!a} after {before[-40:]!a}: {', '.join(f'{each:.3f}' for each in times)} s")
    return tried, found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("targets", nargs="*", metavar="TARGET", help=", ".join(TARGETS))
    parser.add_argument("--seconds", type=float, default=10, help="of CPU for each target")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    if unknown := set(options.targets) - set(TARGETS):
        parser.error(f"no such target: {', '.join(unknown)}")
    failed = False
    for name in options.targets or TARGETS:
        tried, crashed = crashes(TARGETS[name], options.seconds / 2, options.seed << 32)
        swollen, slow = slowdowns(TARGETS[name], options.seconds / 2, random.Random(options.seed))
        print(
            f"{name}: {tried:,} inputs, {len(crashed)} kinds of crash; {swollen:,} repeats, {len(slow)} slow"
        )
        for line in [*(f"{kind}\n    {text[:900]!a}" for kind, text in crashed.items()), *slow]:
            print(f"  {line}", flush=True)
            failed = True
    sys.exit(failed)


if __name__ == "__main__":
    main()
