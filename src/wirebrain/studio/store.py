"""Where the work of each page outlives the server: one SQLite file in a private folder."""

import itertools
import os
import re
import secrets
import shutil
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import filelock
import platformdirs

from wirebrain.errors import FileError

State = dict[str, bytes]


def usual_folder() -> Path:
    chosen = os.environ.get("WIREBRAIN_STUDIO")
    return Path(chosen) if chosen else platformdirs.user_data_path("wirebrain", False) / "studio"


def file_name(name: str) -> str:
    """As much of a user's text as can safely name one file."""
    return re.sub(r"[^\w .()-]", "_", name[-60:]).strip(". ") or "unnamed"


class Store:
    """A second studio that runs at the same time gets a subfolder, so neither spoils the other."""

    def __init__(self, folder: Path) -> None:
        self._written: dict[str, State] = {}
        try:
            for number in itertools.count(1):
                self.folder = (folder / str(number) if number > 1 else folder).absolute()
                self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
                self._lock = filelock.FileLock(self.folder / "lock", blocking=False)
                try:
                    self._lock.acquire()
                    break
                except filelock.Timeout:
                    continue
            self._file, self._scratch = self.folder / "work.sqlite", self.folder / "reading"
            self._file.touch(0o600)
            shutil.rmtree(self._scratch, ignore_errors=True)
            self._scratch.mkdir(0o700)
        except OSError as error:
            raise FileError(
                f"The studio cannot keep its work in {folder}: {error.strerror}. "
                "Set WIREBRAIN_STUDIO to another folder."
            ) from error
        with self._transaction() as database:
            database.execute("PRAGMA auto_vacuum = FULL")  # so that removed data leaves the disk
            database.execute(
                "CREATE TABLE IF NOT EXISTS work (page, name, content, PRIMARY KEY (page, name))"
            )

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        try:
            with closing(sqlite3.connect(self._file)) as database, database:
                yield database
        except sqlite3.Error as error:
            raise FileError(
                f"The studio cannot keep its work in {self._file}: {error}. "
                "Make room on the disk or, if that file is damaged, move it away."
            ) from error

    def read(self, page: str) -> State:
        with self._transaction() as database:
            rows = database.execute("SELECT name, content FROM work WHERE page = ?", [page])
            self._written[page] = dict(rows)
        return dict(self._written[page])

    def write(self, page: str, state: State) -> None:
        """Replace a page's work, whole or not at all. Only the parts that changed are written."""
        before = self._written[page] if page in self._written else self.read(page)
        with self._transaction() as database:
            database.executemany(
                "DELETE FROM work WHERE page = ? AND name = ?",
                [(page, name) for name in before.keys() - state.keys()],
            )
            database.executemany(
                "REPLACE INTO work VALUES (?, ?, ?)",
                [(page, name, part) for name, part in state.items() if before.get(name) != part],
            )
        self._written[page] = dict(state)

    def set_aside(self, page: str) -> None:
        """Keep work that cannot be opened, under a name that nothing will overwrite."""
        with self._transaction() as database:
            aside = f"{page}-unreadable-{secrets.token_hex(4)}"
            database.execute("UPDATE work SET page = ? WHERE page = ?", [aside, page])
        self._written[page] = {}

    @contextmanager
    def as_file(self, name: str, content: bytes) -> Iterator[Path]:
        """An upload as a file, for as long as it is read. `name` only labels it in messages."""
        with tempfile.TemporaryDirectory(dir=self._scratch) as folder:
            path = Path(folder, file_name(name))
            path.write_bytes(content)
            yield path

    def close(self) -> None:
        self._lock.release()
