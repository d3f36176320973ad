"""Gazebo's processes."""

import contextlib
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

from lyapnav.sim.gazebo.world import write_world
from lyapnav.sim.scenario import Scenario

PACE = 5.0  # times real time while it steps. Paused, its loop spins at the same pace, so more would waste a core.

# Our end of standard input closes however we end. Then the watcher removes the folder and ends its own process group.
_WATCHED = 'exec 3<&0; (read -r _ <&3; rm -rf "$0"; kill -KILL 0) & exec "$@"'


def search_path() -> str:
    """PATH with our own environment first, since it may not have been activated."""
    return os.pathsep.join([str(Path(sys.prefix) / "bin"), os.environ.get("PATH", os.defpath)])


class Server:
    """A paused Gazebo with the scenario loaded, and its window if there is a display."""

    def __init__(self, scenario: Scenario, seed: int) -> None:
        self._folder = Path(tempfile.mkdtemp(prefix="lyapnav_gazebo_"))
        world = write_world(scenario, self._folder, seed, PACE, hold_actors=True)
        # Gazebo takes a seed of zero to mean none.
        self._children = [self._start("server", "-s", "--headless-rendering", f"--seed={seed % 10**9 + 1}", str(world))]
        if os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY"):
            self._children.append(self._start("window", "-g"))

    def check(self) -> None:
        if (status := self._children[0].poll()) is not None:
            raise self.error(f"ended with status {status}")

    def error(self, what: str) -> OSError:
        lines = (self._folder / "server.log").read_text(errors="replace").strip().splitlines()
        return ChildProcessError(f"Gazebo {what}" + (f"; its last words were: {lines[-1]}" if lines else ""))

    def close(self) -> None:
        while self._children:
            with self._children.pop() as child, contextlib.suppress(ProcessLookupError):
                os.killpg(child.pid, signal.SIGKILL)
        shutil.rmtree(self._folder, ignore_errors=True)

    def _start(self, name: str, *arguments: str) -> subprocess.Popen[bytes]:
        with (self._folder / f"{name}.log").open("wb") as log:
            command = ["sh", "-c", _WATCHED, str(self._folder), "gz", "sim", *arguments]
            return subprocess.Popen(
                command, stdin=subprocess.PIPE, stdout=log, stderr=log, env=_environment(), start_new_session=True
            )


def _environment() -> dict[str, str]:
    # Gazebo embeds Python, which the ROS wheels' start-up hook would restart unless told that it has run.
    environment = dict(os.environ, PATH=search_path(), _ROS_WHEELS_BOOTSTRAP_COMPLETE="1")
    if (ogre := Path(sys.prefix) / "lib" / "OGRE-Next").is_dir():  # What activating a conda environment would set.
        environment["OGRE2_RESOURCE_PATH"] = str(ogre)
    return environment
