"""Neurons that are set rather than learned, to take the corners of a polygon's swing out of V.

V's floor holds min(rate * |heading|, limit). While the robot turns on the spot V should fall evenly, so the network has
to cancel those corners, and a network that is trained for tight bounds will not find them by itself.
"""

import math

from lyapnav.learning.proof.loop import Loop
from lyapnav.roa import policy
from lyapnav.roa.network import Layer
from lyapnav.world.drive import stopping_distance

COS, SIN = policy.INPUTS + 3, policy.INPUTS + 4  # of the heading, among V's inputs


def cancel_swing(layers: list[Layer], loop: Loop) -> None:
    """Make the outermost neurons, in place, add about max(limit - rate * |heading|, 0) to V. They stay symmetric."""
    if not loop.hull.swing_rate:
        return
    (first, first_bias), (second, second_bias), (last, _) = layers
    corner = min(loop.hull.swing_limit / loop.hull.swing_rate, math.pi / 2)
    bend = (corner - math.sin(corner)) / (1 - math.cos(corner))  # |heading| is nearly |sin| + bend * (1 - cos)
    for end, side in ((slice(None), 1), (slice(None, None, -1), -1)):
        first[end][:3], first_bias[end][:3] = 0, 0
        first[end][[0, 1, 2], [SIN, COS, COS]] = side, 1, -1
        second[end][0], second_bias[end][0] = 0, corner - bend
        second[end][0, :3] = second[end][0, :-4:-1] = -1, bend / 2, -0.5
        last[0, end][0] = loop.hull.swing_rate / (0.1 * stopping_distance(loop.drive)) / 2
