"""A robot profile as an SDF model for Gazebo, and as a URDF for RViz."""

import math
from typing import NamedTuple

import numpy as np

from lyapnav.sim.gazebo.templates import SHELL_BITS, fill, numbers
from lyapnav.sim.simulator import Noise
from lyapnav.world.drive import PERIOD
from lyapnav.world.footprint import Footprint, body_distance
from lyapnav.world.geometry import Pose
from lyapnav.world.robot import Robot

SHELL_BOTTOM, SHELL_HEIGHT, LIDAR_HEIGHT = 0.02, 0.08, 0.12  # m
PANEL = 0.004  # m, the thickness of a polygon's sides
WHEEL_RADIUS = 0.04  # m
DENSITY = 40.0  # kg per square metre of turning circle


class Part(NamedTuple):
    """A shape on the body, in words that SDF and URDF share."""

    xyz: str
    rpy: str
    shape: str
    sizes: dict[str, str]

    def sdf(self, name: str) -> str:
        sizes = "".join(f"<{key}>{value}</{key}>" for key, value in self.sizes.items())
        geometry = f"<{self.shape}>{sizes}</{self.shape}>"
        return fill("shell.sdf", name=name, xyz=self.xyz, rpy=self.rpy, geometry=geometry, bits=SHELL_BITS)

    def urdf(self, material: str) -> str:
        sizes = " ".join(f'{key}="{value}"' for key, value in self.sizes.items())
        return fill("visual.urdf", xyz=self.xyz, rpy=self.rpy, geometry=f"<{self.shape} {sizes}/>", material=material)


def robot_sdf(robot: Robot, start: Pose, seed: int = 0) -> str:
    """A <model> on two driven wheels and a caster. The seed decides how its wheels differ from what odometry takes."""
    lidar, reach = robot.lidar, robot.footprint.turning_radius
    mass = DENSITY * math.pi * reach**2
    shell = {f"shell_{i}": part for i, part in enumerate(_shell(robot.footprint))}
    return fill(
        "robot.sdf",
        **robot.drive._asdict(),
        pose=numbers(start.x, start.y, 0.002, 0, 0, start.yaw),
        mass=mass,
        inertia=mass * reach**2 / 2,
        centre_of_mass=-reach / 5,
        caster=-reach,
        wheel_radius=WHEEL_RADIUS,
        wheels=_wheels(robot.drive.track, mass / 20, np.random.default_rng(seed)),
        shell="\n".join(part.sdf(name) for name, part in shell.items()),
        bumpers="".join(f"<collision>{name}</collision>" for name in shell),
        odometry_rate=round(1 / PERIOD),
        mount=" ".join(_mount(robot)),
        rate=lidar.rate,
        beams=lidar.beams,
        first=-lidar.field_of_view / 2,
        last=-lidar.field_of_view / 2 + lidar.increment * (lidar.beams - 1),
        range_min=max(lidar.range_min, 0.01),  # It is a camera's near plane, which cannot be zero.
        range_max=lidar.range_max,
        range_noise=Noise.range,
    )


def robot_urdf(robot: Robot) -> str:
    """The links base_link and lidar. The wheels are part of the body, so that it needs no joint states."""
    tyre = {"radius": numbers(WHEEL_RADIUS), "length": "0.02"}
    sides = (robot.drive.track / 2, -robot.drive.track / 2)
    wheels = [Part(numbers(0, y, WHEEL_RADIUS), numbers(math.pi / 2, 0, 0), "cylinder", tyre) for y in sides]
    visuals = [part.urdf("shell") for part in _shell(robot.footprint)] + [wheel.urdf("black") for wheel in wheels]
    xyz, rpy = _mount(robot)
    return fill("robot.urdf", visuals="\n".join(visuals), xyz=xyz, rpy=rpy)


def _mount(robot: Robot) -> tuple[str, str]:
    x, y, yaw = robot.lidar.mount
    return numbers(x, y, LIDAR_HEIGHT), numbers(0, 0, yaw)


def _shell(footprint: Footprint) -> list[Part]:
    """The largest disc about the axle, and for a polygon a thin panel along each side, which suits concave ones too."""
    z = SHELL_BOTTOM + SHELL_HEIGHT / 2
    disc = {"radius": numbers(-body_distance(0.0, 0.0, *footprint)), "length": numbers(SHELL_HEIGHT)}
    parts = [Part(numbers(0, 0, z), numbers(0, 0, 0), "cylinder", disc)]
    for a, b in zip(footprint.vertices, np.roll(footprint.vertices, -1, axis=0), strict=True):
        if length := math.dist(a, b):
            size = {"size": numbers(length, PANEL, SHELL_HEIGHT)}
            parts.append(Part(numbers(*(a + b) / 2, z), numbers(0, 0, math.atan2(*(b - a)[::-1])), "box", size))
    return parts


def _wheels(track: float, mass: float, rng: np.random.Generator) -> str:
    """Wheels a little off their nominal size and place, so that odometry drifts as much as in the 2D simulator."""
    stretch, spread, veer = rng.normal(0, [Noise.odometry_scale, Noise.odometry_scale, Noise.odometry_veer])
    wheels = []
    for side, sign in (("left", 1), ("right", -1)):
        radius = WHEEL_RADIUS * (1 + stretch + sign * veer * track / 2)
        y = sign * track * (1 + spread) / 2
        wheels.append(fill("wheel.sdf", side=side, y=y, radius=radius, mass=mass, inertia=mass * radius**2 / 2))
    return "\n".join(wheels)
