"""Errors and notices that name an option, which each front end words in its own way."""

import warnings
from collections.abc import Callable
from typing import NamedTuple, Self

from wirebrain.errors import WirebrainWarning


class Mention(NamedTuple):
    """An option by its Python keyword, perhaps with the value that is meant."""

    name: str
    value: object = None

    def __str__(self) -> str:
        return f"{self.name}={'' if self.value is None else repr(self.value)}"


class Message(str):
    """Text, as Python words it, that knows its `parts`. Join with +: an f-string forgets them."""

    parts: tuple[str | Mention, ...]

    def __new__(cls, *parts: str | Mention) -> Self:
        message = super().__new__(cls, "".join(map(str, parts)))
        message.parts = tuple(each for part in parts for each in getattr(part, "parts", [part]))
        return message

    def __add__(self, other: str) -> "Message":
        return Message(self, other)

    def __radd__(self, other: str) -> "Message":
        return Message(other, self)


def option(name: str, value: object = None) -> Message:
    return Message(Mention(name, value))


def message_of(error: BaseException) -> str:
    return error.args[0] if error.args and isinstance(error.args[0], str) else str(error)


def worded(text: str, word: Callable[[Mention], str]) -> str:
    return "".join(
        word(part) if isinstance(part, Mention) else part for part in Message(text).parts
    )


def options_in(text: str) -> set[str]:
    return {part.name for part in Message(text).parts if isinstance(part, Mention)}


Notify = Callable[[str], object]
# It hears the title of a slow stage, and the share that is done.
Watch = Callable[[str, float], object]


def warn(notice: str) -> None:
    warnings.warn(str(notice), WirebrainWarning, stacklevel=4)
