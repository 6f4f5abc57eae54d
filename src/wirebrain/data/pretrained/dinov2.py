"""DINOv2-small, from its publisher's weights to the arrays that a model stores."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wirebrain.engine.transformer import HEAD_WIDTH, Block, Dense

Arrays = dict[str, NDArray[Any]]

CREDIT = "DINOv2-small by Meta AI (Oquab et al. 2023), Apache License 2.0, rounded to 8 bits"
SIDE, PATCH, WIDTH, HIDDEN, BLOCKS = 224, 14, 384, 1536, 12
GRID = SIDE // PATCH
TOKENS = 1 + GRID**2
MEANS, DEVIATIONS = 255 * np.array([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]], np.float32)
_SIZES = (WIDTH, 3 * WIDTH), (WIDTH, WIDTH), (WIDTH, HIDDEN), (HIDDEN, WIDTH)


def forms() -> dict[str, tuple[type, tuple[int, ...]]]:
    """The type and shape of each stored array."""
    found: dict[str, tuple[type, tuple[int, ...]]] = {
        "patches": (np.float32, (3 * PATCH**2, WIDTH)),
        "positions": (np.float32, (TOKENS, WIDTH)),
        "final": (np.float32, (2, WIDTH)),  # the gain and bias of the last normalisation
    }
    for name, (inputs, outputs) in zip(Block._fields, _SIZES, strict=True):
        found[f"{name}.gains"] = np.float32, (BLOCKS, inputs)
        found[f"{name}.weights"] = np.int8, (BLOCKS, inputs, outputs)
        found[f"{name}.scales"] = found[f"{name}.biases"] = np.float32, (BLOCKS, outputs)
    return found


def converted(published: Mapping[str, NDArray[Any]]) -> Arrays:
    """The same function, but for rounding: every constant factor is folded into a dense layer."""
    arrays: Arrays = {name: np.empty(shape, kind) for name, (kind, shape) in forms().items()}
    for number in range(BLOCKS):
        for name, (weights, biases) in zip(Block._fields, _layers(published, number), strict=True):
            for part, values in zip(Dense._fields, (*_rounded(weights), biases), strict=True):
                arrays[f"{name}.{part}"][number] = values
    projection = "embeddings.patch_embeddings.projection"
    filters = published[f"{projection}.weight"].transpose(2, 3, 1, 0)
    arrays["patches"][:] = filters.reshape(-1, WIDTH)
    positions = published["embeddings.position_embeddings"][0]
    arrays["positions"][0] = positions[0] + published["embeddings.cls_token"].ravel()
    arrays["positions"][1:] = _regridded(positions[1:]) + published[f"{projection}.bias"]
    arrays["final"][:] = published["layernorm.weight"], published["layernorm.bias"]
    return arrays


def _rounded(weights: NDArray[Any]) -> tuple[Any, Any, Any]:
    """Gains, 8-bit weights and scales. Small rows, which meet large inputs, keep their digits."""
    gains = np.sqrt(np.square(weights / _peaks(weights)).mean(axis=1)) + 1e-9
    evened = weights / gains[:, None]
    scales = _peaks(evened) / 127
    return gains, np.rint(evened / scales), scales


def _peaks(weights: NDArray[Any]) -> Any:
    return abs(weights).max(axis=0) + 1e-20


def _layers(published: Mapping[str, NDArray[Any]], number: int) -> list[tuple[Any, Any]]:
    """A block's (inputs, outputs) weights and biases."""

    def part(name: str) -> Any:
        return published[f"encoder.layer.{number}.{name}"]

    def dense(name: str, norm: str = "", gain: Any = 1) -> tuple[Any, Any]:
        weights, biases = part(f"{name}.weight").T * gain, part(f"{name}.bias") * gain
        if not norm:
            return weights, biases
        shift = (part(f"{norm}.bias")[:, None] * weights).sum(axis=0)
        return part(f"{norm}.weight")[:, None] * weights, biases + shift

    gains = {"query": HEAD_WIDTH**-0.5, "key": 1, "value": 1}
    weights, biases = zip(
        *(dense(f"attention.attention.{name}", "norm1", gain) for name, gain in gains.items()),
        strict=True,
    )
    return [
        (np.hstack(weights), np.hstack(biases)),
        dense("attention.output.dense", gain=part("layer_scale1.lambda1")),
        dense("mlp.fc1", "norm2"),
        dense("mlp.fc2", gain=part("layer_scale2.lambda1")),
    ]


def _regridded(positions: NDArray[Any]) -> NDArray[Any]:
    """To our grid of patches, by PyTorch's bicubic interpolation, which no other library has."""
    side, bend = round(len(positions) ** 0.5), -0.75
    centres, sampler = (np.arange(GRID) + 0.5) * side / GRID - 0.5, np.zeros((GRID, side))
    for offset in range(-1, 3):
        places = np.floor(centres).astype(int) + offset
        d = abs(centres - places)
        near, far = ((bend + 2) * d - bend - 3) * d * d + 1, bend * (((d - 5) * d + 8) * d - 4)
        sampler[np.arange(GRID), places.clip(0, side - 1)] += np.where(d <= 1, near, far)
    grid = np.einsum(
        "ai,bj,ijc->abc", sampler, sampler, positions.reshape(side, side, -1), optimize=True
    )
    return np.asarray(grid.reshape(GRID**2, -1))
