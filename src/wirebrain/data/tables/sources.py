"""Telling what kind of table a source is, by its content and not its name."""

import io
import os
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import IO

from wirebrain.data.folders import ZIP_MARKS, Packed, Place, open_zip
from wirebrain.data.tables.arff import open_arff
from wirebrain.data.tables.fann import open_fann
from wirebrain.data.tables.layout import Layout
from wirebrain.data.tables.records import open_json, open_log
from wirebrain.data.tables.stacking import open_folder
from wirebrain.data.tables.table import ReadOptions, Source, Table
from wirebrain.data.tables.text import open_text
from wirebrain.data.tables.text_file import TextFile
from wirebrain.data.tables.typed import open_memory, open_parquet
from wirebrain.data.tables.unread import refuse_by_name, refuse_by_text
from wirebrain.data.tables.workbooks import OLD_WORKBOOK_MARK, open_workbook
from wirebrain.errors import FileError

# Each gives None for text that is not in its format.
_TEXT_FORMATS = (open_fann, open_json, open_arff, open_log)


def open_table(
    source: Source, options: ReadOptions | None = None, layout: Layout | None = None
) -> Table:
    """Open a file, a folder or an object in memory. A model's `layout` helps to read it."""
    if isinstance(source, Table):
        return source
    options = options or ReadOptions()
    if not isinstance(source, str | os.PathLike | Packed):
        return open_memory(source, options)
    return _open_place(source if isinstance(source, Packed) else Path(source), options, layout)


def _opened(path: Path) -> IO[bytes]:
    return path.open("rb")


def _open_place(place: Place, options: ReadOptions, layout: Layout | None) -> Table:
    try:
        if place.is_dir():
            open_file = partial(_open_place, options=options, layout=layout)
            return open_folder(place, open_file, is_training=layout is None)
        opener: Callable[[], IO[bytes]]
        if isinstance(place, Path) and place.is_file():
            opener = partial(_opened, place)
        else:  # A pipe can be read only once.
            opener = partial(io.BytesIO, place.read_bytes())
        with opener() as stream:
            mark, size = stream.read(5), stream.seek(0, os.SEEK_END)
            if mark[:4] in (*ZIP_MARKS, OLD_WORKBOOK_MARK):
                refuse_by_name(place.name)
                is_kept = isinstance(place, Path) and place.is_file()
                file = Path(str(place)) if is_kept else opener()
                if mark[:4] not in ZIP_MARKS or not (folder := open_zip(place.name, file, size)):
                    return open_workbook(place.name, stream, options, layout)
                if isinstance(place, Packed):
                    raise FileError(f"{place} is a zip file within another. Unpack it first.")
                return _open_place(folder, options, layout)
    except OSError as error:
        raise FileError(f"Cannot read {place}: {error.strerror}. Check the name.") from error
    if mark == b"PAR1\x15":
        return open_parquet(place.name, opener, options)
    return _open_text(
        TextFile(place.name, opener, options.encoding, layout.encoding if layout else ""),
        options,
        layout,
    )


def _open_text(file: TextFile, options: ReadOptions, layout: Layout | None) -> Table:
    refuse_by_text(file.name, "".join(file.head[:50]).lstrip()[:5000])
    tables = (open_format(file, options, layout) for open_format in _TEXT_FORMATS)
    table = next(filter(None, tables), None) or open_text(file, options, layout)
    table.notices[:0], table.encoding = file.notices, file.code_page
    return table
