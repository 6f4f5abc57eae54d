"""Controls for how a table's file is read. Whatever they leave alone is guessed."""

import asyncio
import io
from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

from nicegui import ui

from wirebrain.data.tables import ReadOptions
from wirebrain.data.tables.workbooks import sheet_names
from wirebrain.errors import WirebrainError
from wirebrain.messages import message_of, options_in
from wirebrain.model.options import TABLE_FILE, among
from wirebrain.studio.components import Upload
from wirebrain.studio.parts import box, button, text
from wirebrain.studio.view import View, select
from wirebrain.studio.wording import CONTROLS, for_page

T = TypeVar("T")
Choices = dict[str, Any]
GUESS = "guess"
_FOR_ALL: dict[str, Choices] = {
    "header": {"first row": True, "none": False},
    "decimal": {"point: 1.5": ".", "comma: 1,5": ","},
    "day_first": {"day first": True, "month first": False},
}
_FOR_TEXT = {  # others can be typed
    "separator": ["comma", "semicolon", "tab", "space", "|", ":"],
    "encoding": ["utf-8", "utf-16", "cp1250", "cp1251", "cp1252", "gb18030", "shift_jis"],
}


def read_options(choices: Choices) -> ReadOptions:
    return ReadOptions(**among(choices, TABLE_FILE))


def sheets_of(content: bytes) -> list[str]:
    """Empty unless it is a workbook. Ask only once the library has checked the file's size."""
    import python_calamine as calamine

    try:
        return sheet_names(calamine.CalamineWorkbook.from_filelike(io.BytesIO(content)))
    except calamine.CalamineError:
        return []


def option_fields(
    view: View, sheets: list[str], choices: Choices, put: Callable[[str, Any], object]
) -> None:
    """`put` takes an option's name and its value, which is None for a guess."""

    def listed(name: str, values: Choices) -> None:
        held = [None, *values.values()]
        view.field(
            select(CONTROLS[name], dict(enumerate([GUESS, *values]))),
            lambda: held.index(choices.get(name)),
            lambda index: put(name, held[index]),
        )

    def typed(name: str, usual: list[str]) -> None:
        words = list(dict.fromkeys([GUESS, *usual, choices.get(name) or GUESS]))
        widget = ui.select(words, label=CONTROLS[name], new_value_mode="add-unique")
        view.field(
            widget.props("dense outlined options-dense"),
            lambda: choices.get(name) or GUESS,
            lambda word: put(name, None if word == GUESS else word),
        )

    with box("fields").style("--field: 135px"):
        if sheets:
            listed("sheet", {name: name for name in sheets})
        for name, values in _FOR_ALL.items():
            listed(name, values)
        if not sheets:
            for name, usual in _FOR_TEXT.items():
                typed(name, usual)


async def read_or_ask(view: View, upload: Upload, read: Callable[[Choices], T]) -> T | None:
    """Where an option could mend the reading, ask until it does. None if the user gives up."""
    choices: Choices = {}
    while True:
        try:
            return await asyncio.to_thread(read, choices)
        except WirebrainError as error:
            if not choices and not options_in(message_of(error)) & TABLE_FILE.keys():
                raise
            problem = for_page(message_of(error))
        sheets = await asyncio.to_thread(sheets_of, upload[1])
        with view.dialog("How should this file be read?") as dialog:
            text(problem, "notice")
            option_fields(view, sheets, choices, choices.__setitem__)
            with box("row end"):
                button("Cancel", partial(dialog.submit, False))
                button("Read it", partial(dialog.submit, True), kind="primary")
        if not await dialog:
            return None
