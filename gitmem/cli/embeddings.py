"""The command `embeddings`, which gets the model that lets search and recall go by meaning."""

from pathlib import Path
from typing import Annotated

import typer

from gitmem.app import update
from gitmem.cli.common import open_app
from gitmem.cli.output import say, warn
from gitmem.errors import GitmemError
from gitmem.home import Home
from gitmem.search import embedding_download, embedding_files


def embeddings(
    action: Annotated[str | None, typer.Argument(metavar="[download]")] = None,
    source: Annotated[
        Path | None,
        typer.Option("--from", metavar="PATH", help="With download, copy it from this wheel or folder."),
    ] = None,
) -> None:
    """Download the model (19 MB) that lets search and recall go by meaning, or show whether it is here.

    It runs on this machine, and none of your text is sent anywhere. Example: gitmem embeddings download
    """
    if (action or source) and (action or "").lower() != "download":
        raise GitmemError("The only action is `gitmem embeddings download`, with or without --from PATH.")
    folder = embedding_files.find_folder()
    is_sound = folder is not None and embedding_files.is_intact(folder)
    if source:
        folder = embedding_download.copy_from(source.expanduser())
    elif action and not is_sound:
        say(f"Downloading {embedding_download.RELEASE}, which holds the WordLlama model (MIT licence).")
        folder = embedding_download.download()
    elif not is_sound:
        return say(embedding_files.damaged(folder) if folder else embedding_files.HINT)
    if action and Home.from_environment().repository.exists():
        update.refresh(open_app())  # so that the very next prompt is matched by meaning
    return say(f"Search and recall go by meaning too. The model is in {folder}.")


def offer_download(may_ask: bool) -> None:
    """Download the model if the user says yes, and else tell how to get it later."""
    question = "Download a small model (19 MB), so that search and recall go by meaning too? It runs on this machine."
    try:
        if may_ask and typer.confirm(question):
            return embeddings("download")
    except typer.Abort:
        pass
    except GitmemError as failure:
        warn(str(failure))
    return say(embedding_files.HINT)
