"""Tables as people save them, read into typed columns; and answers that are safe to open."""

from wirebrain.data.tables.extending import extend
from wirebrain.data.tables.layout import Column, Dataset, Layout
from wirebrain.data.tables.rows import Rows, read_rows
from wirebrain.data.tables.sources import open_table
from wirebrain.data.tables.surveying import survey
from wirebrain.data.tables.table import ReadOptions, Source, Table
from wirebrain.data.tables.targets import NoTargetError
from wirebrain.data.tables.writing import write_csv, write_table

__all__ = [
    "Column",
    "Dataset",
    "Layout",
    "NoTargetError",
    "ReadOptions",
    "Rows",
    "Source",
    "Table",
    "extend",
    "open_table",
    "read_rows",
    "survey",
    "write_csv",
    "write_table",
]
