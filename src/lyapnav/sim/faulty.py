"""A base and a lockstep runner that can be made to misbehave, for the fault tests and the fault campaign."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from lyapnav.sim.lockstep import Lockstep
from lyapnav.sim.scenario import Obstacle, Scenario
from lyapnav.sim.simulator import Noise, Simulator
from lyapnav.world.drive import Drive
from lyapnav.world.footprint import body_distance
from lyapnav.world.geometry import Pose
from lyapnav.world.messages import Goal, Outbox, Result, Status, Velocity
from lyapnav.world.settings import Settings


@dataclass(frozen=True)
class Quirks:
    """How a base departs from its profile."""

    drive: Drive | None = None
    slip: tuple[float, float] = (0.0, 0.0)  # the shares by which the body travels and turns more than its wheels
    deadband: float = 0.0  # rad/s below which it does not turn on the spot
    backup_limit: float = math.inf  # m that it reverses at a time
    low: tuple[Obstacle, ...] = ()  # under the lidar's plane; they stop the robot, and do not count as contact
    bumper: bool = False


class FaultySimulator(Simulator):
    def __init__(self, scenario: Scenario, seed: int = 0, quirks: Quirks | None = None, noise: Noise | None = None):
        self._quirks = quirks = quirks or Quirks()
        self._gains = along, around = 1 + quirks.slip[0], 1 + quirks.slip[1]
        wheels = quirks.drive or scenario.robot.drive
        gains = along, around, along, along, around, along / around, 1.0
        super().__init__(scenario, seed, noise, Drive(*map(float, np.multiply(wheels, gains))))
        if any(quirks.slip):
            self._drift[:2] = 1 / along - 1, 1 / around - 1
        self._reversed = 0.0
        self._bump: float | None = None

    def place(self, *obstacles: Obstacle) -> None:
        """These take the place of the scenario's."""
        self._obstacles = np.array([(o.x, o.y, o.radius) for o in obstacles], float).reshape(-1, 3)
        self._discs = self._place_discs()

    def set_odometry(self, pose: Pose) -> None:
        self._odometry = pose

    def set_clock(self, time: float) -> None:
        shift, self.time = time - self.time, time
        self._commands.rows[:, 0] += shift
        self._next_scan += shift

    def command(self, velocity: Velocity) -> None:
        v = max(velocity.v, 0.0) if self._reversed > self._quirks.backup_limit else velocity.v
        w = 0.0 if abs(v) < 0.02 and abs(velocity.w) < self._quirks.deadband else velocity.w
        super().command(Velocity(v * self._gains[0], w * self._gains[1]))

    def sense(self) -> Outbox:
        outbox = super().sense()
        outbox["odom"] = replace(outbox["odom"], v=self.state[3] / self._gains[0], w=self.state[4] / self._gains[1])
        if self._bump is not None and self._quirks.bumper:
            outbox["bump"] = self._bump
        return outbox

    def step(self) -> None:
        before, odometry = self.pose, self._odometry
        super().step()
        travel = before.inverse().compose(self.pose).x
        self._reversed, self._bump = max(self._reversed - travel, 0.0), None
        for obstacle in self._quirks.low:
            x, y, _ = self.pose.inverse().compose(Pose(obstacle.x, obstacle.y))
            if body_distance(x, y, *self.scenario.robot.footprint) < obstacle.radius:
                self.state, self._odometry, self._bump = (*before, 0.0, 0.0), odometry, math.atan2(y, x)


class Frozen:
    """Stands in for a component whose process is stopped. The newest message of each topic waits for it."""

    def __init__(self, component: Any) -> None:
        self.component = component
        self.waiting: dict[str, Any] = {}

    def tick(self, now: float) -> None:
        """Its timer misses this turn."""

    def __getattr__(self, method: str) -> Callable[[Any, float], None]:
        return lambda message, _: self.waiting.__setitem__(method, message)


class FaultyRun(Lockstep):
    simulator: FaultySimulator

    def __init__(self, simulator: FaultySimulator, settings: Settings | None = None) -> None:
        self.filters: dict[str, Callable[[Any], Any]] = {}  # by topic; returning None drops the message
        self.delays: dict[str, float] = {}  # s, by topic
        self.sent: list[tuple[float, Velocity]] = []  # all of cmd_vel
        self._late: list[tuple[float, str, Any]] = []
        self._released: Any = None
        super().__init__(simulator, settings, self._meddle)

    @property
    def results(self) -> list[Result]:
        return [result for _, result in self.recording.heard["result"]]

    def status(self, node: str = "monitor") -> Status | None:
        return next((status for _, status in reversed(self.recording.heard["status"]) if status.node == node), None)

    def send_goal(self, goal_id: int = 1, *poses: Pose) -> None:
        """By default, the scenario's."""
        self.publish({"goal": Goal(goal_id, poses or (self.simulator.scenario.goal,))})

    def wait(self, seconds: float, until: Callable[[], Any] = lambda: False) -> bool:
        """Step for that long, or `until` holds. Returns whether it did."""
        end = self.simulator.time + seconds - 1e-9
        while self.simulator.time < end:
            self.step()
            if until():
                return True
        return False

    def freeze(self, node: str) -> None:
        self.components[node] = Frozen(self.components[node])

    def thaw(self, node: str) -> None:
        frozen = self.components[node]
        self.components[node] = frozen.component
        for method, message in frozen.waiting.items():
            self.publish(getattr(frozen.component, method)(message, self.simulator.time))
        if hasattr(frozen.component, "tick"):
            self.publish(frozen.component.tick(self.simulator.time))

    def set_clock(self, time: float) -> None:
        """Timers follow the clock, as those of ROS do."""
        self.simulator.set_clock(time)
        self._due = dict.fromkeys(self._due, time)

    def step(self) -> None:
        due = [entry for entry in self._late if entry[0] <= self.simulator.time + 1e-9]
        self._late = [entry for entry in self._late if entry[0] > self.simulator.time + 1e-9]
        for _, topic, self._released in due:
            self.publish({topic: self._released})
        super().step()

    def _meddle(self, topic: str, message: Any) -> Any:
        if message is self._released:
            return message
        if topic in self.filters and (message := self.filters[topic](message)) is None:
            return None
        if topic in self.delays:
            self._late.append((self.simulator.time + self.delays[topic], topic, message))
            return None
        if topic == "cmd_vel":
            self.sent.append((self.simulator.time, message))
        return message
