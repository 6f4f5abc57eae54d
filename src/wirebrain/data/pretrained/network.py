"""A frozen network, which gives each picture a list of numbers that says what it shows."""

import hashlib
import threading
from collections.abc import Mapping
from functools import cached_property
from typing import Any
from weakref import WeakValueDictionary

import numpy as np
from numpy.typing import NDArray

from wirebrain.data.pretrained import dinov2
from wirebrain.data.pretrained.dinov2 import BLOCKS, GRID, HIDDEN, PATCH, TOKENS, WIDTH
from wirebrain.engine.arrays import Floats, aligned_zeros
from wirebrain.engine.transformer import (
    EPSILON,
    Block,
    Dense,
    Scratch,
    add_product,
    packed,
    run_block,
)

FEATURES = 2 * WIDTH
PATCH_SHARE = 0.7  # the length of the patches' part of the features, beside the class token's 1

_in_use: "WeakValueDictionary[bytes, Network]" = WeakValueDictionary()


class Network:
    """It never changes, so all models with the same `arrays` share one. Make it with `of`."""

    def __init__(self, arrays: dinov2.Arrays, digest: bytes) -> None:
        self.arrays, self.digest, self._threads = arrays, digest, threading.local()

    @classmethod
    def of(cls, stored: Mapping[str, NDArray[Any]]) -> "Network":
        """Raises ValueError or KeyError unless the arrays are safe to run."""
        arrays, digest = {}, hashlib.sha256()
        for name, form in dinov2.forms().items():
            array = arrays[name] = np.require(stored[name], requirements=("C", "W"))
            if (array.dtype.type, array.shape) != form or not np.isfinite(
                [array.min(), array.max()]
            ).all():
                raise ValueError("the pretrained network's weights are wrong")
            digest.update(array.data)
        return _in_use.setdefault(digest.digest(), cls(arrays, digest.digest()))

    def __reduce__(self) -> tuple[Any, ...]:
        return Network.of, (self.arrays,)

    def dense(self, name: str, block: int) -> Dense:
        """One of a block's layers, with its weights as (inputs, outputs)."""
        return Dense(*(self.arrays[f"{name}.{part}"][block] for part in Dense._fields))

    @cached_property
    def _blocks(self) -> list[Block]:
        def ready(layer: Dense) -> Dense:
            return layer._replace(weights=packed(layer.weights))

        return [
            Block(*(ready(self.dense(name, k)) for name in Block._fields)) for k in range(BLOCKS)
        ]

    def tokens(self, pixels: NDArray[np.uint8]) -> NDArray[np.float32]:
        """The class token and then each patch's, for a picture of (SIDE, SIDE, 3)."""
        if not hasattr(self._threads, "scratch"):
            self._threads.scratch = Scratch.sized(TOKENS, WIDTH, HIDDEN)
        levels = (pixels - dinov2.MEANS) / dinov2.DEVIATIONS
        patches = levels.reshape(GRID, PATCH, GRID, -1).transpose(0, 2, 1, 3).ravel()
        stream = aligned_zeros(TOKENS * WIDTH)
        stream[:] = self.arrays["positions"].ravel()
        add_product(stream[WIDTH:], patches, self.arrays["patches"].ravel(), GRID**2)
        for block in self._blocks:
            run_block(block, stream, self._threads.scratch)
        tokens, (gains, biases) = stream.reshape(TOKENS, WIDTH), self.arrays["final"]
        tokens -= tokens.mean(axis=1, keepdims=True)
        return np.asarray(
            tokens / np.sqrt(tokens.var(axis=1, keepdims=True) + EPSILON) * gains + biases
        )

    def features(self, pixels: NDArray[np.uint8]) -> Floats:
        """The class token, which says what is shown, and the mean patch, which adds its texture."""
        tokens = self.tokens(pixels)
        parts = (tokens[0], 1), (tokens[1:].mean(axis=0), PATCH_SHARE)
        return np.concatenate([part * (length / np.linalg.norm(part)) for part, length in parts])
