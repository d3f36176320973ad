"""A made-up moment of driving. Components act it out when they start, so that nothing compiles on the move."""

import math
from typing import Any

import numpy as np

from lyapnav.world import messages
from lyapnav.world.geometry import Pose
from lyapnav.world.grid import Grid
from lyapnav.world.robot import Robot


def rehearse(component: Any, robot: Robot) -> None:
    """Hand the component one of each message that it takes. It must start afresh afterwards."""
    subgoals = np.array([(0.05 * i, 0, 0, 0.1, 1, False) for i in range(10)], messages.SUBGOAL)
    ranges = np.full(90, robot.footprint.turning_radius + 0.5)
    script = {
        "map": Grid(np.zeros((4, 4), np.int8), 0.05, Pose()),
        "odom": messages.Odometry(0.0, Pose(), 0.0, 0.0),
        "correction": messages.Correction(0.0, Pose()),
        "lease": messages.Lease(0.0, 1),
        "route": messages.Route(1, 1, subgoals),
        "scan": messages.Scan(0.0, ranges, 0.0, math.tau / len(ranges), 0.0, 10.0, Pose()),
        "chain": messages.Chain(0.0, 1, subgoals, True, 0.0),
        "command": messages.Command(0.0, 1, 0.1, 0.0, messages.Mode.ADVANCE, 0.5, 0.0, 0.0, 0.2),
    }
    for topic, message in [*script.items(), *script.items(), ("teleop", messages.Velocity(0.0, 0.0))]:
        if hasattr(component, f"on_{topic}"):
            getattr(component, f"on_{topic}")(message, 0.0)
    if hasattr(component, "tick"):
        component.tick(0.0)
