"""Lines that do not fit their table. A few are skipped and named; many mean that it is misread."""

from wirebrain.data.tables.table import Table
from wirebrain.errors import DataError

MOST_NAMED = 8
ROWS_FOR_A_REMARK, ROWS_FOR_A_RAGGED_ROW = 5, 20
ALWAYS_JUDGED = 10_000  # so many strays need not wait for the end


class StrayLines:
    def __init__(self, table: Table) -> None:
        self._table, self._numbers, self._complaint = table, list[int](), ""
        self._rows = self._ragged = 0
        self._among_rows = 0  # notes below the table may be any number

    def passed(self, rows: int) -> None:
        self._rows, self._among_rows = self._rows + rows, len(self._numbers)

    def skip(self, number: int, complaint: str, *, is_row: bool = False) -> None:
        """If it `is_row`, it seems to hold data, so it would be owed an answer."""
        if not self._complaint or (is_row and not self._ragged):
            self._complaint = complaint
        self._numbers.append(number)
        self._ragged += is_row
        if is_row and self._table.keeps_empty_rows:
            raise DataError(complaint)
        if len(self._numbers) % ALWAYS_JUDGED == 0:
            self.passed(0)
            self._judge()

    def _judge(self) -> None:
        most_ragged = min(self._rows // ROWS_FOR_A_RAGGED_ROW, 3 + self._rows // 200)
        if self._ragged > most_ragged or self._among_rows > self._rows // ROWS_FOR_A_REMARK:
            others = len(self._numbers) - 1
            more = f" {others:,} more of its lines do not fit either." if others else ""
            raise DataError(self._complaint + more)

    def finish(self) -> None:
        self._judge()
        if numbers := self._numbers:
            named = ", ".join(map(str, numbers[:MOST_NAMED]))
            more = f" and {len(numbers) - MOST_NAMED:,} more" if numbers[MOST_NAMED:] else ""
            lines, do = ("lines", "do") if numbers[1:] else ("line", "does")
            self._table.note(
                f"{self._table.name}: skipped {lines} {named}{more}, which {do} not fit the table."
            )
