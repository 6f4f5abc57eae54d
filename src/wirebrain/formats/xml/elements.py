"""An XML brain file as a tree of known elements, each of which remembers its line."""

import codecs
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import NamedTuple
from xml.parsers import expat

import numpy as np
from defusedxml import DefusedXmlException
from defusedxml.ElementTree import DefusedXMLParser, ParseError

from wirebrain.brain import checks
from wirebrain.engine.arrays import Floats
from wirebrain.errors import DataError, FileError, WirebrainError, counted, suggestion
from wirebrain.formats.xml import spelling
from wirebrain.formats.xml.spelling import MOST_BYTES, MOST_ELEMENTS, VERSION

_TOO_MANY = f"The limit is {MOST_ELEMENTS:,} elements. Use a .brain file."


class Rule(NamedTuple):
    attributes: str = ""
    children: str = ""
    has_text: bool = False


_PARTS = "layer convolution pooling connect dendrite"
_WINDOW = "name from size stride dilation activation threshold frozen"
GRAMMAR = {
    "brain": Rule("version timing seed", f"notes cluster stack {_PARTS} model"),
    "notes": Rule(has_text=True),
    "cluster": Rule("name frozen", f"stack {_PARTS}"),
    "stack": Rule("name frozen", _PARTS),
    "layer": Rule(
        "name role size names shape activation bias multiplies threshold frozen",
        "neuron biases case",
    ),
    "convolution": Rule(f"{_WINDOW} filters padding bias", "weights biases"),
    "pooling": Rule(f"{_WINDOW} kind"),
    "neuron": Rule("name activation bias", "dendrite case"),
    "connect": Rule("from to weights delay", has_text=True),
    "dendrite": Rule("from to weight delay"),
    "case": Rule("values wanted positions", has_text=True),
    "weights": Rule(has_text=True),
    "biases": Rule(has_text=True),
    "model": Rule("", "description array"),
    "description": Rule(has_text=True),
    "array": Rule("name type shape", has_text=True),
}
_FLAGS = {"true": True, "yes": True, "false": False, "no": False}
_CODES = expat.errors.codes
_REPAIRS = {
    _CODES[expat.errors.XML_ERROR_TAG_MISMATCH]: "Close each element, with </name> or with />.",
    _CODES[expat.errors.XML_ERROR_NO_ELEMENTS]: "It must run from <brain> to </brain>.",
    _CODES[expat.errors.XML_ERROR_MISPLACED_XML_PI]: "Remove all that comes before <?xml.",
    _CODES[expat.errors.XML_ERROR_INCORRECT_ENCODING]: "Remove encoding= from the first line.",
    _CODES[expat.errors.XML_ERROR_INVALID_TOKEN]: (
        "Put values in straight quotes, write & as &amp; and < as &lt;, and save it as UTF-8."
    ),
}


class LineError(FileError):
    """A mistake whose message already says where it is."""

    def __init__(self, file: str, line: int, problem: object) -> None:
        super().__init__(f"{file}, line {line}: {problem}")


@dataclass(slots=True)
class Element:
    tag: str
    attributes: dict[str, str]
    file: str
    line: int
    children: list["Element"] = field(default_factory=list)
    text: str = ""

    def mistake(self, problem: object) -> LineError:
        return LineError(self.file, self.line, problem)

    @contextmanager
    def blamed(self) -> Iterator[None]:
        """Give this element's line to any mistake that has none yet."""
        try:
            yield
        except LineError:
            raise
        except WirebrainError as error:
            raise self.mistake(error) from None

    def __contains__(self, attribute: str) -> bool:
        return attribute in self.attributes

    def all(self, tag: str) -> list["Element"]:
        return [child for child in self.children if child.tag == tag]

    def only(self, tag: str) -> "Element | None":
        found = self.all(tag)
        if len(found) > 1:
            raise found[1].mistake(f"<{self.tag}> can hold only one <{tag}>. Merge them.")
        return found[0] if found else None

    def raw(self, attribute: str) -> str:
        if attribute not in self.attributes:
            raise self.mistake(f'<{self.tag}> needs {attribute}="...".')
        return self.attributes[attribute]

    def name(self) -> str:
        return spelling.unescape(self.raw("name"))

    def word(self, attribute: str, default: str) -> str:
        return self.attributes.get(attribute, default).strip().lower()

    def flag(self, attribute: str, default: bool) -> bool:
        word = self.word(attribute, str(default))
        if word not in _FLAGS:
            raise self.mistake(f'{attribute} must be "true" or "false", not "{word}".')
        return _FLAGS[word]

    def wholes(self, attribute: str) -> list[int]:
        words = spelling.split_numbers(self.raw(attribute).replace("x", " "))
        if not all(word.isdecimal() and len(word) < 20 for word in words):
            raise self.mistake(f'{attribute} takes whole numbers, not "{self.raw(attribute)}".')
        return list(map(int, words))

    def whole(self, attribute: str, default: int | None = None) -> int:
        if default is not None and attribute not in self:
            return default
        if len(found := self.wholes(attribute)) != 1:
            raise self.mistake(f'{attribute} takes one whole number, not "{self.raw(attribute)}".')
        return found[0]

    def number(self, attribute: str) -> float:
        if len(found := spelling.read_numbers(self.raw(attribute))) != 1:
            raise self.mistake(
                f'{attribute} takes one number, such as 0.5, not "{self.raw(attribute)}".'
            )
        return checks.real(found.item(), attribute)

    def numbers(self, attribute: str) -> Floats:
        """The numbers in an attribute or, in its place, between the tags."""
        if attribute in self and self.text.strip():
            raise self.mistake(f"Give the {attribute} as an attribute or between the tags, once.")
        with self.blamed():
            text = self.attributes.get(attribute, self.text)
            return checks.finite(spelling.read_numbers(text), attribute)

    def table(self, attribute: str, shape: tuple[int, ...]) -> Floats:
        """`numbers` in a shape, or one number that stands for all."""
        values, count = self.numbers(attribute), int(np.prod(shape))
        if values.size not in (1, count):
            raise DataError(
                f"This needs {counted(count, 'number')}, or one for all, but has {values.size:,}."
            )
        return values.reshape(() if values.size == 1 else shape)


