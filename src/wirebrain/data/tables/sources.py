"""Telling what kind of table a source is, by its content and not its name."""

import io
import os
from pathlib import Path
from typing import IO

from wirebrain.data.tables.fann import open_fann, with_one_choice
from wirebrain.data.tables.layout import Layout
from wirebrain.data.tables.table import ReadOptions, Source, Table
from wirebrain.data.tables.text import TextFile, open_text
from wirebrain.data.tables.typed import open_memory, open_parquet, open_workbook
from wirebrain.errors import FileError

_WORKBOOK_MARKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def open_table(
    source: Source, options: ReadOptions | None = None, layout: Layout | None = None
) -> Table:
    """Open a file or an object in memory. A model's `layout` helps to find the header."""
    if isinstance(source, Table):
        return source
    options = options or ReadOptions()
    if not isinstance(source, str | os.PathLike):
        return open_memory(source, options)
    path = Path(source)
    try:
        piped = None if path.is_file() else path.read_bytes()  # A pipe can be read only once.

        def opener() -> IO[bytes]:
            return path.open("rb") if piped is None else io.BytesIO(piped)

        with opener() as stream:
            mark = stream.read(5)
            if mark[:4] in _WORKBOOK_MARKS:
                return open_workbook(path.name, stream, options, layout)
    except OSError as error:
        raise FileError(f"Cannot read {path}: {error.strerror}. Check the name.") from error
    if mark == b"PAR1\x15":
        return open_parquet(path.name, opener, options)
    file = TextFile(path.name, opener, options.encoding)
    head = file.head()
    if fann := open_fann(file, head, options):
        return with_one_choice(fann, layout) if layout else fann
    return open_text(file, head, options, layout)
