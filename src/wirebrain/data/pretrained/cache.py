"""Features that were computed before, in a folder that only this user can read.

A cache that is damaged, full or read-only costs time, and never the result.
"""

import time
from contextlib import suppress
from functools import cache
from pathlib import Path
from zlib import crc32

import numpy as np
import platformdirs

from wirebrain.engine.arrays import Floats

MOST_FILES, MOST_DAYS = 50_000, 30


@cache
def folder() -> Path:
    """Made, and rid of its oldest files, at the first use in a process."""
    path = platformdirs.user_cache_path("wirebrain", appauthor=False) / "features"
    with suppress(OSError):
        path.mkdir(mode=0o700, parents=True, exist_ok=True)
        files = sorted(((each.stat().st_mtime, each) for each in path.iterdir()), reverse=True)
        for place, (written, file) in enumerate(files):
            if place >= MOST_FILES or time.time() - written > MOST_DAYS * 86_400:
                file.unlink(missing_ok=True)
    return path


def _sealed(content: bytes) -> bytes:
    return content + crc32(content).to_bytes(4)


def recall(key: str) -> Floats | None:
    with suppress(OSError):
        content = (folder() / key).read_bytes()
        if len(content) > 4 and content == _sealed(content[:-4]):
            return np.frombuffer(content[:-4], np.float32)
    return None


def remember(key: str, features: Floats) -> None:
    with suppress(OSError):
        (folder() / key).write_bytes(_sealed(features.tobytes()))
