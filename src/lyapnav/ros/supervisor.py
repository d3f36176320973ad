"""Stops the robot if the monitor dies or freezes, since many bases hold their last command for ever.

It is a process of its own that imports no kernels, and the only velocity that it can send is zero.
"""

import json

import rclpy
from diagnostic_msgs.msg import DiagnosticStatus
from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions
from std_msgs.msg import Empty, String

from lyapnav.ros import qos
from lyapnav.ros.base import Base
from lyapnav.ros.diagnostics import Diagnostics
from lyapnav.ros.lifetime import end_with_parent, repeat_until_stopped
from lyapnav.ros.pump import Pump

NAME = "supervisor"
TIMEOUT = 0.25  # s of silence from a monitor that left the robot moving
HEARTBEAT, HEARTBEAT_PERIOD = "lyapnav/supervised", 0.1  # s; without it the monitor stops the robot in turn
MATCH_PERIOD = 0.5  # s of wall time
SILENT = "Stopping the robot because the monitor has fallen silent."


class Supervisor:
    """The monitor commands at 20 Hz until it has sent a stop, so its copy of each command is a heartbeat."""

    def __init__(self, node: Node) -> None:
        self._base, self._diagnostics = Base(node), Diagnostics(node)
        self._is_moving = False
        self._strikes = 0
        # Two strikes, so that if this process was the one held up, it reads what is waiting before it acts.
        self._timer = node.create_timer(TIMEOUT / 2, self._strike)
        self._timer.cancel()
        node.create_subscription(String, "lyapnav/cmd_vel", self._on_command, qos.NEWEST)
        heartbeat = node.create_publisher(Empty, HEARTBEAT, qos.sensor(1))
        node.create_timer(HEARTBEAT_PERIOD, lambda: heartbeat.publish(Empty()))
        node.create_timer(MATCH_PERIOD, self._base.match, clock=Clock(clock_type=ClockType.STEADY_TIME))

    def farewell(self) -> None:
        if self._is_moving:
            self._base.stop()

    def _on_command(self, message: String) -> None:
        if self._strikes >= 2:
            self._diagnostics.say(NAME, DiagnosticStatus.OK, "IDLE", "The monitor answers again.")
        self._is_moving, self._strikes = not _is_stop(message.data), 0
        if self._is_moving:
            self._timer.reset()
        else:
            self._timer.cancel()

    def _strike(self) -> None:
        self._strikes += 1
        if self._strikes >= 2:
            self._base.send(0.0, 0.0)
            self._diagnostics.say(NAME, DiagnosticStatus.ERROR, "STALE_MONITOR", SILENT)
            self._diagnostics.repeat()


def _is_stop(text: str) -> bool:
    try:
        return bool(json.loads(text) == {"v": 0, "w": 0})
    except ValueError:
        return False


def main() -> None:
    end_with_parent()
    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    pump = Pump()
    supervisor = Supervisor(pump.add(Node(NAME, start_parameter_services=False)))
    repeat_until_stopped(pump.spin_once, [supervisor.farewell, pump.close, rclpy.try_shutdown])


if __name__ == "__main__":
    main()
