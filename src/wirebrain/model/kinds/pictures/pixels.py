"""A small net: pixels into stages of convolution, warped afresh at every epoch."""

import math
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from wirebrain.brain import Brain, Layer
from wirebrain.brain.learn.examples import Feed
from wirebrain.brain.schema import Arrays
from wirebrain.data.pictures import (
    Preparation,
)
from wirebrain.data.pictures.made_up import made_up_pictures
from wirebrain.engine.arrays import Floats2, Indices
from wirebrain.model.batch import Raw
from wirebrain.model.heads import Head
from wirebrain.model.kinds.base import Encoder
from wirebrain.model.kinds.inputs import PixelInputs
from wirebrain.model.kinds.pictures.base import PictureData, PictureEncoder, stored_head
from wirebrain.model.recipe import Recipe, clamp, scaled

if TYPE_CHECKING:
    from wirebrain.engine.warping import Warp


def _filter_size(stage: int) -> int:
    return 3 if stage else 5


class PixelEncoder(PictureEncoder):
    """Nothing here is fitted to the data."""

    has_costly_nets = True
    holds = "the names of the classes"
    inputs: PixelInputs
    preparation: Preparation

    def __init__(self, preparation: Preparation, head: Head) -> None:
        self.preparation, self.about, shape = preparation, str(preparation), preparation.shape
        self.targets = (head,)
        self.width = math.prod(shape)
        about = f"prepared pixels from 0 to 255, (height, width, channels) = {shape}: "
        if preparation.kind == "drawing":  # its paper stays at zero, like the padding around it
            about += "the drawing cropped to its ink, centred and scaled, with the paper at 0"
            self.inputs = PixelInputs(shape, 0.0, 1 / 128, True, about)
        else:
            tone = "red, green, blue" if preparation.channels == 3 else "grey"
            about += f"the whole picture resized bilinearly, in {tone}"
            self.inputs = PixelInputs(shape, 96.0, 1 / 64, False, about)

    def encode(self, raw: Raw, rows: Indices | None = None) -> Floats2:
        chosen = raw if rows is None else raw[rows]
        return self._scaled(chosen.reshape(len(chosen), self.width).astype(np.float32))

    def add_inputs(self, brain: Brain, path: str) -> list[Layer]:
        return [brain.input(path, shape=self.preparation.shape)]

    def add_body(self, brain: Brain, source: Layer, recipe: Recipe) -> Layer:
        for number, filters in enumerate(recipe.filters, 1):
            size, pools = _filter_size(number - 1), min((source.shape or (0,))[:2]) >= 4
            # A rising activation gives the same after pooling, on a quarter of the neurons.
            activation = "linear" if pools else recipe.activation
            source = brain.convolution(
                f"filters{number}", source, filters, size, activation=activation
            )
            if pools:
                source = brain.pooling(f"pool{number}", source, activation=recipe.activation)
        return source

    def training_inputs(self, raw: Raw, rows: Indices, recipe: Recipe, seed: int) -> Floats2 | Feed:
        from wirebrain.engine.warping import warp

        if not (recipe.warp or recipe.mirror):
            return super().training_inputs(raw, rows, recipe, seed)
        most = self._widest_warp(recipe.warp, recipe.mirror)

        def warped(some: Indices, position: int) -> Floats2:
            levels = np.empty((len(some), self.width), np.float32)
            warp(raw, rows[some], most, seed, position, levels)
            return self._scaled(levels)

        return Feed(len(rows), warped)

    def outliers(self, count: int, seed: int) -> Raw:
        return made_up_pictures(self.preparation, count, seed)

    def points(self, raw: Raw) -> Floats2:
        """Coarse grey copies, in which a shift of a pixel counts for little."""
        step = max(min(raw.shape[1:3]) // 8, 1)
        rows, columns = (np.arange(0, side, step) for side in raw.shape[1:3])
        coarse = np.add.reduceat(np.add.reduceat(raw, rows, 1, np.float32), columns, 2).sum(axis=3)
        return np.asarray(coarse.reshape(len(raw), -1) / coarse.max(initial=1))

    def _widest_warp(self, strength: float, mirror: bool) -> "Warp":
        from wirebrain.engine.warping import Warp

        if self.preparation.kind == "drawing":
            reaches = 0.06, 0.22, 0.14, 0.2, 0.04, 0.15
        elif strength < 0.5:  # turns and zooms blur, which only scarce pictures repay
            reaches = 0.1, 0.0, 0.0, 0.0, 0.0, 0.0
        else:
            reaches = 0.08, 0.15, 0.15, 0.05, 0.0, 0.2
        return Warp._make([*(reach * strength for reach in reaches), mirror])

    def _scaled(self, levels: Floats2) -> Floats2:
        levels -= np.float32(self.inputs.ground)
        levels *= np.float32(self.inputs.gain)
        return levels

    def check_raw(self, raw: Raw) -> None:
        if raw.dtype != np.uint8 or raw.shape[1:] != self.preparation.shape:
            raise ValueError("the stored pictures have the wrong shape")

    def to_json(self) -> dict[str, Any]:
        return {"kind": "pictures", "preparation": self.preparation.to_json()} | super().to_json()

    @classmethod
    def from_json(cls, stored: Any, arrays: Arrays) -> Self:
        return cls(Preparation.from_json(stored["preparation"]), stored_head(stored))


@dataclass(kw_only=True)
class PixelData(PictureData):
    preparation: Preparation

    def encoder(self, rows: Indices, recipe: Recipe) -> Encoder:
        return PixelEncoder(self.preparation, self.targets[0])

    def search_space(self, usual: Recipe) -> dict[str, list[Any]]:
        """Never a mirror: left and right may be the classes."""
        filters = [scaled(usual.filters, factor) for factor in (0.5, 2)]
        return {"filters": filters, "warp": [0.0, 0.3, 0.7, 1.4]}

    def recipe(self, **overrides: Any) -> Recipe:
        """Scarce pictures get many epochs and strong warps; plentiful ones need neither."""
        preparation, rows = self.preparation, len(self.batch)
        overrides = self.applicable(overrides)
        is_plenty = rows >= 20_000
        # A third stage ignores more of where things are, which plenty of pictures teach anyway.
        is_shallow = is_plenty and preparation.height * preparation.width <= 1024
        recipe = Recipe(
            layers=(128,),
            filters=(16, 32) if is_shallow else (16, 32, 64),
            batch_size=128 if is_plenty else 32,
            learning_rate=0.006 if is_plenty else 0.004,
            dropout=0.1 if is_plenty else 0.2,
            label_smoothing=0.05,
        ).changed(**overrides)
        budget = 8e11 * (rows / 60_000) ** 0.3  # multiplications in all forward passes
        passes = budget / (rows * _picture_work(preparation, recipe))
        recipe = replace(recipe, ensemble=2 if passes >= 30 else 1).changed(**overrides)
        most = max(80, 400 / math.ceil(rows / recipe.batch_size))
        epochs = math.ceil(clamp(passes / recipe.ensemble, 3, most))
        if preparation.kind == "drawing":
            warp = 1.2 if epochs >= 40 else 1.0 if epochs >= 12 else 0.5
        else:
            warp = 1.2 if rows <= 1000 else 0.45 if epochs >= 12 else 0.0
        return replace(recipe, epochs=epochs, warp=warp).changed(**overrides)


def _picture_work(preparation: Preparation, recipe: Recipe) -> int:
    """About how many multiplications one picture takes."""
    (height, width, channels), work = preparation.shape, 0
    for stage, filters in enumerate(recipe.filters):
        work += height * width * channels * filters * _filter_size(stage) ** 2
        height, width, channels = max(height // 2, 1), max(width // 2, 1), filters
    return work + sum(a * b for a, b in pairwise([height * width * channels, *recipe.layers, 10]))
