"""`scan_steady`: each scan again with the first one's beams, for SLAM nodes that drop any whose count differs."""

import math

import numpy as np
from rclpy.node import Node
from sensor_msgs.msg import LaserScan

from lyapnav.ros import qos
from lyapnav.ros.bus import Bus

TOPIC = "scan_steady"


class SteadyScan:
    """It costs nothing until somebody subscribes."""

    def __init__(self, bus: Bus, node: Node) -> None:
        self._node = node
        self._publisher = node.create_publisher(LaserScan, TOPIC, qos.RELIABLE)
        self._first: LaserScan | None = None
        self._chores = bus.chores
        self._chores.append(self._begin_when_wanted)

    def _begin_when_wanted(self) -> None:
        if self._publisher.get_subscription_count():
            self._chores.remove(self._begin_when_wanted)
            self._node.create_subscription(LaserScan, "scan", self._on_scan, qos.sensor(1))

    def _on_scan(self, scan: LaserScan) -> None:
        if len(scan.ranges) > 1 and abs(scan.angle_min) < 100 and 1e-5 < abs(scan.angle_increment) < math.pi:
            if self._first is None or 2 * len(self._first.ranges) < len(scan.ranges):  # It began with a fragment.
                self._first = scan
            self._publisher.publish(resampled(scan, self._first))


def resampled(scan: LaserScan, model: LaserScan) -> LaserScan:
    """Each of the model's beams gets the range of the nearest of the scan's, or NaN if there is none beside it."""
    count, turn = len(model.ranges), math.tau / abs(scan.angle_increment)
    angles = model.angle_min + model.angle_increment * np.arange(count)
    nearest = (((angles - scan.angle_min) / scan.angle_increment + 0.5) % turn).astype(int)
    ranges = np.append(np.frombuffer(scan.ranges, np.float32), np.float32("nan"))[np.minimum(nearest, len(scan.ranges))]
    return LaserScan(
        header=scan.header,
        angle_min=model.angle_min,
        angle_max=float(angles[-1]),
        angle_increment=model.angle_increment,
        time_increment=scan.time_increment * len(scan.ranges) / count,
        scan_time=scan.scan_time,
        range_min=scan.range_min,
        range_max=scan.range_max,
        ranges=ranges.tolist(),
    )
