"""The page's names for the options that messages mention."""

from wirebrain.messages import Mention, worded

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
    "pictures": "Kind of picture",
    "epochs": "Insist",
}
TASKS = {"classify": "a class", "regress": "a number"}


def _as_control(mention: Mention) -> str:
    if mention.name == "pretrained":
        return f'"{CONTROLS["pictures"]}"' if mention.value else "wirebrain studio --pretrained"
    if mention.name not in CONTROLS:
        return f'the setting "{mention.name}", which the studio does not have'
    return f'"{CONTROLS[mention.name]}" {TASKS.get(str(mention.value), "")}'.rstrip()


def for_page(message: str) -> str:
    return worded(message, _as_control)
