"""Asks the fork server for a process. It uses the standard library alone, so that it starts quickly.

As a program, it stands in for Python when a hook starts its worker, or a client the MCP server:
fork_client.py ADDRESS [Python's arguments]
"""

import json
import os
import socket
import sys


def is_worker(command):
    return list(command[-3:-1]) == ["-m", "gitmem.worker"]


def request(address, argv, environment, cwd, streams):
    """Asks for a fork. Once it has started, returns the file from which its exit code can be read."""
    with socket.socket(socket.AF_UNIX) as connection:
        connection.connect(address)
        socket.send_fds(connection, [b"\0"], streams)
        connection.sendall(json.dumps([argv, dict(environment), str(cwd)]).encode() + b"\n")
        answer = connection.makefile()
    assert answer.readline() == "started\n", f"{argv} could not be started in {cwd}."
    return answer


if __name__ == "__main__":
    address, *arguments = sys.argv[1:]
    if is_worker(arguments):
        request(address, arguments[-2:], os.environ, arguments[-1], [0, 1, 2]).close()
    elif arguments[-3:] == ["-m", "gitmem", "mcp"]:
        sys.exit(int(request(address, arguments[-2:], os.environ, os.getcwd(), [0, 1, 2]).readline() or 1))
    else:
        os.execv(sys.executable, [sys.executable, *arguments])
