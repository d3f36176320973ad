#!/usr/bin/env python3
"""Patrol with Nav2's own commander, which cannot tell lyapnav from Nav2.

ros2 launch lyapnav sim.launch.py scenario:=home
python3 examples/patrol.py --rounds 2    # in a terminal that has joined the simulation
"""

import argparse
import sys

import rclpy
from geometry_msgs.msg import PoseStamped
from nav2_simple_commander.robot_navigator import BasicNavigator, TaskResult
from tf_transformations import quaternion_from_euler

HOME_START = (0.7, 6.4, -1.57)
HOME_STOPS = [(5.0, 2.2, 0.0), (9.3, 3.75, 3.14), HOME_START]


def pose(x, y, yaw):
    message = PoseStamped()
    message.header.frame_id = "map"
    message.pose.position.x, message.pose.position.y = x, y
    turn = message.pose.orientation
    turn.x, turn.y, turn.z, turn.w = quaternion_from_euler(0.0, 0.0, yaw)
    return message


def visit(navigator, stop):
    if not navigator.goToPose(pose(*stop)):
        return False
    while not navigator.isTaskComplete():  # It waits a tenth of a second itself.
        pass
    return navigator.getResult() == TaskResult.SUCCEEDED


def patrol(navigator, stops):
    """Returns whether every stop was reached."""
    for stop in stops:
        if not visit(navigator, stop):
            navigator.clearAllCostmaps()  # Forget obstacles that may have left, and try once more.
            if not visit(navigator, stop):
                navigator.error(f"Cannot reach {stop}")
                return False
    return True


def main():
    parser = argparse.ArgumentParser(description="Drive from stop to stop; by default, round the shipped home.")
    parser.add_argument("--stop", type=float, nargs=3, action="append", metavar=("X", "Y", "YAW"), help="repeatable")
    parser.add_argument("--start", type=float, nargs=3, default=HOME_START, help="where the robot is, if it is lost")
    parser.add_argument("--rounds", type=int, default=1)
    args = parser.parse_args(rclpy.utilities.remove_ros_args()[1:])
    rclpy.init(signal_handler_options=rclpy.signals.SignalHandlerOptions.NO)  # So that Ctrl-C can still cancel.
    navigator = BasicNavigator()
    navigator.initial_pose = pose(*args.start)
    try:
        navigator.waitUntilNav2Active()
        return 0 if patrol(navigator, (args.stop or HOME_STOPS) * args.rounds) else 1
    except KeyboardInterrupt:
        navigator.cancelTask()
        return 130


if __name__ == "__main__":
    sys.exit(main())
