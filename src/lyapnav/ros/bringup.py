"""Starting and stopping the stack's processes: the one way in, for `up`, the launch files and `sim` alike."""

import importlib.util
import math
import signal
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from lyapnav import stack
from lyapnav.roa.weights import load_weights
from lyapnav.ros import codec
from lyapnav.ros.lifetime import STOP_SIGNALS
from lyapnav.sim.scenario import Scenario
from lyapnav.world.errors import InputError
from lyapnav.world.fields import Fields
from lyapnav.world.geometry import Pose
from lyapnav.world.grid import Grid
from lyapnav.world.mapfile import load_map
from lyapnav.world.robot import load_robot
from lyapnav.world.settings import Settings

GRACE = 4.0  # s in which a process must end once told to


@dataclass(frozen=True)
class Options:
    """Settings as a user gives them, with files by name."""

    robot: str
    map: str | None = None
    slam: bool = True
    start: Pose | None = None
    planner: str = Settings.planner
    max_speed: float = math.inf
    charger: Pose | None = None
    sweep_file: str | None = None
    keepout: str | None = None
    speed_mask: str | None = None
    monitor_only: bool = False
    refinement: str = Settings.refinement

    @classmethod
    def of(cls, scenario: Scenario, path: Path) -> "Options":
        """What the stack is told in the scenario that was loaded from `path`."""
        told = scenario.settings()
        map_file = None if told.map is None else str((path.parent / Fields.read(path).text("map")).resolve())
        return cls(told.robot.reference, map_file, told.slam, told.start, charger=told.charger)

    def settings(self) -> Settings:
        grid = None if self.map is None else load_map(Path(self.map).expanduser())
        settings = Settings(load_robot(self.robot), grid, self.slam, self.start, self.planner, self.max_speed)
        settings = replace(settings, monitor_only=self.monitor_only, refinement=self.refinement)
        return replace(settings, charger=self.charger, sweep_file=Path(self.sweep_file) if self.sweep_file else None)

    def masks(self) -> dict[str, Grid]:
        """By topic."""
        files = {"keepout": self.keepout, "speed_mask": self.speed_mask}
        return {topic: load_map(Path(file).expanduser()) for topic, file in files.items() if file is not None}


def require_ros(actions: bool = True) -> None:
    for package in ("rclpy", "tf2_msgs", *["nav2_msgs"] * actions):
        if importlib.util.find_spec(package) is None:
            raise InputError(f"this needs ROS 2, and {package} is missing; source ROS, or see docs/deployment.md")


def full_namespace(namespace: str) -> str:
    parts = [part for part in namespace.split("/") if part]
    if not all(part.isascii() and part.isidentifier() for part in parts):
        raise InputError(f"{namespace!r} is no ROS namespace; use letters, digits and underscores, a letter first")
    return "/" + "/".join(parts)


def full_topic(topic: str, namespace: str) -> str:
    try:
        full = full_namespace(topic if topic.startswith("/") else f"{full_namespace(namespace)}/{topic}")
    except InputError as error:
        raise InputError(f"{topic!r} in {namespace or '/'!r} is no ROS topic; use letters, digits and _") from error
    if not topic.strip("/"):
        raise InputError("a topic needs a name, such as teleop")
    return full


def ros_arguments(namespace: str = "", use_sim_time: bool = False) -> list[str]:
    return ["-r", f"__ns:={full_namespace(namespace)}"] * bool(namespace) + ["-p", "use_sim_time:=true"] * use_sim_time


@contextmanager
def interruptible() -> Iterator[None]:
    """Makes every stop signal a KeyboardInterrupt, so that each unwinds as Ctrl-C does."""
    before = {number: signal.signal(number, signal.default_int_handler) for number in STOP_SIGNALS}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def processes_of(pid: int) -> dict[str, int]:
    """The ids of the stack's processes by their names, given that of `lyapnav up`. Linux only."""
    children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    commands = {int(child): Path(f"/proc/{child}/cmdline").read_text().split("\0") for child in children}
    return {(words[3] if words[2].endswith("host") else "supervisor"): child for child, words in commands.items()}


class Processes:
    """The running stack. Its processes end when this one does, however that happens."""

    def __init__(self, options: Options, ros_args: Sequence[str] = ()) -> None:
        require_ros(actions=not options.monitor_only)
        settings = options.settings()
        options.masks()  # Bad input is reported once, here, not by every process.
        if not options.monitor_only:
            load_weights(settings.robot)
        names = dict.fromkeys(node.process for node in stack.nodes(settings))
        modules = {name: ["lyapnav.ros.host", name, codec.encode(options)] for name in names}
        modules["supervisor"] = ["lyapnav.ros.supervisor"]
        self.children = {
            name: subprocess.Popen(
                [sys.executable, "-m", *module, "--ros-args", *ros_args],
                stdin=subprocess.PIPE,
                stdout=sys.__stderr__,
                start_new_session=True,  # Ctrl-C reaches us alone, and we pass it on.
            )
            for name, module in modules.items()
        }

    def failure(self) -> str | None:
        """Which process has ended, if one has."""
        for name, child in self.children.items():
            if (status := child.poll()) is not None:
                return f"The {name} process ended with {'signal' if status < 0 else 'status'} {abs(status)}."
        return None

    def close(self) -> None:
        for child in self.children.values():
            child.terminate()
            child.send_signal(signal.SIGCONT)
        for child in self.children.values():
            try:
                child.communicate(timeout=GRACE)
            except subprocess.TimeoutExpired:
                child.kill()
                child.wait()
