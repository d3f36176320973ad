"""`lyapnav bench slam`: map a recorded laser log, and score the poses against its published relations."""

import argparse
import gzip
import math
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from lyapnav.mapping.mapper import Mapper
from lyapnav.mapping.slam import Slam
from lyapnav.sim.lockstep import InlineExecutor
from lyapnav.world.errors import InputError
from lyapnav.world.geometry import Pose
from lyapnav.world.grid import Grid
from lyapnav.world.mapfile import save_map
from lyapnav.world.messages import Odometry, Scan
from lyapnav.world.reply import Reply, add_json
from lyapnav.world.robot import Lidar, Robot, load_robot
from lyapnav.world.settings import Settings

TARGET = (0.05, 1.0)  # m, degrees
LIDAR = Lidar(beams=180, rate=5.0, field_of_view=math.pi, range_min=0.05, range_max=50.0, mount=Pose())


def add_parser(commands: Any) -> None:
    parser = commands.add_parser("slam", help="map the Intel Research Lab log and score it on its relations")
    parser.add_argument("data", type=Path, help="a folder that holds a CARMEN log (*.clf.gz) and its *.relations")
    parser.add_argument("--save", type=Path, metavar="MAP.yaml", help="write the map there, if no such file exists")
    add_json(parser)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> Reply:
    if args.save and (args.save.exists() or args.save.with_suffix(".pgm").exists()):
        raise InputError(f"{args.save}: that map exists; choose another name")
    log, relations = list(read_log(_find(args.data, "*.clf.gz"))), _read_relations(_find(args.data, "*.relations"))
    stamps = np.array([scan.stamp for _, scan in log])
    poses, grid, seconds = map_log(log)
    metres, degrees = errors = relation_errors(stamps, poses, relations).T
    if args.save:
        save_map(grid, args.save)
    data = {"relations": len(metres), "metres": metres.mean(), "degrees": degrees.mean()}
    data |= {"worst_metres": metres.max(), "worst_degrees": degrees.max(), "scans": len(log), "seconds": seconds}
    text = (
        "Mean error on {relations} relations: {metres:.3f} m and {degrees:.2f} degrees "
        "(worst {worst_metres:.3f} m, {worst_degrees:.2f} degrees); {scans} scans in {seconds:.1f} s."
    )
    return Reply(data, text.format(**data), ok=bool((errors.mean(axis=1) <= TARGET).all()))


def read_log(path: Path) -> Iterator[tuple[Odometry, Scan]]:
    """The FLASER lines: a count, that many ranges over half a turn, two poses and a stamp."""
    try:
        with gzip.open(path, "rt") as file:
            for words in (line.split() for line in file if line.startswith("FLASER")):
                count = int(words[1])
                ranges, (x, y, yaw, stamp) = (
                    np.array(words[2 : 2 + count], float),
                    map(float, words[count + 5 : count + 9]),
                )
                scan = Scan(stamp, ranges, -math.pi / 2, math.pi / (count - count % 2), 0.0, LIDAR.range_max, Pose())
                yield Odometry(stamp, Pose(x, y, yaw), 0.0, 0.0), scan
    except (ValueError, IndexError, EOFError, ZeroDivisionError, gzip.BadGzipFile) as error:
        raise InputError(f"{path}: not a gzipped CARMEN log ({error})") from error


def log_robot() -> Robot:
    """The log names no robot. This one is about its size, and at least as fast."""
    return replace(load_robot("jackal"), lidar=LIDAR)


def map_log(log: list[tuple[Odometry, Scan]]) -> tuple[list[Pose], Grid, float]:
    """Each scan's pose after the last loop closure, the last map, and the seconds taken."""
    slam = Slam(Settings(log_robot()), InlineExecutor())
    mapper, anchored, grid, start = slam.estimator, [], None, time.process_time()
    assert isinstance(mapper, Mapper)
    for odometry, scan in log:
        slam.on_odom(odometry, odometry.stamp)
        outbox = slam.on_scan(scan, scan.stamp)
        if "correction" not in outbox:
            raise InputError(f"the log's scan at {scan.stamp} has no usable pose")
        pose, grid = outbox["correction"].pose.compose(odometry.pose), outbox.get("map", grid)
        anchored.append((mapper.anchor, mapper.graph.pose(mapper.anchor).inverse().compose(pose)))
    if grid is None:
        raise InputError("the log has no FLASER lines")
    return [mapper.graph.pose(node).compose(pose) for node, pose in anchored], grid, time.process_time() - start


def relation_errors(stamps: np.ndarray, poses: list[Pose], relations: np.ndarray) -> np.ndarray:
    """Rows of (metres, degrees), for each relation that joins two scans to within a millisecond."""
    errors = []
    for *times, x, y, _, _, _, yaw in relations.tolist():
        first, second = ends = [np.abs(stamps - stamp).argmin() for stamp in times]
        if np.abs(stamps[ends] - times).max() <= 1e-3:
            error = Pose(x, y, yaw).inverse().compose(poses[first].inverse().compose(poses[second]))
            errors.append((error.distance(Pose()), abs(math.degrees(error.yaw))))
    if not errors:
        raise InputError("no relation joins two scans of the log; are both from the same recording?")
    return np.array(errors)


def _read_relations(path: Path) -> np.ndarray:
    try:
        return np.loadtxt(path, ndmin=2, usecols=range(8))
    except ValueError as error:
        raise InputError(f"{path}: each line must be `t1 t2 x y z roll pitch yaw` ({error})") from error


def _find(folder: Path, pattern: str) -> Path:
    for path in (*sorted(folder.glob(pattern)), *sorted((folder / "laser").glob(pattern))):
        return path
    raise InputError(f"{folder}: no {pattern} there or in its laser folder")
