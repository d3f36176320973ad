"""`lyapnav map save NAME`: keep the map of a running stack."""

import argparse
from pathlib import Path
from typing import Any

from lyapnav.cli.options import add_request
from lyapnav.world.errors import InputError
from lyapnav.world.reply import Reply, add_json


def add_parser(commands: Any) -> None:
    verbs = commands.add_parser("map", help="save the robot's map").add_subparsers(metavar="VERB", required=True)
    parser = verbs.add_parser("save", help="write NAME.yaml and NAME.pgm, in Nav2's format")
    parser.add_argument("name", metavar="NAME")
    parser.add_argument("--force", action="store_true", help="replace a map of that name")
    add_request(parser, "the map")
    add_json(parser)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> Reply:
    from lyapnav.ros.bringup import full_namespace, require_ros
    from lyapnav.world.mapfile import save_map

    path = _destination(args.name, args.force)
    require_ros()
    from lyapnav.ros.mapsaver import latest_map

    grid = latest_map(full_namespace(args.namespace), args.timeout)
    if grid is None or not grid.free.any():
        error = "There is no map to save; is `lyapnav up` running and hearing scans, on this domain and namespace?"
        return Reply({"error": error}, error, ok=False)
    save_map(grid, path)
    height, width = grid.cells.shape
    return Reply({"map": str(path), "width": width, "height": height}, f"Saved {width} x {height} cells as {path}")


def _destination(name: str, force: bool) -> Path:
    if name.endswith("/") or Path(name).name in ("", ".."):
        raise InputError(f"{name!r} is a folder; give the map a name, such as maps/home")
    path = Path(name.removesuffix(".yaml") + ".yaml").expanduser()
    for file in (path, path.with_suffix(".pgm")):
        if file.exists() and not force:
            raise InputError(f"{file} exists; choose another name, or add --force to replace it")
    return path
