"""Transforms between frames, from a live graph or a bag."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from lyapnav.ros import decode

if TYPE_CHECKING:
    from geometry_msgs.msg import TransformStamped


class Tree:
    """A tf buffer without history. Mounts are rigid and map -> odom is wanted as it is now, so none is needed."""

    def __init__(self) -> None:
        self.edges: dict[str, TransformStamped] = {}  # by child frame

    def add(self, edge: TransformStamped) -> None:
        self.edges[edge.child_frame_id.lstrip("/")] = edge

    def lookup(self, target: str, source: str) -> np.ndarray:
        """`source` as seen from `target`, 4 x 4. Raises ValueError if nothing usable joins them."""
        up, down = self._ancestors(source.lstrip("/")), self._ancestors(target.lstrip("/"))
        common = next((frame for frame in up if frame in down), None)
        if common is None:
            raise ValueError(f"no transform joins the frames {target!r} and {source!r}; publish it on tf or tf_static")
        transform = self._chain(up[: up.index(common)])
        if down[0] != common:
            transform = np.linalg.inv(self._chain(down[: down.index(common)])) @ transform
        if not np.isfinite(transform).all():
            raise ValueError(f"the transform from {target!r} to {source!r} is not a number; check its publisher")
        return transform

    def _ancestors(self, frame: str) -> list[str]:
        frames = [frame]
        while frame in self.edges and (frame := self.edges[frame].header.frame_id.lstrip("/")) not in frames:
            frames.append(frame)
        return frames

    def _chain(self, children: list[str]) -> np.ndarray:
        transform = np.eye(4)
        for child in children:
            edge = self.edges[child].transform
            transform = decode.matrix(edge.translation, edge.rotation) @ transform
        return transform
