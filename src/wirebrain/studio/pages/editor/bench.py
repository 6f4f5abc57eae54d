"""The editor's work: a brain, its inputs, its recent thoughts, and examples to train on."""

import time
import zlib
from collections import deque
from contextlib import suppress
from typing import Any

import numpy as np

from wirebrain import formats
from wirebrain.brain import Brain, Connection, Layer, Neuron
from wirebrain.brain.learn.explaining import Explanation
from wirebrain.engine.arrays import Floats, Floats2
from wirebrain.errors import DataError, WirebrainError, WiringError
from wirebrain.model.kinds.inputs import NumberInputs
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
from wirebrain.studio.pages.editor.progress import Tally, tally
from wirebrain.studio.pages.editor.rows import read_blocks
from wirebrain.studio.pages.editor.starters import STARTERS
from wirebrain.studio.scene import MOST_UNFOLDED
from wirebrain.studio.store import State

TRACED_THOUGHTS = 40
PRESS_SECONDS = 0.25  # the longest that one press of Teach or Train holds up the page
SETTINGS = ("name", "inputs", "examples", "teaching_rate", "training_rate", "repeats")
STUCK_CYCLES, STILL = 300, 0.97
NARROW, QUIET_START = 3, 0.03


def _ease_start(connection: Connection) -> None:
    """With usual weights, two hidden neurons get stuck on XOR one time in three.

    They hardly ever do if they start near 0, and the outputs listen to them firmly.
    """
    source, target = connection.source, connection.target
    hidden = target if source.role == "input" else source
    if hidden.role == "hidden" and len(hidden) <= NARROW and hidden.activation == "tanh":
        if source.role == "input":
            connection.weights *= QUIET_START
        elif target.role == "output":
            connection.weights = np.sign(connection.weights)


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
        self.cycles, self._losses = 0, deque[tuple[int, float]](maxlen=1000)
        self.inputs: dict[str, list[float]] = {}
        self.check()
        self.mark_saved()
        self.rest()

    def describe(self) -> tuple[dict[str, Any], State]:
        settings = {name: getattr(self, name) for name in SETTINGS}
        return settings | {"saved": self._saved, "cycles": self.cycles}, {"model": self._content()}

    def restore(self, settings: dict[str, Any], files: State) -> None:
        before, was_same = self.brain, self.name == settings["name"] and self.has_memory
        self.model, self._saved = formats.from_bytes(files["model"], "The brain"), settings["saved"]
        for name in SETTINGS:
            setattr(self, name, settings[name])
        self.cycles = settings.get("cycles", 0)
        self._losses.clear()
        if was_same and self.has_memory:  # undoing an edit does not undo the thoughts since
            self.brain.think_on_from(before)
        else:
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
    def at_stake(self) -> str:
        is_typed = self.examples.strip() and all(self.examples != s()[1] for s in STARTERS.values())
        if self._saved != zlib.crc32(self._content()):
            return "work that you have not saved to a file"
        return "the examples that you typed, which a saved brain does not hold" if is_typed else ""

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

    def connect(
        self, source: Layer | Neuron, target: Layer | Neuron, delay: bool | None = None
    ) -> None:
        if isinstance(source, Layer) and isinstance(target, Layer):
            check_limit(
                len(self.brain.weights) + len(source) * len(target), MOST_WEIGHTS, "weights"
            )
        made = self.brain.connect(source, target, delay=delay)
        if made.kind == "dense" and not made.target.multiplies:
            _ease_start(made)

    def new_weights(self) -> None:
        self._check_unfrozen(self.brain.layers)
        self.brain.randomize()
        for connection in self.brain.connections:
            if not (connection.target.frozen or connection.target.multiplies):
                _ease_start(connection)
        self.cycles = 0
        self._losses.clear()
        self.rest()

    def remove(self, part: Any) -> None:
        if isinstance(part, Neuron) and part.layer.role == "input":
            values = self.inputs_of(part.layer)
            self.inputs[part.layer.path] = values[: part.index] + values[part.index + 1 :]
        self.brain.remove(part)
        self.inputs = {path: row for path, row in self.inputs.items() if path in self.brain}

    def rename(self, part: Any, name: str) -> None:
        old = {layer: layer.path for layer in self.brain.layers}
        self.brain.rename(part, name.strip())
        new = {path: layer.path for layer, path in old.items()}
        self.inputs = {new[path]: row for path, row in self.inputs.items() if path in new}
        for thought in self.trace:
            moved = {new[path]: axons for path, axons in thought.items() if path in new}
            thought.clear()
            thought.update(moved)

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

    @property
    def is_scaled(self) -> bool:
        """Whether numbers are typed in the data's units, and scaled on their way in and out."""
        return not self.model.is_bare and isinstance(self.model.encoder.inputs, NumberInputs)

    def prepared(self, rows: Any) -> Any:
        """Typed inputs, one row or several, as the brain takes them."""
        if not self.is_scaled or np.shape(rows)[-1] != self.model.encoder.width:
            return rows
        return self.model.encoder.encode(np.atleast_2d(rows)).reshape(np.shape(rows))

    def answers(self) -> list[float]:
        """Of a scaled brain, in the data's units."""
        outputs = np.concatenate([layer.axons for layer in self.brain.outputs])[None]
        found = self.model.encoder.decode(outputs, np.array([self.row]))
        return np.concatenate(found, axis=None).tolist()  # type: ignore[no-any-return]

    def step(self) -> None:
        self.brain.think(self.prepared(self.row))
        self.thoughts += 1
        self.trace.append({layer.path: layer.axons for layer in self.brain.layers})

    def rest(self) -> None:
        self.brain.reset()
        self._had_memory = self.has_memory
        self.thoughts, self.trace = 0, deque[dict[str, Floats]](maxlen=TRACED_THOUGHTS)
        self.settle()

    def settle(self) -> None:
        """Without a memory a thought leaves no mark, so every edit can show its effect at once."""
        if self.has_memory and not self._had_memory:  # such thoughts must not feed a new loop
            self.rest()
        self._had_memory = self.has_memory
        if not self.has_memory:
            self.brain.think(self.prepared(self.row))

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
            return [self._in_brains_units(*block) for block in blocks] if self.is_scaled else blocks
        raise DataError('There are no examples yet. Type some, such as "0 1 -> 1", one to a line.')

    def _in_brains_units(self, values: Floats2, wanted: Floats2) -> tuple[Floats2, Floats2]:
        encoder = self.model.encoder
        if not any(head.classes for head in encoder.targets):
            wanted = encoder.wanted_outputs(wanted.astype(float), values)
        return self.prepared(values), wanted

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

    def examples_met(self) -> Tally:
        inputs, wanted, *mask = self._examples()
        got = self.brain.run(inputs)
        return tally(got[mask[0]], wanted[mask[0]]) if mask else tally(got, wanted)

    @property
    def is_stuck(self) -> bool:
        """Whether the loss has stood still for long, with examples still to meet."""
        earlier = [loss for cycles, loss in self._losses if cycles <= self.cycles - STUCK_CYCLES]
        if not earlier or self._losses[-1][1] < STILL * earlier[-1]:
            return False
        with suppress(WirebrainError):
            met, total = self.examples_met()
            return met < total and self.loss() == self._losses[-1][1]
        return False

    @property
    def is_all_frozen(self) -> bool:
        thinking = [layer for layer in self.brain.layers if layer.role != "input"]
        return bool(thinking) and all(layer.frozen for layer in thinking)

    def _check_unfrozen(self, layers: list[Layer]) -> None:
        if all(layer.frozen or layer.role == "input" for layer in layers):
            raise WiringError(
                "No weight can change, because every layer that would learn is frozen or an input. "
                'Choose one, and switch "Frozen" off.'
            )

    def teach(self) -> None:
        if not any(layer.cases for layer in self.brain.layers):
            raise DataError(
                'There are no cases to teach. Click a neuron or a layer, and then "Edit cases".'
            )
        self._check_unfrozen([layer for layer in self.brain.layers if layer.cases])
        end = time.monotonic() + PRESS_SECONDS
        for _ in range(self.repeats):
            self.brain.teach(1, self.teaching_rate)
            self.cycles += 1
            if time.monotonic() > end:
                break

    def train(self) -> None:
        (inputs, wanted, *mask), end = self._examples(), time.monotonic() + PRESS_SECONDS
        self._check_unfrozen(self.brain.layers)
        if self._losses and self._losses[-1][1] != self.loss():  # an edit gave it a fresh start
            self._losses.clear()
        history = self.brain.train(
            inputs,
            wanted,
            self.repeats,
            learning_rate=self.training_rate,
            mask=mask[0] if mask else None,
            progress=lambda _: time.monotonic() < end,
        )
        self.cycles += len(history.loss)
        self._losses.append((self.cycles, self.loss()))

    def lessons(self) -> list[tuple[Any, Any]]:
        """What one update can be about: each sequence or, without a memory, each row."""
        return self.blocks() if self.has_memory else list(zip(*self._examples(), strict=True))

    def explain(self, number: int) -> Explanation:
        lessons = self.lessons()
        return self.brain.explain(*lessons[number % len(lessons)], self.training_rate)
