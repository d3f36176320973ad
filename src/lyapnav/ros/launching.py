"""What the launch files share. `ros2 launch` may run a Python that lacks our libraries, so this imports none."""

import os
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

from launch.actions import DeclareLaunchArgument, IncludeLaunchDescription, OpaqueFunction
from launch.launch_description import LaunchDescription
from launch.launch_description_sources import PythonLaunchDescriptionSource
from launch_ros.actions import Node

from lyapnav.world.paths import share

ARGUMENTS: dict[str, dict[str, Any]] = {
    "namespace": {"description": "of the robot's topics"},
    "use_sim_time": {"description": "take time from /clock", "choices": ["true", "false", "True", "False"]},
    "robot": {"description": "a preset's name or a profile's path"},
    "map": {"description": "a saved map's YAML file; without one the robot maps as it goes"},
    "start": {"description": "'X Y YAW' of the robot on the map; without it, send an initial pose"},
    "slam": {"description": "what localises", "choices": ["builtin", "slam_toolbox", "amcl", "none"]},
    "max_speed": {"description": "m/s, below the profile's"},
    "charger": {"description": "'X Y YAW' in front of the charger, facing it"},
    "keepout": {"description": "a keep-out mask's YAML file, in Nav2's format"},
    "speed_mask": {"description": "a speed mask's YAML file, in Nav2's format"},
    "base_frame": {"description": "the robot's frame, for slam_toolbox and AMCL; lyapnav reads it from odom"},
    "scenario": {"description": "a scenario file, or a shipped one's name"},
    "gui": {"description": "open Gazebo's window and RViz", "choices": ["true", "false", "True", "False"]},
}


def describe(build: Callable[[SimpleNamespace], list[Any]], **defaults: str | None) -> LaunchDescription:
    """Declares the arguments named in `defaults`, of which None makes one required, and hands `build` their values."""

    def resolve(context: Any) -> list[Any]:
        return build(SimpleNamespace(**{name: context.launch_configurations[name] for name in defaults}))

    declared = [DeclareLaunchArgument(name, default_value=value, **ARGUMENTS[name]) for name, value in defaults.items()]
    return LaunchDescription([*declared, OpaqueFunction(function=resolve)])


def is_true(value: str) -> bool:
    return value.lower() == "true"


def has_display() -> bool:
    return bool(os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY"))


def include(path: object, **arguments: str) -> IncludeLaunchDescription:
    """`path` may be the name of one of our launch files."""
    path = share() / "launch" / path if isinstance(path, str) else path
    return IncludeLaunchDescription(PythonLaunchDescriptionSource(str(path)), launch_arguments=arguments.items())


def other_node(args: SimpleNamespace, package: str, executable: str, parameters: Any = None, **options: Any) -> Node:
    """Another package's node, kept wholly inside our namespace."""
    return Node(
        package=package,
        executable=executable,
        namespace=args.namespace,
        parameters=[{"use_sim_time": is_true(args.use_sim_time), **(parameters or {})}],
        remappings=[(f"/{topic}", topic) for topic in ("tf", "tf_static", "map", "map_metadata", "scan")],
        output="screen",
        **options,
    )
