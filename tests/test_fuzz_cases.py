"""One case for each kind of fault that fuzzing has found. benchmarks/fuzz.py looks for more."""

import json

import pytest

from gitmem.capture import spool
from gitmem.editors import registry
from gitmem.editors.cursor import transcript
from gitmem.errors import FormatError
from gitmem.redact import MASK, Redactor, assignments, commands, redact
from gitmem.redact.known import KnownValues
from gitmem.store import frontmatter
from tests import fuzz_targets
from tests.fuzz_targets import TARGETS


@pytest.mark.parametrize("name", TARGETS)
def test_the_samples_pass_whole_and_with_each_word_of_the_grammar_in_them(name):
    target = TARGETS[name]
    for sample in target.samples[:8]:
        for word in ["", *target.words]:
            target.check(sample[: len(sample) // 2] + word + sample[len(sample) // 2 :])


@pytest.mark.parametrize("path", ["/\ud800", "/a\0b", "/" + "a" * 5000], ids=["surrogate", "nul", "long"])
def test_a_path_that_no_file_can_have_does_not_hold_up_capture(rig, path):
    odd = rig.chat()
    odd.send("beforeSubmitPrompt", prompt="Look.", workspace_roots=[path], transcript_path=path)
    odd.send("afterFileEdit", file_path=path, edits=[])
    rig.chat().turn("Always use pnpm in this project, never npm.")
    rig.settle()
    assert "pnpm" in rig.rules(rig.cwd)
    assert not spool.waiting(rig.home)


@pytest.mark.parametrize("depth", [201, 950, 100_000])
def test_deep_json_is_refused_and_costs_a_transcript_one_line(depth):
    deep = '{"role": "user", "content": "Deep", "x": ' + "[" * depth + "]" * depth + "}"
    with pytest.raises(FormatError):
        registry.read_payload("cursor", deep.encode())
    read = transcript.parse("chat", [deep, json.dumps({"role": "user", "content": "Wide", "x": [[]] * 999})])
    assert ([turn.prompt for turn in read.turns], read.damaged_lines) == (["Wide"], [1])


@pytest.mark.parametrize("value", ["!!bool maybe", "!!int ''", "!!timestamp soon", "!!float ''"])
def test_a_value_that_does_not_fit_its_yaml_tag_is_refused(value):
    with pytest.raises(FormatError, match="tag"):
        frontmatter.split(f"---\nby: {value}\n---\nUse pnpm.".encode())


@pytest.mark.parametrize("field", ["by", "unknown"])
def test_a_huge_number_stays_text(field):
    text = f"---\n{field}: 0x{'f' * 4000}\n---\nUse pnpm."
    assert frontmatter.split(text.encode())[0] == {field: "0x" + "f" * 4000}
    fuzz_targets.memory(text)


@pytest.mark.parametrize("escapes", ["", "\\", "\\\\"])
def test_a_statement_may_show_a_git_conflict(escapes):
    fuzz_targets.stored(f"Never commit:\n{escapes}<<<<<<< HEAD\n=======\n>>>>>>> main")


def test_a_summary_that_starts_with_a_backslash_reads_the_same_twice():
    fuzz_targets.note("# Title\n\n\\ Summary\n\n## Next step\n\n\\ Next")


@pytest.mark.parametrize("unit", ["token|", "a_token|", "a_token|a(", "--auth=a:-aaaaaaaaaaaa"])
def test_a_long_run_is_not_read_again_for_each_name_in_it(monkeypatch, unit):
    sizes, literal_at = [], assignments.literal_at

    def counting(text, position):
        found = literal_at(text, position)
        sizes.append(len(found.text) if found else 0)
        return found

    for rules in (assignments, commands):
        monkeypatch.setattr(rules, "literal_at", counting)
    redact(unit * 1000)
    assert 0 < sum(sizes) <= 3 * len(unit) * 1000


def test_a_login_with_nothing_after_its_slash():
    assert redact("login bob/ at 10") == "login bob/ at 10"


def test_a_long_block_that_opens_with_a_mask_is_masked_whole():
    assert redact(f"password: |\n {MASK}\n " * 100 + "walrus").split() == ["password:", "|", MASK]


def test_values_of_many_lengths_share_a_few_and_are_still_masked():
    secrets = [f"same start {'walrus, ' * count}end {count}" for count in range(3, 200)]
    known = KnownValues("salt", [])
    for secret in secrets:
        known.add(secret)
    lengths = {print_.partition(".")[0] for print_ in known.fingerprints}
    assert len(lengths) < 25
    later = Redactor("salt", known.fingerprints)
    assert {later.mask_known(f"({secret})") for secret in secrets[::40]} == {f"({MASK})"}
