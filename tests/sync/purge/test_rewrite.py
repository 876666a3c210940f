"""Machines agree after a purge only if every release rewrites a history into the very same commits."""

import subprocess

from gitmem.model import Memory, Source
from gitmem.store import records
from gitmem.store.erasures import Erasure
from gitmem.store.repo import Repo
from gitmem.sync.purge import locate
from gitmem.sync.purge.rewrite import rewrite
from gitmem.sync.purge.versions import versions

SAID = "2026-01-02T03:04:05.000Z"


def memory(name, text, **fields):
    sources = [Source(name, said=SAID, quote=text)]
    return records.render(Memory(name, "fact", text, sources=sources, **fields))


HISTORY = [
    {b"facts/2026-01/utc-aaaaaaaaaaaa.md": memory("a" * 12, "Dates are UTC."), b"facts.txt": b"Sorts first."},
    {
        b"facts/2026-02/bird-bbbbbbbbbbbb.md": memory("b" * 12, "An albatross.", supersedes=["a" * 12]),
        b"odd/caf\xe9/only.txt": b"An albatross again.",
        b"odd/.GIT/notes.txt": b"And an albatross.",
        b"odd/.GIT/run.sh": b"Stays.",
    },
    {b"facts/2026-03/tabs-cccccccccccc.md": memory("c" * 12, "Makefiles have tabs.")},
]


def test_a_known_history_is_rewritten_into_known_commits(tmp_path):
    repo, script = Repo.create(tmp_path / "memory.git"), b""
    for files in HISTORY:
        script += b"commit refs/heads/main\ncommitter gitmem <gitmem@localhost> 1767323045 +0000\n"
        script += b"data <<END\nLearn\n\nAction: distill\nEND\n"
        for path, content in files.items():
            mode = b"755" if path.endswith(b".sh") else b"644"
            script += b"M %s inline %s\ndata %d\n%s\n" % (mode, path, len(content), content)
    subprocess.run(["git", "-C", repo.path, "fast-import", "--quiet"], input=script, check=True)
    head = repo.head("main")
    history = versions(repo, [head])
    erasure = locate.find(repo, history, Erasure(), {"albatross"}).erasure
    rewritten = rewrite(repo, history, erasure)[head]
    assert rewritten == "79505a261fcfe22c5d9d3c9a9099acde1d0bb5c7"
    assert not locate.find(repo, versions(repo, [rewritten]), Erasure(), {"albatross"}).erasure
