"""The stretch of a route that lies just ahead, as the band has bent it."""

import numpy as np

from lyapnav.refinement.band import SPACING, heading, respace
from lyapnav.world.geometry import Pose, arc_lengths, clamp
from lyapnav.world.messages import Route, positions
from lyapnav.world.subgoals import first_ahead

SLACK = 0.3  # of ample room. With more, the way back to the band gets so steep that the robot overshoots it.
NEAR = 0.4  # m of the band whose room counts


class Stretch:
    def __init__(self, route: Route, horizon: float) -> None:
        self.route = route
        self.band = route.subgoals[:1]  # Its first subgoal is the robot, or a little beside it.
        self._slack = 0.0  # m that the robot may be off the band before it drags the band along
        self._horizon = horizon
        self._arcs = arc_lengths(positions(route.subgoals))
        self._pins = np.cumsum(route.subgoals["pinned"])
        self._taken = 1  # of the route's subgoals

    @property
    def is_last(self) -> bool:
        return self._taken == len(self._arcs)

    @property
    def remaining(self) -> float:
        return (len(self.band) - 1) * SPACING + float(self._arcs[-1] - self._arcs[self._taken - 1])

    @property
    def pins_ahead(self) -> int:
        return int(self.band["pinned"].sum() + self._pins[-1] - self._pins[self._taken - 1])

    def follow(self, pose: Pose) -> None:
        """Take on more of the route, and drop what the robot has passed."""
        wanted = self._arcs[self._taken - 1] + self._horizon - len(self.band) * SPACING
        taken = min(max(int(np.searchsorted(self._arcs, wanted)) + 1, self._taken), len(self._arcs))
        band = np.empty(len(self.band) + taken - self._taken, self.band.dtype)
        band[: len(self.band)], band[len(self.band) :] = self.band, self.route.subgoals[self._taken : taken]
        band, self._taken = band[first_ahead(band[1:], pose.x, pose.y) :], taken
        band["x"][0], band["y"][0], band["pinned"][0] = *self._anchor(band, pose), False
        self.band = respace(band)

    def loosen(self, room: np.ndarray, ample: float) -> None:
        """Give slack by the `room` beside each subgoal: all of it where that is `ample`, and none at half as much."""
        self._slack = SLACK * max(2 * float(room[: int(NEAR / SPACING)].min()) - ample, 0.0)

    def _anchor(self, band: np.ndarray, pose: Pose) -> tuple[float, float]:
        """A band that followed the robot sideways would let a steady push carry both of them off."""
        cos, sin = heading(band, 0)
        aside = clamp((pose.y - band["y"][0]) * cos - (pose.x - band["x"][0]) * sin, -self._slack, self._slack)
        return pose.x + aside * sin, pose.y - aside * cos
