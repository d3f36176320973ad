"""Goals on a base with a dock: a goal undocks first and waits for scans, and a trip to the charger ends docked."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from rclpy.node import Node
from std_srvs.srv import Trigger

from lyapnav.ros.bus import Bus
from lyapnav.ros.create3 import Dock
from lyapnav.world.geometry import Pose
from lyapnav.world.messages import NO_GOAL, Correction, Goal, Odometry, Reason, Result, Status
from lyapnav.world.sweep import Phase, SweepReport

NEAR = 0.25  # m from the charger within which a goal means the charger
STAGING = Pose(-0.5, 0.0, 0.0)  # from where the robot stands when docked; the base finds its own way from there
PATIENCE = {"undock": 30.0, "scans": 20.0, "dock": 120.0}  # s
DOING = {"undock": "Leaving the dock.", "scans": "Waiting for the lidar to start.", "dock": "Docking."}
FAILED = {
    "undock": (Reason.NO_PROGRESS, "The base did not leave its dock; check its `undock` action and the floor behind."),
    "scans": (Reason.STALE_SCAN, "The lidar did not start after undocking; check its driver."),
    "dock": (Reason.NO_PROGRESS, "The base did not dock; check that the dock has power and room in front."),
}
VETOES = {
    "estop": (Reason.EMERGENCY_STOP, "The base may not dock or undock while the emergency stop is on."),
    "pause": (Reason.PAUSED, "The base may not dock or undock while paused."),
}
DOCKED = Reason.REACHED, "The robot is on its dock."


class Docking:
    """Stands between users' goals and the planner. The monitor cannot stop the base's own moves, so this does."""

    def __init__(self, bus: Bus, node: Node, charger: Pose | None, conclude: Callable[[Result], None]) -> None:
        self._bus, self._conclude = bus, conclude
        self._dock, self._places = Dock(bus, node), _Places(charger)
        self._goal, self._cancel, self._status = (bus.writer(node, topic) for topic in ("goal", "cancel", "status"))
        self._held: Goal | None = None  # ours to end, since the planner has yet to get it or is done with it
        self._homing: Goal | None = None  # with the planner, on its way to the charger
        self._stage, self._since, self._is_started = "", 0.0, False
        self._vetoes = dict.fromkeys(VETOES, False)
        self._phase = Phase.IDLE
        self._trigger = node.create_client(Trigger, "undock")
        for topic in VETOES:
            bus.listen(node, topic, partial(self._on_switch, topic))
        for topic in ("odom", "correction", "charger", "scan", "teleop", "result", "sweep", "undock"):
            bus.listen(node, topic, getattr(self, f"_on_{topic}"))
        bus.chores.append(self._advance)

    def send(self, goal: Goal) -> None:
        if self._stage in ("undock", "scans"):
            self._release(Reason.PREEMPTED, "A newer goal took over.")
            self._held = goal
            return
        self._end(Reason.PREEMPTED, "A newer goal took over.")
        if not self._dock.is_docked:
            self._forward(goal)
        elif self._is_homing(goal) and len(goal.poses) == 1:
            self._conclude(Result(goal.id, *DOCKED))
        else:
            self._begin("undock", goal)

    def cancel(self, goal_id: int) -> None:
        if self._held and self._held.id == goal_id:
            self._end(Reason.CANCELLED, "The goal was cancelled.")
        else:
            self._cancel(goal_id)

    def _is_homing(self, goal: Goal) -> bool:
        return self._dock.exists and self._places.is_charger(goal.poses[-1])

    def _forward(self, goal: Goal) -> None:
        self._stage, self._held = "", None
        if self._is_homing(goal):
            goal = self._homing = replace(goal, poses=(*goal.poses[:-1], self._places.approach(goal.poses[-1])))
        self._goal(goal)

    def _begin(self, stage: str, goal: Goal | None) -> None:
        self._stage, self._held, self._since, self._is_started = stage, goal, self._bus.now(), stage == "scans"
        self._tell(Reason.HELD, DOING[stage])
        self._advance()

    def _advance(self) -> None:
        if not self._stage:
            return
        if veto := next((VETOES[topic] for topic, is_on in self._vetoes.items() if is_on), None):
            self._end(*veto)
        elif abs(self._bus.now() - self._since) > PATIENCE[self._stage]:
            self._dock.abandon()
            self._end(*FAILED[self._stage])
        elif not self._is_started:
            self._is_started = self._dock.start(self._stage, self._on_done)

    def _on_done(self, worked: bool) -> None:
        if not worked:
            self._end(*FAILED[self._stage])
        elif self._stage == "dock":
            self._end(*DOCKED)
        else:
            self._begin("scans", self._held)

    def _end(self, reason: Reason, text: str) -> None:
        if self._stage:
            self._stage = ""
            self._dock.cancel()
            self._tell(reason, text)
            self._release(reason, text)

    def _release(self, reason: Reason, text: str) -> None:
        goal, self._held = self._held, None
        if goal:
            self._conclude(Result(goal.id, reason, text))

    def _tell(self, reason: Reason, text: str) -> None:
        self._status(Status("dock", reason, text))

    def _on_switch(self, topic: str, is_on: bool) -> None:
        self._vetoes[topic] = is_on
        self._advance()

    def _on_teleop(self, _: object) -> None:
        if self._dock.action:
            self._end(Reason.TELEOP, "Teleoperation took over from the base's docking.")

    def _on_scan(self, _: object) -> None:
        if self._stage == "scans":
            goal, self._held = self._held, None
            self._end(Reason.IDLE, "The robot has left its dock.")
            if goal:
                self._forward(goal)

    def _on_result(self, result: Result) -> None:
        is_home = result.reason == Reason.REACHED and self._dock.exists and not self._stage
        if is_home and self._homing and self._homing.id == result.goal_id:
            return self._begin("dock", self._homing)
        if is_home and result.goal_id < NO_GOAL and self._phase in (Phase.RECHARGING, Phase.RETURNING, Phase.DONE):
            self._begin("dock", None)
        self._conclude(result)

    def _on_sweep(self, report: SweepReport) -> None:
        before, self._phase = self._phase, report.phase
        if before.is_under_way and report.phase in (Phase.PAUSED, Phase.STOPPED) and self._held is None:
            self._end(Reason.CANCELLED, "The sweep was interrupted.")
        elif before != report.phase == Phase.SWEEPING and self._dock.is_docked:
            self._on_undock(True)

    def _on_undock(self, _: bool) -> None:
        """For the sweeper. Any other base may offer a Trigger service of the same name."""
        if self._dock.exists:
            if self._dock.is_docked and not self._stage:
                self._begin("undock", None)
        elif not any(self._vetoes.values()):
            if self._trigger.service_is_ready():
                self._trigger.call_async(Trigger.Request())
            else:
                self._tell(Reason.STALE_SCAN, "There are no scans on the charger, and the base offers no `undock`.")

    def _on_odom(self, odometry: Odometry) -> None:
        if self._dock.is_docked and not self._dock.action:
            self._places.docked_in_odom = odometry.pose

    def _on_correction(self, correction: Correction) -> None:
        self._places.locate(correction.pose)

    def _on_charger(self, charger: Pose) -> None:
        self._places.charger = charger


class _Places:
    """The charger that a user named, from which the base can find its dock, and where the robot last stood docked."""

    def __init__(self, charger: Pose | None) -> None:
        self.charger = charger
        self.docked_in_odom: Pose | None = None  # Its lidar may be off there, so it is placed on the map later.
        self._docked: Pose | None = None

    def locate(self, correction: Pose) -> None:
        if self.docked_in_odom:
            self._docked, self.docked_in_odom = correction.compose(self.docked_in_odom), None

    def is_charger(self, goal: Pose) -> bool:
        return any(place and math.dist(place[:2], goal[:2]) <= NEAR for place in (self.charger, self._docked))

    def approach(self, goal: Pose) -> Pose:
        return self._docked.compose(STAGING) if self._docked and self._docked.distance(goal) <= NEAR else goal
