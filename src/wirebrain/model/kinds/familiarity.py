"""How like a model's classes a photograph is, so that one of something else gets low confidence.

A softmax can only say which class is likeliest. But the class tokens of unrelated pictures are
nearly at right angles, so the cosine with each class's mean says whether any class is near.
"""

from typing import NamedTuple

import numpy as np

from wirebrain.data.pretrained.dinov2 import WIDTH
from wirebrain.engine.arrays import Floats, Floats2
from wirebrain.model.batch import Numbers

FAMILIAR_COSINE = 0.32
# A mixed class, such as "anything else", has a short mean, and its own pictures lie farther off.
FAMILIAR_SHARE = 0.6  # of that length
STRANGE = 0.45  # of the familiar cosine
LEAST = 0.01  # so that the likeliest class stays the likeliest


class Familiarity(NamedTuple):
    """`prototypes` are means of class tokens, (prototypes, WIDTH)."""

    prototypes: Floats2 = np.empty((0, WIDTH), np.float32)

    @property
    def probes(self) -> Floats2:
        """A class token times one of these columns is 1 or more if the picture is familiar."""
        lengths = np.linalg.norm(self.prototypes, axis=1) + 1e-9
        return np.asarray(
            self.prototypes.T / lengths / np.minimum(FAMILIAR_COSINE, FAMILIAR_SHARE * lengths)
        )

    def of(self, features: Floats2) -> Floats:
        """From `LEAST`, for a picture unlike all classes, to 1."""
        nearest = (features[:, :WIDTH] @ self.probes).max(axis=1, initial=0)
        return np.asarray(((nearest - STRANGE) / (1 - STRANGE)).clip(LEAST, 1))

    def tempered(self, probabilities: Numbers, features: Floats2) -> Numbers:
        even = 1 / probabilities.shape[1]
        return np.asarray(even + (probabilities - even) * self.of(features)[:, None])

    def with_examples(self, features: Floats2, classes: Numbers) -> "Familiarity":
        """With a prototype for each class's examples that are not yet familiar."""
        are_new = self.of(features) < 1
        means = [
            features[are_new & (classes == each), :WIDTH].mean(axis=0)
            for each in np.unique(classes[are_new])
        ]
        return Familiarity(np.vstack([self.prototypes, *means]))
