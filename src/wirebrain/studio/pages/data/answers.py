"""The model's answers to a whole file of new rows, or to many pictures."""

import asyncio
import io
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from nicegui import ui

from wirebrain.data.folders import Packed, walk
from wirebrain.data.tables import write_table
from wirebrain.data.tables.cells import spell
from wirebrain.errors import DataError, counted, shortened
from wirebrain.model.heads import Columns, NumberHead
from wirebrain.model.model import Model
from wirebrain.studio.components import Upload
from wirebrain.studio.controls import stem_of
from wirebrain.studio.pages.data import uploads
from wirebrain.studio.pages.data.recordings import named_as_table
from wirebrain.studio.parts import box, button, table, text
from wirebrain.studio.reading_options import Choices, read_or_ask
from wirebrain.studio.store import Store
from wirebrain.studio.view import View
from wirebrain.studio.wording import for_page

ROWS_SHOWN, COLUMNS_SHOWN, NOTICES_SHOWN = 100, 30, 6
MOST_EXPLAINED_CELLS = 500_000  # which take some twenty seconds
INTERVAL = 0.9
_ANSWERS = ("prediction", "confidence", "lower", "upper", "reasons")


class Answers(NamedTuple):
    """`pictures` has the thumbnails of the first rows, if they are pictures or recordings."""

    columns: Columns
    notices: list[str]
    pictures: list[str]
    noun: str = "row"


def _joined(parts: list[Columns]) -> Columns:
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def answer_table(store: Store, model: Model, upload: Upload, choices: Choices) -> Answers:
    numbers = [head for head in model.targets if isinstance(head, NumberHead)]
    asked: Choices = (
        {"interval": INTERVAL} if numbers and all(each.ranges for each in numbers) else {}
    )
    notices: list[str] = []
    with store.as_file(*upload) as path:
        cells = model.read(path, notify=notices.append, **choices).raw.size
        if not cells:
            raise DataError(f"{upload[0]} has no rows to answer.")
        if cells > MOST_EXPLAINED_CELLS:
            notices.append("So many rows get no reasons here. Give fewer at a time for those.")
        asked |= {"with_input": True, "explain": cells <= MOST_EXPLAINED_CELLS}
        return Answers(
            _joined(list(model.predict_stream(path, notify=len, **asked, **choices))), notices, []
        )


def answer_pictures(model: Model, files: list[Upload]) -> Answers:
    folder, notices, noun = uploads.as_packed(files), list[str](), model.encoder.noun
    if folder is None and named_as_table(files[0][0]) and noun == "recording":
        folder = Packed.tree("", [(name, partial(bytes, each), len(each)) for name, each in files])
    if folder is None:
        raise DataError(
            f"{files[0][0]} is no {noun}. This model answers {noun}s, or folders of them."
        )
    columns = _joined(list(model.predict_stream(folder, notify=notices.append)))
    by_name = {str(each): each for each in walk(folder) if isinstance(each, Packed)}
    contents = (by_name[name].read_bytes() for name in columns["file"][:ROWS_SHOWN])
    return Answers(columns, notices, list(map(uploads.thumbnail, contents)), noun)


async def answer_files(view: View, model: Model, files: list[Upload]) -> None:
    found: Answers | None
    if not model.encoder.columns:
        found = await asyncio.to_thread(answer_pictures, model, files)
    elif upload := await asyncio.to_thread(uploads.as_table, files):
        found = await read_or_ask(
            view, upload, partial(answer_table, view.bench.store, model, upload)
        )
    else:
        raise DataError("This model answers the rows of a table, and not pictures.")
    if found:
        _show(view, found, stem_of(files[0][0].partition("/")[0]))


def _cell(name: str, value: Any) -> str:
    if not name.startswith(_ANSWERS):
        return shortened(spell(value), 60)
    if isinstance(value, float) and value == value:
        return f"{value:.0%}" if name.startswith("confidence") else f"{value:,.6g}"
    return spell(value) or ("none of these" if name.startswith("prediction") else "")


def _show(view: View, answers: Answers, stem: str) -> None:
    columns, count = answers.columns, len(next(iter(answers.columns.values())))

    async def download(extension: str) -> None:
        file, name = io.BytesIO(), f"{stem}-answers{extension}"
        await asyncio.to_thread(write_table, [columns], file, name)
        ui.download.content(file.getvalue(), name)

    def picture(source: str) -> None:
        box(tag="img").props.update(src=source, alt="")

    # On the page the answers come first, so that they are in sight.
    names = sorted(
        columns, key=lambda name: not name.startswith(_ANSWERS) or name.endswith("_given")
    )
    names = names[:COLUMNS_SHOWN]
    rows: list[list[Any]] = [
        [_cell(name, columns[name][row]) for name in names] for row in range(min(count, ROWS_SHOWN))
    ]
    for row, source in zip(rows, answers.pictures, strict=False):
        row.insert(0, partial(picture, source) if source else "")
    title = f"Answers for {counted(count, answers.noun)}"
    with view.dialog(title, "wide") as dialog:
        for notice in answers.notices[:NOTICES_SHOWN]:
            text(for_page(notice), "notice")
        table([""] * bool(answers.pictures) + names, rows, "answers")
        hints = {
            f"The first {ROWS_SHOWN} are shown, and a download has all.": count > ROWS_SHOWN,
            f"The true number lies from lower to upper {INTERVAL:.0%} of the time.": "lower"
            in columns,
            "The reasons are the columns that moved each answer most.": "reasons" in columns,
        }
        text(" ".join(hint for hint, holds in hints.items() if holds), "hint")
        with box("row end"):
            view.button("Download CSV", partial(download, ".csv"), "download", edits=False)
            view.button("Download Excel", partial(download, ".xlsx"), "download", edits=False)
            button("Close", dialog.close, kind="primary")
