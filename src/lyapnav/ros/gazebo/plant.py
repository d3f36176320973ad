"""The `gazebo` back end's robot. Gazebo is stepped from here, so that a busy machine slows the world down."""

import math
import time
from collections.abc import Callable

import numpy as np
from gz.msgs11.boolean_pb2 import Boolean
from gz.msgs11.empty_pb2 import Empty
from gz.msgs11.world_control_pb2 import WorldControl
from rclpy.node import Node
from tf2_msgs.msg import TFMessage

from lyapnav.ros import convert, qos
from lyapnav.ros.gazebo.bridge import Bridge
from lyapnav.ros.gazebo.convert import from_odometry, stamp
from lyapnav.ros.gazebo.server import Server
from lyapnav.ros.plant import Truth
from lyapnav.sim.gazebo.cats import START_TOPIC, walks
from lyapnav.sim.gazebo.robot import LIDAR_HEIGHT
from lyapnav.sim.gazebo.world import STEP
from lyapnav.sim.scenario import Scenario
from lyapnav.sim.simulator import Noise, SimulatedLocalisation
from lyapnav.world.drive import PERIOD

CONTROL = "/world/lyapnav/control"
PATIENCE = 120.0  # s of wall time; loading a large world on a busy machine is slow
WARM_UP = 0.15  # s, in which the robot settles on its wheels and Gazebo's estimate of its speed fills


class GazeboPlant:
    """Implements `lyapnav.ros.plant.Plant`. State and contact are Gazebo's own: its true pose, and the bumper."""

    def __init__(self, node: Node, scenario: Scenario, seed: int) -> None:
        self._scenario = scenario
        self._localisation = SimulatedLocalisation(Noise(), np.random.default_rng(seed))
        self._tf = node.create_publisher(TFMessage, "tf", qos.RELIABLE)
        self._bridge = Bridge(node)
        self._actors = self._bridge.gazebo.advertise(START_TOPIC, Empty)
        self._server = Server(scenario, seed)
        try:
            self._wait_until("start", self._is_up)
            self._wait_until("publish its sensors", self._warmed_up)
        except BaseException:
            self.close()
            raise
        mount = convert.to_transform(scenario.robot.lidar.mount, 0.0, "base_link", "lidar")
        mount.transform.translation.z = LIDAR_HEIGHT
        node.create_publisher(TFMessage, "tf_static", qos.latched()).publish(TFMessage(transforms=[mount]))

    def step(self) -> Truth:
        self._bridge.receive(timeout=0)
        now = self._stamp("ground_truth")
        self._bridge.pass_to_gazebo(until=now - self._scenario.robot.drive.delay + PERIOD / 2)
        self._advance()
        self._wait_until("step", lambda: self._has_sensed(now + PERIOD))
        truth = from_odometry(self._bridge.latest["ground_truth"])
        if self._scenario.localisation == "simulated":
            correction = self._localisation.correct(truth.pose, from_odometry(self._bridge.latest["odom"]).pose)
            self._tf.publish(TFMessage(transforms=[convert.to_transform(correction, truth.stamp, "map", "odom")]))
        self._bridge.pass_to_ros(truth.stamp)
        return Truth(truth.stamp, (*truth.pose, truth.v, truth.w), contact="bumper" in self._bridge.latest)

    def restart_actors(self) -> None:
        self._actors.publish(Empty())

    def close(self) -> None:
        self._server.close()
        self._bridge.close()

    def _advance(self) -> None:
        # The bindings hold the GIL while they wait for a reply, which then queues behind a callback that needs the GIL.
        # So we do not wait: the stamps on what Gazebo publishes say when it is done.
        request = WorldControl(pause=True, multi_step=round(PERIOD / STEP))
        self._bridge.gazebo.request(CONTROL, request, WorldControl, Boolean, 0)

    def _is_up(self) -> bool:
        actors_listen = self._actors.has_connections() or not any(map(walks, self._scenario.actors))
        return actors_listen and self._bridge.connected and CONTROL in self._bridge.gazebo.service_list()

    def _warmed_up(self) -> bool:
        """Steps until every sensor is heard, since what is sent before discovery has joined a topic is lost."""
        now = self._stamp("ground_truth")
        if now >= WARM_UP and self._has_sensed(now):
            return True
        self._advance()
        time.sleep(0.25)
        return False

    def _stamp(self, topic: str) -> float:
        return stamp(self._bridge.latest[topic]) if topic in self._bridge.latest else -math.inf

    def _has_sensed(self, now: float) -> bool:
        next_scan = self._stamp("scan") + 1 / self._scenario.robot.lidar.rate
        return min(self._stamp("ground_truth"), self._stamp("odom")) > now - STEP / 2 and next_scan > now + 1e-6

    def _wait_until(self, what: str, done: Callable[[], bool]) -> None:
        deadline = time.monotonic() + PATIENCE
        while not done():
            self._server.check()
            if time.monotonic() > deadline:
                raise self._server.error(f"did not {what} within {PATIENCE:g} s")
            self._bridge.receive(timeout=0.1)
