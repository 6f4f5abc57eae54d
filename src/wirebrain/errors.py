"""The errors that are the caller's to mend. Each message gives the cause and the repair."""

import difflib
from collections.abc import Iterable


class WirebrainError(Exception):
    """Base of every error that is the caller's to mend."""


class WiringError(WirebrainError, ValueError):
    """A brain cannot be wired, changed or used in the way that was asked."""


class DataError(WirebrainError, ValueError):
    """Numbers, a table or pictures cannot be used as they are."""


class OptionError(WirebrainError, ValueError):
    """A setting has a value that it cannot take."""


class FileError(WirebrainError):
    """A file is missing, damaged, of the wrong kind, or cannot be written."""


class NotFoundError(WirebrainError, LookupError):
    """No part, neuron or column goes by that name or number."""


class DivergedError(WirebrainError):
    """Learning blew up. The brain keeps its last good weights."""


class StoppedError(WirebrainError):
    """What a watcher raises to end a slow stage that has nothing to keep."""


class WirebrainWarning(UserWarning):
    """Something in the data deserves a look, though the work went on."""


def suggestion(wanted: str, choices: Iterable[str]) -> str:
    """A sentence that offers the nearest choice, or else lists the first few."""
    names = list(choices)
    by_folded = {name.casefold(): name for name in names}
    if nearest := difflib.get_close_matches(wanted.casefold(), by_folded, n=1):
        return f'Did you mean "{by_folded[nearest[0]]}"?'
    return f"The choices are {listing(names)}." if names else "There are none."


def listing(names: Iterable[object], most: int = 20) -> str:
    """Quoted names with commas between, cut short when there are many."""
    quoted = [f'"{name}"' for name in names]
    rest = f" and {len(quoted) - most:,} more" if len(quoted) > most else ""
    return ", ".join(quoted[:most]) + rest


def counted(count: int, noun: str, plural: str | None = None) -> str:
    """A count with its noun: "1 row", "2,000 rows"."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def shortened(text: str, most: int = 40) -> str:
    """On one line, and cut short if it is long."""
    line = " ".join(text[: 4 * most].split())
    return line if len(line) <= most else line[:most] + "..."
