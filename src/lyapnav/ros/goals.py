"""Handing goals to the planner, and waiting for their results."""

import itertools
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import cast

from geometry_msgs.msg import PoseStamped
from rclpy.executors import Executor
from rclpy.node import Node
from rclpy.task import Future

from lyapnav.ros.bus import Bus
from lyapnav.ros.docking import Docking
from lyapnav.world.geometry import Pose
from lyapnav.world.messages import NO_GOAL, Feedback, Goal, Reason, Result, Status


@dataclass(frozen=True)
class _Trip:
    owner: object
    result: Future
    feedback: Callable[[Feedback], None]


class Goals:
    """An owner is whoever asked, such as an action's goal handle. The latest to send a goal has the robot."""

    def __init__(self, bus: Bus, node: Node, charger: Pose | None) -> None:
        self._bus, self._node = bus, node
        self._ids = itertools.count(time.time_ns() // 10**6)  # Not reused after a restart, which the monitor outlives.
        self._trips: dict[int, _Trip] = {}
        self.owner: object = None
        self._status = bus.writer(node, "status")
        self._docking = Docking(bus, node, charger, self._on_result)
        bus.listen(node, "feedback", self._on_feedback)

    def send(
        self, owner: object, poses: Sequence[PoseStamped], feedback: Callable[[Feedback], None] = lambda _: None
    ) -> Future:
        """A future Result. A goal that cannot even be read leaves the one in progress alone."""
        if not poses:
            return self.refuse(Reason.BAD_GOAL, "The goal has no poses; give at least one.")
        try:
            in_map = tuple(self._bus.frames.in_map(pose.header.frame_id, pose.pose) for pose in poses)
        except ValueError as error:
            return self.refuse(Reason.NOT_LOCALISED, f"The goal cannot be placed on the map: {error}.")
        goal = Goal(next(self._ids), in_map)
        self.owner = owner
        trip = self._trips[goal.id] = _Trip(owner, Future(), feedback)
        self._docking.send(goal)
        self.announce()
        return trip.result

    def cancel(self, owner: object) -> None:
        for goal_id, trip in list(self._trips.items()):
            if trip.owner is owner:
                self._docking.cancel(goal_id)

    def announce(self) -> None:
        self._status(Status(self._node.get_name(), Reason.IDLE, "Taking goals."))

    def refuse(self, reason: Reason, text: str) -> Future:
        self._status(Status(self._node.get_name(), reason, text))
        future = Future()
        future.set_result(Result(NO_GOAL, reason, text))
        return future

    def _on_feedback(self, feedback: Feedback) -> None:
        if feedback.goal_id in self._trips:
            self._trips[feedback.goal_id].feedback(feedback)

    def _on_result(self, result: Result) -> None:
        if result.goal_id in self._trips:
            self._trips.pop(result.goal_id).result.set_result(result)
            cast(Executor, self._node.executor).wake()  # Whoever awaits it does so in the executor's thread.