class _TreeBuilder:
    """Checks each element as it opens, so that a wrong file is refused early."""

    def __init__(self, file: str, encoding: str | None) -> None:
        self.parser = DefusedXMLParser(target=self, encoding=encoding, forbid_dtd=True)
        self.position = self.parser.parser
        self._file, self._count = file, 0
        self._open: list[Element] = []
        self._pieces: list[str] = []

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        element = Element(tag, attributes, self._file, self.position.CurrentLineNumber)
        self._count += 1
        if self._count > MOST_ELEMENTS:
            raise element.mistake(_TOO_MANY)
        if self._open:
            parent = self._open[-1]
            if tag not in (allowed := GRAMMAR[parent.tag].children.split()):
                hint = suggestion(tag, allowed) if allowed else f"Close <{parent.tag}> first."
                raise element.mistake(f"<{parent.tag}> cannot hold <{tag}>. {hint}")
            parent.children.append(element)
        else:
            _check_root(element)
            self._root = element
        allowed = GRAMMAR[tag].attributes.split()
        for name in attributes:
            if name not in allowed:
                hint = suggestion(name, allowed)
                raise element.mistake(f'<{tag}> has no attribute "{name}". {hint}')
        self._open.append(element)

    def data(self, text: str) -> None:
        element = self._open[-1]
        if GRAMMAR[element.tag].has_text:
            self._pieces.append(text)
        elif stray := text.strip():
            # The parser hands text over when it has reached its end.
            line = self.position.CurrentLineNumber - text.lstrip().count("\n")
            raise LineError(
                self._file,
                max(line, element.line),
                f'<{element.tag}> cannot hold the text "{stray[:40]}". '
                "Put a comment between <!-- and -->.",
            )

    def end(self, _: str) -> None:
        self._open.pop().text = "".join(self._pieces)
        self._pieces.clear()

    def close(self) -> Element:
        return self._root


def _check_root(root: Element) -> None:
    if root.tag != "brain":
        raise root.mistake(f"This is not a brain file: it starts with <{root.tag}>, not <brain>.")
    version = root.attributes.get("version", str(VERSION)).strip().removesuffix(".0")
    if version not in map(str, range(1, VERSION + 1)):
        raise root.mistake(
            f'The file has format version "{version}", and this Wirebrain reads up to {VERSION}. '
            "If a newer Wirebrain wrote it, upgrade."
        )


def parse(content: bytes, file: str) -> Element:
    if len(content) > MOST_BYTES:
        raise FileError(f"{file} is larger than the limit of {MOST_BYTES >> 20} MB for XML.")
    if content.count(b"/>") > MOST_ELEMENTS:  # spares the seconds of parsing up to the limit
        raise FileError(f"{file} is too large. {_TOO_MANY}")
    # An editor that saves as UTF-16 leaves the declared encoding as it was.
    is_wide = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    builder = _TreeBuilder(file, "utf-16" if is_wide else None)
    try:
        builder.parser.feed(content)
        root: Element = builder.parser.close()
    except DefusedXmlException:
        problem = "DTDs and entities are not allowed. Remove the <!DOCTYPE ...>."
        raise LineError(file, builder.position.CurrentLineNumber, problem) from None
    except ParseError as error:
        repair = _REPAIRS.get(error.code, "Check the spelling there.")
        problem = f"This is not valid XML: {expat.ErrorString(error.code)}. {repair}"
        raise LineError(file, error.position[0], problem) from None
    except (LookupError, ValueError):
        raise LineError(file, 1, "Its encoding cannot be read. Save it as UTF-8.") from None
    return root
