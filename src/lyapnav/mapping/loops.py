"""Recognising a place that the robot has come back to by another way."""

from typing import NamedTuple

import numpy as np

from lyapnav.mapping.graph import Edge, Graph, edge_from, optimise
from lyapnav.mapping.outline import Outline
from lyapnav.mapping.search import search
from lyapnav.mapping.surface import Match, Spread, Surface
from lyapnav.world.geometry import Pose

LOCAL = 12  # keyframes in a local map
NEAR = 1.5  # m between two keyframes that may see the same things, before drift
DETOUR = 3.0  # m by which the way through the graph must exceed twice the straight one
DRIFT = Spread(0.02, 0.003)  # per metre through the graph
NARROWEST, WIDEST = Spread(0.3, 0.08), Spread(4.0, 0.6)
GOOD_FIT = 0.6
RIVAL = 0.85  # A different pose with this share of the best fit makes the place ambiguous.
STRAIN = 60.0  # the chi-square that a closure may add to the graph


class Closure(NamedTuple):
    edge: Edge
    poses: np.ndarray  # of the keyframes that there were when the search began


def local_surface(graph: Graph, outlines: list[Outline], node: int) -> Surface:
    return Surface.merged((outlines[near].surfels, graph.pose(near)) for near in graph.around(node, LOCAL))


def close_loop(poses: np.ndarray, edges: tuple[Edge, ...], outlines: list[Outline]) -> Closure | None:
    """Try to tie the newest keyframe to one that is near it on the floor but far from it in the graph."""
    graph, newest = Graph(poses, edges), len(poses) - 1
    guess, through = graph.pose(newest), graph.around(newest)
    for old in _candidates(graph.distances(guess), np.array([through[node] for node in range(len(poses))])):
        window = Spread(*np.minimum(np.multiply(DRIFT, through[old]) + NARROWEST, WIDEST).tolist())
        match = _recognise(local_surface(graph, outlines, old), outlines[newest], guess, window)
        if match is not None:
            edge = edge_from(old, graph.pose(old), newest, match)
            relaxed, strain = optimise(poses, [*edges, edge])
            if strain - optimise(poses, [*edges])[1] < STRAIN:
                return Closure(edge, relaxed)
    return None


def _candidates(straight: np.ndarray, through: np.ndarray) -> list[int]:
    near = straight < NEAR + np.minimum(DRIFT.position * through, WIDEST.position)
    nodes = np.flatnonzero(near & (through > 2 * straight + DETOUR))
    return nodes[np.argsort(straight[nodes])][:1].tolist()


def _recognise(surface: Surface, outline: Outline, guess: Pose, window: Spread) -> Match | None:
    best, *others = search(surface, outline.hits(), guess, window)
    ambiguous = any(other.fit > RIVAL * best.fit and other.pose.distance(best.pose) > 0.2 for other in others)
    return best if best.fit >= GOOD_FIT and not ambiguous else None
