"""Photographs as the features that a pretrained network gives them, each computed once."""

import hashlib
import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wirebrain.data.folders import Packed
from wirebrain.data.pictures.decoding import Picture, Pixels
from wirebrain.data.pictures.preparation import Preparation
from wirebrain.data.pretrained import FEATURES, Network, cache
from wirebrain.data.pretrained.dinov2 import SIDE
from wirebrain.engine.arrays import Flags, Floats
from wirebrain.engine.threads import usable_cores

AS_SEEN = Preparation("photograph", SIDE, SIDE, 3)
_METHOD = b"2"  # changes with whatever else shapes the features, so that old ones are not recalled


@dataclass(frozen=True)
class FeatureExtractor:
    """A `Preparer` of photographs. Unless it `remembers_all`, only files' features are cached."""

    network: Network
    remembers_all: bool = True
    shape, dtype = (FEATURES,), np.float32

    def __str__(self) -> str:
        return "photographs, through the pretrained network DINOv2-small"

    @property
    def batch_size(self) -> int:
        return 10 * usable_cores()

    def begin(self, picture: Picture, name: str = "The picture") -> Floats:
        is_file = isinstance(picture, str | os.PathLike | Packed)
        digest, pixels = hashlib.sha256(_METHOD + self.network.digest), None
        if not _add_content(digest, picture):
            digest.update((pixels := AS_SEEN.begin(picture, name)).data)
        if (features := cache.recall(key := digest.hexdigest()[:32])) is None:
            features = self.network.features(
                AS_SEEN.begin(picture, name) if pixels is None else pixels
            )
            if is_file or self.remembers_all:
                cache.remember(key, features)
        return features

    def finish(self, begun: Sequence[Floats]) -> NDArray[np.float32]:
        return np.stack(begun)

    def prepare_stack(self, stack: Pixels) -> NDArray[np.float32]:
        return self.finish([self.begin(each) for each in stack])

    def is_blank(self, features: NDArray[np.float32]) -> Flags:
        return np.zeros(len(features), bool)


def _add_content(digest: Any, picture: Picture) -> bool:
    """Whether it is a file, which is then known again with no decoding."""
    if isinstance(picture, bytes | Packed):
        digest.update(picture if isinstance(picture, bytes) else picture.read_bytes())
        return True
    if isinstance(picture, str | os.PathLike) and Path(picture).is_file():
        with suppress(OSError), Path(picture).open("rb") as file:  # decoding names the fault
            hashlib.file_digest(file, lambda: digest)
            return True
    return False
