"""Nested data, from JSON or from Python, as flat rows: {"a": {"b": 1}} has the column a.b."""

from collections.abc import Mapping
from typing import Any

from wirebrain.errors import DataError, listing

DEEPEST = 20
_LISTS = (list, tuple)


def too_deep(name: str) -> DataError:
    return DataError(f"{name} is nested over {DEEPEST} deep. Give records with flatter fields.")


def flattened(name: str, record: Any, prefix: str = "", depth: int = 0) -> dict[str, Any]:
    """A list of words stays one cell. Any other has a column for each place, from 1."""
    if depth > DEEPEST:
        raise too_deep(name)
    flat: dict[str, Any] = {}
    for key, value in record.items() if isinstance(record, Mapping) else enumerate(record, 1):
        is_nested = isinstance(value, _LISTS) and not all(isinstance(v, str) for v in value)
        if is_nested or isinstance(value, dict):
            flat |= flattened(name, value, f"{prefix}{key}.", depth + 1)
        else:
            flat[f"{prefix}{key}"] = value
    return flat


def _are_all(values: Any, kind: type) -> bool:
    return bool(values) and all(isinstance(value, kind) for value in values)


def columns_in(name: str, document: Any, depth: int = 0) -> Any:
    """The rows or columns in a document, in any of the shapes that pandas and web services give."""
    if isinstance(document, list):
        if not (_are_all(document, dict) or _are_all(document, list)):
            raise DataError(f"{name} holds no rows. Give a list of objects, one for each row.")
        return document
    if document.keys() >= {"columns", "data"} and isinstance(names := document["columns"], list):
        rows = columns_in(name, document["data"], depth + 1)
        if _are_all(rows, list) and {len(row) for row in rows} == {len(names)}:
            return [dict(zip(map(str, names), row, strict=True)) for row in rows]
    if tables := _tables_in(name, document, depth):
        first, *others = sorted(tables, key=lambda key: -len(tables[key]))
        if others and 10 * len(tables[others[0]]) > len(tables[first]):
            raise DataError(
                f"{name} holds several tables: {listing(tables)}. Save the one you want by itself."
            )
        return tables[first]
    values = list(document.values())
    if _are_all(values, dict) and len({frozenset(value) for value in values}) == 1 and values[1:]:
        if all(str(key).isdecimal() for key in values[0]):  # each column by the row's number
            return {key: [column[row] for row in values[0]] for key, column in document.items()}
        return values
    is_by_column = _are_all(values, list) and len(set(map(len, values))) == 1
    return document if is_by_column else [document]


def _tables_in(name: str, document: Mapping[str, Any], depth: int) -> dict[str, list[Any]]:
    if depth > DEEPEST:
        raise too_deep(name)
    tables = {}
    for key, value in document.items():
        if isinstance(value, list) and _are_all(value, dict):
            tables[key] = value
        elif isinstance(value, dict) and key != "schema":
            tables |= {f"{key}.{k}": v for k, v in _tables_in(name, value, depth + 1).items()}
    return tables
