"""`Model.learn`: new rows, classes and categories, without harm to what the model knew.

A copy trains on the new rows and a rehearsal. The model then moves only part of the way to that
copy: as far as held-out new rows gain by it or, for a few corrections, as far as they need.
"""

import math
from dataclasses import replace
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np

from wirebrain.engine.arrays import Flags, Floats, Floats2
from wirebrain.errors import DataError, DivergedError, counted
from wirebrain.messages import Notify, option
from wirebrain.model.batch import Numbers
from wirebrain.model.evaluation import Evaluation
from wirebrain.model.options import RECIPE, Options, among
from wirebrain.model.parts import Parts
from wirebrain.model.predictor import Predictor
from wirebrain.model.recipe import Recipe, clamp
from wirebrain.model.splits import LEAST_SCORED_ROWS, Split, Splitter
from wirebrain.model.summary import Summary
from wirebrain.model.update.intake import take_in
from wirebrain.model.update.outcome import Learnt
from wirebrain.model.update.student import STEPS, Student

MOST_CORRECTIONS, MOST_RETRIES = 29, 3
FOLDS, SINGLE_FOLDS, CROSS_VALIDATED_ROWS = 3, 5, 1000
GENTLE_EPOCHS, GENTLE_RATE, LEAST_UPDATES = 8, 0.2, 100
MORE_TO_LEARN = 0.15  # of the loss; after so large a gain, harder training is tried too
# The drift allowed in the old answers, as a share of the model's own loss.
CORRECTION_DRIFT, UNPROVEN_DRIFT, SURPRISE_DRIFT = 0.002, 0.015, 0.025
SURPRISE, WILD = 4.0, 25.0  # times the model's own loss
CONTRADICTION = "This goes against what the model knows, so it is learnt only in part."
SLIP = "This is very far from what the model expected. If it is a slip, go back to the old model."


class _Attempt(NamedTuple):
    """The model to move to, and the outputs and mean loss for the held-out rows at that step."""

    model: Predictor
    outputs: Floats2
    loss: float
    gain: float  # as a share of the loss before, if it is beyond luck


_loss = attrgetter("loss")


