"""The pose graph: where each keyframe is, and what was measured between them."""

import heapq
import math
from collections import defaultdict
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import spsolve

from lyapnav.mapping.surface import Match
from lyapnav.world.geometry import Pose

FLOOR = np.diag([0.01, 0.01, 0.002]) ** 2  # No match is better than this, however many hits it has.
SOUND, DOUBT = 0.7, 0.02  # A poorer fit may be wrong outright, so it gives way: by a FLOOR for each DOUBT it lacks.


class Edge(NamedTuple):
    first: int
    second: int
    move: Pose  # the second in the first's frame
    information: np.ndarray  # 3 x 3, along the first's axes


def edge_from(first: int, first_pose: Pose, second: int, match: Match) -> Edge:
    cos, sin = math.cos(first_pose.yaw), math.sin(first_pose.yaw)
    axes = np.array([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]])
    covariance = axes.T @ np.linalg.inv(match.information) @ axes + FLOOR * (
        1 + (max(SOUND - match.fit, 0) / DOUBT) ** 2
    )
    return Edge(first, second, first_pose.inverse().compose(match.pose), np.linalg.inv(covariance))


class Graph:
    def __init__(self, poses: np.ndarray | None = None, edges: tuple[Edge, ...] = ()) -> None:
        self.poses = np.zeros((0, 3)) if poses is None else poses  # Replaced, never changed, so it can be shared.
        self.edges: list[Edge] = []
        self._links: dict[int, list[tuple[int, float]]] = defaultdict(list)
        for edge in edges:
            self.link(edge)

    def pose(self, node: int) -> Pose:
        return Pose(*self.poses[node].tolist())

    def add(self, pose: Pose) -> int:
        self.poses = np.vstack([self.poses, pose])
        return len(self.poses) - 1

    def link(self, edge: Edge) -> None:
        length = edge.move.distance(Pose()) + 0.1
        self.edges.append(edge)
        self._links[edge.first].append((edge.second, length))
        self._links[edge.second].append((edge.first, length))

    def around(self, node: int, most: float = math.inf) -> dict[int, float]:
        """The `most` nodes nearest to `node` along the edges, nearest first, with their distances."""
        reached: dict[int, float] = {}
        queue = [(0.0, node)]
        while queue and len(reached) < most:
            distance, node = heapq.heappop(queue)
            if node not in reached:
                reached[node] = distance
                for other, length in self._links[node]:
                    heapq.heappush(queue, (distance + length, other))
        return reached

    def distances(self, pose: Pose) -> np.ndarray:
        """From `pose` to each node, in a straight line."""
        return np.hypot(self.poses[:, 0] - pose.x, self.poses[:, 1] - pose.y)


def optimise(poses: np.ndarray, edges: list[Edge]) -> tuple[np.ndarray, float]:
    """The poses that best satisfy the edges, the first held still, and the chi-square that remains."""
    ends = np.array([edge[:2] for edge in edges])
    moves = np.array([edge.move for edge in edges])
    roots = np.linalg.cholesky(np.array([edge.information for edge in edges])).transpose(0, 2, 1)
    columns = np.repeat((3 * ends[:, :, None] + np.arange(3)).reshape(-1, 6), 3, axis=0).ravel()
    poses = poses.copy()
    for _ in range(10):
        errors, blocks = _linearise(poses[ends[:, 0]], poses[ends[:, 1]], moves)
        residual = (roots @ errors[:, :, None]).ravel()
        layout = ((roots @ blocks).ravel(), columns, np.arange(0, len(columns) + 1, 6))
        jacobian = sparse.csr_matrix(layout, shape=(len(residual), poses.size))[:, 3:]
        step = spsolve((jacobian.T @ jacobian).tocsc(), jacobian.T @ residual, permc_spec="MMD_AT_PLUS_A")
        poses[1:] -= step.reshape(-1, 3)
        if np.abs(step).max() < 0.01:
            break
    return poses, float(np.sum((residual - jacobian @ step) ** 2))


def _linearise(first: np.ndarray, second: np.ndarray, moves: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each edge's error, and its 3 x 6 derivative by the two poses."""
    cos, sin, (dx, dy, turn) = np.cos(first[:, 2]), np.sin(first[:, 2]), (second - first).T
    x, y, zero, one = cos * dx + sin * dy, cos * dy - sin * dx, np.zeros(len(moves)), np.ones(len(moves))
    errors = np.column_stack([x, y, turn]) - moves
    errors[:, 2] = (errors[:, 2] + math.pi) % math.tau - math.pi
    blocks = [[-cos, -sin, y, cos, sin, zero], [sin, -cos, -x, -sin, cos, zero], [zero, zero, -one, zero, zero, one]]
    return errors, np.array(blocks).transpose(2, 0, 1)
