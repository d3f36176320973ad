"""`lyapnav world`: write a scenario's Gazebo files. sim.launch.py starts from them."""

import argparse
from pathlib import Path
from typing import Any

from lyapnav.world.errors import InputError
from lyapnav.world.reply import Reply, add_json


def add_parser(commands: Any) -> None:
    parser = commands.add_parser("world", help="write a scenario as a Gazebo world, and its robot's URDF")
    parser.add_argument("scenario", help="a scenario file, or a shipped one's name")
    parser.add_argument("folder", type=Path, help="gets world.sdf, its meshes and robot.urdf")
    parser.add_argument("--robot", metavar="R", help="instead of the scenario's")
    add_json(parser)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> Reply:
    from dataclasses import replace

    from lyapnav.ros.bringup import Options
    from lyapnav.sim.gazebo.robot import robot_urdf
    from lyapnav.sim.gazebo.world import write_world
    from lyapnav.sim.scenario import find_scenario, load_scenario
    from lyapnav.sim.simulator import check_start
    from lyapnav.world.robot import load_robot

    _check_folder(args.folder)
    path = find_scenario(args.scenario)
    scenario = load_scenario(path)
    if args.robot:
        scenario = replace(scenario, robot=load_robot(args.robot))
    check_start(scenario)
    world = write_world(scenario, args.folder)
    urdf = world.with_name("robot.urdf")
    urdf.write_text(robot_urdf(scenario.robot), encoding="utf-8")
    told = Options.of(scenario, path)
    data = {"world": str(world), "urdf": str(urdf), "robot": told.robot, "map": told.map, "start": scenario.start}
    return Reply(data, f"Wrote {world} and {urdf}")


def _check_folder(folder: Path) -> None:
    nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if not nearest.is_dir():
        raise InputError(f"{nearest} is a file, but a world is several; name a folder, which need not exist yet")