class Lesson:
    """Grows and trains a private copy of a model. `parts` is that model as it stands."""

    def __init__(self, model: Parts, source: Any, options: Options, notify: Notify) -> None:
        self._options, self._notify = options, notify
        self._intake = intake = take_in(model, source, options, notify)
        self._student = student = Student(model, intake, options)
        new_rows = len(intake.new) * student.repeats
        self._rows = new_rows + (len(student.rehearsal.raw) if student.rehearsal else 0)
        recipe = _further_recipe(summary := model.summary, self._rows, new_rows / self._rows)
        self._recipe = recipe.changed(**among(options, RECIPE))
        if summary:  # its scores are no longer this model's
            rows = summary.rows + int(intake.unmet.sum())
            summary = replace(summary, rows=rows, scores=[], keep=intake.keep)
        self.parts = Parts(model.brain, student.encoder, summary, intake.kept)

    def learn(self) -> Learnt:
        known, grown = self._student.teacher.encoder.targets, self._student.encoder.targets
        classes = (
            name for a, b in zip(known, grown, strict=False) for name in b.classes[a.width :]
        )
        learnt = Learnt((*classes, *(target.name for target in grown[len(known) :])))
        is_few = len(self._intake.new) <= MOST_CORRECTIONS
        try:
            learnt = self._correct(learnt) if is_few else self._extend(learnt)
        except DivergedError as error:
            raise DivergedError(
                "Learning diverged, so the model is as it was. Try a learning rate well below "
                f"{self._recipe.learning_rate:g}."
            ) from error
        except KeyboardInterrupt:
            self._student.settle(self._within(SURPRISE_DRIFT)[-1])
            raise
        if self.parts.summary:
            self.parts.summary.scores = learnt.after
        return replace(learnt, remarks=learnt.remarks + self._about_old_answers())

    @property
    def _is_as_asked(self) -> bool:
        return bool(among(self._options, ("epochs", "learning_rate", "seconds")))

    def _within(self, drift: float) -> list[Predictor]:
        """The models on the way to the trained brain whose old answers drift no further."""
        student, end = self._student, self._student.brain.weights
        is_free = not student.rehearsal or student.is_about_new_classes
        return [
            student.moved(end, step)
            for step in ([1] if is_free else student.harmless_steps(end, drift))
        ]

    def _extend(self, learnt: Learnt) -> Learnt:
        """Many rows: copies that leave some out show how hard to train, and how far to move."""
        student, new, summary = self._student, self._intake.new, self.parts.summary
        is_whole = student.is_about_new_classes
        is_single = is_whole or len(new) > CROSS_VALIDATED_ROWS or student.encoder.has_costly_nets
        count, wanted = (SINGLE_FOLDS, 1) if is_single else (FOLDS, FOLDS)
        splitter = Splitter(student.encoder, new, groups=student.encoder.groups(new))
        splits = splitter.at_random(splitter.rows, count, wanted, self._options.get("seed", 0))
        if not splits:
            return self._correct(learnt)
        held = np.concatenate([rows for _, rows in splits])
        if self._is_as_asked:
            best = self._attempt(splits, self._recipe)
        elif summary and not is_whole:
            best = self._gently(splits, summary)
        else:
            best = self._thoroughly(splits)
        student.settle(best.model)
        if (unmet := self._intake.unmet[held]).sum() < LEAST_SCORED_ROWS:
            return replace(
                learnt, remarks=["Too few of these examples are new to it to give a score."]
            )
        batch, how = new.select(held[unmet]), "held-out new examples"
        before, units = student.teacher.evaluation(batch), splitter.units[held[unmet]]
        answers = student.encoder.decode(best.outputs[unmet], batch.raw)
        after = Evaluation(student.encoder.targets, answers, batch)
        return replace(learnt, before=before.scores(how), after=after.scores(how, None, units))

    def _gently(self, splits: list[Split], summary: Summary) -> _Attempt:
        """For rows like the old ones. Harder training is tried where gentle training gains much."""
        best = self._attempt(splits, _gentle_recipe(self._recipe, summary, self._rows))
        if best.gain > MORE_TO_LEARN and not self._student.budget.stopped:
            return min(best, self._attempt(splits, self._recipe), key=_loss)
        return best

    def _thoroughly(self, splits: list[Split]) -> _Attempt:
        """For what the model never knew: harder and harder, for as long as that pays."""
        best = self._attempt(splits, recipe := self._recipe)
        for _ in range(MOST_RETRIES):
            if self._student.budget.stopped or best.loss < 2 * self._student.own_loss:
                break
            last, recipe = best, _harder(recipe)
            best = min(last, self._attempt(splits, recipe), key=_loss)
            if best.loss > (1 - MORE_TO_LEARN) * last.loss:
                break
        return best

    def _attempt(self, splits: list[Split], recipe: Recipe) -> _Attempt:
        student, new = self._student, self._intake.new
        student.brain.weights, held = student.start, np.concatenate([rows for _, rows in splits])
        copies = [student.brain.copy() for _ in splits]
        student.train(
            [student.brain, *copies], [np.arange(len(new)), *(rows for rows, _ in splits)], recipe
        )
        end, steps = student.brain.weights, (0.0, 1.0) if student.is_about_new_classes else STEPS
        folds = [
            (each.weights, new.raw[rows]) for each, (_, rows) in zip(copies, splits, strict=True)
        ]
        outputs = [
            np.concatenate([student.moved(own, step).outputs(raw) for own, raw in folds])
            for step in steps
        ]
        losses = np.array([student.losses(each, student.wanted[held]) for each in outputs])
        losses *= student.weights[held]
        gains = losses[0] - losses
        means, errors = gains.mean(axis=1), gains.std(axis=1) / math.sqrt(len(held))
        best = int(means.argmax())
        is_clear = means[best] > 2.5 * errors[best] or student.is_about_new_classes
        if student.is_about_new_classes:
            best = len(steps) - 1
        elif is_clear:
            best = min(best, self._affordable_step(end, means))
        else:  # a gentle step nearly always helps, though few rows cannot show it
            harmless = student.harmless_steps(end, UNPROVEN_DRIFT)
            likely = (
                k for k, step in enumerate(steps) if step in harmless and means[k] >= -errors[k]
            )
            best = max(k for k in likely if k <= best or steps[k] <= 0.5)
        gain = means[best] / max(losses[0].mean(), 1e-12) if is_clear else 0.0
        return _Attempt(student.moved(end, steps[best]), outputs[best], losses[best].mean(), gain)

    def _affordable_step(self, end: Floats, gains: Numbers) -> int:
        """New rows that are no fair sample, such as of one class, gain at the old rows' cost."""
        student = self._student
        drifts = student.drifts(end)
        totals = len(self._intake.new) * gains - student.known_rows * drifts
        is_harmless = drifts <= UNPROVEN_DRIFT * student.own_loss
        return int(max(totals.argmax(), np.flatnonzero(is_harmless).max()))

    def _correct(self, learnt: Learnt) -> Learnt:
        """A few rows: press them until they are learnt, as far as the old answers can bear it."""
        student, new, recipe = self._student, self._intake.new, self._recipe
        best = student.moved(student.start, 0)
        before, wanted = best.outputs(new.raw), student.wanted
        surprises = student.losses(before, wanted) / student.own_loss
        if not self._is_as_asked:
            self._refuse_slips(best, surprises > WILD)
        surprise = surprises.mean()

        def followed(model: Predictor) -> int:
            outputs, heads = (
                model.outputs(new.raw),
                zip(model.encoder.targets, model.encoder.spans, strict=True),
            )
            each = [
                head.is_corrected(before[:, s], outputs[:, s], wanted[:, s]) for head, s in heads
            ]
            return int(np.all(each, axis=0).sum())

        for _ in range(1 if self._is_as_asked else 1 + MOST_RETRIES):
            student.train([student.brain], [np.arange(len(new))], recipe)
            drift = SURPRISE_DRIFT if surprise > SURPRISE else CORRECTION_DRIFT
            tried = self._within(math.inf if "epochs" in self._options else drift)
            if done := [each for each in tried[1:] or tried if followed(each) == len(new)]:
                best = done[0]
                break
            best = min(
                best, *tried, key=lambda each: student.losses(each.outputs(new.raw), wanted).mean()
            )
            if student.budget.stopped or 1 < len(tried) < len(STEPS) // 2:
                break
            recipe = _harder(recipe)
        student.settle(best)
        now_followed = followed(best)
        if surprise > SURPRISE and now_followed < len(new):
            self._notify(CONTRADICTION)
        elif surprise > WILD and not learnt.new_classes:
            self._notify(SLIP)
        count = f"{now_followed} of {counted(len(new), 'new example')}"
        return replace(learnt, remarks=[f"It now follows {count}."])

    def _refuse_slips(self, model: Predictor, are_wild: Flags) -> None:
        """To follow a slip is to spoil the answers for all rows like it."""
        new = self._intake.new
        each = zip(model.encoder.targets, model.answers(new.raw), new.truth.T, strict=True)
        for head, answer, truth in each:
            for row in np.flatnonzero(are_wild & head.looks_mistyped(answer, truth)):
                raise DataError(
                    f'Line {new.names[row]} has {truth[row]:,.7g} for "{head.name}", where the '
                    f"model expects about {answer[row]:,.7g}. That looks like a slipped zero, so "
                    "nothing was learnt. Mend it or, if it is right, use "
                    + option("epochs", 100)
                    + "."
                )

    def _about_old_answers(self) -> list[str]:
        student, old = self._student, self._intake.old
        if not old:
            return ["There were no old examples to show what was forgotten."]
        raw, caveat = old.raw[:: len(old) // 2000 + 1], []
        if student.rehearsal and len(student.rehearsal.unrehearsed):
            raw = student.rehearsal.unrehearsed
        elif student.rehearsal:
            caveat = ["It practised on those, so other answers may have changed more."]
        answers = (
            student.teacher.answers(raw),
            Predictor.of(student.brain, student.encoder).answers(raw),
        )
        heads, remarks = student.encoder.targets, []
        for head, *each in zip(heads[:8], *answers, strict=False):
            about = f' about "{head.name}"' if heads[1:] else ""
            examples = counted(len(raw), "earlier example")
            remarks.append(f"Asked again{about} on {examples}: {head.change(*each)}.")
        return remarks + caveat


def _harder(recipe: Recipe) -> Recipe:
    return replace(recipe, epochs=recipe.epochs * 2, learning_rate=recipe.learning_rate * 1.5)


def _gentle_recipe(further: Recipe, summary: Summary, rows: int) -> Recipe:
    """For rows like the old ones, whose noise harder training would learn."""
    epochs = max(
        min(GENTLE_EPOCHS, further.epochs), LEAST_UPDATES / math.ceil(rows / further.batch_size)
    )
    return replace(
        further, epochs=math.ceil(epochs), learning_rate=summary.recipe.learning_rate * GENTLE_RATE
    )


def _further_recipe(summary: Summary | None, rows: int, new_share: float) -> Recipe:
    """For learning more. The less there is that is new, the shorter and gentler it is."""
    if summary is None:  # a brain that was wired by hand gets plain training
        plain = Recipe(batch_size=32, weight_decay=0, dropout=0, label_smoothing=0)
        return replace(plain, epochs=math.ceil(clamp(100_000 / rows, 3, 300)))
    recipe, effort = summary.recipe, clamp(2 * math.sqrt(new_share), 0.15, 1)
    epochs = min(recipe.epochs, 2 * recipe.epochs * summary.rows / rows) * effort
    epochs = max(epochs, 2 * LEAST_UPDATES / math.ceil(rows / recipe.batch_size), 2)
    # Decay and dropout would move the old answers too, and the rehearsal does their work.
    rate = recipe.learning_rate * effort / 2
    return replace(
        recipe, epochs=math.ceil(epochs), learning_rate=rate, weight_decay=0, dropout=0, l1=0
    )
