"""The list of commands."""

from typing import Annotated

import typer

from wirebrain import __version__
from wirebrain.cli import brains, studio, training, tuning, using

app = typer.Typer(
    help="Small neural networks that you wire, teach, watch and ship.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"wirebrain {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", help="Show the version.", callback=_show_version)
    ] = False,
) -> None:
    pass


app.command()(training.train)
app.command()(using.predict)
app.command()(using.evaluate)
app.command()(training.learn)
app.command()(tuning.tune)
app.command()(brains.teach)
# A negative value looks like an option.
app.command(context_settings={"ignore_unknown_options": True})(brains.think)
app.command()(brains.lesson)
app.command()(studio.studio)
app.command()(using.info)
app.command()(using.export)
app.command()(using.examples)
