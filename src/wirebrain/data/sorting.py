"""The order in which people expect names."""

import re
from collections.abc import Iterable, Sequence


def natural_order(name: str) -> tuple[list[str | tuple[int, str]], str]:
    """A sort key that puts 2 before 10."""
    parts = re.split(r"([0-9]+)", name.casefold())
    return [
        (len(part.lstrip("0")), part.lstrip("0")) if index % 2 else part
        for index, part in enumerate(parts)
    ], name


def with_new_names(known: Sequence[str], names: Iterable[str]) -> tuple[str, ...]:
    """The `known` keep their places, and the others follow in natural order."""
    return (*known, *sorted(set(names) - set(known), key=natural_order))
