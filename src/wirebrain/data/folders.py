"""Folders on disk and in zip files, seen alike. Nothing is ever unpacked to disk."""

import os
import re
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, TypeAlias

from wirebrain.errors import FileError

MOST_PACKED_FILES, DEEPEST_PACKED_FILE, LARGEST_PACKED_FILE = 500_000, 50, 2 << 30
# Tables shrink some 3 to 30 times, and sparse ones a few hundred; a bomb, a thousand times.
MOST_SWELLING, ALWAYS_UNPACKED = 500, 64 << 20
ZIP_MARKS = (b"PK\x03\x04", b"PK\x05\x06")
ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, NotImplementedError, EOFError)
_SYSTEM_NAMES = frozenset({"__MACOSX", "__pycache__", "@eaDir", "$RECYCLE.BIN"})
_LEARNT = re.compile(r"train|learn|lern|apprentissage|entrena|treino")
_SCORED = re.compile(r"test|(?<![a-z])(?:val|dev)(?![a-z])|valid|eval|hold|prueba")


@dataclass(eq=False)
class Packed:
    """A file or a folder in an archive, with as much of a `Path` as the readers use."""

    shown: str
    name: str
    reader: Callable[[], bytes] | None = None
    size: int = 0
    children: dict[str, "Packed"] = field(default_factory=dict)

    @classmethod
    def tree(cls, name: str, files: Iterable[tuple[str, Callable[[], bytes], int]]) -> "Packed":
        """From each file's path, what reads it, and its size. A folder's path ends in a slash."""
        top = cls(name, PurePosixPath(name).name)
        for path, reader, size in files:
            place = top
            for part in PurePosixPath(unicodedata.normalize("NFC", path)).parts:
                place = place.children.setdefault(
                    part, cls(f"{place}/{part}" if place.shown else part, part)
                )
            if place is not top and not path.endswith("/"):
                place.reader, place.size = reader, size
        return top

    def __str__(self) -> str:
        return self.shown

    def is_dir(self) -> bool:
        return self.reader is None

    def iterdir(self) -> Iterable["Packed"]:
        return self.children.values()

    def read_bytes(self) -> bytes:
        assert self.reader
        return self.reader()


Place: TypeAlias = Path | Packed


def suffix_of(place: Place | str) -> str:
    return os.path.splitext(str(place))[1].lower()  # noqa: PTH122


def stem_of(place: Place) -> str:
    return PurePosixPath(place.name.removesuffix(".gz")).stem


def children(folder: Place) -> tuple[list[Place], list[Place]]:
    """A folder's subfolders and files, without what operating systems and programs leave there."""
    try:
        places: list[Place] = [
            place
            for place in folder.iterdir()
            if not place.name.startswith((".", "~$")) and place.name not in _SYSTEM_NAMES
        ]
        places.sort(key=lambda place: place.name)
        folders = {place: None for place in places if place.is_dir()}
    except OSError as error:
        raise FileError(f"{folder} cannot be read ({error.strerror}). Check access.") from error
    return list(folders), [place for place in places if place not in folders]


def walk(top: Place) -> Iterator[Place]:
    """The files below a folder. Links are followed, but never twice or back up the tree."""
    waiting, seen = [top], set(top.resolve().parents if isinstance(top, Path) else ())
    while waiting:
        folder = waiting.pop()
        if isinstance(folder, Path):
            if (real := folder.resolve()) in seen:
                continue
            seen.add(real)
        folders, files = children(folder)
        waiting += folders
        yield from files


def is_named_as_learnt(name: str) -> bool:
    return bool(_LEARNT.search(name.lower()))


def is_named_as_scored(name: str) -> bool:
    return bool(_SCORED.search(name.lower()))


def as_folder(source: object) -> Place | None:
    """The folder or zip file that this is, if it is one."""
    if isinstance(source, Packed):
        return source if source.is_dir() else None
    if not isinstance(source, str | os.PathLike):
        return None
    # Unlike Path's, these tests answer False for text that is too long to be a path.
    if os.path.isdir(source):  # noqa: PTH112
        return Path(source)
    try:
        if not os.path.isfile(source):  # noqa: PTH113
            return None
        with Path(source).open("rb") as stream:
            is_zip = stream.read(4) in ZIP_MARKS
        return open_zip(str(source), Path(source), Path(source).stat().st_size) if is_zip else None
    except OSError as error:
        raise FileError(f"Cannot read {source}: {error.strerror}. Check access.") from error


def _archive(file: Path | IO[bytes]) -> zipfile.ZipFile:
    try:  # macOS writes names in UTF-8 without saying so
        return zipfile.ZipFile(file, metadata_encoding="utf-8")
    except UnicodeError:
        return zipfile.ZipFile(file)


def open_zip(name: str, file: Path | IO[bytes], size: int) -> Packed | None:
    """None for a document that only happens to be a zip file, such as a workbook."""
    try:
        archive = _archive(file)
    except (*ZIP_ERRORS, ValueError, OSError) as error:
        raise FileError(
            f"{name} is a zip file or a workbook that is damaged or cut off ({error}). "
            "Copy or save it again."
        ) from error
    members = archive.infolist()
    if any(each.filename in ("[Content_Types].xml", "mimetype") for each in members):
        archive.close()
        return None
    if len(members) > MOST_PACKED_FILES:
        raise FileError(f"{name} holds over {MOST_PACKED_FILES:,} files. Unpack it first.")
    check_swelling(name, sum(each.file_size for each in members), size)
    paths = [each.filename.replace("\\", "/") for each in members]
    for path in paths:
        if re.search(r"^/|^[A-Za-z]:/|(^|/)\.\.(/|$)", path):
            raise FileError(f'{name} holds "{path}", which lies outside it. Pack the folder again.')
        if path.count("/") > DEEPEST_PACKED_FILE:
            raise FileError(f"{name} has folders over {DEEPEST_PACKED_FILE} deep. Unpack it first.")
    if any(each.flag_bits & 1 for each in members):
        raise FileError(f"{name} is protected by a password. Unpack it first.")
    pairs = zip(paths, members, strict=True)
    return Packed.tree(
        name, ((p, partial(_unpacked, name, archive, m), m.file_size) for p, m in pairs)
    )


def check_swelling(name: str, unpacked: int, packed: int) -> None:
    if unpacked > max(ALWAYS_UNPACKED, MOST_SWELLING * packed):
        raise FileError(
            f"{name} unpacks to over {MOST_SWELLING} times its size. "
            "If you trust it, unpack it first."
        )


def _unpacked(name: str, archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
    if member.file_size > LARGEST_PACKED_FILE:
        raise FileError(f"{member.filename} in {name} has over 2 GB. Unpack it first.")
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        # Python unpacks the others without a bound, whatever size they declare.
        raise FileError(f"{name} is packed in an unusual way. Unpack it first.")
    try:
        with archive.open(member) as stream:
            return stream.read(member.file_size)
    except (*ZIP_ERRORS, ValueError, OSError) as error:
        raise FileError(
            f"Cannot unpack {member.filename} from {name}: {error}. Copy it again, or unpack it."
        ) from error
