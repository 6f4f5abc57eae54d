"""How a model's pictures become its input, in training and ever after."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict, dataclass, fields, replace
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from wirebrain.data.pictures.decoding import Picture, Pixels, decode, quiet_pillow
from wirebrain.data.pictures.drawings import ROOMY_SIDE, frame_drawings, grey_of_ink
from wirebrain.data.pictures.paper import lack_margins, with_margin, without_paper
from wirebrain.errors import FileError, OptionError, listing, suggestion

KINDS = ("drawing", "photograph")
MAX_SIDE = 4096
_INK_SIDE = 512  # Ink is looked for in a copy whose longer side is under twice this.
_SMALL_DRAWING = 128 * 128  # pixels
_CACHED_PIXELS = 200_000  # Drawings are framed in stacks that fit the processor's cache.
_BATCH_PICTURES, _BATCH_BYTES = 1024, 2**24


class Preparer(Protocol):
    """What makes an array of one `shape` from any picture. `Preparation` describes the calls."""

    @property
    def shape(self) -> tuple[int, ...]: ...
    @property
    def dtype(self) -> type: ...
    @property
    def batch_size(self) -> int: ...
    def begin(self, picture: Picture, name: str) -> NDArray[Any]: ...
    def finish(self, begun: Sequence[NDArray[Any]]) -> NDArray[Any]: ...
    def prepare_stack(self, stack: Pixels) -> NDArray[Any]: ...
    def is_blank(self, prepared: NDArray[Any], /) -> NDArray[np.bool_]: ...


@dataclass(frozen=True)
class Preparation:
    """Drawings are cropped to their ink, centred and scaled; photographs are resized whole.

    Models from before `cleans_paper` learnt any lines and shadows as ink, and so must go on.
    """

    kind: str
    height: int
    width: int
    channels: int = 1
    cleans_paper: bool = True
    dtype = np.uint8

    def __post_init__(self) -> None:
        if self.kind not in KINDS:
            raise OptionError(
                f'Pictures cannot be of the kind "{self.kind}". {suggestion(str(self.kind), KINDS)}'
            )
        if not all(type(side) is int and 1 <= side <= MAX_SIDE for side in self.shape[:2]):
            raise OptionError(
                f"Height and width must be whole numbers from 1 to {MAX_SIDE:,}, "
                f"not {self.height!r} and {self.width!r}."
            )
        if type(self.channels) is not int or self.channels not in (1, 3):
            raise OptionError(f"Pictures have 1 channel or 3, not {self.channels!r}.")

    def __str__(self) -> str:
        tone = "colour" if self.channels == 3 else "grey"
        return f"{self.kind}s, {self.width}x{self.height}, {tone}"

    @property
    def shape(self) -> tuple[int, int, int]:
        """(height, width, channels) of a prepared picture."""
        return self.height, self.width, self.channels

    @property
    def batch_size(self) -> int:
        """How many pictures to prepare at a time."""
        return min(_BATCH_PICTURES, 1 + _BATCH_BYTES // int(np.prod(self.shape)))

    def to_json(self) -> dict[str, Any]:
        """A plain dictionary for a model file."""
        return asdict(self)

    @classmethod
    def from_json(cls, stored: object) -> Preparation:
        """The inverse of `to_json`, trusting nothing."""
        names = [field.name for field in fields(cls)]
        damaged = "The model's picture settings are damaged."
        if not isinstance(stored, dict) or {*stored, "cleans_paper"} != set(names):
            raise FileError(f"{damaged} They must be exactly {listing(names)}.")
        try:
            return replace(cls(**stored), cleans_paper=stored.get("cleans_paper") is True)
        except OptionError as error:
            raise FileError(f"{damaged} {error}") from None

    def prepare(self, picture: Picture) -> Pixels:
        """One picture as uint8 (height, width, channels)."""
        with quiet_pillow():
            return np.asarray(self.finish([self.begin(picture)])[0])

    def begin(self, picture: Picture, name: str = "The picture") -> Pixels:
        """The part of `prepare` that suits worker threads; `finish` does the rest.

        A small drawing comes back as plain grey (height, width), since framing a stack of those is
        many times faster. Errors call a picture that is not a file `name`.
        """
        from PIL.Image import Resampling

        enough = 2 * max(self.height, self.width)
        if self.kind == "drawing":
            enough = max(enough, _INK_SIDE)
        image = decode(picture, enough, name).image.convert("RGB" if self.channels == 3 else "L")
        if self.kind == "photograph":
            resized = image.resize((self.width, self.height), Resampling.BILINEAR)
            return np.array(resized).reshape(self.shape)
        factor = max(image.size) // max(_INK_SIDE, self.height, self.width)
        grey = np.asarray(image.reduce(max(factor, 1)))
        if self.channels == 3:
            colours, grey = grey, without_paper(grey_of_ink(grey))
            return np.asarray(frame_drawings(grey[None], self.height, self.width, colours[None])[0])
        if self.cleans_paper:
            grey = without_paper(with_margin(grey))
        return grey if grey.size <= _SMALL_DRAWING else self._frame(grey[None])[0]

    def finish(self, begun: Sequence[Pixels]) -> Pixels:
        """What `begin` gave for each picture, as uint8 (n, height, width, channels)."""
        pixels = np.empty((len(begun), *self.shape), np.uint8)
        by_shape: dict[tuple[int, ...], list[int]] = {}
        for row, one in enumerate(begun):
            by_shape.setdefault(one.shape, []).append(row)
        for shape, rows in by_shape.items():
            stack = np.stack([begun[row] for row in rows])
            pixels[rows] = self._frame(stack) if len(shape) == 2 else stack
        return pixels

    def prepare_stack(self, stack: Pixels) -> Pixels:
        """The same as `prepare` on each of uint8 (n, height, width[, channels]), but faster."""
        from PIL import Image

        if stack.ndim == 3:
            stack = stack[..., None]
        _, height, width, channels = stack.shape
        if self.kind == "photograph" and stack.shape[1:] == self.shape:
            return stack
        is_grey_drawing = self.kind == "drawing" and channels == self.channels == 1
        if is_grey_drawing and max(height, width) < ROOMY_SIDE:
            framed = self._frame(stack[..., 0])
            for row in np.flatnonzero(lack_margins(stack[..., 0])):
                framed[row] = self.finish([self.begin(Image.fromarray(stack[row, ..., 0]))])[0]
            return framed
        images = (Image.fromarray(one[..., 0] if channels == 1 else one) for one in stack)
        return self.finish([self.begin(image) for image in images])

    def is_blank(self, pixels: Pixels) -> np.typing.NDArray[np.bool_]:
        """Which of these prepared pictures (n, height, width, channels) are drawings of nothing."""
        if self.kind == "photograph":
            return np.zeros(len(pixels), dtype=bool)
        return np.asarray(~pixels.any(axis=(1, 2, 3)))

    def _frame(self, grey: Pixels) -> Pixels:
        count, height, width = grey.shape
        step = 1 + _CACHED_PIXELS // (max(height, self.height) * max(width, self.width))
        parts = (grey[start : start + step] for start in range(0, count, step))
        framed = [frame_drawings(part, self.height, self.width) for part in parts]
        return np.concatenate(framed)
