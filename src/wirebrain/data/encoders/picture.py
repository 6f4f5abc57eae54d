"""Pictures as inputs: prepared pixels, scaled to a fixed range."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from wirebrain.data.encoders.base import Batch, Encoder, Raw, Target, stored_names
from wirebrain.data.pictures import PictureSet, Preparation, read_labelled, read_unlabelled
from wirebrain.engine.arrays import Floats2, Indices
from wirebrain.errors import OptionError

if TYPE_CHECKING:
    from wirebrain.engine.warping import Warp


def batch_of(pictures: PictureSet) -> Batch:
    truth = pictures.labels[:, None].astype(np.float64)
    return Batch(pictures.pixels, truth, np.array(pictures.files, object), notices=pictures.notices)


def _labels_option(options: dict[str, Any]) -> Any:
    for name, value in options.items():
        if name != "labels" and value is not None:
            raise OptionError(f'This model reads pictures, which have no option "{name}".')
    return options.get("labels")


class PictureEncoder(Encoder):
    """An input is (level - `ground`) * `gain`. Nothing here is fitted to the data."""

    kind = "pictures"

    def __init__(self, preparation: Preparation, classes: Sequence[str]) -> None:
        self.preparation = preparation
        self.targets = (Target("class", tuple(classes), tuple(classes)),)
        self.width = int(np.prod(preparation.shape))
        # A drawing's paper stays at zero, like the padding around it.
        self.ground, self.gain = (0.0, 1 / 128) if preparation.kind == "drawing" else (96.0, 1 / 64)

    def read(self, source: Any, *, with_truth: bool = False, **options: Any) -> Iterator[Batch]:
        if with_truth:
            batch = self.read_more(source, **options)[1]
            batch.truth[batch.truth >= self.targets[0].width] = -1
            batch.answerable = ~self.preparation.is_blank(batch.raw)
            yield batch
            return
        _labels_option(options)
        for each in read_unlabelled(source, self.preparation):
            no_truth, files = np.empty((len(each.files), 0)), np.array(each.files, object)
            answerable = each.readable & ~each.blank
            yield Batch(
                each.pixels, no_truth, files, {"file": each.files}, each.notices, answerable
            )

    def read_more(self, source: Any, **options: Any) -> tuple[Self, Batch]:
        pictures = read_labelled(
            source,
            preparation=self.preparation,
            classes=self.targets[0].classes,
            labels=_labels_option(options),
        )
        return type(self)(self.preparation, pictures.classes), batch_of(pictures)

    def encode(self, raw: Raw, rows: Indices | None = None) -> Floats2:
        chosen = raw if rows is None else raw[rows]
        return self._scaled(chosen.reshape(len(chosen), self.width).astype(np.float32))

    def encode_warped(
        self, raw: Raw, rows: Indices, most: "Warp", seed: int, position: int
    ) -> Floats2:
        """The inputs for these rows, each changed at random as its place in training decides."""
        from wirebrain.engine.warping import warp

        levels = np.empty((len(rows), self.width), np.float32)
        warp(raw, rows, most, seed, position, levels)
        return self._scaled(levels)

    def _scaled(self, levels: Floats2) -> Floats2:
        levels -= np.float32(self.ground)
        levels *= np.float32(self.gain)
        return levels

    def check_raw(self, raw: Raw) -> None:
        if raw.dtype != np.uint8 or raw.shape[1:] != self.preparation.shape:
            raise ValueError("the stored pictures have the wrong shape")

    def to_json(self) -> dict[str, Any]:
        classes = list(self.targets[0].classes)
        return {"kind": self.kind, "preparation": self.preparation.to_json(), "classes": classes}

    @classmethod
    def from_json(cls, stored: Any) -> Self:
        return cls(Preparation.from_json(stored["preparation"]), stored_names(stored["classes"]))
