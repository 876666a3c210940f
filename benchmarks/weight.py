"""Prints the installed size with the embedding model, and the MCP server's memory after a search.

usage: python -m benchmarks.weight CHATS_FOLDER

The size is that of a new environment, so this needs the network. Linux and macOS only.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import anyio
import psutil
from mcp import Client, StdioServerParameters

from benchmarks.rig import machine_with_project, wait_for_workers
from gitmem.search.embedding_files import FOLDER_VARIABLE
from install import CHECKOUT, install_gitmem, make_environment, program

QUERY = "why did the deploy to staging fail"


def megabytes_on_disk(folder: Path) -> float:
    return sum(path.lstat().st_blocks for path in folder.rglob("*")) * 512 / 2**20


def install_with_pip(environment: Path) -> None:
    """pip compiles every module of every package, which install.py does not."""
    subprocess.run([sys.executable, "-m", "venv", environment], check=True)
    subprocess.run([program(environment, "python"), "-m", "pip", "install", "--quiet", CHECKOUT], check=True)


def download_model(environment: Path, model: Path) -> None:
    download = [program(environment, "gitmem"), "embeddings", "download"]
    subprocess.run(download, env=os.environ | {FOLDER_VARIABLE: str(model)}, check=True, capture_output=True)


async def server_megabytes(python: Path, environment: dict[str, str], project: Path) -> float:
    server = StdioServerParameters(command=str(python), args=["-P", "-m", "gitmem", "mcp"], env=environment)
    async with Client(server) as client:
        found = await client.call_tool("memory_search", {"query": QUERY, "project": str(project)})
        if found.is_error or "staging" not in json.dumps(found.model_dump(mode="json")):
            raise RuntimeError(f"The search failed: {found.content}")
        (process,) = (child for child in psutil.Process().children() if "mcp" in child.cmdline())
        return process.memory_info().rss / 2**20


def main(chats: Path) -> None:
    with tempfile.TemporaryDirectory(prefix="gitmem-weight-") as scratch:
        environment, model = Path(scratch, "environment"), Path(scratch, "model")
        make_environment(environment)
        install_gitmem(environment)
        download_model(environment, model)
        with machine_with_project() as (machine, project):
            machine.environment[FOLDER_VARIABLE] = str(Path(scratch, "no model"))
            machine.gitmem("import", *sorted(chats.glob("*.jsonl")), "--project", project).check_returncode()
            wait_for_workers(machine)
            # The first server also compiles modules, and the second embeds every item, which is the worst case.
            runs = {"no model": "no model", "embedding every item": model, "usually": model}
            for label, folder in runs.items():
                variables = machine.environment | {FOLDER_VARIABLE: str(Path(scratch, folder))}
                used = anyio.run(server_megabytes, program(environment, "python"), variables, project)
                print(f"MCP server after a search, {label}: {used:.0f} MB")
        install_with_pip(Path(scratch, "by pip"))
        files = megabytes_on_disk(model)
        for label, folder in (
            ("install.py, after those searches", environment),
            ("pip", Path(scratch, "by pip")),
        ):
            print(
                f"Installed by {label}: {megabytes_on_disk(folder) + files:.0f} MB, {files:.0f} of them the model"
            )


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
