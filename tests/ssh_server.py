"""A real sshd on loopback, with its own keys, settings and port."""

import os
import shlex
import shutil
import socket
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

import pytest


def new_key(path):
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", path], check=True)
    return path.with_suffix(".pub").read_text()


@contextmanager
def serving_ssh(repository, folder):
    """Starts sshd and yields how to reach it.

    `command` is an ssh that reads none of the user's files. A file at `hanging` makes every login hang.
    """
    sshd = shutil.which("sshd", path=os.pathsep.join([os.environ["PATH"], "/usr/sbin", "/usr/local/sbin"]))
    if os.name == "nt" or not sshd or not shutil.which("ssh"):
        pytest.skip("needs OpenSSH's sshd and ssh on Linux or macOS (Debian: openssh-server)")
    import pwd

    if os.getuid() == 0:
        Path("/run/sshd").mkdir(exist_ok=True)  # sshd will not start as root without it
    folder.mkdir()
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    server = SimpleNamespace(
        url=f"ssh://{pwd.getpwuid(os.getuid()).pw_name}@127.0.0.1:{port}{repository}",
        command=f"ssh -F {shlex.quote(str(folder / 'ssh_config'))}",
        authorized=folder / "authorized",
        known_hosts=folder / "known_hosts",
        hanging=folder / "hanging",
    )
    server.known_hosts.write_text(f"[127.0.0.1]:{port} {new_key(folder / 'host')}")
    server.authorized.write_text(new_key(folder / "user"))
    (folder / "ssh_config").write_text(
        f'IdentityFile "{folder}/user"\nIdentitiesOnly yes\nIdentityAgent none\n'
        f'UserKnownHostsFile "{server.known_hosts}"\nGlobalKnownHostsFile /dev/null\n'
    )
    (folder / "serve").write_text(
        f'if [ -e "{server.hanging}" ]; then exec cat 3>&1 >/dev/null; fi\n'
        f'PATH={shlex.quote(os.environ["PATH"])} exec git shell -c "$SSH_ORIGINAL_COMMAND"\n'
    )
    (folder / "sshd_config").write_text(
        f'ListenAddress 127.0.0.1:{port}\nHostKey "{folder}/host"\nAuthorizedKeysFile "{server.authorized}"\n'
        "PidFile none\nStrictModes no\nUsePAM no\nPasswordAuthentication no\nKbdInteractiveAuthentication no\n"
        f'PermitUserRC no\nSetEnv "HOME={folder}"\nForceCommand sh "{folder}/serve"\n'
    )
    log = folder / "log"
    log.touch()
    process = subprocess.Popen([sshd, "-D", "-f", folder / "sshd_config", "-E", log])
    try:
        deadline = time.monotonic() + 30
        while "Server listening" not in log.read_text():
            assert process.poll() is None and time.monotonic() < deadline, log.read_text()
            time.sleep(0.02)
        yield server
    finally:
        process.terminate()
        process.wait()
