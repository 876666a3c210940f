import check
from tests.checkouts import put


def test_packages_are_installed_again_only_when_their_list_changes(tmp_path, monkeypatch):
    installs = []
    monkeypatch.setattr(check, "install_packages", lambda *arguments: installs.append(arguments))
    put(tmp_path / "pyproject.toml", "")
    for lock, expected in [("a", 2), ("a", 2), ("b", 4)]:
        put(tmp_path / "requirements.lock", lock)
        check.prepare(tmp_path)
        assert len(installs) == expected
