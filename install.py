"""Installs gitmem from this checkout into an environment of its own, then runs `gitmem init`.

usage: python3 install.py [options for gitmem init, such as --remote URL]

Run it again to upgrade.
"""

# An old Python has to get as far as the version check.
from __future__ import annotations

import os
import shutil
import subprocess
import sys
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parent
OLDEST_PYTHON = (3, 11)
WINDOWS = os.name == "nt"


def require_tools() -> None:
    if sys.version_info < OLDEST_PYTHON:
        found = sys.version.split()[0]
        sys.exit(f"gitmem needs Python 3.11 or newer, and this is {found}. Run this with a newer one.")
    if not shutil.which("git"):
        sys.exit("git is not on PATH. Install git, then try again.")


def data_folder() -> Path:
    if WINDOWS:
        return Path(os.environ.get("LOCALAPPDATA") or Path.home() / "AppData" / "Local")
    if sys.platform == "darwin":
        return Path.home() / "Library" / "Application Support"
    chosen = Path(os.environ.get("XDG_DATA_HOME", ""))
    return chosen if chosen.is_absolute() else Path.home() / ".local" / "share"


def program(environment: Path, name: str) -> Path:
    return environment / "Scripts" / f"{name}.exe" if WINDOWS else environment / "bin" / name


def works(*command: str | Path) -> bool:
    try:
        return subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True).returncode == 0
    except OSError:
        return False


def make_environment(environment: Path) -> None:
    """Keeps one that works. One whose Python has been removed or is too old is made anew."""
    recent = f"import sys; sys.exit(sys.version_info < {OLDEST_PYTHON})"
    if works(program(environment, "python"), "-c", recent):
        return
    clear = ["--clear"] if (environment / "pyvenv.cfg").exists() else []
    if subprocess.run([sys.executable, "-m", "venv", "--without-pip", *clear, environment]).returncode:
        sys.exit(f"Could not make an environment in {environment}. Fix the error above, then try again.")


def installer(environment: Path) -> list[str | Path]:
    """A `pip install` for the environment. Debian ships Python without ensurepip, and uv leaves pip out."""
    python = program(environment, "python")
    # The newest release of a package may have no wheel for this machine, and building it needs a compiler.
    options = ["install", "--disable-pip-version-check", "--prefer-binary"]
    own: list[str | Path] = [python, "-I", "-m", "pip"]
    if works(*own, "--version") or works(python, "-I", "-m", "ensurepip"):
        return [*own, *options]
    outside: list[str | Path] = [sys.executable, "-m", "pip", "--python", python]
    if works(*outside, "--version"):
        return [*outside, *options]
    if uv := shutil.which("uv"):
        # Left to itself, uv would keep the build of an earlier checkout with the same version.
        return [uv, "pip", "install", "--python", python, "--reinstall-package", "gitmem-cli"]
    sys.exit(
        "This Python has neither ensurepip nor pip. "
        "On Debian or Ubuntu, run `sudo apt install python3-venv`, then try again."
    )


def install_packages(environment: Path, *arguments: str | Path) -> None:
    if subprocess.run([*installer(environment), "--quiet", *arguments]).returncode:
        sys.exit(f"Could not install into {environment}. Fix the error above, then try again.")


def install_gitmem(environment: Path) -> None:
    """Compiles only the modules that gitmem loads. Bytecode for all the rest would take another 30 MB."""
    install_packages(environment, "--no-compile", CHECKOUT)
    warm_up = (
        "import compileall, gitmem; compileall.compile_dir(gitmem.__path__[0], quiet=2); "
        "import gitmem.cli.main, gitmem.mcp.server, gitmem.search.ranking"
    )
    python = program(environment, "python")
    works(python, "-I", "-c", warm_up)
    # Python 3.11 adds setuptools, which is not needed and slows each start of the worker.
    works(python, "-I", "-m", "pip", "uninstall", "--yes", "setuptools")


def is_ours(link: Path, command: Path) -> bool:
    if WINDOWS:
        # pip's launcher holds the path of its environment.
        return link.is_file() and os.fsencode(command.parent) in link.read_bytes()
    return os.path.realpath(link) == os.path.realpath(command)


def link_command(command: Path, folder: Path) -> str:
    """Puts the command in `folder` if it can. Returns what the user should know."""
    link = folder / command.name
    if os.path.lexists(link) and not is_ours(link, command):
        return f"{link} is another program, so it was left alone. Run gitmem as {command}"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        if WINDOWS:  # Symlinks take a privilege there.
            shutil.copyfile(command, link)
        elif not link.is_symlink():
            link.symlink_to(command)
    except OSError as error:
        return f"Could not write {link} ({error.strerror}). Run gitmem as {command}"
    found = shutil.which("gitmem")
    if found is None:
        return f"The command is {link}, but {folder} is not on PATH. Add it to run `gitmem` by name."
    if not is_ours(Path(found), command):
        return f"The command is {link}, but `gitmem` runs {found}. Put {folder} first on PATH."
    return f"The command is {link}."


def main(options: list[str]) -> int:
    if "-h" in options or "--help" in options:
        print(__doc__)
        return 0
    require_tools()
    environment = data_folder() / "gitmem" / "venv"
    print(f"Installing gitmem into {environment} ...", flush=True)
    make_environment(environment)
    install_gitmem(environment)
    command = program(environment, "gitmem")
    print(link_command(command, Path.home() / ".local" / "bin"), flush=True)
    return subprocess.run([command, "init", *options]).returncode


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]))
    except KeyboardInterrupt:
        sys.exit(130)
