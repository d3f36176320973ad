"""Keeping the occupancy grid in step with the scans and with the pose graph."""

import math
from concurrent.futures import Executor, Future

import numpy as np

from lyapnav.mapping.canvas import Canvas, drawn
from lyapnav.mapping.outline import Outline
from lyapnav.world.geometry import Pose
from lyapnav.world.grid import Grid

PUBLISH_PERIOD = 1.0  # s
VISIBLE, GLARING = 0.04, 0.25  # m that a keyframe's walls have moved since they were drawn
PATIENCE = 0.1  # s per keyframe between redrawings for what is merely visible, which bounds their share of the time


class Painter:
    def __init__(self, executor: Executor) -> None:
        self._executor = executor
        self._canvas = Canvas()
        self._poses = np.zeros((0, 3))  # at which the keyframes are drawn
        self._redrawing: tuple[Future[Canvas], np.ndarray] | None = None
        self._published: Grid | None = None
        self._published_at = self._redrawn_at = -math.inf

    def paint(self, outline: Outline, pose: Pose, keyframes: list[Outline], poses: np.ndarray, now: float) -> None:
        """Draw a scan, and all the keyframes afresh if they have moved."""
        self._poses = np.vstack([self._poses, poses[len(self._poses) :]])
        if self._redrawing is None and (self._canvas.too_fine or self._is_outdated(poses, now)):
            resolution = self._canvas.resolution * (2 if self._canvas.too_fine else 1)
            self._redrawing = self._executor.submit(drawn, keyframes.copy(), poses, resolution), poses
        if self._redrawing is not None and self._redrawing[0].done():
            (future, before), self._redrawing = self._redrawing, None
            self._canvas, self._poses, self._redrawn_at = (
                future.result(),
                np.vstack([before, poses[len(before) :]]),
                now,
            )
            for node in range(len(before), len(poses)):
                self._canvas.draw(keyframes[node], Pose(*poses[node].tolist()))
        self._canvas.draw(outline, pose)

    def news(self, now: float) -> Grid | None:
        """The grid, if it is time to publish it and it has changed."""
        if abs(now - self._published_at) < PUBLISH_PERIOD - 1e-6:
            return None
        grid, last, self._published_at = self._canvas.grid(), self._published, now
        if last is not None and last.origin == grid.origin and np.array_equal(last.cells, grid.cells):
            return None
        self._published = grid
        return grid

    def _is_outdated(self, poses: np.ndarray, now: float) -> bool:
        shifts = np.abs(poses - self._poses)
        moved = (np.hypot(shifts[:, 0], shifts[:, 1]) + 2 * shifts[:, 2]).max()
        return bool(moved > (VISIBLE if abs(now - self._redrawn_at) > PATIENCE * len(poses) else GLARING))
