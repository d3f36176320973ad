"""The last second of scans, and how it looks from each subgoal: the inputs of the learned repulsion.

Each side of each subgoal gets one row, with the left mirrored onto the right and lengths in comfortable margins. So
one small network serves both sides and every robot.
"""

import math
from collections import deque
from typing import NamedTuple

import numpy as np

from lyapnav.refinement.band import heading, repulsion
from lyapnav.world.geometry import Pose, box_around, norm, rotate
from lyapnav.world.jit import kernel, vector_kernel
from lyapnav.world.memory import within
from lyapnav.world.messages import positions
from lyapnav.world.scan import View

AGES = np.linspace(0.0, 0.9, 10)  # s; the history holds the scan nearest to each
LOOK_AHEAD = 0.5  # s of a mover's way that repels the band
WIDE = 2.0  # comfortable margins beside the body within which a point is an input
BLUR = 0.05  # m within which returns count as sightings of one point
GLANCE = 4  # inputs that describe one set of points
HISTORY, CONTEXT = GLANCE * len(AGES), 3 * GLANCE + 3
MIRROR = np.array([1, -1], np.float32)  # the sign of a push from the right and from the left


class Moment(NamedTuple):
    """What refinement knows at one scan, in the map frame."""

    band: np.ndarray  # SUBGOAL; the first is the robot
    points: np.ndarray  # (N, 2) from the map and the obstacle memory
    movers: np.ndarray  # rows of (x, y, vx, vy, radius)
    scans: list[np.ndarray]  # (N, 2) returns for each of AGES


class Inputs(NamedTuple):
    history: np.ndarray  # (subgoals, 2 sides, HISTORY)
    context: np.ndarray  # (subgoals, 2 sides, CONTEXT)
    guesses: np.ndarray  # (subgoals, 3): the band's formula on the measured, the settled and the foreseen points


class History:
    """Returns are kept in odom, so that corrections of the robot's place do not look like motion."""

    def __init__(self) -> None:
        self._scans: deque[tuple[float, np.ndarray]] = deque()
        self._correction = Pose()

    def add(self, view: View, correction: Pose, stamp: float) -> None:
        """`view` was placed in the map by `correction`."""
        if self._scans and stamp <= self._scans[-1][0]:
            self._scans.clear()
        self._scans.append((stamp, correction.inverse().apply(view.points)))
        self._correction = correction
        while stamp - self._scans[0][0] > 1.0:
            self._scans.popleft()

    def scans(self) -> list[np.ndarray]:
        """The returns at each of AGES, in the map frame."""
        ages = self._scans[-1][0] - np.array([stamp for stamp, _ in self._scans])
        return [self._correction.apply(self._scans[i][1]) for i in np.abs(ages - AGES[:, None]).argmin(axis=1)]


def swept_outlines(movers: np.ndarray, spacing: float = 0.01) -> np.ndarray:
    """(N, 2) points around the ground that discs (x, y, vx, vy, radius) cover within LOOK_AHEAD."""
    outlines = [np.empty(0, complex)]
    for x, y, vx, vy, radius in movers:
        way = LOOK_AHEAD * complex(vx, vy)
        cap = radius * np.exp(1j * np.linspace(-math.pi / 2, math.pi / 2, int(math.pi * radius / spacing) + 2))
        flank = np.arange(0, abs(way), spacing)
        capsule = np.concatenate([cap + abs(way), -cap, flank + 1j * radius, flank - 1j * radius])
        outlines.append(complex(x, y) + capsule * np.exp(1j * np.angle(way)))
    return np.concatenate(outlines).view(float).reshape(-1, 2)


def encode(moment: Moment, half_width: float, comfort: float) -> tuple[Inputs, np.ndarray]:
    """The inputs, and the foreseen points: the measured ones, settled by the history, and the ways of movers."""
    band, path, reach = moment.band, positions(moment.band), half_width + WIDE * comfort
    box = box_around(path, reach)
    measured, *scans = (within(cloud, *box) for cloud in (moment.points, *moment.scans))
    settled = _settle(measured, *np.vstack(scans).T.copy())
    clouds = measured, settled, np.vstack([settled, swept_outlines(moment.movers)]), *scans
    ks, slopes = np.array([repulsion(band, cloud, half_width, comfort) for cloud in clouds]).transpose(2, 1, 0)
    glances = np.stack([_nearest(band, cloud, reach, comfort) for cloud in clouds], axis=2)
    # Differences from the best guess, with what noise does magnified and what cats do tamed.
    glances[..., 0] = np.arcsinh(20 * (ks - ks[:, 2:3]))[:, None] * MIRROR[:, None]
    glances[..., 2, 0] = 3 * np.outer(ks[:, 2], MIRROR)
    history, context = glances[:, :, 3:].reshape(-1, 2, HISTORY), np.empty((len(band), 2, CONTEXT), np.float32)
    context[..., :-3], context[..., -3] = glances[:, :, :3].reshape(len(band), 2, -1), comfort * slopes[:, 2:3]
    context[..., -2], context[..., -1] = np.log1p(np.hypot(*(path - path[0]).T))[:, None], half_width / comfort
    return Inputs(history, context, ks[:, :3].astype(np.float32)), clouds[2]


@kernel
def _nearest(band: np.ndarray, points: np.ndarray, reach: float, comfort: float) -> np.ndarray:
    """For the right and the left of each subgoal: (0, closeness, cosine, sine) of the nearest point, or zeros."""
    glance = np.zeros((len(band), 2, GLANCE), np.float32)
    for i in range(len(band)):
        cos, sin = heading(band, i)
        for k in range(len(points)):
            dx, dy = points[k, 0] - band[i].x, points[k, 1] - band[i].y
            if dx * dx + dy * dy < reach * reach:
                along, left = rotate(dx, dy, cos, -sin)
                distance, side = max(norm(dx, dy), 1e-6), int(left > 0)
                if (reach - distance) / comfort > glance[i, side, 1]:
                    glance[i, side, 1] = (reach - distance) / comfort
                    glance[i, side, 2], glance[i, side, 3] = along / distance, abs(left) / distance
    return glance


@vector_kernel
def _settle(points: np.ndarray, xs: np.ndarray, ys: np.ndarray) -> np.ndarray:
    """Each point moved to the weighted mean of the returns (xs, ys) around it, if there are any."""
    settled = points.copy()
    for i in range(len(points)):
        total, sum_x, sum_y = 0.1, 0.0, 0.0
        for k in range(len(xs)):
            dx, dy = xs[k] - points[i, 0], ys[k] - points[i, 1]
            weight = 1.0 * (dx * dx + dy * dy < BLUR * BLUR)
            total, sum_x, sum_y = total + weight, sum_x + weight * dx, sum_y + weight * dy
        settled[i, 0] += sum_x / total
        settled[i, 1] += sum_y / total
    return settled
