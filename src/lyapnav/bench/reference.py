"""What a route should cost, by SciPy's Dijkstra."""

from typing import Any

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import dijkstra

from lyapnav.planning.astar import DX, DY
from lyapnav.world.geometry import arc_lengths


def path_cost(costs: np.ndarray, path: Any) -> float:
    columns, rows = path[1:].astype(int).T
    return float((costs[rows, columns] * np.diff(arc_lengths(path))).sum())


def least_costs(costs: np.ndarray, pairs: np.ndarray) -> list[float]:
    """Between (N, 2, 2) pairs of (column, row). A cost of 0 is impassable, as the border must be."""
    flat, width = costs.ravel(), costs.shape[1]
    here = np.flatnonzero(flat).astype(np.int32)
    there = here[:, None] + (DY * width + DX).astype(np.int32)
    weights = flat[there] * np.hypot(DX, DY)
    edges = np.broadcast_to(here[:, None], there.shape)[weights > 0], there[weights > 0]
    graph = coo_array((weights[weights > 0], edges), (flat.size,) * 2).tocsr()
    return [float(dijkstra(graph, indices=start)[goal]) for start, goal in pairs @ [1, width]]
