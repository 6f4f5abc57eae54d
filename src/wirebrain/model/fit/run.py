"""One run of a recipe: the model's nets, and the score that goes with them.

The score comes from spare nets, with encoders of their own, that never meet the scored rows. Pairs
of the model's own nets hold out different tenths for early stopping, so that together they learn
from every row. Where nets cost too much to spare, the model's own are scored on rows that they
have not yet met, and then finish their training on all rows.
"""

import math
from dataclasses import replace

import numpy as np

from wirebrain.brain import Brain
from wirebrain.brain.learn.session import Session
from wirebrain.engine.arrays import Indices
from wirebrain.messages import Notify
from wirebrain.model.evaluation import Evaluation, guesses_for
from wirebrain.model.fit.budget import Budget
from wirebrain.model.fit.ensemble import Ensemble, settings_of, train_side_by_side
from wirebrain.model.fit.nets import check_size, ensemble_of, finished, new_net
from wirebrain.model.fit.validation import ValidationFold, validate
from wirebrain.model.fit.weights import weights_of
from wirebrain.model.heads import Score
from wirebrain.model.kinds import Encoder, TrainingData
from wirebrain.model.options import RECIPE, Options, among
from wirebrain.model.parts import Parts
from wirebrain.model.predictor import Predictor
from wirebrain.model.recipe import LEAST_VALIDATED_ROWS, Recipe
from wirebrain.model.splits import HoldOut, Splitter
from wirebrain.model.summary import Summary

VALIDATION_FOLDS, MOST_VALIDATED_ROWS = 10, 10_000
FINISH_SHARE, FINISH_RATE = 0.12, 0.25  # of the epochs and the learning rate, for the last stage


