"""Mapping: track the robot against nearby keyframes, add keyframes in new places, and close loops."""

import math
from concurrent.futures import Executor, Future

import numpy as np

from lyapnav.mapping.graph import Graph, edge_from
from lyapnav.mapping.loops import LOCAL, Closure, close_loop, local_surface
from lyapnav.mapping.outline import Outline
from lyapnav.mapping.painter import Painter
from lyapnav.mapping.surface import SUBSTANTIAL, Match, Spread, Surface
from lyapnav.mapping.tracker import Tracker
from lyapnav.world.geometry import Pose, wrap

SPACING = 0.5  # m between keyframes
FAMILIAR = 0.7  # A scan that fits worse than this becomes a keyframe sooner: at CLOSE, or after a TURN.
CLOSE, TURN = 0.2, 0.35  # m, rad
DRAW_PERIOD = 0.18  # s
REFRESH_PERIOD = 1.0  # s


class Mapper:
    def __init__(self, executor: Executor) -> None:
        self.graph = Graph()
        self.painter = Painter(executor)
        self.anchor = 0  # the keyframe that the robot is at
        self._executor = executor
        self.keyframes: list[Outline] = []
        self._tracker = Tracker(margin=0.0)
        self._surface: Surface | None = None
        self._local = [0]
        self._closing: Future[Closure | None] | None = None
        self._drawn_at = self._refreshed_at = -math.inf

    def locate(self, outline: Outline, guess: Pose, spread: Spread, now: float) -> Pose:
        count = len(self.keyframes)
        pose = self._follow(outline, guess, spread, now) if count else self._add_keyframe(outline, guess)
        pose = self._apply_closure(pose)
        if len(self.keyframes) > count or abs(now - self._drawn_at) >= DRAW_PERIOD:
            self._drawn_at = now
            self.painter.paint(outline, pose, self.keyframes, self.graph.poses, now)
        return pose

    def _follow(self, outline: Outline, guess: Pose, spread: Spread, now: float) -> Pose:
        if self._surface is None:
            self._surface, self._refreshed_at = local_surface(self.graph, self.keyframes, self.anchor), now
        match = self._tracker.track(self._surface, outline, guess, spread)
        distances = self.graph.distances(match.pose)[self._local]
        if self._is_new(outline, match, distances):
            self._extend(outline, match)
        elif (nearest := self._local[distances.argmin()]) != self.anchor:
            self._anchor_at(nearest)
        if abs(now - self._refreshed_at) >= REFRESH_PERIOD or self._surface is None:
            self._forget_what_left(outline, match)
        return match.pose

    def _is_new(self, outline: Outline, match: Match, distances: np.ndarray) -> bool:
        if match.fit >= FAMILIAR or len(outline.hits()) < SUBSTANTIAL:
            return bool(distances.min() > SPACING)
        here = [node for node, distance in zip(self._local, distances, strict=True) if distance < CLOSE]
        return all(abs(wrap(self.graph.poses[node, 2] - match.pose.yaw)) > TURN for node in here)

    def _extend(self, outline: Outline, match: Match) -> None:
        for node in self._local:
            outline.forget_what_left(self.keyframes[node], match.pose.inverse().compose(self.graph.pose(node)))
        self.graph.link(edge_from(self.anchor, self.graph.pose(self.anchor), len(self.keyframes), match))
        self._add_keyframe(outline, match.pose)
        if self._closing is None:
            snapshot = self.graph.poses, tuple(self.graph.edges), self.keyframes.copy()
            self._closing = self._executor.submit(close_loop, *snapshot)

    def _add_keyframe(self, outline: Outline, pose: Pose) -> Pose:
        self.keyframes.append(outline._replace(surfels=outline.surfels.copy()))
        self._anchor_at(self.graph.add(pose))
        return pose

    def _anchor_at(self, node: int) -> None:
        self.anchor, self._local, self._surface = node, list(self.graph.around(node, LOCAL)), None

    def _forget_what_left(self, outline: Outline, match: Match) -> None:
        for node in self._local:
            self.keyframes[node].forget_what_left(outline, self.graph.pose(node).inverse().compose(match.pose))
        self._surface = None

    def _apply_closure(self, pose: Pose) -> Pose:
        """Adopt the poses of a finished loop closure. The robot, and keyframes added since, move along with them."""
        if self._closing is None or not self._closing.done():
            return pose
        closing, self._closing = self._closing, None
        if (closure := closing.result()) is None:
            return pose
        graph, pose = self.graph, self.graph.pose(self.anchor).inverse().compose(pose)
        later = [edge for edge in graph.edges if edge.second >= len(closure.poses)]
        graph.poses = closure.poses
        for edge in later:
            graph.add(graph.pose(edge.first).compose(edge.move))
        graph.link(closure.edge)
        self._anchor_at(self.anchor)
        return graph.pose(self.anchor).compose(pose)
