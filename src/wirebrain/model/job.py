"""One run of a recipe: the model's nets, and the score that goes with them.

A table's score comes from extra nets, with encoders of their own, that never meet the scored rows.
Pairs of the model's own nets hold out different tenths to find the best epoch, so that together
they learn from every row. Nets for pictures cost too much to spare: they are scored on rows that
they have not yet met, and then finish their training on all rows.
"""

import math
from dataclasses import replace

import numpy as np

from wirebrain.brain import Brain
from wirebrain.data.encoders import Encoder
from wirebrain.engine.arrays import Indices
from wirebrain.model.answers import decoded
from wirebrain.model.fitting import Learner, Pace, Team, examples_of, settings_of, train_teams
from wirebrain.model.holding_out import HoldOut, Trial
from wirebrain.model.judging import Panel, verdict
from wirebrain.model.model import Model, outputs_of
from wirebrain.model.nets import ensemble_of, finished, new_net
from wirebrain.model.recipe import LEAST_JUDGED_ROWS, Recipe
from wirebrain.model.scoring import Evaluation, best_guess
from wirebrain.model.summary import Score, Summary

JUDGE_FOLDS, MOST_JUDGED_ROWS = 10, 10_000
FINISH_SHARE, FINISH_RATE = 0.12, 0.25  # of the epochs and the learning rate, for the last stage


