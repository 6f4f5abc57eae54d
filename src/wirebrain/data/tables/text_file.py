"""A file of text: its packing, its encoding, and its lines."""

import codecs
import gzip
import io
import re
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import islice
from typing import IO

from wirebrain.data.folders import check_swelling
from wirebrain.data.tables.header import HEAD_ROWS
from wirebrain.data.tables.unread import refuse_by_bytes
from wirebrain.errors import DataError, FileError, shortened
from wirebrain.messages import option

BLOCK_SIZE = 4 << 20
LONGEST_LINE = 16 << 20
_UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be")
# What Windows and Excel save around the world. The first is assumed where nothing tells.
_CODE_PAGES = ["cp1252", "cp1250", "cp1251", "cp1253", "cp1254", "cp1255", "cp1256", "cp1257"]
_CODE_PAGES += ["cp874", "cp932", "cp949", "gb18030", "big5hkscs"]
_ARRIVAL = re.compile(r"^\d\d:\d\d:\d\d[.:]\d{3} -> ", re.MULTILINE)  # from Arduino's monitor


def _telling_words(content: bytes) -> bytes:
    """Among a table's digits, its few accents are too thin for the detector."""
    if re.search(rb"[\0-\x08]", content[:4096]):  # UTF-16, or no text at all
        return content
    words = dict.fromkeys(re.findall(rb'[^\s,;\d"]{2,}', content))
    return b" ".join(word for word in words if not word.isascii())


class TextFile:
    """A file that may be gzipped, and can be opened as text again and again.

    If its encoding is not given and is not Unicode, it is the `usual` code page or else a guess.
    """

    def __init__(
        self, name: str, opener: Callable[[], IO[bytes]], encoding: str | None, usual: str = ""
    ) -> None:
        self.name, self._opener, self._has_arrivals = name, opener, False
        self.notices: list[str] = []
        with self._bytes() as (stream, packed):
            refuse_by_bytes(name, stream.read(512))
            stream.seek(0)
            telling = b""
            while (packed or not (telling or encoding)) and (block := stream.read(BLOCK_SIZE)):
                if packed:
                    check_swelling(name, stream.tell(), packed.tell())
                if not telling and (not block.isascii() or b"\0" in block):
                    telling = block + stream.readline(BLOCK_SIZE)
        # ASCII needs no detection, which would cost a tenth of a second.
        self.encoding = encoding or (self._detect(telling, usual) if telling else "utf-8")
        self.encoding = codecs.lookup(self.encoding).name
        self.head = self._head()

    @property
    def code_page(self) -> str:
        return self.encoding if self.encoding in _CODE_PAGES else ""

    def _detect(self, content: bytes, usual: str) -> str:
        import chardet

        words, pages = _telling_words(content), [usual] if usual in _CODE_PAGES else _CODE_PAGES
        found = chardet.detect(
            words,
            max_bytes=len(words) + 1,
            include_encodings=[*_UNICODE, *pages],
            no_match_encoding=pages[0],
            empty_input_encoding=pages[0],
            compat_names=False,
        )["encoding"]
        if not found:
            raise FileError(
                f"{self.name} does not look like a table. Save it as CSV, xlsx or Parquet or, "
                "if it is text, name its encoding with " + option("encoding") + "."
            )
        if not found.startswith("utf") and words:
            sample = shortened(words[:200].decode(found, "ignore"))
            self.notices.append(
                f'{self.name} is read as {found}, which gives "{sample}". If those are not its '
                "letters, use " + option("encoding") + "."
            )
        return found

    @contextmanager
    def _bytes(self) -> Iterator[tuple[IO[bytes], IO[bytes] | None]]:
        """The content and, if that is being unpacked, the file itself."""
        try:
            with self._opener() as raw:
                packed = raw.read(2) == b"\x1f\x8b"
                raw.seek(0)
                if packed:
                    with gzip.open(raw) as unpacked:
                        yield unpacked, raw  # type: ignore[misc]
                else:
                    yield raw, None
        except (OSError, EOFError, zlib.error) as error:
            raise FileError(f"Cannot read {self.name}: {error}. Copy or save it again.") from error

    @contextmanager
    def open(self) -> Iterator[IO[str]]:
        try:
            with self._bytes() as (stream, _), io.TextIOWrapper(stream, self.encoding) as text:
                yield text
        except UnicodeError as error:
            raise FileError(
                f"{self.name} is not {self.encoding} text throughout. "
                "Name its encoding with " + option("encoding") + ", or save it as UTF-8."
            ) from error

    def line(self, stream: IO[str]) -> str:
        line = stream.readline(LONGEST_LINE)
        if len(line) == LONGEST_LINE:
            raise DataError(
                f"{self.name} has a line of over {LONGEST_LINE >> 20} MB. Is it really a table?"
            )
        return _ARRIVAL.sub("", line) if self._has_arrivals else line

    def lines(self, stream: IO[str]) -> Iterator[str]:
        return iter(lambda: self.line(stream), "")

    def block(self, stream: IO[str], size: int) -> str:
        """About this many characters, in whole lines."""
        block = stream.read(size) + self.line(stream)
        return _ARRIVAL.sub("", block) if self._has_arrivals else block

    def numbered_lines(self) -> Iterator[tuple[int, str]]:
        """The lines that are not blank, without the space around them."""
        with self.open() as stream:
            for number, line in enumerate(self.lines(stream), 1):
                if line := line.strip().removeprefix("\ufeff"):
                    yield number, line

    def _head(self) -> list[str]:
        with self.open() as stream:
            text = stream.read(BLOCK_SIZE // 4)
            text = (text + stream.readline(LONGEST_LINE)).removeprefix("\ufeff")
        head = list(islice(io.StringIO(text), 3 * HEAD_ROWS))
        if 2 * sum(bool(_ARRIVAL.match(line)) for line in head) > sum(
            map(bool, map(str.strip, head))
        ):
            self._has_arrivals = True
            self.notices.append(f"{self.name}: dropped the time of arrival before each line.")
            return [_ARRIVAL.sub("", line) for line in head]
        return head
