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


def _table(value: Any) -> Any:
    """The rows or columns that this is, in any of the shapes that pandas and web services give."""
    if isinstance(value, list):
        if _are_all(value, list) and _are_all(names := value[0], str) and value[1:]:
            is_header = all(
                name not in row[k : k + 1] for row in value[1:50] for k, name in enumerate(names)
            )
            if is_header and all(len(row) <= len(names) for row in value):
                return [dict(zip(names, row, strict=False)) for row in value[1:]]
        return value if _are_all(value, dict) or _are_all(value, list) else None
    if not isinstance(value, dict) or len(value) < 2:
        return None
    names, rows, parts = value.get("columns", 0), value.get("data", 0), list(value.values())
    if isinstance(names, list) and isinstance(rows, list) and _are_all(rows, list):
        return [dict(zip(map(str, names), row, strict=False)) for row in rows]
    if _are_all(parts, dict) and len(set(map(frozenset, parts))) == 1:
        if all(str(key).isdecimal() for key in parts[0]):  # each column by the row's number
            return {key: [column[row] for row in parts[0]] for key, column in value.items()}
        return parts
    is_by_column = _are_all(parts, list) and len(set(map(len, parts))) == 1
    return value if is_by_column and not any(_are_all(part, dict) for part in parts) else None


def _tables_in(name: str, value: Any, path: str = "", depth: int = 0) -> dict[str, Any]:
    if depth > DEEPEST:
        raise too_deep(name)
    if table := _table(value):
        return {path: table}
    inner = value.items() if isinstance(value, dict) else ()
    found = (
        _tables_in(name, v, f"{path}.{k}".lstrip("."), depth + 1) for k, v in inner if k != "schema"
    )
    return {key: table for tables in found for key, table in tables.items()}


def rows_in(name: str, document: Any) -> tuple[Any, str]:
    """The table in a document, and under which key it is. An object without one is a row."""
    tables = _tables_in(name, document)
    if not tables and isinstance(document, dict):
        return [document], ""
    if not tables:
        raise DataError(f"{name} holds no rows. Give a list of objects, one for each row.")
    sizes = {
        k: len(t if isinstance(t, list) else next(iter(t.values()))) for k, t in tables.items()
    }
    first, *others = sorted(tables, key=lambda key: -sizes[key])
    if others and 10 * sizes[others[0]] > sizes[first]:
        raise DataError(
            f"{name} holds several tables: {listing(tables)}. Save the one you want by itself."
        )
    return tables[first], first
