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

FEATURES = 3 * WIDTH
EARLIER = 9  # blocks, after which the class token still tells more of shape and surface
# Features are the means of these (start, stop) of the tokens, each scaled to a length: what is
# shown, its texture, and its shape.
PARTS = (0, 1, 1.0), (1, TOKENS, 0.7), (TOKENS, TOKENS + 1, 1.0)

_MEANS, _DEVIATIONS = np.tile([dinov2.MEANS, dinov2.DEVIATIONS], PATCH**2)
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
        """For (SIDE, SIDE, 3): the class token, each patch's, and the `EARLIER` class token."""
        if not hasattr(self._threads, "scratch"):
            self._threads.scratch = Scratch.sized(TOKENS, WIDTH, HIDDEN)
        patches = pixels.reshape(GRID, PATCH, GRID, -1).transpose(0, 2, 1, 3).reshape(GRID**2, -1)
        patches = ((patches - _MEANS) / _DEVIATIONS).ravel()
        tokens = aligned_zeros((TOKENS + 1) * WIDTH).reshape(-1, WIDTH)
        tokens[:-1], stream = self.arrays["positions"], tokens[:-1].ravel()
        add_product(stream[WIDTH:], patches, self.arrays["patches"].ravel(), GRID**2)
        for number, block in enumerate(self._blocks, 1):
            run_block(block, stream, self._threads.scratch)
            if number == EARLIER:
                tokens[-1] = tokens[0]
        tokens -= tokens.mean(axis=1, keepdims=True)
        tokens /= np.sqrt(tokens.var(axis=1, keepdims=True) + EPSILON)
        return np.asarray(tokens * self.arrays["final"][0] + self.arrays["final"][1])

    def features(self, pixels: NDArray[np.uint8]) -> Floats:
        tokens = self.tokens(pixels)
        means = [(tokens[start:stop].mean(axis=0), length) for start, stop, length in PARTS]
        return np.concatenate([mean * (length / np.linalg.norm(mean)) for mean, length in means])
