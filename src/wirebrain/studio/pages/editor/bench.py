"""The editor's work: a brain, its inputs, its recent thoughts, and examples to train on."""

import time
import zlib
from collections import deque
from typing import Any

import numpy as np

from wirebrain import formats
from wirebrain.brain import Brain, Layer, Neuron
from wirebrain.brain.learn.explaining import Explanation
from wirebrain.engine.arrays import Floats, Floats2
from wirebrain.errors import DataError
from wirebrain.model.model import Model
from wirebrain.studio.bench import Bench
from wirebrain.studio.controls import stem_of
from wirebrain.studio.limits import (
    MOST_LAYER_NEURONS,
    MOST_LAYERS,
    MOST_NEURONS,
    MOST_WEIGHTS,
    check_limit,
)
from wirebrain.studio.pages.editor.rows import read_blocks
from wirebrain.studio.pages.editor.starters import STARTERS
from wirebrain.studio.scene import MOST_UNFOLDED
from wirebrain.studio.store import State

TRACED_THOUGHTS = 40
PRESS_SECONDS = 0.25  # the longest that one press of Teach or Train holds up the page
SETTINGS = ("name", "inputs", "examples", "teaching_rate", "training_rate", "repeats")


class EditorBench(Bench):
    page = "editor"
    play_changes_work = False
    frame_seconds = 1 / 8

    def start(self) -> None:
        self.teaching_rate, self.training_rate, self.repeats = 0.01, 0.03, 10
        self.begin(next(iter(STARTERS)))

    def begin(self, starter: str) -> None:
        brain, examples = STARTERS[starter]()
        self.open(Model(brain), "brain")
        self.examples = examples
        for layer in brain.inputs:
            self.set_inputs(layer, 0, len(layer) <= MOST_UNFOLDED)  # something to see at once
        self.settle()

    def open(self, model: Model, name: str) -> None:
        self.pause()
        self.model, self.name, self.examples = model, stem_of(name), ""
        self.inputs: dict[str, list[float]] = {}
        self.check()
        self.mark_saved()
        self.rest()

    def describe(self) -> tuple[dict[str, Any], State]:
        settings = {name: getattr(self, name) for name in SETTINGS}
        return settings | {"saved": self._saved}, {"model": self._content()}

    def restore(self, settings: dict[str, Any], files: State) -> None:
        self.model, self._saved = formats.from_bytes(files["model"], "The brain"), settings["saved"]
        for name in SETTINGS:
            setattr(self, name, settings[name])
        self.rest()

    def check(self) -> None:
        layers = self.brain.layers
        check_limit(len(layers), MOST_LAYERS, "layers")
        check_limit(sum(map(len, layers)), MOST_NEURONS, "neurons")
        check_limit(len(self.brain.weights), MOST_WEIGHTS, "weights")

    def _content(self) -> bytes:
        return formats.to_bytes(self.model, "editor.brain")

    def mark_saved(self) -> None:
        self._saved = zlib.crc32(self._content())

    @property
    def is_unsaved(self) -> bool:
        is_typed = self.examples.strip() and all(self.examples != s()[1] for s in STARTERS.values())
        return bool(is_typed) or self._saved != zlib.crc32(self._content())

    def to_save(self) -> tuple[Model, str]:
        return self.model, self.name

    @property
    def brain(self) -> Brain:
        return self.model.brain

    def grow(self, layer: Layer, count: int = 1) -> list[Neuron]:
        check_limit(len(layer) + count, MOST_LAYER_NEURONS, "neurons in a layer")
        if not (names := layer.names):
            return layer.grow(count)
        numbers = map(str, range(len(layer), 2 * len(layer) + count))
        return layer.grow([name for name in numbers if name not in names][:count])

    # Thinking

    @property
    def has_memory(self) -> bool:
        return len(self.brain.plan.remembered) > 0

    def inputs_of(self, layer: Layer) -> list[float]:
        return [*self.inputs.get(layer.path, ()), *[0.0] * len(layer)][: len(layer)]

    def set_inputs(self, layer: Layer, places: Any, values: Any) -> None:
        row = np.array(self.inputs_of(layer))
        row[places] = values
        self.inputs[layer.path] = row.tolist()

    @property
    def row(self) -> list[float]:
        return [value for layer in self.brain.inputs for value in self.inputs_of(layer)]

    def step(self) -> None:
        self.brain.think(self.row)
        self.thoughts += 1
        self.trace.append({layer.path: layer.axons for layer in self.brain.layers})

    def rest(self) -> None:
        self.brain.reset()
        self.thoughts, self.trace = 0, deque[dict[str, Floats]](maxlen=TRACED_THOUGHTS)
        self.settle()

    def settle(self) -> None:
        """Without a memory a thought leaves no mark, so every edit can show its effect at once."""
        if not self.has_memory:
            self.brain.think(self.row)

    def changed(self) -> None:
        self.settle()
        super().changed()

    def trace_of(self, layer: Layer) -> Floats2:
        """(thoughts, neurons), since the layer has had its present size."""
        rows = [each.get(layer.path, ()) for each in self.trace]
        return np.array([row for row in rows if len(row) == len(layer)]).reshape(-1, len(layer))

    # Learning

    def blocks(self) -> list[tuple[Floats2, Floats2]]:
        plan = self.brain.plan
        if blocks := read_blocks(self.examples, plan.inputs, plan.outputs):
            return blocks
        raise DataError('There are no examples yet. Type some, such as "0 1 -> 1", one to a line.')

    def _examples(self) -> tuple[Any, ...]:
        """X and Y and, for a brain with a memory, the mask that evens out its sequences."""
        sides = list(zip(*self.blocks(), strict=True))
        if not self.has_memory:
            return tuple(map(np.concatenate, sides))
        lengths = np.array([len(each) for each in sides[0]])
        padded = [
            np.array([np.pad(each, ((0, lengths.max() - len(each)), (0, 0))) for each in side])
            for side in sides
        ]
        return *padded, np.arange(lengths.max()) < lengths[:, None]

    def loss(self) -> float:
        return self.brain.loss(*self._examples())

    def teach(self) -> None:
        if not any(layer.cases for layer in self.brain.layers):
            raise DataError(
                'There are no cases to teach. Click a neuron or a layer, and then "Edit cases".'
            )
        end = time.monotonic() + PRESS_SECONDS
        for _ in range(self.repeats):
            self.brain.teach(1, self.teaching_rate)
            if time.monotonic() > end:
                break

    def train(self) -> None:
        (inputs, wanted, *mask), end = self._examples(), time.monotonic() + PRESS_SECONDS
        self.brain.train(
            inputs,
            wanted,
            self.repeats,
            learning_rate=self.training_rate,
            mask=mask[0] if mask else None,
            progress=lambda _: time.monotonic() < end,
        )

    def lessons(self) -> list[tuple[Any, Any]]:
        """What one update can be about: each sequence or, without a memory, each row."""
        return self.blocks() if self.has_memory else list(zip(*self._examples(), strict=True))

    def explain(self, number: int) -> Explanation:
        lessons = self.lessons()
        return self.brain.explain(*lessons[number % len(lessons)], self.training_rate)
