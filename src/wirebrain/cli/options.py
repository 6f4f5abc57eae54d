"""The library's list of options as the flags of commands."""

import functools
import inspect
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Annotated, Any

import typer

from wirebrain.errors import OptionError
from wirebrain.model.options import Option, Type, flags_of


def _numbers(text: str) -> list[int]:
    return [int(part) for part in text.lower().replace("x", " ").replace(",", " ").split()]


def _size(text: str) -> tuple[int, int]:
    sides = _numbers(text)
    width, height = sides * 2 if len(sides) == 1 else sides
    return height, width


def _assignment(text: str) -> tuple[str, str]:
    name, value = text.rsplit("=", 1)
    return name.strip(), value.strip()


def _class_weights(text: str) -> str | dict[str, float]:
    if text == "balanced":
        return text
    return {name: float(value) for name, value in map(_assignment, text.split(","))}


# What Typer takes and, if that is not yet the value, how to parse it, with an example.
_TYPES: dict[Type, Any] = {
    Type.WHOLE: int,
    Type.REAL: float,
    Type.FLAG: bool,
    Type.PATH: Path,
    Type.COLUMNS: list[str],
    Type.COLUMN_KINDS: list[str],
}
_PARSERS: dict[Type, tuple[Callable[[Any], Any], str]] = {
    Type.SIZES: (lambda text: [size for size in _numbers(text) if size], "128,64"),
    Type.PICTURE_SIZE: (_size, "64x48"),
    Type.COLUMN_KINDS: (lambda texts: dict(map(_assignment, texts)), "zip=category"),
    Type.CLASS_WEIGHTS: (_class_weights, "balanced, or yes=5,no=1"),
}


def _parameter(option: Option) -> inspect.Parameter:
    flag = typer.Option(flags_of(option.name), metavar=option.placeholder or None, help=option.help)
    annotation = Annotated[_TYPES.get(option.type, str) | None, flag]  # type: ignore[valid-type]
    return inspect.Parameter(
        option.name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation
    )


def _value(option: Option, given: Any) -> Any:
    parse, example = _PARSERS.get(option.type, (lambda value: value, ""))
    try:
        value = parse(given)
    except ValueError:
        shown = given if isinstance(given, str) else " ".join(given)
        raise OptionError(
            f'{flags_of(option.name)} cannot be "{shown}". Write it like {example}.'
        ) from None
    return option.checked(value)


def takes(options: Mapping[str, Option]) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Give a command a flag for each of these. Those that were used arrive in its `**options`."""

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        @functools.wraps(command)
        def run(**given: Any) -> None:
            for name in given.keys() & options.keys():
                if (value := given.pop(name)) not in (None, []):
                    given[name] = _value(options[name], value)
            command(**given)

        *own, _ = inspect.signature(command).parameters.values()
        flags = [_parameter(each) for each in options.values() if each.help]
        vars(run)["__signature__"] = inspect.Signature([*own, *flags])
        run.__annotations__ = {each.name: each.annotation for each in [*own, *flags]}
        return run

    return decorate
