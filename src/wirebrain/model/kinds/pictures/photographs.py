"""Transfer learning: an ordinary brain that reads a frozen, pretrained network's features."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, pairwise
from typing import Any, Self

import numpy as np

from wirebrain.brain.schema import Arrays
from wirebrain.data.pictures.features import AS_SEEN, FeatureExtractor
from wirebrain.data.pretrained import FEATURES, Network
from wirebrain.data.pretrained.dinov2 import CREDIT, WIDTH
from wirebrain.engine.arrays import Floats, Floats2, Indices
from wirebrain.errors import listing
from wirebrain.model.batch import Batch, Numbers, Raw
from wirebrain.model.heads import Head
from wirebrain.model.kinds.base import Encoder, Key
from wirebrain.model.kinds.familiarity import Familiarity
from wirebrain.model.kinds.inputs import PhotographInputs
from wirebrain.model.kinds.pictures.base import PictureData, PictureEncoder, stored_head
from wirebrain.model.kinds.pictures.bursts import bursts
from wirebrain.model.recipe import Recipe, linear_recipe
from wirebrain.model.stored import stored_number

TYPICAL_LENGTH, LEAST_SPREAD = 10.0, 0.2  # of a row of inputs; of the features about their centre
UNLIKE = 0.3  # a familiarity below this is named
UNLIKE_NOTICE = "Unlike any class, so answered with low confidence"
STRAY = 0.5  # of the difference between two other pictures, for a made-up one


class PhotographEncoder(PictureEncoder):
    """Its rows are features, so each picture goes through the network once, as it is read."""

    width = FEATURES
    holds = (
        "the names of the classes, and the mean features of each class and of unusual corrections"
    )
    inputs: PhotographInputs
    preparation: FeatureExtractor

    def __init__(
        self, network: Network, head: Head, centre: Floats, scale: float, familiarity: Familiarity
    ) -> None:
        self.preparation, self.targets = FeatureExtractor(network), (head,)
        self.about = f"photographs, through {CREDIT}"
        about = (
            f"pixels from 0 to 255, (height, width, channels) = {AS_SEEN.shape}: the whole "
            "picture resized bilinearly, in red, green, blue"
        )
        self.inputs = PhotographInputs(AS_SEEN.shape, network, centre, scale, familiarity, about)

    def _unlabelled(self, source: Any, preparer: Any) -> Iterator[Batch]:
        """A camera's frames are each seen once, so they stay out of the cache."""
        batches, unlike = super()._unlabelled(source, replace(preparer, remembers_all=False)), []
        count = 0
        for batch, following in pairwise(chain(batches, [None])):
            assert batch
            count += len(batch)
            are_unlike = self.inputs.familiarity.of(batch.raw) < UNLIKE
            unlike += batch.names[are_unlike & batch.raw.any(axis=1)].tolist()
            if unlike and following is None:
                which = f": {listing(unlike, 3)}." if count > 1 else "."
                batch.notices = [*batch.notices, UNLIKE_NOTICE + which]
            yield batch

    def encode(self, raw: Raw, rows: Indices | None = None) -> Floats2:
        return ((raw if rows is None else raw[rows]) - self.inputs.centre) * np.float32(
            self.inputs.scale
        )

    def decode(self, outputs: Floats2, raw: Raw) -> list[Numbers]:
        return [
            self.inputs.familiarity.tempered(each, raw) for each in super().decode(outputs, raw)
        ]

    def variations(
        self, raw: Raw, rows: Indices, peers: Sequence[Indices], random: np.random.Generator
    ) -> Raw:
        return np.asarray(raw[rows] + STRAY * (raw[peers[0]] - raw[peers[1]]))

    def points(self, raw: Raw) -> Floats2:
        return raw.copy()

    def groups(self, batch: Batch) -> Key | None:
        return bursts(batch.names.tolist(), batch.truth[:, 0].astype(int), batch.raw[:, :WIDTH])

    def adapted(self, batch: Batch, answers: Sequence[Numbers]) -> Self:
        twin = super().adapted(batch, answers)
        familiarity = self.inputs.familiarity.with_examples(batch.raw, batch.truth[:, 0])
        twin.inputs = self.inputs._replace(familiarity=familiarity)
        return twin

    def check_raw(self, raw: Raw) -> None:
        _checked(raw, FEATURES)

    def to_json(self) -> dict[str, Any]:
        return {
            "kind": "photographs",
            "credit": CREDIT,
            "scale": self.inputs.scale,
        } | super().to_json()

    def to_arrays(self) -> Arrays:
        inputs = self.inputs
        return inputs.network.arrays | {
            "centre": inputs.centre,
            "prototypes": inputs.familiarity.prototypes,
        }

    @classmethod
    def from_json(cls, stored: Any, arrays: Arrays) -> Self:
        centre, familiarity = (
            _checked(arrays["centre"][None], FEATURES)[0],
            Familiarity(_checked(arrays["prototypes"], WIDTH)),
        )
        return cls(
            Network.of(arrays),
            stored_head(stored),
            centre,
            stored_number(stored["scale"]),
            familiarity,
        )


def _checked(rows: Raw, width: int) -> Raw:
    if rows.dtype != np.float32 or rows.shape[1:] != (width,) or not np.isfinite(rows).all():
        raise ValueError("the stored features are wrong")
    return rows


@dataclass(kw_only=True)
class PhotographData(PictureData):
    title = "photographs that go through a pretrained network"
    options = PictureData.options - {"filters", "warp", "mirror"}
    network: Network

    def encoder(self, rows: Indices, recipe: Recipe) -> Encoder:
        features = self.batch.raw[rows]
        spread = max(math.sqrt(features.var(axis=0).sum()), LEAST_SPREAD)
        familiarity = Familiarity().with_examples(features, self.batch.truth[rows, 0])
        return PhotographEncoder(
            self.network,
            self.targets[0],
            features.mean(axis=0),
            TYPICAL_LENGTH / spread,
            familiarity,
        )

    def search_space(self, usual: Recipe) -> dict[str, list[Any]]:
        return {"layers": [(64,), (256,)], "label_smoothing": [0.0, 0.1]}

    def recipe(self, **overrides: Any) -> Recipe:
        return linear_recipe(len(self.batch), 0.0015).changed(**self.applicable(overrides))
