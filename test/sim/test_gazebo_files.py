from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest

from lyapnav.sim.gazebo import walls
from lyapnav.sim.gazebo.robot import robot_sdf, robot_urdf
from lyapnav.sim.gazebo.world import write_world
from lyapnav.sim.scenario import Actor
from lyapnav.world.geometry import Pose
from lyapnav.world.grid import Grid
from lyapnav.world.robot import load_robot, presets

SPECKLED = Grid(np.random.default_rng(0).choice([0, 0, 0, 100, -1], (20, 30)).astype(np.int8), 0.1, Pose())


def area_vectors(rectangles):
    return np.cross(rectangles[:, 1] - rectangles[:, 0], rectangles[:, 3] - rectangles[:, 0])


def test_walls_stand_on_every_edge_of_free_space_and_face_it():
    sides = walls.sides(SPECKLED)
    areas = np.linalg.norm(area_vectors(sides), axis=1, keepdims=True)
    ahead, near_one_end = 0.01 * area_vectors(sides) / areas, 0.99 * sides[:, 0] + 0.01 * sides[:, 1]
    assert (SPECKLED.values_at((near_one_end + ahead)[:, :2]) == 0).all()
    assert (SPECKLED.values_at((near_one_end - ahead)[:, :2]) != 0).all()
    edges = sum(np.diff(np.pad(SPECKLED.free, 1), axis=axis).sum() for axis in (0, 1))
    assert areas.sum() == pytest.approx(edges * 0.1 * walls.HEIGHT)


def test_tops_face_up_and_cover_what_is_solid():
    assert area_vectors(walls.tops(SPECKLED)).sum(axis=0) == pytest.approx([0, 0, 0.01 * (704 - SPECKLED.free.sum())])


def test_a_straight_wall_is_one_rectangle(room):
    assert len(walls.sides(room.world)) == 4


@pytest.mark.parametrize("name", presets())
def test_the_model_and_the_urdf_follow_the_profile(name):
    robot = load_robot(name)
    sdf, urdf = ElementTree.fromstring(robot_sdf(robot, Pose())), ElementTree.fromstring(robot_urdf(robot))
    assert float(sdf.findtext(".//wheel_separation")) == robot.drive.track
    assert int(sdf.findtext(".//samples")) == robot.lidar.beams
    shell = [part.get("name") for part in sdf.findall("link[@name='base_link']/collision")][:-1]
    assert [bumper.text for bumper in sdf.findall(".//sensor/contact/collision")] == shell
    assert len(shell) == (1 if robot.footprint.is_round else 1 + len(robot.footprint.vertices))
    mount = urdf.find("joint/origin")
    assert sdf.findtext(".//sensor[@name='lidar']/pose") == f"{mount.get('xyz')} {mount.get('rpy')}"
    assert sdf.findtext(".//gz_frame_id") == urdf.find("joint/child").get("link")


def test_actors_that_go_nowhere_are_static_and_any_folder_will_do(room, tmp_path):
    there, and_on = np.array([(3.0, 1.0), (3.0, 1.0)]), np.array([(3.0, 1.0), (4.0, 1.0)])
    actors = (Actor(0.1, 0.2, there), Actor(0.1, 0.2, there[:1]), Actor(0.1, 0.0, and_on), Actor(0.1, 0.2, and_on))
    world = ElementTree.parse(write_world(replace(room, actors=actors), tmp_path / "R&D <$1>"))
    assert [world.findtext(f".//model[@name='actor_{i}']/static") for i in range(4)] == ["true"] * 3 + ["false"]
    assert (tmp_path / "R&D <$1>" / "sides.stl").samefile(world.findtext(".//mesh/uri"))
