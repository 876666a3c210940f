import os
import re
import signal
import socket
import subprocess
import sys
import time

import httpx2
import pytest


@pytest.mark.skipif(os.name == "nt", reason="Ctrl-C is sent as a POSIX signal")
def test_it_prints_its_url_opens_a_browser_and_ends_on_ctrl_c_with_a_client_listening(rig, tmp_path):
    browser, opened = tmp_path / "browser", tmp_path / "opened"
    browser.write_text(f'#!/bin/sh\necho "$1" > "{opened}.new" && mv "{opened}.new" "{opened}"\n')
    browser.chmod(0o700)
    viewer = subprocess.Popen(
        [sys.executable, "-m", "gitmem", "ui", "--port", "0"],
        cwd=rig.cwd,
        env=rig.environment | {"BROWSER": str(browser)},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a background job ignores it
    )
    try:
        address, token = re.fullmatch(
            r"(http://127\.0\.0\.1:\d+)/\?token=(\S{32})\n", viewer.stdout.readline()
        ).groups()
        deadline = time.monotonic() + 60
        while not opened.exists() and time.monotonic() < deadline:
            time.sleep(0.02)
        ticket = opened.read_text().strip()
        with httpx2.Client(trust_env=False, follow_redirects=True, timeout=60) as client:
            assert token not in ticket and "shop" in client.get(ticket).text
            assert client.get(ticket).status_code == 403
            with client.stream("GET", f"{address}/events?token={token}") as stream:
                viewer.send_signal(signal.SIGINT)
                stream.read()  # it raises if the stream was cut off and not ended
        out, errors = viewer.communicate(timeout=60)
    finally:
        viewer.kill()
    assert (viewer.returncode, out, errors) == (130, "", "Press Ctrl-C to stop.\n")
    assert token.encode() not in rig.every_byte()


def test_a_port_in_use_and_a_bad_host_are_explained(rig):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert f"Port {port} is in use" in rig.fails("ui", "--no-open", "--port", str(port))
    assert "--host is empty" in rig.fails("ui", "--no-open", "--host", "")
