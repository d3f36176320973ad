"""Saying why the robot does what it does, on `diagnostics` and in the log. The supervisor imports this too."""

import time

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.node import Node
from std_msgs.msg import Header

from lyapnav.ros import qos

PATIENCE = 3.0  # s for which a fault in the wiring may be mere start-up
REPEAT = 1.0  # s


class Diagnostics:
    def __init__(self, node: Node) -> None:
        self._node = node
        self._publisher = node.create_publisher(DiagnosticArray, "diagnostics", qos.RELIABLE)
        self._entries: dict[str, DiagnosticStatus] = {}
        self._faulty_since: dict[str, float] = {}
        self._published = 0.0

    def fault(self, subject: str, text: str | None, patience: float = PATIENCE) -> None:
        """Note what is wrong with a topic, or with None that nothing is."""
        if text is None:
            if self._faulty_since.pop(subject, None) is not None and self._key(subject) in self._entries:
                self.say(self._key(subject), DiagnosticStatus.OK, "WIRING", "It works now.")
        elif (now := time.monotonic()) - self._faulty_since.setdefault(subject, now) >= patience:
            self.say(self._key(subject), DiagnosticStatus.ERROR, "WIRING", text)

    def repeat(self) -> None:
        if self._entries and time.monotonic() - self._published >= REPEAT:
            self._publish()

    def _key(self, subject: str) -> str:
        return f"{self._node.get_name()}/{subject}"

    def say(self, name: str, severity: bytes, reason: str, text: str) -> None:
        values = [KeyValue(key="reason", value=reason)]
        robot = self._node.get_namespace()
        entry = DiagnosticStatus(
            level=severity, name=f"lyapnav: {name}", message=text, hardware_id=robot, values=values
        )
        if entry != self._entries.get(name):
            self._entries[name] = entry
            self._publish()
            self._log(severity, f"{name}: {text}")

    def _log(self, severity: bytes, line: str) -> None:
        if severity == DiagnosticStatus.OK:  # rclpy wants one severity per line of source.
            self._node.get_logger().info(line)
        else:
            self._node.get_logger().warning(line)

    def _publish(self) -> None:
        self._published = time.monotonic()
        header = Header(stamp=self._node.get_clock().now().to_msg())
        self._publisher.publish(DiagnosticArray(header=header, status=list(self._entries.values())))