class TrainingRun:
    """`ensemble` holds the model's nets once training has begun; then `parts` can be called."""

    def __init__(self, data: TrainingData, options: Options) -> None:
        self.data, self.batch, self.options, self.seed = (
            data,
            data.batch,
            options,
            options.get("seed", 0),
        )
        self.budget, self.recipe = Budget.of(options), data.recipe(**among(options, RECIPE))
        self.rows = np.arange(len(data.batch))
        self.encoder = data.encoder(self.rows, self.recipe)
        check_size(self.encoder, self.recipe)
        self.weights = weights_of(data.targets, data.batch, options)
        self.splitter = Splitter.of(data, self.encoder, self.weights)
        self.ensemble: Ensemble | None = None
        self.scores: list[Score] = []
        self.held_out: Evaluation | None = None
        self._seeds = np.random.default_rng(self.seed)

    def train(self, notify: Notify) -> None:
        hold_outs, is_costly = [], self.data.has_costly_nets
        if self.options.get("score", True):
            hold_outs = self.splitter.hold_outs(
                self.seed, self.recipe.ensemble if is_costly else None
            )
            if notice := self.splitter.notice(hold_outs):
                notify(notice)
        (self._train_in_stages if is_costly else self._train_with_spare_nets)(hold_outs)

    def parts(self) -> Parts:
        ensemble, keep = self.ensemble, self.options.get("keep", 0)
        assert ensemble
        curves = ensemble.epochs, ensemble.loss, ensemble.held_out_loss, ensemble.best_epoch
        summary = Summary(len(self.rows), self.seed, self.recipe, self.scores, *curves, keep)
        brain = ensemble_of(self._finished(ensemble, self.encoder), self.encoder, self.seed)
        return Parts(
            brain, self.encoder, summary, self.splitter.sample(keep, self.seed), self.held_out
        )

    def _seed(self) -> int:
        return int(self._seeds.integers(2**62))

    def _session(
        self, net: Brain, encoder: Encoder, rows: Indices, recipe: Recipe, alone: bool
    ) -> Session:
        inputs = encoder.training_inputs(self.batch.raw, rows, recipe, net.seed)
        settings = settings_of(recipe, net, split_batches=alone, threads=self.budget.threads)
        weights = None if self.weights is None else self.weights[rows]
        return net.session(inputs, encoder.wanted(self.batch.truth[rows]), settings, weights)

    def _ensemble(
        self, encoder: Encoder, rows: Indices, size: int, alone: bool, keep_copies_together: bool
    ) -> Ensemble:
        """Nets that between them learn from all `rows`, each judged on rows that it leaves out."""
        recipe = self.recipe
        nets = [new_net(encoder, recipe, self._seed()) for _ in range(size)]
        count = max(VALIDATION_FOLDS, len(rows) // MOST_VALIDATED_ROWS)
        wanted = min(size, max(2, size // 2), count)
        splits = self.splitter.at_random(rows, count, wanted, self._seed(), keep_copies_together)
        if len(splits) < wanted or len(rows) < LEAST_VALIDATED_ROWS or recipe.ensemble == 1:
            return Ensemble(
                nets, [self._session(net, encoder, rows, recipe, alone) for net in nets]
            )
        paired, sessions, folds = list[Brain](), list[Session](), []
        for number, (learnt, judged) in enumerate(splits):
            paired += (pair := nets[number::wanted])
            sessions += [self._session(net, encoder, learnt, recipe, alone) for net in pair]
            folds.append(self._fold(pair, encoder, judged))
        return Ensemble(paired, sessions, folds)

    def _fold(self, nets: list[Brain], encoder: Encoder, rows: Indices) -> ValidationFold:
        weights = np.ones(len(rows)) if self.weights is None else self.weights[rows]
        inputs = encoder.encode(self.batch.raw, rows)
        return ValidationFold(nets, encoder, inputs, self.batch.truth[rows], weights)

    def _finished(self, ensemble: Ensemble, encoder: Encoder) -> list[Brain]:
        return [
            finished(net, encoder, self.recipe, ensemble.inverse_temperatures)
            for net in ensemble.nets
        ]

    def _spare_net(self, rows: Indices, hold_out: HoldOut) -> tuple[Ensemble, Encoder]:
        """Judged as it will be scored: on copies of its own rows it would never stop in time."""
        encoder = self.data.encoder(rows, self.recipe)
        return self._ensemble(encoder, rows, 1, False, hold_out.keeps_copies_together), encoder

    def _train_with_spare_nets(self, hold_outs: list[HoldOut]) -> None:
        size = self.recipe.ensemble
        main = self._ensemble(self.encoder, self.rows, size, size == 1, False)
        spares = [[self._spare_net(rows, each) for rows, _ in each.splits] for each in hold_outs]
        self.ensemble = main
        train_side_by_side([main, *(spare for each in spares for spare, _ in each)], self.budget)
        for hold_out, each in zip(hold_outs, spares, strict=True):
            self._score(
                hold_out, [Predictor.of(self._finished(*spare)[0], spare[1]) for spare in each]
            )

    def _train_in_stages(self, hold_outs: list[HoldOut]) -> None:
        recipe, encoder, budget = self.recipe, self.encoder, self.budget
        nets = [new_net(encoder, recipe, self._seed()) for _ in range(recipe.ensemble)]

        def stage(settings: Recipe, learnt: list[Indices]) -> Ensemble:
            shares = zip(nets, learnt + [self.rows] * (len(nets) - len(learnt)), strict=True)
            return Ensemble(
                nets, [self._session(n, encoder, r, settings, len(nets) == 1) for n, r in shares]
            )

        splits = hold_outs[0].splits if hold_outs else []
        finish = math.ceil(recipe.epochs * FINISH_SHARE) if splits else 0
        epochs = max(recipe.epochs - finish, 1)
        budget.span = 0.0, epochs / (epochs + finish)
        self.ensemble = first = stage(replace(recipe, epochs=epochs), [rows for rows, _ in splits])
        train_side_by_side([first], budget)
        if not splits:
            return

        self._score(hold_outs[0], [Predictor.of(net, encoder) for net in nets[: len(splits)]])
        folds = [self._fold([n], encoder, held) for n, (_, held) in zip(nets, splits, strict=False)]
        first.inverse_temperatures = validate(folds, 1, budget.threads)[1]
        if not budget.stopped:
            budget.span = budget.span[1], 1.0
            rate = recipe.learning_rate * FINISH_RATE
            last = stage(replace(recipe, epochs=finish, learning_rate=rate), [])
            train_side_by_side([last], budget)
            first.epochs += [epochs + epoch for epoch in last.epochs]
            first.loss += last.loss
            first.best_epoch += last.best_epoch

    def _score(self, hold_out: HoldOut, predictors: list[Predictor]) -> None:
        answers, guesses, targets = [], [], self.encoder.targets
        for (learnt, scored), predictor in zip(hold_out.splits, predictors, strict=True):
            answers.append(predictor.answers(self.batch.raw[scored]))
            guesses.append(guesses_for(targets, self.batch.truth[learnt], len(scored)))
        batch = self.batch.select(np.concatenate([scored for _, scored in hold_out.splits]))
        by_target = [np.concatenate(parts) for parts in zip(*answers, strict=True)]
        evaluation = Evaluation(targets, by_target, batch)
        self.scores += evaluation.scores(hold_out.how, np.concatenate(guesses))
        if self.held_out is None:
            self.held_out = evaluation
