"""One run of a recipe: the model's nets, their calibration, and the score that goes with them.

The score comes from spare nets, with encoders of their own, that never meet the scored rows. Pairs
of the model's own nets hold out different tenths for early stopping, so that together they learn
from every row. Where nets cost too much to spare, the model's own are scored on rows that they
have not yet met, and then finish their training on all rows.
"""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from wirebrain.engine.arrays import Indices
from wirebrain.errors import listing
from wirebrain.messages import Notify
from wirebrain.model.batch import Numbers
from wirebrain.model.evaluation import Evaluation, guesses_for
from wirebrain.model.fit.budget import Budget
from wirebrain.model.fit.ensemble import Ensemble, train_side_by_side
from wirebrain.model.fit.members import Candidate, NetMaker
from wirebrain.model.fit.nets import check_size
from wirebrain.model.fit.weights import remembered_weights, weights_of
from wirebrain.model.heads import Sample, Score
from wirebrain.model.kinds import TrainingData
from wirebrain.model.options import RECIPE, Options, among
from wirebrain.model.parts import Parts
from wirebrain.model.recipe import Recipe
from wirebrain.model.splits import LEAST_SCORED_ROWS, HoldOut, Splitter
from wirebrain.model.summary import Summary

FINISH_SHARE, FINISH_RATE = 0.12, 0.25  # of the epochs and the learning rate, for the last stage
LEAST_EVIDENCE = 3.0  # luck makes held-out rows twenty times as likely about once in a hundred
OWN_ROWS = 2000
ROTE_NETS, ROTE_UPDATES, ROTE_WORK = 2, 6000, 3e10


class _Answered(NamedTuple):
    """Rows, and each target's answers to them."""

    rows: Indices
    answers: list[Numbers]

    @classmethod
    def joined(cls, rows: Indices, parts: list[list[Numbers]]) -> "_Answered":
        return cls(rows, [np.concatenate(each) for each in zip(*parts, strict=True)])


