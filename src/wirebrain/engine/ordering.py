"""A graph that stays free of loops as edges are added, by keeping its nodes in order.

An edge that already points forward costs nothing. For any other, only the nodes between its ends
are searched and moved (Marchetti-Spaccamela, Nanni and Rohnert's method).
"""

from typing import Annotated, Any

import numpy as np

from wirebrain.engine.arrays import Flags, Indices
from wirebrain.engine.compiling import brief_kernel, inline

# Node 0, edge 0 and place 0 stand for "none". `parent` leads back along the last search.
NODE = np.dtype([(name, "i4") for name in ("edge", "place", "seen", "parent", "queue")], align=True)
EDGE = np.dtype([("target", "i4"), ("next", "i4")], align=True)
# The cells of `tally`: edges so far, searches so far, and the first and last place in use.
EDGES, SEARCHES, FRONT, BACK = range(4)
Nodes = Annotated[Any, NODE, 1]
Edges = Annotated[Any, EDGE, 1]


@inline
def _link(nodes: Nodes, edges: Edges, tally: Indices, source: int, target: int) -> None:
    tally[EDGES] += 1
    edges[tally[EDGES]].target, edges[tally[EDGES]].next = target, nodes[source].edge
    nodes[source].edge = tally[EDGES]


@inline
def _place_last(nodes: Nodes, order: Indices, tally: Indices, node: int) -> None:
    tally[BACK] += 1
    nodes[node].place, order[tally[BACK]] = tally[BACK], node


@brief_kernel
def add_edges(
    nodes: Nodes,
    edges: Edges,
    order: Indices,
    tally: Indices,
    sources: Indices,
    targets: Indices,
    group: int,
    refused: Flags,
) -> None:
    """Add edges in groups that share a source; mark the first of each group that closes a loop."""
    for first in range(0, len(sources), group):
        source = sources[first]
        if nodes[source].place == 0:
            tally[FRONT] -= 1
            nodes[source].place, order[tally[FRONT]] = tally[FRONT], source
        tally[SEARCHES] += 1
        search, limit = tally[SEARCHES], nodes[source].place
        waiting, lowest = 0, limit
        for target in targets[first : first + group]:
            node = nodes[target]
            if node.place == 0:
                _place_last(nodes, order, tally, target)
            elif node.place <= limit and node.seen != search:
                node.seen, node.parent, nodes[waiting].queue = search, 0, target
                waiting, lowest = waiting + 1, min(lowest, node.place)

        while waiting and nodes[source].seen != search:
            waiting -= 1
            current = nodes[waiting].queue
            edge = nodes[current].edge
            while edge:
                node = nodes[edges[edge].target]
                if node.place <= limit and node.seen != search:
                    node.seen, node.parent = search, current
                    nodes[waiting].queue = edges[edge].target
                    waiting += 1
                edge = edges[edge].next
        if nodes[source].seen == search:
            refused[first] = True
            continue

        # All that the targets reach moves behind the source, and keeps its own order.
        moved = 0
        for place in range(lowest, limit + 1):
            member = order[place]
            if nodes[member].seen == search:
                nodes[moved].queue = member
                moved += 1
            else:
                nodes[member].place, order[place - moved] = place - moved, member
        for k in range(moved):
            place, member = limit + 1 - moved + k, nodes[k].queue
            nodes[member].place, order[place] = place, member
        for target in targets[first : first + group]:
            _link(nodes, edges, tally, source, target)


@brief_kernel
def arrange(
    nodes: Nodes,
    edges: Edges,
    order: Indices,
    tally: Indices,
    sources: Indices,
    targets: Indices,
    depths: Indices,
) -> bool:
    """Fill an empty graph with edges all at once, in linear time; False if they hold a loop.

    Each node's depth, zero at first, becomes the length of the longest path into it.
    """
    for k in range(len(sources)):
        _link(nodes, edges, tally, sources[k], targets[k])
        nodes[targets[k]].queue += 1  # here it counts the edges still to be followed into a node
    for node in range(len(nodes)):
        if nodes[node].edge and not nodes[node].queue:
            _place_last(nodes, order, tally, node)
    place, followed = tally[FRONT], 0
    while place <= tally[BACK]:
        source = order[place]
        edge = nodes[source].edge
        while edge:
            target = edges[edge].target
            depths[target] = max(depths[target], depths[source] + 1)
            nodes[target].queue -= 1
            if not nodes[target].queue:
                _place_last(nodes, order, tally, target)
            edge, followed = edges[edge].next, followed + 1
        place += 1
    return followed == len(sources)
