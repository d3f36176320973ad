"""A* over cell corners, under the Euclidean + Lyapunov heuristic."""

import numpy as np

from lyapnav.planning.terrain import OPEN_COST, Terrain
from lyapnav.world.jit import kernel

STRAIGHT, DIAGONAL = 12, 17  # whole numbers in the ratio 1 : sqrt 2
BUCKET = 32  # cost per bucket of the queue
BUCKETS = 128  # more than one step can add to a node's priority
CLOSED = 8


def astar(terrain: Terrain, start: tuple[int, int], goal: tuple[int, int]) -> np.ndarray | None:
    """The cheapest (N, 2) path between two passable corners, or None."""
    size, width = terrain.margins.size, terrain.margins.shape[1]
    # NumPy's zeros cost nothing until touched, so a short search on a huge map stays short.
    nodes = _search(terrain, start, goal, np.zeros(size, np.int32), np.zeros(size, np.uint8))
    return np.column_stack([nodes % width, nodes // width]).astype(float) if len(nodes) else None


@kernel
def _to_go(dx: int, dy: int) -> int:
    """The Euclidean length of the shortest way over open floor, plus 2%, which spares many ties their turn."""
    dx, dy = abs(dx), abs(dy)
    return (OPEN_COST * (STRAIGHT * max(dx, dy) + (DIAGONAL - STRAIGHT) * min(dx, dy)) * 261) >> 8


@kernel
def _search(
    terrain: Terrain, start: tuple[int, int], goal: tuple[int, int], spent: np.ndarray, came: np.ndarray
) -> np.ndarray:
    """Priorities are small integers that only rise, so a ring of buckets replaces the heap."""
    margins, costs, width = terrain.margins.ravel(), terrain.costs, terrain.margins.shape[1]
    dxs, dys = (1, -1, 0, 0, 1, -1, 1, -1), (0, 0, 1, -1, 1, 1, -1, -1)
    first, last = start[1] * width + start[0], goal[1] * width + goal[0]
    depth = 4 * (terrain.margins.shape[0] + width)
    buckets, filled = np.empty((BUCKETS, depth), np.int32), np.zeros(BUCKETS, np.int32)
    current, waiting = _to_go(start[0] - goal[0], start[1] - goal[1]) // BUCKET, 1
    buckets[current % BUCKETS, 0], filled[current % BUCKETS], spent[first] = first, 1, 1
    while waiting and not came[last] & CLOSED:
        while filled[current % BUCKETS] == 0:
            current += 1
        filled[current % BUCKETS] -= 1
        waiting -= 1
        node = buckets[current % BUCKETS, filled[current % BUCKETS]]
        if came[node] & CLOSED:
            continue
        came[node] |= CLOSED
        dy, dx = divmod(node, width)
        for move in range(8):
            neighbour = node + dys[move] * width + dxs[move]
            cost = costs[margins[neighbour]]
            if cost == 0 or came[neighbour] & CLOSED:
                continue
            total = spent[node] + cost * (STRAIGHT if move < 4 else DIAGONAL)
            if spent[neighbour] == 0 or total < spent[neighbour]:
                spent[neighbour], came[neighbour] = total, move
                priority = total + _to_go(dx + dxs[move] - goal[0], dy + dys[move] - goal[1])
                bucket = max(priority // BUCKET, current) % BUCKETS
                while filled[bucket] == depth:  # Full: a slightly later turn does no harm.
                    bucket = (bucket + 1) % BUCKETS
                buckets[bucket, filled[bucket]] = neighbour
                filled[bucket] += 1
                waiting += 1
        if waiting > BUCKETS * depth - 16:
            raise MemoryError("the search's frontier outgrew its queue")
    if not came[last] & CLOSED:
        return np.empty(0, np.int64)
    nodes = [last]
    while nodes[-1] != first:
        move = came[nodes[-1]] % CLOSED
        nodes.append(nodes[-1] - dys[move] * width - dxs[move])
    return np.array(nodes[::-1])
