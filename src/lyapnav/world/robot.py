"""Robot profiles: all that a user must write."""

import math
import os
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from lyapnav.world.drive import Drive
from lyapnav.world.errors import InputError
from lyapnav.world.fields import Fields, suggestion
from lyapnav.world.footprint import Footprint, body_distance
from lyapnav.world.geometry import Pose
from lyapnav.world.paths import share


@dataclass(frozen=True)
class Lidar:
    beams: int
    rate: float  # Hz
    field_of_view: float  # rad
    range_min: float  # m; the lidar is blind inside it, whatever its driver declares
    range_max: float  # m
    mount: Pose  # for simulation; a real robot's comes from tf

    @property
    def increment(self) -> float:
        """The angle between beams. A full circle has no second beam where it closes."""
        return self.field_of_view / (self.beams - (self.field_of_view < math.tau))


@dataclass(frozen=True, eq=False)
class Robot:
    name: str
    profile: Path
    footprint: Footprint
    drive: Drive
    lidar: Lidar
    cleaning_width: float  # m, of a round brush centred on the axle

    @property
    def is_preset(self) -> bool:
        return self.profile in _preset_files()

    @property
    def reference(self) -> str:
        """What `--robot` takes to find this robot."""
        return self.name if self.is_preset else str(self.profile)

    @property
    def scan_timeout(self) -> float:
        """Seconds after which scans, and what is made from each of them, are stale."""
        return 3 / self.lidar.rate


def presets() -> dict[str, Path]:
    return {path.stem: path for path in sorted((share() / "config" / "robots").glob("*.yaml"))}


@cache
def _preset_files() -> list[Path]:
    return [path.resolve() for path in presets().values()]


def load_robot(name: str, folder: Path = Path()) -> Robot:
    """Load a preset by its name, or a profile by its path relative to `folder`."""
    path = presets().get(name.lower(), folder / os.path.expanduser(name))
    if not path.is_file():
        hint = "check the path" if path.suffix else suggestion(name, presets())
        raise InputError(f"robot {name!r} is neither a preset nor a profile file; {hint}")
    fields = Fields.read(path)
    fields.require_version(1)
    fields.allow_only("version", "radius", "footprint", "lidar", "cleaning_width", *Drive._fields)
    footprint = _footprint(fields)
    width = fields.number("cleaning_width", 2 * footprint.half_width, low=0.04, high=2 * footprint.turning_radius + 0.1)
    return Robot(path.stem, path.resolve(), footprint, _drive(fields), _lidar(fields.section("lidar")), width)


def _footprint(fields: Fields) -> Footprint:
    if ("radius" in fields) == ("footprint" in fields):
        raise InputError(f"{fields.source}: give either 'radius' for a round robot or 'footprint' for a polygon")
    if "radius" in fields:
        return Footprint(np.zeros((1, 2)), fields.number("radius", low=0.02, high=2))
    corners = np.array(fields.points("footprint", 3))
    footprint = Footprint(corners, 0.0)
    if _crosses_itself(corners):
        raise InputError(f"{fields.source}: the sides of 'footprint' cross; list its corners in order round the body")
    if body_distance(0.0, 0.0, *footprint) >= 0 or footprint.turning_radius > 2:
        raise fields.error("footprint", "a polygon in metres, around the axle's centre (0, 0) and within 2 m of it")
    return footprint


def _crosses_itself(corners: np.ndarray) -> bool:
    sides = (np.roll(corners, -1, axis=0) - corners)[:, None]
    offsets = corners - corners[:, None]
    left = sides[..., 0] * offsets[..., 1] - sides[..., 1] * offsets[..., 0]  # of corner j, from side i
    straddles = left * np.roll(left, -1, axis=1) < -1e-15
    return bool((straddles & straddles.T).any())


def _drive(fields: Fields) -> Drive:
    acceleration = fields.number("acceleration", low=0.05, high=50)
    return Drive(
        max_speed=fields.number("max_speed", low=0.02, high=5),
        max_turn_rate=fields.number("max_turn_rate", low=0.1, high=15),
        acceleration=acceleration,
        braking=fields.number("braking", acceleration, low=0.05, high=50),
        turn_acceleration=fields.number("turn_acceleration", low=0.1, high=100),
        track=fields.number("track", low=0.02, high=3),
        delay=fields.number("delay", 0.1, low=0, high=1),
    )


def _lidar(fields: Fields) -> Lidar:
    fields.allow_only(*Lidar.__dataclass_fields__)
    range_min = fields.number("range_min", 0.15, low=0, high=1)
    return Lidar(
        beams=round(fields.number("beams", 360, low=30, high=20_000)),
        rate=fields.number("rate", 10, low=2, high=100),
        field_of_view=min(fields.number("field_of_view", math.tau, low=1, high=6.3), math.tau),
        range_min=range_min,
        range_max=fields.number("range_max", 12, low=range_min + 0.5, high=300),
        mount=Pose(*fields.numbers("mount", "x, y, yaw")) if "mount" in fields else Pose(),
    )
