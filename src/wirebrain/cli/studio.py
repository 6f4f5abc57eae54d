"""The command that starts the studio."""

from pathlib import Path
from typing import Annotated

import typer

from wirebrain.model.options import OPTIONS

_PRETRAINED = OPTIONS["pretrained"]


def studio(
    model: Annotated[
        Path | None, typer.Argument(metavar="[MODEL]", help="A brain or model to open.")
    ] = None,
    port: Annotated[
        int | None, typer.Option(metavar="N", min=0, max=65535, help="By default, a free one.")
    ] = None,
    no_browser: Annotated[
        bool, typer.Option("--no-browser", help="Only print the address.")
    ] = False,
    pretrained: Annotated[
        str | None, typer.Option(metavar=_PRETRAINED.placeholder, help=_PRETRAINED.help)
    ] = None,
) -> None:
    """Wire, teach, draw and watch in the browser."""
    opened = None
    if model is not None:
        from wirebrain.formats import load

        opened = load(model), model.name
    from wirebrain.studio import launch
    from wirebrain.studio.server import serve

    launch.pretrained = pretrained
    serve(opened, port, browser=not no_browser)
