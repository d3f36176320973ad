"""What it costs to get from the end of one stroke to the ends nearest to it, round the walls."""

import heapq
import math
from typing import NamedTuple

import numpy as np

from lyapnav.planning.sweeping.floor import EDGE, Floor
from lyapnav.world.jit import kernel

NEIGHBOURS = 24
TURNING = 0.08  # m of driving that a radian of turning is reckoned at
STRIDE = 3  # corners of the floor between the nodes of the search


class Links(NamedTuple):
    ends: np.ndarray  # complex, in metres
    neighbours: np.ndarray  # [end, rank]; -1 where there are no more
    costs: np.ndarray  # likewise, in metres


def link(floor: Floor, ends: np.ndarray, headings: np.ndarray) -> Links:
    """`ends` are (N, 2) in cells, and `headings` the complex directions in which the robot leaves a stroke there."""
    margins = np.pad(floor.margins, ((0, STRIDE), (0, STRIDE)), constant_values=-1.0)
    blocks = [margins[i : -STRIDE + i : STRIDE, j : -STRIDE + j : STRIDE] for i in range(STRIDE) for j in range(STRIDE)]
    passable = np.pad(np.maximum.reduce(blocks) >= EDGE, 1)
    nodes = np.clip((ends + 0.5) // STRIDE, 0, np.array(blocks[0].shape[::-1]) - 1).astype(int) + 1
    neighbours, steps = _nearest(passable, nodes[:, 1] * passable.shape[1] + nodes[:, 0])
    places = (ends[:, 0] + 1j * ends[:, 1]) * floor.resolution
    chords = places[neighbours] - places[:, None]
    lengths = np.maximum(np.abs(chords), (steps - 1.5) * STRIDE * floor.resolution / 1.04)
    chords = np.where(lengths < 1e-3, headings[:, None], chords)
    turns = np.abs(np.angle(chords * headings[:, None].conj())) + np.abs(
        np.angle(-headings[neighbours] * chords.conj())
    )
    return Links(places, neighbours, lengths + TURNING * turns)


@kernel
def _nearest(passable: np.ndarray, nodes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Dijkstra's search from each end, until it has met enough others. The work is the same on any size of map."""
    width, is_open = passable.shape[1], passable.ravel()
    first, following = np.full(len(is_open), -1), np.full(len(nodes), -1)  # the ends at each node, as linked lists
    for end, node in enumerate(nodes):
        following[end], first[node] = first[node], end
    neighbours, steps = np.full((len(nodes), NEIGHBOURS), -1, np.int32), np.zeros((len(nodes), NEIGHBOURS))
    searcher, best = np.full(len(is_open), -1), np.zeros(len(is_open))
    moves = np.array([1, -1, width, -width, width + 1, width - 1, 1 - width, -1 - width])
    for end in range(len(nodes)):
        queue, found = [(0.0, nodes[end])], 0
        searcher[nodes[end]], best[nodes[end]] = end, 0.0
        while queue and found < NEIGHBOURS:
            length, node = heapq.heappop(queue)
            if length > best[node]:
                continue
            other = first[node]
            while other >= 0 and found < NEIGHBOURS:
                if other != end:
                    neighbours[end, found], steps[end, found] = other, length
                    found += 1
                other = following[other]
            for move in range(8):
                beside, further = node + moves[move], length + (1.0 if move < 4 else math.sqrt(2))
                if (is_open[beside] or first[beside] >= 0) and (
                    searcher[beside] != end or further < best[beside] - 1e-9
                ):
                    searcher[beside], best[beside] = end, further
                    heapq.heappush(queue, (further, beside))
    return neighbours, steps
