"""Remake docs/viewer.png from the demo's chats: python -m benchmarks.screenshot

It needs `chromium` on PATH.
"""

import json
import shutil
import subprocess
import sys
from importlib.resources import files
from pathlib import Path

from playwright.sync_api import sync_playwright

from benchmarks.rig import machine_with_project
from gitmem.cli.demo import with_ids

PICTURE = Path(__file__).parents[1] / "docs" / "viewer.png"
MOST_BYTES = 200_000
OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
]


def main() -> None:
    chromium = shutil.which("chromium") or sys.exit("There is no chromium on PATH.")
    with machine_with_project() as (machine, shop), sync_playwright() as playwright:
        for scene in json.loads((files("gitmem.demo") / "chats.json").read_bytes()):
            editor = machine.chat(shop)
            for turn in scene["turns"]:
                editor.turn(turn["user"], with_ids(turn["reply"], machine, shop), turn.get("steps"))
            machine.settle()
        command = [sys.executable, "-m", "gitmem", "ui", "--no-open"]
        with subprocess.Popen(command, cwd=shop, env=machine.environment, stdout=subprocess.PIPE) as viewer:
            try:
                assert viewer.stdout
                browser = playwright.chromium.launch(executable_path=chromium, args=OFFLINE)
                page = browser.new_page(viewport={"width": 1120, "height": 880}, device_scale_factor=1.25)
                page.goto(viewer.stdout.readline().decode().strip())
                # The demo's last chat teaches a mistake.
                page.locator(".memory", has_text="skip the tests").get_by_role(
                    "button", name="Forget"
                ).click()
                page.wait_for_selector(".toast")
                page.mouse.move(0, 0)
                picture = page.screenshot()
            finally:
                viewer.terminate()
    if len(picture) > MOST_BYTES:
        sys.exit(f"The picture has {len(picture):,} bytes, which is more than {MOST_BYTES:,}.")
    PICTURE.write_bytes(picture)
    print(f"{PICTURE.name}: {len(picture):,} bytes")


if __name__ == "__main__":
    main()
