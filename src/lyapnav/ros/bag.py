"""Reading a rosbag2, sqlite3 or MCAP, as the stack's own messages. It needs no ROS."""

import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import apsw
from rosbags.highlevel import AnyReader, AnyReaderError
from rosbags.rosbag2 import ReaderError
from rosbags.serde import SerdeError
from rosbags.typesys import Stores, get_typestore

from lyapnav.ros import decode
from lyapnav.ros.tree import Tree
from lyapnav.world.errors import InputError
from lyapnav.world.geometry import Pose

TYPES = {
    "scan": ("sensor_msgs/msg/LaserScan",),
    "odom": ("nav_msgs/msg/Odometry",),
    "cmd_vel": ("geometry_msgs/msg/Twist", "geometry_msgs/msg/TwistStamped"),
}
TF = "tf2_msgs/msg/TFMessage"


class Bag:
    """`chosen` may name the topic for each of TYPES. `mount` stands in for a transform that the bag lacks."""

    def __init__(self, path: Path, chosen: Mapping[str, str | None], mount: Pose) -> None:
        if not path.exists():
            raise InputError(f"{path} does not exist; give a bag's folder, or its .mcap or .db3 file")
        self._path = path.parent if path.name == "metadata.yaml" else path
        self._mount, self._tree, self._base = mount, Tree(), "base_link"
        self.assumes_mount = False
        with self._open() as reader:
            offered = {(each.topic, each.msgtype) for each in reader.connections if each.msgcount}
            self.topics = {role: _choose(role, chosen.get(role), offered) for role in TYPES}
            if static := [each for each in reader.connections if each.msgtype == TF and "static" in each.topic]:
                for connection, _, data in reader.messages(static):  # A recorder may hear them late.
                    self._add_edges(reader.deserialize(data, connection.msgtype))

    def messages(self) -> Iterator[tuple[float, str, Any]]:
        """When it was recorded, its role, and the message."""
        roles = {topic: role for role, topic in self.topics.items()}
        with self._open() as reader:
            wanted = [each for each in reader.connections if each.topic in roles or each.msgtype == TF]
            for connection, nanoseconds, data in reader.messages(wanted):
                message = reader.deserialize(data, connection.msgtype)
                if connection.msgtype == TF:
                    self._add_edges(message)
                else:
                    yield nanoseconds / 1e9, roles[connection.topic], self._decode(roles[connection.topic], message)

    @contextmanager
    def _open(self) -> Iterator[AnyReader]:
        try:
            with AnyReader([self._path], default_typestore=get_typestore(Stores.ROS2_HUMBLE)) as reader:
                yield reader
        except (AnyReaderError, ReaderError, SerdeError, FileNotFoundError, apsw.Error, sqlite3.Error) as error:
            cure = "if its recorder was killed, run `ros2 bag reindex`"
            raise InputError(f"{self._path} cannot be read as a bag ({error}); {cure}") from error

    def _add_edges(self, message: Any) -> None:
        for edge in message.transforms:
            self._tree.add(edge)

    def _decode(self, role: str, message: Any) -> Any:
        if role == "cmd_vel":
            return decode.from_twist(getattr(message, "twist", message))
        if role == "odom":
            self._base = message.child_frame_id or self._base
            return decode.from_odometry(message)
        try:
            mount, self.assumes_mount = self._tree.lookup(self._base, message.header.frame_id), False
        except ValueError:
            mount, self.assumes_mount = decode.unflatten(self._mount), True
        try:
            return decode.from_scan(message, mount)
        except ValueError as error:
            raise InputError(f"{self.topics['scan']} cannot be used: {error}") from error


def _choose(role: str, chosen: str | None, offered: set[tuple[str, str]]) -> str | None:
    """The topic that was asked for, the only one of its type, or the only one with the usual name."""
    fitting = sorted({topic for topic, kind in offered if kind in TYPES[role]})
    if chosen:
        found = [topic for topic in fitting if topic.strip("/") == chosen.strip("/")]
    else:
        found = fitting if len(fitting) == 1 else [topic for topic in fitting if topic.rpartition("/")[2] == role]
    if len(found) == 1:
        return found[0]
    if role == "cmd_vel" and not (chosen or fitting):
        return None
    if fitting:
        raise InputError(f"choose the bag's {role} topic with --{role.replace('_', '-')}; it has {', '.join(fitting)}")
    raise InputError(f"the bag has no {TYPES[role][0]}; record scan, odom, cmd_vel, tf and tf_static")