class TrainingRun:
    """`main` holds the model's nets once training has begun; then `parts` can be called."""

    def __init__(self, data: TrainingData, options: Options) -> None:
        self.data, self.batch, self.options = data, data.batch, options
        self.seed, self.budget = options.get("seed", 0), Budget.of(options)
        self.recipe, self.rows = data.recipe(**among(options, RECIPE)), np.arange(len(data.batch))
        self.encoder = data.encoder(self.rows, self.recipe)
        check_size(self.encoder, self.recipe)
        self.splitter = Splitter.of(data, self.encoder, weights_of(data, options))
        self.main: Candidate | None = None
        self.scores: list[Score] = []
        self.held_out: Evaluation | None = None
        self._maker = NetMaker(data, self.splitter, self.seed, self.budget.threads)
        self._is_scored = options.get("score", True) and len(self.rows) >= LEAST_SCORED_ROWS
        self._scorers: list[tuple[HoldOut, list[Candidate]]] = []

    def train(self, notify: Notify) -> None:
        own_nets = self.recipe.ensemble if self.encoder.has_costly_nets else None
        is_trial = not self.options.get("calibrate", True)
        hold_outs = [] if is_trial else self.splitter.hold_outs(self.seed, own_nets)
        if self.options.get("score", True) and (notice := self.splitter.notice(hold_outs)):
            notify(notice)
        if own_nets:
            unlearnt = self._train_in_stages(hold_outs)
        else:
            self._train(self.recipe, hold_outs, stops_early=self.recipe.ensemble > 1)
            unlearnt = [] if is_trial else self._calibrate()
            if len(unlearnt) == len(self.encoder.targets) and self._needs_rote_learning():
                self._train(self._rote_recipe(), hold_outs, stops_early=False)
                unlearnt = self._calibrate()
            self._score()
        if self.data.test and self.options.get("score", True):
            self.held_out = self._candidates[0].predictor().evaluation(self.data.test.batch)
            self.scores[:0] = self.held_out.scores(self.data.test.how)
        scores = [score for score in self.scores if score.target in unlearnt]
        if scores and all(s.errors[1] < 0.25 * s.as_error(s.guess) for s in scores):
            notify(f"So few {self.data.noun}s cannot show that this score is more than luck.")
        elif scores:
            notify(
                f"On {self.data.noun}s that it had not seen, the model did no better than "
                f"guessing {listing(unlearnt, 8)}. Do not rely on it for new ones: it needs "
                "more examples, or inputs that say more."
            )

    def parts(self) -> Parts:
        assert self.main
        ensemble, keep = self.main.ensemble, self.options.get("keep", 0)
        curves = ensemble.epochs, ensemble.loss, ensemble.held_out_loss, ensemble.best_epoch
        summary = Summary(len(self.rows), self.seed, self.main.recipe, self.scores, *curves, keep)
        summary.class_weights = remembered_weights(
            self.data.targets, self.batch.truth, self.options.get("class_weights")
        )
        kept = self.splitter.sample(keep, self.seed)
        return Parts(self.main.brain(self.seed), self.main.encoder, summary, kept, self.held_out)

    def _train(self, recipe: Recipe, hold_outs: list[HoldOut], stops_early: bool) -> None:
        make = self._maker.candidate
        main = make(self.encoder, self.rows, recipe, recipe.ensemble, stops_early, self.splitter)
        if not self._is_scored:  # spare nets serve only where calibration has nothing else
            hold_outs = [] if self._has_fresh_folds(main) else hold_outs[:1]
        scorers = []
        for hold_out in hold_outs:  # each stops early on rows like those that it is scored on
            splitter = self._splitter_for(hold_out)
            spares = [
                make(self.data.encoder(rows, recipe), rows, recipe, 1, stops_early, splitter)
                for rows, _ in hold_out.splits
            ]
            scorers.append((hold_out, spares))
        self.main, self._scorers = main, scorers
        train_side_by_side([each.ensemble for each in self._candidates], self.budget)

    def _has_fresh_folds(self, main: Candidate) -> bool:
        return bool(main.ensemble.folds) and not self.splitter.for_stopping.parts_copies

    def _splitter_for(self, hold_out: HoldOut) -> Splitter:
        return replace(self.splitter, groups=hold_out.groups) if hold_out.groups else self.splitter

    @property
    def _candidates(self) -> list[Candidate]:
        assert self.main
        return [self.main, *(each for _, spares in self._scorers for each in spares)]

    def _answered(self, hold_out: HoldOut, spares: list[Candidate]) -> _Answered:
        held = [rows for _, rows in hold_out.splits]
        answers = [
            each.predictor().answers(self.batch.raw[rows])
            for each, rows in zip(spares, held, strict=True)
        ]
        return _Answered.joined(np.concatenate(held), answers)

    def _samples(self, answered: _Answered) -> list[Sample]:
        rows, weights = answered.rows, self.splitter.weights
        each = np.ones(len(rows)) if weights is None else weights[rows]
        return [
            Sample(answer, truth, each)
            for answer, truth in zip(answered.answers, self.batch.truth[rows].T, strict=True)
        ]

    def _own_answers(self) -> _Answered:
        assert self.main
        rows = np.sort(np.random.default_rng(0).permutation(self.rows)[:OWN_ROWS])
        return _Answered(rows, self.main.predictor().answers(self.batch.raw[rows]))

    def _calibrate(self) -> list[str]:
        """Set confidence and ranges from held-out answers. Returns the targets with no gain."""
        main, heads = self._candidates[0], self.encoder.targets
        answered = []
        if self._has_fresh_folds(main):  # early stopping has set the temperatures
            answered.append(_Answered.joined(*main.validation_answers()))
        elif self._scorers:
            self._set_temperatures()
        else:
            return []
        answered += [self._answered(*each) for each in self._scorers[:1]]
        held = _Answered.joined(
            np.concatenate([each.rows for each in answered]), [each.answers for each in answered]
        )
        scored = answered[-1]
        changes = [
            head.calibration(each) for head, each in zip(heads, self._samples(held), strict=True)
        ]
        evidence = [
            head.evidence(each) for head, each in zip(heads, self._samples(scored), strict=True)
        ]
        for each in self._candidates:
            each.calibrate(changes)
        least = LEAST_EVIDENCE * math.sqrt(
            len(scored.rows) / len(np.unique(self.splitter.units[scored.rows]))
        )
        return [head.name for head, gain in zip(heads, evidence, strict=True) if gain < least]

    def _set_temperatures(self) -> None:
        for each in self._candidates:
            each.ensemble.temperatures = []
        held, own = map(self._samples, (self._answered(*self._scorers[0]), self._own_answers()))
        pairs = zip(self.encoder.targets, held, own, strict=True)
        temperatures = [head.temperature(*samples) for head, *samples in pairs]
        for each in self._candidates:
            each.ensemble.temperatures = temperatures

    def _needs_rote_learning(self) -> bool:
        """A small table from which nothing carries over may be a truth table, wanted as it is."""
        if len(self.rows) > OWN_ROWS or self.budget.stopped or self.budget.seconds:
            return False
        if self.splitter.weights is not None:  # then some rows are meant to give way
            return False
        heads, truth = self.encoder.targets, self.batch.truth
        if not all(head.is_lookup(each) for head, each in zip(heads, truth.T, strict=True)):
            return False
        own = self._own_answers()
        errors = Evaluation(heads, own.answers, self.batch.select(own.rows)).row_errors(truth)
        # Where equal rows differ in their truth, there is nothing to learn by heart.
        firsts = np.unique(self.batch.raw.reshape(len(truth), -1), True, True, axis=0)
        differ = (truth != truth[firsts[1][firsts[2].ravel()]]).any(axis=1)
        return bool(errors.mean() > 1e-3 + 2 * differ.mean())

    def _rote_recipe(self) -> Recipe:
        """Longer, and without what keeps a net from memorising; but what was asked for stands."""
        recipe, work = self.recipe, self._candidates[0].ensemble.nets[0].plan.work * len(self.rows)
        epochs = min(
            ROTE_UPDATES / math.ceil(len(self.rows) / recipe.batch_size), ROTE_WORK / work / 7
        )
        plain = replace(
            recipe, ensemble=ROTE_NETS, dropout=0, weight_decay=0, l1=0, label_smoothing=0.02
        )
        return replace(plain, epochs=max(math.ceil(epochs), recipe.epochs)).changed(
            **among(self.options, RECIPE)
        )

    def _train_in_stages(self, hold_outs: list[HoldOut]) -> list[str]:
        recipe, encoder, budget, maker = self.recipe, self.encoder, self.budget, self._maker
        nets = maker.nets(encoder, recipe, recipe.ensemble)

        def stage(settings: Recipe, learnt: list[Indices]) -> Ensemble:
            shares = zip(nets, learnt + [self.rows] * (len(nets) - len(learnt)), strict=True)
            return Ensemble(
                nets, [maker.session(n, encoder, r, settings, len(nets) == 1) for n, r in shares]
            )

        splits = hold_outs[0].splits if hold_outs and len(self.rows) >= LEAST_SCORED_ROWS else []
        finish = math.ceil(recipe.epochs * FINISH_SHARE) if splits else 0
        epochs = max(recipe.epochs - finish, 1)
        budget.span = 0.0, epochs / (epochs + finish)
        first = stage(replace(recipe, epochs=epochs), [rows for rows, _ in splits])
        self.main = Candidate(first, encoder, recipe)
        train_side_by_side([first], budget)
        if not splits:
            return []
        self._scorers = [
            (
                hold_outs[0],
                [Candidate(Ensemble([n], []), encoder, recipe) for n in nets[: len(splits)]],
            )
        ]
        unlearnt = self._calibrate()
        self._score()
        if not budget.stopped:
            budget.span = budget.span[1], 1.0
            rate = recipe.learning_rate * FINISH_RATE
            last = stage(replace(recipe, epochs=finish, learning_rate=rate), [])
            train_side_by_side([last], budget)
            first.epochs += [epochs + epoch for epoch in last.epochs]
            first.loss += last.loss
            first.best_epoch += last.best_epoch
        return unlearnt

    def _score(self) -> None:
        main = self._candidates[0]
        for hold_out, spares in self._scorers if self._is_scored else []:
            rows, answers = self._answered(hold_out, spares)
            evaluation = Evaluation(main.encoder.targets, answers, self.batch.select(rows))
            guesses = [
                guesses_for(evaluation.targets, self.batch.truth[learnt], len(held))
                for learnt, held in hold_out.splits
            ]
            self.scores += evaluation.scores(
                hold_out.how, np.concatenate(guesses), self._splitter_for(hold_out).units[rows]
            )
            if self.held_out is None:
                self.held_out = evaluation
            elif hold_out.is_forecast and self.data.dates:
                column = [c.name for c in self.data.columns if c.role == "input"].index(
                    self.data.dates.name
                )
                latest, samples = (
                    float(np.nanmax(self.data.dates.values)),
                    self._samples(_Answered(rows, answers)),
                )
                main.calibrate(
                    [
                        t.for_forecasts(s, column, latest)
                        for t, s in zip(evaluation.targets, samples, strict=True)
                    ]
                )
