"""Checks of what the stack hears: the clock, scans, odometry, transforms and the map."""

import math
from collections.abc import Iterator

import numpy as np
from rclpy.qos import DurabilityPolicy

from lyapnav.ros import decode
from lyapnav.ros.doctor.finding import ERROR, OK, WARNING, Finding, remap, sentence
from lyapnav.ros.doctor.survey import Survey
from lyapnav.world import odometry
from lyapnav.world.robot import Robot

KINDS = {"scan": "sensor_msgs/msg/LaserScan", "odom": "nav_msgs/msg/Odometry"}
SYNCHRONISE = "Synchronise the robot's and this computer's clocks, with chrony for instance."


def check_senses(survey: Survey, robot: Robot | None) -> Iterator[Finding]:
    yield from _clock(survey)
    yield from _sensor(survey, "odom", 10.0, odometry.TIMEOUT)
    yield from _sensor(survey, "scan", *((0.8 * robot.lidar.rate, robot.scan_timeout) if robot else (2.0, 0.6)))
    for check in (_ranges, _transforms, _map):
        yield from check(survey)


def _clock(survey: Survey) -> Iterator[Finding]:
    if not survey.now:
        yield Finding(ERROR, "clock", "Nothing comes on /clock.", "Start the simulator, or leave out --use-sim-time.")


def _sensor(survey: Survey, name: str, least_rate: float, timeout: float) -> Iterator[Finding]:
    topic, heard = survey.resolve(name), survey.heard[name]
    stamps = np.array([decode.seconds(each.message.header.stamp) for each in heard])
    if len(heard) < 2:
        yield _silence(survey, name)
        return
    if len(publishers := survey.publishers(name)) > 1:
        names = ", ".join(publisher.node_name for publisher in publishers)
        yield Finding(WARNING, name, f"{topic} has several publishers: {names}.", "Remap all but one.")
    if not (gaps := np.diff(stamps)[np.diff(stamps) > 0]).size:
        yield Finding(ERROR, name, f"{topic} repeats one stamp.", "Restart its driver.")
        return
    rate = 1 / float(np.median(gaps))
    reliability = "".join({publisher.qos_profile.reliability.name.lower() for publisher in publishers[:1]})
    text = f"{topic} comes at {rate:.1f} Hz, {reliability.replace('_', '-') or 'from a publisher that has left'}"
    if rate < least_rate:
        cure = "Raise its rate" + (", or set `rate` under `lidar` in the robot's profile." if name == "scan" else ".")
        yield Finding(ERROR if 2 / rate > timeout else WARNING, name, f"{text}; {least_rate:.1f} Hz is needed.", cure)
    elif (longest := max(gaps.max(), survey.now - heard[-1].time)) >= timeout and heard[-1].time:
        cure = "Check the link, or run the stack on the robot itself."
        yield Finding(WARNING, name, f"{text}, with a gap of {longest:.2f} s that would stop the robot.", cure)
    else:
        yield Finding(OK, name, f"{text}.")
    if timed := [stamp - each.time for stamp, each in zip(stamps, heard, strict=True) if each.time]:
        yield _offset(survey, topic, float(np.median(timed)), timeout)


def _silence(survey: Survey, name: str) -> Finding:
    topic, kinds = survey.resolve(name), {publisher.topic_type for publisher in survey.publishers(name)}
    if KINDS[name] in kinds:
        cure = "Check its driver and the firewall" + "; a TurtleBot 4's lidar is off on its dock" * (name == "scan")
        return Finding(ERROR, name, f"{topic} has a publisher, but nothing arrives.", f"{cure}.")
    text = f"{topic} carries {', '.join(kinds)}, not {KINDS[name]}." if kinds else f"Nothing publishes {topic}."
    return Finding(ERROR, name, text, remap(name, survey.others(name, KINDS[name])) or "Start its driver.")


def _offset(survey: Survey, topic: str, offset: float, timeout: float) -> Finding:
    text = f"The stamps on {topic} are {offset:+.2f} s from this computer's clock."
    if -timeout < offset <= odometry.CLOCK_SLACK:
        return Finding(OK, "clock", text)
    if survey.node.get_parameter("use_sim_time").value:
        return Finding(ERROR, "clock", text, "Set use_sim_time on its publisher too, or leave out --use-sim-time.")
    is_simulated = survey.node.count_publishers("/clock") > 0
    return Finding(
        ERROR, "clock", text, "Something publishes /clock: add --use-sim-time." if is_simulated else SYNCHRONISE
    )


def _ranges(survey: Survey) -> Iterator[Finding]:
    if (message := survey.last("scan")) is None:
        return
    ranges = np.array(message.ranges)
    if not ((ranges > 0) & (ranges >= message.range_min) & (ranges <= message.range_max)).any():
        yield Finding(ERROR, "scan", f"None of its {len(ranges)} ranges is valid.", "Check that the lidar spins.")
    if survey.last("odom") is None:
        return
    try:
        mount = survey.frames.tree.lookup(survey.frames.base, message.header.frame_id)
        x, y, yaw = decode.from_scan(message, mount).mount
    except ValueError as error:
        cause, _, cure = str(error).partition("; ")
        yield Finding(ERROR, "tf", f"Scans are unusable: {cause}.", sentence(cure))
    else:
        flipped = ", upside down" * bool(mount[2, 2] < 0)
        yield Finding(OK, "tf", f"The lidar is at ({x:.3f}, {y:.3f}), turned {math.degrees(yaw):.0f} degrees{flipped}.")


def _transforms(survey: Survey) -> Iterator[Finding]:
    if (message := survey.last("odom")) is None:
        return
    frames, reading = survey.frames, decode.from_odometry(message)
    if not sum(map(abs, (*reading.pose, reading.v, reading.w))) < odometry.FARTHEST:
        yield Finding(ERROR, "odom", "It holds values that no robot could have.", "Restart the base.")
    try:
        frames.tree.lookup(frames.odom, frames.base)
    except ValueError:
        cure = "Turn on the transform in the base's driver; RViz and other localisers need it."
        yield Finding(WARNING, "tf", f"Nothing publishes {frames.odom} -> {frames.base}.", cure)
    if survey.corrected or frames.odom in frames.static:
        yield Finding(OK, "tf", f"The robot is localised: {frames.map} -> {frames.odom} is published.")
    else:
        cure = "Run `lyapnav up`; with --map, also give an initial pose, in RViz or with --start."
        yield Finding(WARNING, "tf", f"Nothing publishes {frames.map} -> {frames.odom}, so goals are refused.", cure)


def _map(survey: Survey) -> Iterator[Finding]:
    publishers, message = survey.publishers("map"), survey.last("map")
    if not publishers:
        yield Finding(WARNING, "map", "There is no map yet.", "`lyapnav up` draws one, or loads one with --map.")
    elif all(each.qos_profile.durability != DurabilityPolicy.TRANSIENT_LOCAL for each in publishers):
        yield Finding(
            ERROR, "map", "It is published volatile, so the stack cannot hear it.", "Make it transient-local."
        )
    elif message is None:
        yield Finding(
            WARNING, "map", "It has a publisher, but no map has come.", "Activate the node that publishes it."
        )
    else:
        try:
            grid = decode.from_grid(message)
        except ValueError as error:
            yield Finding(ERROR, "map", f"It is unusable: {error}.", "Publish a whole grid.")
            return
        floor = grid.free.sum() * grid.resolution**2
        text = f"It has {floor:.1f} square metres of free floor, in cells of {grid.resolution:g} m."
        yield Finding(OK, "map", text) if floor else Finding(ERROR, "map", text, "Check `negate` and the thresholds.")
