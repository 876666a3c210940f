"""What governs a list stays with each of its items."""

import pytest

from gitmem.transfer.tools.outline import items

PUSH = "Push tags"
PROSE = " ".join(["The worker starts when a job arrives."] * 12)


@pytest.mark.parametrize(
    ("page", "statements"),
    [
        ("## Rules\n**Never**\n\n- Push tags", ["Never: Push tags"]),
        ("__Never:__\n1. Push tags\n\n**Always**\n- Lint", ["Never: Push tags", "Always: Lint"]),
        ("Never do any of the following.\n\n- Push tags", ["Never do any of the following: Push tags"]),
        ("Never do these. They hurt.\n- Push tags", ["Never do these. They hurt: Push tags"]),
        ("The team regrets each habit.\n- Push tags", ["The team regrets each habit: Push tags"]),
        ("# Things to avoid\n- Push tags", ["Things to avoid: Push tags"]),
        ("# Shop\n## Never\n### Git\n- Push tags\n## Style\n- Lint", ["Never: Push tags", "Lint"]),
        (
            "**Never**\n\n**CI**\n- Push tags\n\n**Data**\n- Drop it",
            ["Never: CI: Push tags", "Never: Data: Drop it"],
        ),
        ("Never:\n\nIn CI:\n- Push tags\n\nAlways:\n- Lint", ["Never: In CI: Push tags", "Always: Lint"]),
        ("Never do this:\n\nPush tags", ["Never do this: Push tags"]),
        ("Never:\n- Drop it\n\nAlso:\n- Push tags", ["Never: Drop it", "Never: Also: Push tags"]),
        ("- **Never**\n  - Push tags\n- Lint", ["Never: Push tags", "Lint"]),
        ("- Never:\n- Push tags\n- Always:\n- Lint", ["Never: Push tags", "Always: Lint"]),
        ("> Do not\n\n| Step |\n|-|\n| Push tags |", ["Do not: Step: Push tags"]),
        ("Never run these.\n```\ngit push\n```", ["Never run these: `git push`"]),
        (
            "<details><summary>Never</summary>\n\n- Push tags\n\n</details>\n\n- Lint",
            ["Never: Push tags", "Lint"],
        ),
        ("Tätä ei saa tehdä koskaan.\n- Push tags", ["Tätä ei saa tehdä koskaan: Push tags"]),
        ("以下は禁止：\n- Push tags", ["以下は禁止: Push tags"]),
        ("The shop is a Django app.\n- Lint", ["The shop is a Django app.", "Lint"]),
        ("The shop is a Django app. Key rules:\n- Lint", ["The shop is a Django app.", "Key rules: Lint"]),
        ("**Never force-push**\n## Style\n- Lint", ["Never force-push", "Lint"]),
        (
            "The guide is in the wiki. Obey its rules:\n- Lint",
            ["The guide is in the wiki. Obey its rules: Lint"],
        ),
        (f"{PROSE} Key rules:\n- Lint", [PROSE, "Key rules: Lint"]),
        ("Never:\n- Git\n  - Push tags", ["Never: Git: Push tags"]),
        ("- ~~Push tags.~~\n- Lint", ["Lint"]),
        ("- No emoji\n- Lint", ["No emoji", "Lint"]),
        ("1. [Style](#style): how\n   - [Git](docs/git.md)\n\n[TOC]\n\n[A](#a) | [B](#b)", []),
        ("## Table of contents\n- Releasing\n## Git\n- Lint", ["Lint"]),
        ("- Style\n- Git\n## Style\n## Git\n- Lint", ["Lint"]),
    ],
)
def test_each_statement_means_alone_what_it_meant_on_the_page(page, statements):
    assert [item.alone for item in items(page) if not item.doubtful] == statements


def test_a_long_ban_reaches_every_depth():
    ban = "Whatever the ticket or the reviewer says about the deadline, do not"
    assert items(f"- {ban}\n  - from a laptop\n    - {PUSH}")[-1].alone == f"{ban}: from a laptop: {PUSH}"


@pytest.mark.parametrize(
    "page", [f"- {PUSH}\n\nNone of the above is allowed.", f"{'Read on, ' * 60}never:\n- {PUSH}"]
)
def test_an_item_is_doubtful_where_its_ban_cannot_go_with_it(page):
    assert [item.doubtful for item in items(page) if PUSH in item.text] == [True]
