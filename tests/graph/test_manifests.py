import pytest

from gitmem.graph import manifests

MANIFESTS = {
    "pyproject.toml": (
        '[project]\ndependencies = ["rq>=1", "uvicorn[standard]"]\n[dependency-groups]\n'
        'dev = ["ruff", {include-group = "x"}]\n[tool.poetry.dependencies]\npython = "^3"\nrich = "*"\n',
        ["rich", "rq", "ruff", "uvicorn"],
    ),
    "Requirements-dev.txt": (
        "# tools\n\n-r base.txt\nflask==3 # web\nhttps://example.com/a.whl\nown @ git+https://example.com/x\n",
        ["flask", "own"],
    ),
    "requirements/base.txt": ("click==8\n    # via flask\nflask==3\n    # via -r base.in\n", ["flask"]),
    "setup.cfg": ("[options]\ninstall_requires =\n  attrs>=2\n  six\n", ["attrs", "six"]),
    "Pipfile": ('[packages]\nrq = "*"\n', ["rq"]),
    "web/package.json": (
        '{"dependencies": {"@acme/ui": "1"},\n"devDependencies": {"vite": "5", "@types/node": "1"}}',
        ["@acme/ui", "vite"],
    ),
    "composer.json": ('{"require": {"php": "8", "acme/log": "1"}}', ["acme/log"]),
    "Cargo.toml": (
        '[dependencies]\nserde = "1"\n[target."cfg(unix)".dependencies]\nnix = "1"\n',
        ["nix", "serde"],
    ),
    "go.mod": (
        "module a\nrequire a.io/one v1\nrequire (\n\ta.io/two v2 // why\n\ta.io/far v1 // indirect\n)\n"
        "exclude (\n\ta.io/bad v1\n)\n",
        ["a.io/one", "a.io/two"],
    ),
    "pom.xml": (
        '<?xml version="1.0" encoding="UTF-8"?>\n<project xmlns="urn:pom"><artifactId>own</artifactId>'
        "<dependencies><dependency><artifactId>guava</artifactId></dependency></dependencies></project>",
        ["guava"],
    ),
    "build.gradle.kts": (
        'implementation("a.b:okhttp:4")\n// api("a.b:old:1")\n/*\napi("a.b:older:1")\n*/\n'
        "testImplementation group: 'a', name: 'junit'\nimplementation(project(\":core\"))\n",
        ["junit", "okhttp"],
    ),
    "gradle/libs.versions.toml": (
        '[libraries]\na = { module = "g:ktor" }\nb = "g:koin:1"\n',
        ["koin", "ktor"],
    ),
    "Gemfile": ("gem 'rails'\n# gem 'old'\n", ["rails"]),
    "App/App.csproj": (
        '<PackageReference Include="Dapper" /><!-- <PackageReference Include="Old" /> -->',
        ["Dapper"],
    ),
}


def write(top, path, data):
    (top / path).parent.mkdir(parents=True, exist_ok=True)
    (top / path).write_bytes(data)


@pytest.mark.parametrize(("encoding", "ending"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")])
def test_every_kind_reads_alike_however_it_was_saved(rig, tmp_path, encoding, ending):
    for top in (rig.cwd, tmp_path):  # in git and outside it
        for path, (text, _) in MANIFESTS.items():
            write(top, path, text.replace("\n", ending).encode(encoding))
        assert manifests.read(top) == ({path: names for path, (_, names) in MANIFESTS.items()}, [])


def test_what_cannot_be_read_is_named_and_the_rest_is_read(rig):
    write(rig.cwd, "package.json", b"{")
    write(rig.cwd, "deep/package.json", b"[" * 100_000)
    write(rig.cwd, "pyproject.toml", b"tool = 3")
    write(rig.cwd, "pom.xml", b'<!DOCTYPE a [<!ENTITY b "c">]><a/>')
    write(rig.cwd, "requirements.txt", b"a\n" * manifests.LARGEST_MANIFEST)
    write(rig.cwd, "Gemfile", b"gem 'rails'")
    libraries, problems = manifests.read(rig.cwd)
    assert libraries == {"Gemfile": ["rails"]}
    assert len(problems) == 5 and any(
        "requirements.txt was not read: it is larger" in each for each in problems
    )


def test_only_the_projects_own_manifests_count(rig, monkeypatch):
    write(rig.cwd, ".gitignore", b"out/\n")
    for folder in ("out", "node_modules/a", "tests/fixtures", "a", "b/c"):
        write(rig.cwd, f"{folder}/Gemfile", b"gem 'rails'")
    assert list(manifests.read(rig.cwd)[0]) == ["a/Gemfile", "b/c/Gemfile"]
    monkeypatch.setattr(manifests, "MOST_MANIFESTS", 1)
    libraries, (problem,) = manifests.read(rig.cwd)
    assert list(libraries) == ["a/Gemfile"] and "Of 2 manifests" in problem
