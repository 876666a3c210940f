"""A Linux network namespace that has only loopback, so that a program in it can reach only the stand-in model."""

import os
import shutil
import socket
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import dataclass

from tests.real_editors.programs import Unavailable

# Runs inside the namespace, and keeps it alive until its channel closes. A socket stays in the namespace where it
# was made, so the test process can serve the one that this hands out.
_HOLDER = """
import fcntl, socket, struct
SIOCSIFFLAGS, IFF_UP = 0x8914, 1
fcntl.ioctl(socket.socket(), SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))
channel, listener = socket.socket(fileno=0), socket.create_server(("127.0.0.1", 0))
socket.send_fds(channel, [b"."], [listener.fileno()])
channel.recv(1)
"""


@dataclass
class Namespace:
    enter: list[str]  # the words to put before a command, to run it inside
    listener: socket.socket  # listens on the namespace's loopback


@contextmanager
def loopback_only():
    if sys.platform != "linux" or not (shutil.which("unshare") and shutil.which("nsenter")):
        raise Unavailable("isolating them needs Linux, with unshare and nsenter from util-linux")
    failures = []
    # Making a network namespace takes privileges. Without them, a user namespace grants them.
    for create, join in (([], []), (["--map-root-user"], ["--user", "--preserve-credentials"])):
        ours, theirs = socket.socketpair()
        command = ["unshare", "--net", *create, sys.executable, "-I", "-c", _HOLDER]
        with subprocess.Popen(command, stdin=theirs, stderr=subprocess.PIPE, text=True) as holder, ours:
            theirs.close()
            if descriptors := socket.recv_fds(ours, 1, 1)[1]:
                assert os.readlink(f"/proc/{holder.pid}/ns/net") != os.readlink("/proc/self/ns/net")
                with socket.socket(fileno=descriptors[0]) as listener:
                    yield Namespace(
                        [shutil.which("nsenter"), f"--target={holder.pid}", "--net", *join], listener
                    )
                return
            failures.append(holder.stderr.read().strip())
    raise Unavailable(f"no network namespace can be made ({failures[-1]})")
