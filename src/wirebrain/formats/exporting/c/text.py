"""Names, strings and tables as C source, and the header that gathers them."""

import re
import textwrap
import unicodedata
from collections.abc import Iterable, Sequence
from string import Template
from typing import Any

import numpy as np

LINE = 100
LONGEST_LITERAL = 4095  # bytes; C99 promises no more
POINTER_BYTES = 4  # on the 32-bit processors where flash is scarce


def identifier(text: str) -> str:
    """Letters, digits and underscores. Accents go, and other letters become their code points."""
    plain = "".join(c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))
    spelt = (f"u{ord(c):x}" if c.isalnum() and not c.isascii() else c for c in plain)
    return re.sub(r"[^A-Za-z0-9_]+", "_", "".join(spelt))


def literal(text: str) -> str:
    """A string in UTF-8 that holds no trigraph, and is safe inside a comment too."""
    escaped = re.sub(
        rb'[^ -~]|["\\]|(?<=\?)\?|(?<=/)\*|\*(?=/)',
        lambda found: b"\\%03o" % found[0][0],
        text.encode(errors="replace"),
    )
    return f'"{escaped.decode()}"'


def floats(values: Any) -> list[str]:
    """The shortest spellings that give back the same float32."""
    return [f"{value!s}f" for value in np.asarray(values, np.float32)]


def _filled(entries: Iterable[str]) -> str:
    lines, line = [], "   "
    for entry in entries:
        if len(line) + len(entry) + 2 > LINE and line.strip():
            lines.append(line)
            line = "   "
        line += f" {entry},"
    return "\n".join([*lines, line])


class Header:
    """The parts of a header. In their source, `${p}` stands for the prefix of every name."""

    def __init__(self, prefix: str) -> None:
        self.prefix = prefix
        self.sizes: list[str] = []
        self.declarations: list[str] = []
        self.tables: list[str] = []
        self.code: list[str] = []
        self.flash = 0

    def fill(self, source: str, **values: object) -> str:
        return Template(source).substitute(values, p=self.prefix).strip("\n")

    def size(self, name: str, value: int, about: str) -> None:
        self.sizes.append(f"#define {self.prefix}_{name} {value} /* {about} */")

    def define(self, source: str, **values: object) -> None:
        self.code.append(self.fill(source, **values))

    def function(self, about: str, signature: str, body: str, **values: object) -> None:
        """A function for users, which is declared and explained at the top."""
        head = f"static inline {self.fill(signature, **values)}"
        comment = textwrap.fill(
            f"/* {self.fill(about, **values)} */", LINE, subsequent_indent="   "
        )
        self.declarations.append(f"{comment}\n{head};" if about else f"{head};")
        self.code.append(f"{head}\n{{\n{self.fill(body, **values)}\n}}")

    def array(self, kind: str, name: str, entries: Sequence[str], entry_bytes: int) -> None:
        entries = entries or ["0"]  # C has no empty arrays
        self.flash += len(entries) * entry_bytes
        head = f"static {kind} {self.prefix}_{name}[{len(entries)}]"
        self.tables.append(f"{head} = {{\n{_filled(entries)}\n}};")

    def strings(self, name: str, texts: Sequence[str]) -> None:
        entries = []
        for number, text in enumerate(texts):
            content = text.encode(errors="replace") + b"\0"
            if len(content) <= LONGEST_LITERAL:
                entries.append(literal(text))
                self.flash += len(content)
            else:
                self.array("const char", f"{name}{number}", [f"'\\{b:o}'" for b in content], 1)
                entries.append(f"{self.prefix}_{name}{number}")
        self.array("const char *const", name, entries, POINTER_BYTES)

    def records(
        self, name: str, indices: dict[str, Any], doubles: dict[str, Any] | None = None
    ) -> None:
        """The array `NAMEs` of `struct NAME`, from columns. Indices take the narrowest type."""
        doubles = doubles or {}
        whole = [np.asarray(column, np.int64) for column in indices.values()]
        width = np.min_scalar_type(max((column.max() for column in whole), default=0)).itemsize
        members = [f"double {', '.join(doubles)};"] if doubles else []
        members += [f"uint{8 * width}_t {', '.join(indices)};"] if indices else []
        kind = f"struct {self.prefix}_{name}"
        self.tables.append(f"{kind} {{ {' '.join(members)} }};")
        columns = [*(np.asarray(column, np.float64) for column in doubles.values()), *whole]
        rows = zip(*(map(repr, column.tolist()) for column in columns), strict=True)
        size = 8 * len(doubles) + width * len(whole)
        size += -size % 8 if doubles else 0
        self.array(f"const {kind}", f"{name}s", [f"{{{', '.join(row)}}}" for row in rows], size)
