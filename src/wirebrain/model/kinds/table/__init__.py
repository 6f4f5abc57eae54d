"""Tables: columns of numbers, categories and dates."""

from wirebrain.model.kinds.table.data import TableData
from wirebrain.model.kinds.table.encoder import TableEncoder

__all__ = ["TableData", "TableEncoder"]
