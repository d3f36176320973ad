"""Gazebo as a plant, through its Python bindings."""

import importlib.util
import shutil

from lyapnav.ros.gazebo.server import search_path
from lyapnav.world.errors import InputError


def require_gazebo() -> None:
    found = importlib.util.find_spec("gz") and all(importlib.util.find_spec(f"gz.{name}") for name in _BINDINGS)
    if not found or not shutil.which("gz", path=search_path()):
        raise InputError(
            "this needs Gazebo Ionic and its Python bindings, which are missing; "
            "run `make gazebo` and use .gazebo/bin/lyapnav, or use `ros2 launch lyapnav sim.launch.py`"
        )


_BINDINGS = ("transport14", "msgs11")
