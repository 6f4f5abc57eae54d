"""Writing a file so that a failure, a kill or a full disk leaves the old one whole."""

import itertools
import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from wirebrain.errors import FileError

PathLike = str | os.PathLike[str]


@contextmanager
def replacing(path: PathLike) -> Iterator[BinaryIO]:
    """Open a draft beside `path` that takes its place only when the block ends well."""
    try:
        if Path(path).exists() and not Path(path).is_file():
            # A pipe or a device must be written to, not replaced.
            with Path(path).open("wb") as stream:
                yield stream
            return
        target = Path(path).resolve()
        draft = target.with_name(f".{secrets.token_hex(6)}.part")
        try:
            with draft.open("xb") as stream:
                if target.exists():
                    shutil.copymode(target, draft)
                yield stream
                stream.flush()
                os.fsync(stream.fileno())
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise _unwritable(path, error) from error


def _unwritable(path: PathLike, error: OSError) -> FileError:
    return FileError(
        f"Cannot write {path}: {error.strerror or error}. Nothing was changed. "
        "Choose a folder that exists, has room and may be written to."
    )


def write_file(path: PathLike, content: bytes) -> None:
    """Replace `path` with `content`, whole or not at all."""
    with replacing(path) as stream:
        stream.write(content)


def write_new_file(stem: str, extension: str, content: bytes) -> Path:
    """Write under this name, or else with the first free number, even while others look for one."""
    for number in itertools.count(1):
        name = Path(f"{stem}-{number}{extension}" if number > 1 else stem + extension)
        try:
            name.touch(exist_ok=False)
        except FileExistsError:
            continue
        except OSError as error:
            raise _unwritable(name, error) from error
        try:
            write_file(name, content)
        except BaseException:
            name.unlink(missing_ok=True)
            raise
        break
    return name


def read_file(path: PathLike, most_bytes: int) -> bytes:
    """The content of a file, which may not be larger than `most_bytes`."""
    try:
        if Path(path).stat().st_size > most_bytes:
            raise FileError(f"{path} is larger than the limit of {most_bytes >> 20:,} MB.")
        return Path(path).read_bytes()
    except OSError as error:
        raise FileError(f"Cannot read {path}: {error.strerror}. Check the name.") from error