class Job:
    """`team` holds the model's nets once training has begun; from then on `model` can be called."""

    def __init__(
        self, hold_out: HoldOut, encoder: Encoder, recipe: Recipe, seed: int, pace: Pace
    ) -> None:
        self.hold_out, self.encoder, self.recipe = hold_out, encoder, recipe
        self.seed, self.pace = seed, pace
        self.material, self.rows, self.weights = hold_out.material, hold_out.rows, hold_out.weights
        self.batch = self.material.batch
        self.team: Team | None = None
        self.scores: list[Score] = []
        self._seeds = np.random.default_rng(seed)

    def run(self, trials: list[Trial]) -> Evaluation | None:
        """Train, and return the answers behind the first trial's score."""
        return self._train_pictures(trials) if self.material.pictures else self._train_table(trials)

    def model(self) -> Model:
        team = self.team
        assert team
        curves = team.epochs, team.loss, team.held_out_loss
        summary = Summary(
            len(self.rows), self.seed, self.recipe, self.scores, *curves, team.best_epoch
        )
        brain = ensemble_of(self._nets(team, self.encoder), self.encoder, self.seed)
        return Model(brain, self.encoder, summary)

    def _seed(self) -> int:
        return int(self._seeds.integers(2**62))

    def _learner(
        self, net: Brain, encoder: Encoder, rows: Indices, recipe: Recipe, alone: bool
    ) -> Learner:
        examples = examples_of(net, encoder, self.batch, rows, self.weights, recipe)
        settings = settings_of(recipe, net, split_batches=alone, threads=self.pace.threads)
        return Learner(net, examples, settings)

    def _team(
        self, encoder: Encoder, rows: Indices, size: int, alone: bool, copies: Indices | None = None
    ) -> Team:
        """Nets that between them learn from all `rows`, each judged on rows that it leaves out."""
        recipe = self.recipe
        nets = [new_net(encoder, recipe, self._seed()) for _ in range(size)]
        count = max(JUDGE_FOLDS, len(rows) // MOST_JUDGED_ROWS)
        wanted = min(size, max(2, size // 2), count)
        splits = self.hold_out.splits(rows, count, wanted, self._seed(), copies)
        if len(splits) < wanted or len(rows) < LEAST_JUDGED_ROWS or recipe.ensemble == 1:
            return Team([self._learner(net, encoder, rows, recipe, alone) for net in nets])
        team = Team([])
        for number, (learnt, judged) in enumerate(splits):
            pair = nets[number::wanted]
            team.learners += [self._learner(net, encoder, learnt, recipe, alone) for net in pair]
            team.panels.append(self._panel(pair, encoder, judged))
        return team

    def _panel(self, nets: list[Brain], encoder: Encoder, rows: Indices) -> Panel:
        weights = np.ones(len(rows)) if self.weights is None else self.weights[rows]
        inputs = encoder.encode(self.batch.raw, rows)
        return Panel(nets, encoder, inputs, self.batch.truth[rows], weights)

    def _nets(self, team: Team, encoder: Encoder) -> list[Brain]:
        return [finished(each.net, encoder, self.recipe, team.sharpness) for each in team.learners]

    def _scorer(self, rows: Indices, trial: Trial) -> tuple[Encoder, Team]:
        """Judged as it will be scored: on copies of its own rows it would never stop in time."""
        encoder = self.material.encoder(rows, self.recipe)
        return encoder, self._team(encoder, rows, 1, alone=False, copies=trial.copies)

    def _train_table(self, trials: list[Trial]) -> Evaluation | None:
        size = self.recipe.ensemble
        main = self._team(self.encoder, self.rows, size, alone=size == 1)
        scorers = [[self._scorer(learnt, trial) for learnt, _ in trial.splits] for trial in trials]
        self.team = main
        train_teams([main, *(team for each in scorers for _, team in each)], self.pace)
        evaluations = [
            self._score(trial, [(encoder, self._nets(team, encoder)[0]) for encoder, team in each])
            for trial, each in zip(trials, scorers, strict=True)
        ]
        return evaluations[0] if evaluations else None

    def _train_pictures(self, trials: list[Trial]) -> Evaluation | None:
        recipe, encoder, pace = self.recipe, self.encoder, self.pace
        nets = [new_net(encoder, recipe, self._seed()) for _ in range(recipe.ensemble)]

        def team_for(stage: Recipe, learnt: list[Indices]) -> Team:
            shares = zip(nets, learnt + [self.rows] * (len(nets) - len(learnt)), strict=True)
            return Team([self._learner(n, encoder, r, stage, len(nets) == 1) for n, r in shares])

        splits = trials[0].splits if trials else []
        finish = math.ceil(recipe.epochs * FINISH_SHARE) if splits else 0
        epochs = max(recipe.epochs - finish, 1)
        pace.span = 0.0, epochs / (epochs + finish)
        self.team = team = team_for(replace(recipe, epochs=epochs), [rows for rows, _ in splits])
        train_teams([team], pace)
        if not splits:
            return None

        scorers = nets[: len(splits)]
        evaluation = self._score(trials[0], [(encoder, net) for net in scorers])
        panels = [
            self._panel([net], encoder, held)
            for net, (_, held) in zip(scorers, splits, strict=True)
        ]
        team.sharpness = verdict(panels, [panel.losses(1) for panel in panels]).sharpness
        if not pace.stopped:
            pace.span = pace.span[1], 1.0
            rate = recipe.learning_rate * FINISH_RATE
            last = team_for(replace(recipe, epochs=finish, learning_rate=rate), [])
            train_teams([last], pace)
            team.epochs += [epochs + epoch for epoch in last.epochs]
            team.loss += last.loss
            team.best_epoch += last.best_epoch
        return evaluation

    def _score(self, trial: Trial, scorers: list[tuple[Encoder, Brain]]) -> Evaluation:
        answers, guesses, targets = [], [], self.encoder.targets
        for (learnt, scored), (encoder, net) in zip(trial.splits, scorers, strict=True):
            answers.append(decoded(encoder, outputs_of(net, encoder, self.batch.raw[scored])))
            guess = list(map(best_guess, targets, self.batch.truth[learnt].T))
            guesses.append(np.tile(guess, (len(scored), 1)))
        batch = self.batch.select(np.concatenate([scored for _, scored in trial.splits]))
        by_target = [np.concatenate(parts) for parts in zip(*answers, strict=True)]
        evaluation = Evaluation(targets, by_target, batch)
        self.scores += evaluation.scores(trial.how, np.concatenate(guesses))
        return evaluation
