"""From a brain's description to the plans that the engine runs.

Neurons are sorted into *stages*, so that all undelayed sources of a neuron lie in earlier ones. A
sum always takes its bias first, then dense blocks, then listed dendrites, each in the order made.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from wirebrain.brain.graph import LoopGuard, is_tangled
from wirebrain.brain.records import Dendrites, Dense, LayerRecord, Window, joined
from wirebrain.brain.wiring import Wiring
from wirebrain.engine.arrays import Flags, Indices
from wirebrain.engine.plan import (
    LISTED,
    SLOPE_FROM_VALUE,
    Activation,
    Listed,
    Op,
    Plan,
    Step,
    TrainingPlan,
    table,
)

SHORT_RUN = 8  # fewer neighbours than this are activated from a list, together with others
# What a listed dendrite and a neuron cost, in multiplications of a dense block.
LISTED_COST, NEURON_COST = 4, 12
_WINDOW_OPS = {"convolution": Op.CONVOLVE, "max": Op.MAX_POOL, "mean": Op.MEAN_POOL}
_CROSS_ENTROPY = {Activation.SOFTMAX: Op.SOFTMAX_LOSS, Activation.SIGMOID: Op.SIGMOID_LOSS}


@dataclass(frozen=True)
class Run:
    """Neighbouring neurons of one layer with the same stage and activation."""

    layer: LayerRecord
    first: int
    size: int
    activation: Activation


@dataclass
class Stage:
    opening: list[LayerRecord] = field(default_factory=list)  # whose first neurons lie here
    dendrites: slice = field(default_factory=lambda: slice(0, 0))  # of `Lowering.dendrites`
    runs: list[Run] = field(default_factory=list)


def run_bounds(*columns: Indices | Flags) -> Iterator[tuple[int, int]]:
    """(start, stop) of each stretch over which all columns stay the same."""
    if not len(columns[0]):
        return iter(())
    breaks = np.flatnonzero(np.any([column[1:] != column[:-1] for column in columns], axis=0)) + 1
    return pairwise([0, *breaks.tolist(), len(columns[0])])


class Lowering:
    """The stages of one wiring, from which its plans are written."""

    def __init__(self, wiring: Wiring) -> None:
        self.wiring, self.slots = wiring, wiring.slots()
        layers, total = self.slots.layers, self.slots.total
        self._lists: list[Listed] = [np.empty(0, LISTED)]
        self._listed_so_far = 0
        self.layer_by_slot = np.repeat(np.arange(len(layers)), [layer.size for layer in layers])
        depth = self.layer_by_slot
        if is_tangled(wiring):
            depth, present = np.empty(total, np.int64), self.slots.by_id >= 0
            depth[self.slots.by_id[present]] = LoopGuard(wiring).depth_by_id[present]

        stages: dict[int, Stage] = defaultdict(Stage)
        for layer, first in self.slots.first.items():
            if layer.role != "input":
                depths = depth[first : first + layer.size]
                stages[int(depths.min())].opening.append(layer)
                for start, stop in run_bounds(depths, layer.activations):  # type: ignore[arg-type]
                    run = Run(
                        layer, first + start, stop - start, Activation(layer.activations[start])
                    )
                    stages[int(depths[start])].runs.append(run)

        self._multiplies = np.array([layer.multiplies for layer in layers], bool)[
            self.layer_by_slot
        ]
        into_products = (b for b in wiring.blocks if isinstance(b, Dense) and b.target.multiplies)
        listed = joined(
            [wiring.listed(), *(wiring.dense_columns(b, b.target.ids) for b in into_products)]
        )
        targets = self.slots.by_id[listed.targets]
        # Taking the neurons of a stage in turn keeps consecutive additions independent.
        by_target = targets.argsort(kind="stable")
        turn = np.empty_like(targets)
        turn[by_target] = np.arange(len(targets)) - targets[by_target].searchsorted(
            targets[by_target]
        )
        order = np.lexsort((targets, turn, depth[targets]))
        self.dendrites = Dendrites(
            self.slots.by_id[listed.sources], targets, listed.delayed, listed.places
        ).select(order)
        depths = depth[self.dendrites.targets]
        for start, stop in run_bounds(depths):
            stages[int(depths[start])].dendrites = slice(start, stop)
        self.stages = [stages[number] for number in sorted(stages)]

    def plan(self) -> Plan:
        steps = self._forward({})
        remembered = np.zeros(self.slots.total, bool)
        remembered[self.dendrites.sources[self.dendrites.delayed]] = True
        work = LISTED_COST * len(self.dendrites.sources)
        for block in self.wiring.whole_blocks():
            first = self.slots.first[block.source]
            remembered[first : first + block.source.size] |= block.delayed
            if isinstance(block, Dense):
                work += block.size
            else:
                channels = block.shapes[0][2] if block.size else 1
                work += block.target.size * block.geometry.taps * channels
        runs = [run for stage in self.stages for run in stage.runs]
        return Plan(
            steps=table(steps),
            listed=np.concatenate(self._lists),
            slots=self.slots.total,
            inputs=sum(layer.size for layer in self.wiring.with_role("input")),
            outputs=sum(layer.size for layer in self.wiring.with_role("output")),
            remembered=np.flatnonzero(remembered),
            work=work + NEURON_COST * (self.slots.total + len(steps)),
            needs_sums=any(run.activation not in SLOPE_FROM_VALUE for run in runs),
        )

    def training_plan(
        self, plan: Plan, dropout: Mapping[LayerRecord, float], learners: set[LayerRecord]
    ) -> TrainingPlan:
        """The plan that finds the gradient for `learners`; with none, it finds the loss alone."""
        needy = self._downstream_of(learners)
        learns, needs = (
            np.array([layer in chosen for layer in self.slots.layers])[self.layer_by_slot]
            for chosen in (learners, needy)
        )
        feeds = np.zeros(self.slots.total, bool)
        feeds[self.dendrites.sources] = True
        for block in self.wiring.whole_blocks():
            feeds[self.slots.first[block.source] :][: block.source.size] = True

        first_output, backward = plan.slots - plan.outputs, []
        for stage in reversed(self.stages):
            # Cross-entropy's error is that of the sum, so it joins after the slope, not before.
            before: list[Step] = []
            after: list[Step] = []
            sloped = []
            for run in stage.runs:
                if run.layer.role == "output":
                    op = _CROSS_ENTROPY.get(run.activation, Op.SQUARED_LOSS)
                    loss = Step(op, run.first, run.size, first=run.first - first_output)
                    (before if op == Op.SQUARED_LOSS else after).append(loss)
                    if op != Op.SQUARED_LOSS and not feeds[run.first : run.first + run.size].any():
                        continue
                if run.layer in needy and run.activation != Activation.LINEAR:
                    sloped.append(run)
            backward += self._drops([run for run in stage.runs if run.layer in needy], dropout)
            backward += [*before, *self._activations(sloped), *after]
            added, factors = self._dendrites_of(stage)
            backward += self._listed(Op.LISTED_GRADIENT, added.select(learns[added.targets]))
            backward += self._listed(Op.LISTED, added.select(needs[added.sources]))
            backward += self._listed(Op.PRODUCT_GRADIENT, factors.select(learns[factors.targets]))
            backward += self._listed(Op.PRODUCT, factors.select(needs[factors.targets]))
            for layer in stage.opening:
                backward += self._layer_backward(layer, layer in learners, needy)
        forward = self._forward(dropout)
        return TrainingPlan(plan, table(forward), table(backward), np.concatenate(self._lists))

    def _downstream_of(self, layers: set[LayerRecord]) -> set[LayerRecord]:
        """The layers that need errors: these, and all that lie between them and the loss."""
        readers = defaultdict(list)
        for block in self.wiring.whole_blocks():
            readers[block.source].append(block.target)
        ends = (self.layer_by_slot[end].tolist() for end in self.dendrites[:2])
        for source, target in set(zip(*ends, strict=True)):
            readers[self.slots.layers[source]].append(self.slots.layers[target])
        found, waiting = set(layers), list(layers)
        while waiting:
            new = set(readers[waiting.pop()]) - found
            found |= new
            waiting += new
        return found

    def _forward(self, dropout: Mapping[LayerRecord, float]) -> list[Step]:
        inputs = self.wiring.with_role("input")
        runs = [
            Run(layer, self.slots.first[layer], layer.size, Activation.LINEAR) for layer in inputs
        ]
        steps = self._drops(runs, dropout)
        for stage in self.stages:
            for layer in stage.opening:
                if not layer.window:
                    first, biases = self.slots.first[layer], layer.bias_at if layer.has_bias else -1
                    steps.append(Step(Op.BIAS, first, layer.size, weights=biases))
                steps += map(self._block, self._blocks_into(layer))
            added, factors = self._dendrites_of(stage)
            steps += self._listed(Op.LISTED, added) + self._listed(Op.PRODUCT, factors)
            steps += self._activations(stage.runs) + self._drops(stage.runs, dropout)
        return steps

    def _blocks_into(self, layer: LayerRecord) -> list[Dense | Window]:
        """All dendrites of product neurons are listed."""
        return [] if layer.multiplies else self.wiring.blocks_into(layer)

    def _dendrites_of(self, stage: Stage) -> tuple[Dendrites, Dendrites]:
        """Those that are added, and those that are multiplied, neuron by neuron."""
        dendrites = self.dendrites.select(stage.dendrites)
        are_factors = self._multiplies[dendrites.targets]
        factors = dendrites.select(are_factors)
        return dendrites.select(~are_factors), factors.select(
            factors.targets.argsort(kind="stable")
        )

    def _layer_backward(
        self, layer: LayerRecord, learns: bool, needy: set[LayerRecord]
    ) -> list[Step]:
        steps = []
        if learns and layer.has_bias:
            place = {"weights": layer.bias_at, "filters": layer.biases}
            steps.append(Step(Op.BIAS_GRADIENT, self.slots.first[layer], layer.size, **place))
        for block in self._blocks_into(layer):
            if learns and block.size:
                op = Op.DENSE_GRADIENT if isinstance(block, Dense) else Op.FILTER_GRADIENT
                steps.append(self._block(block)._replace(op=op))
            if block.source in needy:
                steps.append(self._block(block))
        return steps

    def _block(self, block: Dense | Window) -> Step:
        step = Step(
            Op.DENSE,
            target=self.slots.first[block.target],
            targets=block.target.size,
            source=self.slots.first[block.source] - block.delayed * self.slots.total,
            sources=block.source.size,
            weights=self.wiring.bias_count + block.at,
        )
        if isinstance(block, Dense):
            return step
        (height, width, channels), (out_height, out_width, filters) = block.shapes
        return step._replace(
            op=_WINDOW_OPS[block.kind],
            bias=block.target.bias_at if block.target.has_bias else -1,
            height=height,
            width=width,
            channels=channels,
            out_height=out_height,
            out_width=out_width,
            filters=filters,
            **{
                f"{name}_{axis}": value
                for name, pair in block.geometry._asdict().items()
                for axis, value in zip("yx", pair, strict=True)
            },
        )

    def _listed(self, op: Op, dendrites: Dendrites) -> list[Step]:
        if not len(dendrites.targets):
            return []
        entries = np.empty(len(dendrites.targets), LISTED)
        entries["source"] = dendrites.sources - dendrites.delayed * self.slots.total
        entries["target"], entries["weight"] = dendrites.targets, dendrites.places
        return [self._list_step(op, entries)]

    def _list_step(self, op: Op, entries: Listed, activation: int = 0) -> Step:
        self._lists.append(entries)
        self._listed_so_far += len(entries)
        first = self._listed_so_far - len(entries)
        return Step(op, activation=activation, first=first, length=len(entries))

    def _activations(self, runs: list[Run]) -> list[Step]:
        whole: list[Run] = []
        short: dict[Activation, list[Run]] = defaultdict(list)
        for run in runs:
            is_short = run.size < SHORT_RUN and run.activation != Activation.SOFTMAX
            (short[run.activation] if is_short else whole).append(run)
        steps = []
        for activation, alike in short.items():
            if len(alike) == 1:
                whole += alike
                continue
            entries = np.zeros(sum(run.size for run in alike), LISTED)
            entries["target"] = [run.first + k for run in alike for k in range(run.size)]
            steps.append(self._list_step(Op.ACTIVATE_LISTED, entries, activation))
        for run in whole:
            op = Op.SOFTMAX if run.activation == Activation.SOFTMAX else Op.ACTIVATE
            steps.append(Step(op, run.first, run.size, activation=run.activation))
        return steps

    @staticmethod
    def _drops(runs: list[Run], dropout: Mapping[LayerRecord, float]) -> list[Step]:
        chosen = [run for run in runs if dropout.get(run.layer)]
        return [Step(Op.DROP, run.first, run.size, share=dropout[run.layer]) for run in chosen]


def plan_of(wiring: Wiring) -> Plan:
    def make() -> Plan:
        wiring.connector = None  # its index of dendrites is large, and wiring is over for now
        return Lowering(wiring).plan()

    return wiring.derived("plan", make)


def training_plan_of(
    wiring: Wiring, dropout: Mapping[LayerRecord, float], learners: set[LayerRecord]
) -> TrainingPlan:
    return wiring.derived(
        ("training plan", frozenset(dropout.items()), frozenset(learners)),
        lambda: Lowering(wiring).training_plan(plan_of(wiring), dropout, learners),
    )
