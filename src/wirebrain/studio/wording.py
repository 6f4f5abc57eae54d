"""The page's names for the options that messages mention."""

from wirebrain.messages import Mention, worded
from wirebrain.model.options import as_flag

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
    "kinds": "Read as",
}
TASKS = {"classify": "a class", "regress": "a number"}


def _as_control(mention: Mention) -> str:
    if mention.name not in CONTROLS:
        return f"the command line's {as_flag(mention)}"
    return f'"{CONTROLS[mention.name]}" {TASKS.get(str(mention.value), "")}'.rstrip()


def for_page(message: str) -> str:
    return worded(message, _as_control)
