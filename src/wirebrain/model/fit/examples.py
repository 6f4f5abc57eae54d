"""Rows as a net trains on them, with any made-up outliers among them."""

import math
from typing import NamedTuple

import numpy as np

from wirebrain.brain import Brain
from wirebrain.brain.learn.examples import Feed
from wirebrain.brain.learn.session import Session
from wirebrain.brain.learn.settings import Settings
from wirebrain.engine.arrays import Floats2, Indices
from wirebrain.model.batch import Numbers, Raw
from wirebrain.model.kinds import Encoder
from wirebrain.model.recipe import Recipe

OUTLIER_POOL = 1500
OUTLIER_SHARE, LEAST_OUTLIERS = 0.04, 48  # in an epoch
MOST_SOFT_TARGETS = 2**28


class Examples(NamedTuple):
    """The `rows` of `raw`, and for each of those what is `wanted` and how much it counts."""

    encoder: Encoder
    raw: Raw
    rows: Indices
    wanted: Floats2
    weights: Numbers | None

    def session(
        self, net: Brain, recipe: Recipe, settings: Settings, outliers: Raw | None
    ) -> Session:
        """With `outliers`, every epoch has a few, for which all classes are to be as likely."""
        encoder, raw, rows, wanted, weights = self
        real, classes = len(rows), encoder.targets[0].width
        if outliers is None or real * classes > MOST_SOFT_TARGETS:
            inputs = encoder.training_inputs(raw, rows, recipe, net.seed)
            return net.session(inputs, wanted, settings, weights)
        count = math.ceil(max(OUTLIER_SHARE * real, min(LEAST_OUTLIERS, 2 * real)))
        both = np.concatenate([raw[rows], outliers])
        every = encoder.training_inputs(both, np.arange(len(both)), recipe, net.seed)

        def make(some: Indices, position: int) -> Floats2:
            chosen = np.where(
                some < real, some, real + (position + np.arange(len(some))) % len(outliers)
            )
            return every.make(chosen, position) if isinstance(every, Feed) else every[chosen]

        soft = wanted if wanted.ndim == 2 else wanted[:, None] == np.arange(classes)
        wanted = np.concatenate([soft, np.full((count, classes), 1 / classes)], dtype=np.float32)
        weights = None if weights is None else np.append(weights, np.full(count, weights.mean()))
        return net.session(Feed(real + count, make), wanted, settings, weights)
