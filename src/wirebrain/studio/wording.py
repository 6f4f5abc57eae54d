"""The library's messages name flags of the command line. Here they name the page's controls."""

import re

CONTROLS = {
    "header": "Header",
    "separator": "Separator",
    "decimal": "Decimal mark",
    "encoding": "Encoding",
    "sheet": "Sheet",
    "day_first": "Date order",
    "target": "Column to predict",
    "task": "Predict as",
    "ignore": "Leave out",
    "kind": "Read as",
}
TASKS = {"classify": "a class", "regress": "a number"}
# Quoted text is the user's own, and is matched only to be passed over.
_FLAG = re.compile(
    rf'"[^"]*"|(?<!\S)--({"|".join(CONTROLS).replace("_", "-")})\b'
    rf"(?: or --month-first| COLUMN=KIND| ({'|'.join(TASKS)})\b)?"
)


def options_in(message: str) -> set[str]:
    """The options to which a message points."""
    return {found[1].replace("-", "_") for found in _FLAG.finditer(message) if found[1]}


def for_page(message: str) -> str:
    def control(found: re.Match[str]) -> str:
        if not found[1]:
            return found[0]
        label = f'"{CONTROLS[found[1].replace("-", "_")]}"'
        return f"{label} {TASKS[found[2]]}" if found[2] else label

    return _FLAG.sub(control, message)
