"""Connections: views of the dendrites that were made together."""

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from wirebrain.brain import checks
from wirebrain.brain.connecting import End
from wirebrain.brain.lowering import run_bounds
from wirebrain.brain.records import Listed
from wirebrain.engine.arrays import Flags, Floats, Indices
from wirebrain.errors import DataError, NotFoundError, counted

if TYPE_CHECKING:
    from wirebrain.brain.brain import Brain
    from wirebrain.brain.views.layers import Layer


class Connection:
    """Dendrites from neurons of one layer to neurons of another, or of the same.

    `kind` is "dense" (layer to layer), "all" (all to all, with a lone neuron at one end or both),
    "pairs", "convolution", or the poolings "max" and "mean".
    """

    __slots__ = ("_at", "_brain", "_delayed", "_ends", "_layout", "kind")

    def __init__(
        self, brain: "Brain", kind: str, source: End, target: End, delayed: bool | Flags, at: int
    ) -> None:
        self._brain, self.kind, self._ends = brain, kind, (source, target)
        self._delayed: Any = delayed
        self._at, self._layout = at, brain._wiring.layout

    def __repr__(self) -> str:
        size = counted(self.weights.size, "weight")
        return f'<Connection "{self.source.path}" -> "{self.target.path}": {self.kind}, {size}>'

    @property
    def source(self) -> "Layer":
        return self._brain._layer(self._ends[0].layer)

    @property
    def target(self) -> "Layer":
        return self._brain._layer(self._ends[1].layer)

    @property
    def delayed(self) -> Any:
        """One flag or, for "pairs", an array of one for each."""
        return self._delayed if isinstance(self._delayed, bool) else self._delayed.copy()

    @property
    def pairs(self) -> tuple[Indices, Indices]:
        """For "pairs": the positions of each dendrite's ends in their layers."""
        self._locate()
        sources, targets = (end.layer.ids.searchsorted(end.ids) for end in self._ends)
        return sources, targets

    @property
    def window(self) -> dict[str, Any]:
        """For convolution and pooling: its size, stride, padding and any dilation."""
        if window := self._ends[1].layer.window:
            return window.geometry.described()
        return {}

    @property
    def weights(self) -> Floats:
        """(sources, targets), one for each pair, or (down, across, channels, filters).

        It is a view: writing to it counts at once, until the brain next learns or is rewired.
        """
        at, shape = self._locate()
        wiring = self._brain._wiring
        return wiring.weights[wiring.bias_count + at :][: math.prod(shape)].reshape(shape)

    @weights.setter
    def weights(self, values: Any) -> None:
        self._brain._wiring.check_idle()
        given, view = checks.finite(values, "weights"), self.weights
        if given.ndim and given.squeeze().shape != view.squeeze().shape:
            raise DataError(
                f"weights must be one number or have shape {view.shape}, not {given.shape}."
            )
        view[...] = given.reshape(view.shape) if given.ndim else given

    def _locate(self) -> tuple[int, tuple[int, ...]]:
        """Where its weights start among those of all dendrites, and their shape."""
        wiring = self._brain._wiring
        wiring.check_present(self._ends[0].layer)
        if window := wiring.check_present(self._ends[1].layer).window:
            return window.at, window.filter_shape if window.size else (0,)
        sources, targets = (
            end.layer.ids if self.kind == "dense" else end.ids for end in self._ends
        )
        shape: tuple[int, ...] = (
            (len(sources),) if self.kind == "pairs" else (len(sources), len(targets))
        )
        count = math.prod(shape)
        if self._layout != wiring.layout and count:
            # Rewiring never reorders weights, so its first and last dendrite tell all.
            first, last = (
                wiring.place_of(
                    sources[k],
                    targets[k],
                    self._delayed[k] if self.kind == "pairs" else self._delayed,
                )
                for k in (0, -1)
            )
            if last - first + 1 != count:
                raise NotFoundError("Part of this connection was removed. See brain.connections.")
            self._at, self._layout = first - wiring.bias_count, wiring.layout
        return self._at, shape


def all_connections(brain: "Brain") -> Iterator[Connection]:
    """In the order made. Consecutive listed dendrites between the same layers come as one."""
    slots = brain._wiring.slots()
    for block in brain._wiring.blocks:
        if not isinstance(block, Listed):
            source, target = (End(layer, layer.ids, True) for layer in (block.source, block.target))
            yield Connection(brain, block.kind, source, target, block.delayed, block.at)
            continue
        listed = block.columns(0)
        owners = slots.layer_by_id[listed.sources], slots.layer_by_id[listed.targets]
        for start, stop in run_bounds(*owners):
            source = End(slots.layers[owners[0][start]], listed.sources[start:stop], False)
            target = End(slots.layers[owners[1][start]], listed.targets[start:stop], False)
            yield Connection(
                brain, "pairs", source, target, listed.delayed[start:stop], block.at + start
            )
