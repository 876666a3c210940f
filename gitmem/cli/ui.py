"""The command `ui`, which starts the viewer."""

from typing import Annotated

import typer

from gitmem import health
from gitmem.cli.common import ProjectOption, open_app
from gitmem.cli.output import say, warn


def ui(
    port: Annotated[
        int | None, typer.Option(min=0, max=65535, metavar="N", help="By default 7463, or else a free one.")
    ] = None,
    no_open: Annotated[bool, typer.Option("--no-open", help="Print the URL, and open no browser.")] = False,
    host: Annotated[str, typer.Option(metavar="ADDRESS", help="The address to listen on.")] = "127.0.0.1",
    project: ProjectOption = None,
) -> None:
    """Check and correct memory in a browser. It runs until you press Ctrl-C.

    Example: gitmem ui --port 8080 --no-open
    """
    from gitmem.viewer.server import Viewer

    app = open_app()
    health.start_log(app.home)
    viewer = Viewer(app.home, app.find_project(project), host, port)
    say(viewer.url)
    if not viewer.is_private:
        warn(
            "Other machines can reach this address, unencrypted. Whoever sees the URL can read and change memory."
        )
    warn("Press Ctrl-C to stop.")
    if not no_open:
        viewer.open_browser()
    viewer.serve_until_stopped()
