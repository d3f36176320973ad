"""A simulated robot on the ROS graph: what `lyapnav.ros.simulation` needs of a simulator."""

from typing import NamedTuple, Protocol

from rclpy.node import Node

from lyapnav.sim.scenario import Scenario
from lyapnav.world.drive import State


class Truth(NamedTuple):
    time: float  # s, as published on /clock
    state: State  # in the scenario's coordinates
    contact: bool  # at any moment so far


class Plant(Protocol):
    """On `node` it publishes /clock, scan, odom, tf (odom -> base_link) and tf_static (the lidar), and takes cmd_vel.

    If the scenario's localisation is `simulated`, it also publishes map -> odom. It is built in an environment that is
    already isolated, and the caller spins `node`, which runs on wall time, between calls to `step`.
    """

    def __init__(self, node: Node, scenario: Scenario, seed: int) -> None: ...

    def step(self) -> Truth:
        """Advance by about one PERIOD, and publish what was sensed. The caller holds it to real time."""

    def restart_actors(self) -> None:
        """Set the actors' clock back to zero; called when the goal is sent. Until then they stand at their starts."""

    def close(self) -> None:
        """Stop every process that it started."""
