"""Nets that are trained on some of the rows, and the answers that they give for the others."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from wirebrain.brain import Brain
from wirebrain.brain.learn.session import Session
from wirebrain.engine.arrays import Indices
from wirebrain.model.batch import Numbers
from wirebrain.model.fit.ensemble import Ensemble, settings_of
from wirebrain.model.fit.examples import OUTLIER_POOL, Examples
from wirebrain.model.fit.nets import ensemble_of, finished, new_net
from wirebrain.model.fit.validation import ValidationFold
from wirebrain.model.kinds import Encoder, TrainingData
from wirebrain.model.predictor import Predictor
from wirebrain.model.recipe import LEAST_VALIDATED_ROWS, Recipe
from wirebrain.model.splits import Splitter

VALIDATION_FOLDS, MOST_VALIDATED_ROWS = 10, 10_000


@dataclass
class Candidate:
    """Nets in training, and the encoder that was fitted to their rows."""

    ensemble: Ensemble
    encoder: Encoder
    recipe: Recipe

    def brain(self, seed: int = 0, nets: list[Brain] | None = None) -> Brain:
        temperatures, nets = self.ensemble.temperatures, nets or self.ensemble.nets
        plain = [finished(net, self.encoder, self.recipe, temperatures) for net in nets]
        return ensemble_of(plain, self.encoder, seed)

    def predictor(self) -> Predictor:
        return Predictor.of(self.brain(), self.encoder)

    def calibrate(self, changes: list[dict[str, Any]]) -> None:
        heads = zip(self.encoder.targets, changes, strict=True)
        self.encoder = self.encoder.with_targets([replace(head, **each) for head, each in heads])

    def validation_answers(self) -> tuple[Indices, list[list[Numbers]]]:
        """The rows that were held out for early stopping, and each fold's answers."""
        folds = self.ensemble.folds
        outputs = [self.brain(nets=fold.nets).run(fold.inputs) for fold in folds]
        answers = [self.encoder.decode(o, f.batch.raw) for o, f in zip(outputs, folds, strict=True)]
        return np.concatenate([fold.rows for fold in folds]), answers


class NetMaker:
    """Sets nets up to train on rows of one set of data."""

    def __init__(self, data: TrainingData, splitter: Splitter, seed: int, threads: int) -> None:
        self._data, self._splitter, self._threads = data, splitter, threads
        self._seeds, self._outliers = (
            np.random.default_rng(seed),
            splitter.encoder.outliers(OUTLIER_POOL, seed),
        )

    def _seed(self) -> int:
        return int(self._seeds.integers(2**62))

    def nets(self, encoder: Encoder, recipe: Recipe, count: int) -> list[Brain]:
        return [new_net(encoder, recipe, self._seed()) for _ in range(count)]

    def session(
        self, net: Brain, encoder: Encoder, rows: Indices, recipe: Recipe, alone: bool
    ) -> Session:
        batch, weights = self._data.batch, self._splitter.weights
        parts = np.array_split(rows, len(rows) // 50_000 + 1)  # the rows as read may be wide
        wanted = np.concatenate(
            [encoder.wanted(batch.truth[part], batch.raw[part]) for part in parts]
        )
        examples = Examples(
            encoder, batch.raw, rows, wanted, None if weights is None else weights[rows]
        )
        settings = settings_of(recipe, net, split_batches=alone, threads=self._threads)
        return examples.session(net, recipe, settings, self._outliers)

    def candidate(
        self,
        encoder: Encoder,
        rows: Indices,
        recipe: Recipe,
        size: int,
        stops_early: bool,
        splitter: Splitter,
    ) -> Candidate:
        """Nets that between them learn from all `rows`, each judged on rows that it leaves out."""
        nets, alone = (
            self.nets(encoder, recipe, size),
            len(rows) == len(splitter.rows) and size == 1,
        )
        in_training = self._data.cross_fitted(encoder, rows, splitter.units[rows])
        count = max(VALIDATION_FOLDS, len(rows) // MOST_VALIDATED_ROWS)
        wanted = min(size, max(2, size // 2), count)
        splits = splitter.for_stopping.at_random(rows, count, wanted, self._seed())
        if not stops_early or len(splits) < wanted or len(rows) < LEAST_VALIDATED_ROWS:
            sessions = [self.session(net, in_training, rows, recipe, alone) for net in nets]
            return Candidate(Ensemble(nets, sessions), encoder, recipe)
        paired, sessions, folds = list[Brain](), [], []
        for number, (learnt, judged) in enumerate(splits):
            paired += (pair := nets[number::wanted])
            sessions += [self.session(net, in_training, learnt, recipe, alone) for net in pair]
            weights = np.ones(len(judged)) if splitter.weights is None else splitter.weights[judged]
            inputs, batch = (
                in_training.encode(splitter.batch.raw, judged),
                splitter.batch.select(judged),
            )
            folds.append(ValidationFold(pair, encoder, judged, inputs, batch, weights))
        return Candidate(Ensemble(paired, sessions, folds), encoder, recipe)
