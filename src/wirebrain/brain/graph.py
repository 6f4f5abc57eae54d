"""Questions about paths between neurons: loops, depths, and what reaches the outputs.

A neuron's node is its id plus one. All neurons of a softmax, convolution or pooling layer act
together, and share the node of the first. A dense block passes through a hub node of its own, so it
costs sources + targets edges, not their product.
"""

import numpy as np

from wirebrain.brain.records import LayerRecord
from wirebrain.brain.wiring import Wiring, neuron_label
from wirebrain.engine.arrays import Flags, Indices


def acts_together(layer: LayerRecord) -> bool:
    return layer.window is not None or layer.is_softmax


def _nodes_by_id(wiring: Wiring, count: int) -> Indices:
    nodes = np.arange(1, count + 1)
    for layer in filter(acts_together, wiring.layers.values()):
        nodes[layer.ids] = nodes[layer.ids[0]]
    return nodes


def _edges(wiring: Wiring, nodes: Indices, *, delayed_too: bool) -> tuple[Indices, Indices, int]:
    """(sources, targets, the next free hub). Inputs are left out: no path leads into one."""
    slots, listed = wiring.slots(), wiring.listed()
    inputs = sum(layer.size for layer in wiring.with_role("input"))
    listed = listed.select(
        (slots.by_id[listed.sources] >= inputs) & (delayed_too | ~listed.delayed)
    )
    sources, targets, hub = [nodes[listed.sources]], [nodes[listed.targets]], len(nodes) + 1
    for block in wiring.whole_blocks():
        if block.source.role != "input" and (delayed_too or not block.delayed):
            before, after = np.unique(nodes[block.source.ids]), np.unique(nodes[block.target.ids])
            sources += [before, np.full(len(after), hub)]
            targets += [np.full(len(before), hub), after]
            hub += 1
    return np.concatenate(sources), np.concatenate(targets), hub


def is_tangled(wiring: Wiring) -> bool:
    """Whether some undelayed dendrite fails to lead to a later layer. If none does, no loop can."""
    layer, listed = wiring.slots().layer_by_id, wiring.listed()
    return bool((~listed.delayed & (layer[listed.sources] >= layer[listed.targets])).any()) or any(
        not block.delayed and block.source.rank >= block.target.rank
        for block in wiring.whole_blocks()
    )


class LoopGuard:
    """The graph of undelayed dendrites, with room to grow."""

    def __init__(self, wiring: Wiring, more_edges: int = 0) -> None:
        from wirebrain.engine import ordering

        self._wiring, self._ordering = wiring, ordering
        self._nodes = _nodes_by_id(wiring, 2 * wiring.next_id)
        sources, targets, self._hub = _edges(wiring, self._nodes, delayed_too=False)
        count = self._hub + max(self._hub - len(self._nodes), wiring.next_id)
        self._free_edges = len(sources) + 2 * more_edges + count
        self._graph = (
            np.zeros(count, ordering.NODE),
            np.zeros(1 + len(sources) + self._free_edges, ordering.EDGE),
            np.zeros(2 * count + 1, np.int64),
            np.array([0, 0, count + 1, count]),
        )
        depths = np.zeros(count, np.int64)
        self.is_loop_free = ordering.arrange(*self._graph, sources, targets, depths)
        self.depth_by_id: Indices = depths[self._nodes[: wiring.next_id]]

    def can_take(self, edges: int, target: LayerRecord) -> bool:
        """Whether it has room for this many edges, and knows all that it must of their target."""
        if self._wiring.next_id > len(self._nodes):
            return False
        if acts_together(target):
            self._nodes[target.ids] = self._nodes[target.ids[0]]
        return edges <= self._free_edges and self._hub < len(self._graph[0])

    def add_pairs(self, sources: Indices, targets: Indices) -> Flags:
        """Add dendrites in order, except those that would close a loop; return which those are."""
        return self._add(self._nodes[sources], self._nodes[targets], 1)

    def add_all(self, sources: Indices, targets: Indices) -> bool:
        """Add all to all unless that would close a loop; return whether it would."""
        before, after = self._nodes[sources], self._nodes[targets]
        if len(before) > 1:
            hub, self._hub = self._hub, self._hub + 1
            self._add(before, np.full(len(before), hub), 1)
            before = np.full(len(after), hub)
        elif len(after) > 1:
            before = np.full(len(after), before[0])
        return bool(self._add(before, after, len(after))[0])

    def _add(self, sources: Indices, targets: Indices, group: int) -> Flags:
        refused = np.zeros(len(sources), bool)
        self._free_edges -= len(sources)
        self._last_source = sources
        self._ordering.add_edges.compiled(*self._graph, sources, targets, group, refused)
        return refused

    def last_loop(self) -> str:
        """The loop for which the last call refused its last dendrite."""
        node, names = int(self._last_source[-1]), []
        while node:
            if node <= len(self._nodes):
                layer = self._wiring.layer_of(node - 1)
                names.append(layer.path if acts_together(layer) else neuron_label(layer, node - 1))
            node = int(self._graph[0][node]["parent"])
        names.reverse()
        if len(names) > 12:
            names[6:-5] = ["..."]
        return " -> ".join([*names, names[0]])


def reaches_outputs(
    wiring: Wiring, blocked: Flags | None = None, outputs: list[LayerRecord] | None = None
) -> Flags:
    """By id: whether a neuron can affect an output without passing a `blocked` neuron."""
    from scipy import sparse

    nodes = _nodes_by_id(wiring, wiring.next_id)
    sources, targets, count = _edges(wiring, nodes, delayed_too=True)
    ends = np.concatenate([nodes[layer.ids] for layer in outputs or wiring.with_role("output")])
    # Search backward from node 0, which every output feeds.
    sources, targets = np.append(sources, ends), np.append(targets, np.zeros_like(ends))
    if blocked is not None:
        is_open = ~np.isin(sources, nodes[blocked])
        sources, targets = sources[is_open], targets[is_open]
    backward = sparse.csr_array((np.ones(len(sources)), (targets, sources)), shape=(count, count))
    found = sparse.csgraph.breadth_first_order(backward, 0, return_predecessors=False)
    return np.isin(nodes, found)
