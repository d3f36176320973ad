"""The 2D simulator as a robot on the ROS graph."""

from geometry_msgs.msg import Twist
from nav_msgs.msg import Odometry
from rclpy.node import Node
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import LaserScan
from tf2_msgs.msg import TFMessage

from lyapnav.ros import convert, decode, qos
from lyapnav.ros.plant import Truth
from lyapnav.sim.scenario import Scenario
from lyapnav.sim.simulator import Simulator
from lyapnav.world.messages import Outbox


class FlatPlant:
    def __init__(self, node: Node, scenario: Scenario, seed: int) -> None:
        self.simulator = Simulator(scenario, seed)
        self._actors_walk = False
        self._clock = node.create_publisher(Clock, "/clock", qos.NEWEST)
        self._connect(node)

    def step(self) -> Truth:
        simulator = self.simulator
        if not self._actors_walk:
            simulator.actor_time = 0.0
        simulator.step()
        self._publish(simulator.sense())
        self._clock.publish(Clock(clock=convert.to_time(simulator.time)))  # Last, so that timers find fresh inputs.
        return Truth(simulator.time, simulator.state, simulator.contact)

    def restart_actors(self) -> None:
        self.simulator.actor_time, self._actors_walk = 0.0, True

    def close(self) -> None:
        """It has no processes."""

    def _connect(self, node: Node) -> None:
        self._odom = node.create_publisher(Odometry, "odom", qos.RELIABLE)
        self._scan = node.create_publisher(LaserScan, "scan", qos.sensor(5))
        self._tf = node.create_publisher(TFMessage, "tf", qos.RELIABLE)
        mount = convert.to_transform(self.simulator.scenario.robot.lidar.mount, 0.0, "base_link", "lidar")
        node.create_publisher(TFMessage, "tf_static", qos.latched()).publish(TFMessage(transforms=[mount]))
        node.create_subscription(Twist, "cmd_vel", self._on_cmd_vel, qos.RELIABLE)

    def _on_cmd_vel(self, twist: Twist) -> None:
        self.simulator.command(decode.from_twist(twist))

    def _publish(self, sensed: Outbox) -> None:
        edges = []
        if odometry := sensed.get("odom"):
            self._odom.publish(convert.to_odometry(odometry))
            edges.append(convert.to_transform(odometry.pose, odometry.stamp, "odom", "base_link"))
        if correction := sensed.get("correction"):
            edges.append(convert.to_transform(correction.pose, correction.stamp, "map", "odom"))
        if edges:
            self._tf.publish(TFMessage(transforms=edges))
        if scan := sensed.get("scan"):
            self._scan.publish(convert.to_scan(scan, "lidar"))
