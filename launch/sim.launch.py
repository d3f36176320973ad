"""A scenario in Gazebo, with the stack and RViz, isolated from real robots."""

import atexit
import json
import shutil
import subprocess
import tempfile
from pathlib import Path

from ament_index_python import get_package_prefix, get_package_share_path
from launch.actions import LogInfo, SetEnvironmentVariable, UnsetEnvironmentVariable
from launch_ros.parameter_descriptions import ParameterValue

from lyapnav.ros.isolation import Isolation
from lyapnav.ros.launching import describe, has_display, include, is_true, other_node
from lyapnav.world.paths import share


def generate_launch_description():
    return describe(
        build,
        scenario="home_unmapped",
        robot="",
        map="",
        slam="builtin",
        namespace="",
        use_sim_time="true",
        gui=str(has_display()).lower(),
    )


def build(args):
    files = write_files(args)
    saved_map = args.map or (args.slam != "slam_toolbox" and files["map"]) or ""
    start = " ".join(f"{number:f}" for number in files["start"])
    description = ParameterValue(Path(files["urdf"]).read_text(encoding="utf-8"), value_type=str)
    return [
        *isolate(),
        gazebo(files["world"], is_true(args.gui)),
        other_node(args, "ros_gz_bridge", "parameter_bridge", {"config_file": str(share() / "config" / "bridge.yaml")}),
        other_node(args, "robot_state_publisher", "robot_state_publisher", {"robot_description": description}),
        include("robot.launch.py", robot=files["robot"], map=saved_map, start=start),
        *[include("rviz.launch.py")] * is_true(args.gui),
    ]


def write_files(args):
    """Through the `lyapnav` program, whose Python has our libraries."""
    folder = tempfile.mkdtemp(prefix="lyapnav_gazebo_")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    program = Path(get_package_prefix("lyapnav")) / "lib" / "lyapnav" / "lyapnav"
    command = [program, "world", args.scenario, folder, f"--robot={args.robot}", "--json"]
    written = subprocess.run(command, capture_output=True, text=True, check=False)
    if written.returncode:
        raise ValueError(written.stderr.strip())
    return json.loads(written.stdout)


def isolate():
    isolation = Isolation()
    atexit.register(isolation.release)
    return [
        *map(UnsetEnvironmentVariable, isolation.dropped),
        *(SetEnvironmentVariable(name, value) for name, value in isolation.variables.items()),
        LogInfo(msg=isolation.invitation),
    ]


def gazebo(world, gui):
    launch_file = get_package_share_path("ros_gz_sim") / "launch" / "gz_sim.launch.py"
    return include(
        launch_file, gz_args=f"-r {'' if gui else '-s --headless-rendering '}{world}", on_exit_shutdown="true"
    )
