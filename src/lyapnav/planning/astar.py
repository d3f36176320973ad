"""A* over cell corners, under the Euclidean + Lyapunov heuristic."""

from typing import NamedTuple

import numpy as np

from lyapnav.planning.terrain import OPEN_COST, Terrain
from lyapnav.world.geometry import as_points
from lyapnav.world.jit import kernel

DX, DY = np.array([1, 1, 0, -1, -1, -1, 0, 1]), np.array([0, 1, 1, 1, 0, -1, -1, -1])  # The odd moves are diagonal.
# A node's state holds the move that reached it in three bits and, above them, what the way there has left of BUDGET.
# So a better way is a larger number, 0 is no way at all, and nothing betters a node that is CLOSED.
BUDGET, CLOSED = 2**28 - 1, 2**31


class Rules(NamedTuple):
    straight: int  # lengths of the two kinds of move, whole numbers in the ratio 1 : sqrt 2
    diagonal: int
    estimate: int  # the heuristic's cost for a length of 256
    bucket_bits: int  # Priorities that differ only in this many low bits share a bucket of the queue.
    buckets: int  # a power of two; more than one move can add to a node's priority
    cuts_corners: bool  # A diagonal move may pass an impassable node.


# Costs of OPEN_COST and more. The heuristic is 2.7% too high, which spares many ties their turn.
ROUTING = Rules(12, 17, 263 * OPEN_COST, 5, 128, True)
# Costs of 1, and exactly the shortest path: the plain grid search of the Moving AI benchmarks.
PLAIN = Rules(408, 577, 256, 0, 2048, False)


def astar(terrain: Terrain, start: tuple[int, int], goal: tuple[int, int], rules: Rules = ROUTING) -> np.ndarray | None:
    """The cheapest (N, 2) path between two passable corners, or None."""
    # NumPy's zeros cost nothing until touched, so a short search on a huge map stays short.
    path = _search(terrain, start, goal, rules, np.zeros(terrain.margins.size, np.uint32))
    return path if len(path) else None


@kernel
def _to_go(dx: int, dy: int, rules: Rules) -> int:
    """The cost of the shortest way over open floor."""
    far, near = max(abs(dx), abs(dy)), min(abs(dx), abs(dy))
    return ((rules.straight * (far - near) + rules.diagonal * near) * rules.estimate) >> 8


@kernel
def _search(
    terrain: Terrain, start: tuple[int, int], goal: tuple[int, int], rules: Rules, states: np.ndarray
) -> np.ndarray:
    """Priorities are small integers that only rise, so a ring of buckets replaces the heap."""
    margins, costs, width = terrain.margins.ravel(), terrain.costs, terrain.margins.shape[1]
    first, last = start[1] * width + start[0], goal[1] * width + goal[0]
    depth, ring = 4 * (terrain.margins.shape[0] + width), rules.buckets - 1
    buckets, filled = np.empty((rules.buckets, depth), np.uint32), np.zeros(rules.buckets, np.uint32)
    current, waiting = _to_go(start[0] - goal[0], start[1] - goal[1], rules) >> rules.bucket_bits, 1
    buckets[current & ring, 0], filled[current & ring], states[first] = first, 1, BUDGET << 3
    while waiting and states[last] < CLOSED:
        while filled[current & ring] == 0:
            current += 1
        slot = np.uint32(current & ring)  # Unsigned indices need no test for -1.
        filled[slot] -= 1
        waiting -= 1
        node = buckets[slot, filled[slot]]
        state = np.int64(states[node])
        if state >= CLOSED:
            continue
        states[node] = state | CLOSED
        y, x = np.int64(node // np.uint32(width)), np.int64(node % np.uint32(width))
        # The node before has already reached all of this one's neighbours but those ahead.
        turns = 1 + (state & 1) if rules.cuts_corners and node != first else 4
        for turn in range(-turns, turns + 1):
            move = (state + turn) & 7
            neighbour = np.uint32(node + DY[move] * width + DX[move])
            cost = costs[margins[neighbour]]
            left = (state >> 3) - cost * (rules.diagonal if move & 1 else rules.straight)
            if ((left << 3) > states[neighbour]) & (cost > 0) and (
                rules.cuts_corners or costs[margins[node + DX[move]]] * costs[margins[node + DY[move] * width]] > 0
            ):
                states[neighbour] = left << 3 | move
                priority = BUDGET - left + _to_go(x + DX[move] - goal[0], y + DY[move] - goal[1], rules)
                slot = np.uint32(max(priority >> rules.bucket_bits, current) & ring)
                while filled[slot] == depth:  # Full: a slightly later turn does no harm.
                    slot = np.uint32((slot + 1) & ring)
                buckets[slot, filled[slot]] = neighbour
                filled[slot] += 1
                waiting += 1
        if waiting > rules.buckets * depth - 16:
            raise MemoryError("the search's frontier outgrew its queue")
    return _trace_back(states, first, last, width) if states[last] >= CLOSED else np.empty((0, 2))


@kernel
def _trace_back(states: np.ndarray, first: int, node: int, width: int) -> np.ndarray:
    path = [complex(node % width, node // width)]
    while node != first:
        move = states[node] & 7
        node -= DY[move] * width + DX[move]
        path.append(complex(node % width, node // width))
    return as_points(path[::-1])
