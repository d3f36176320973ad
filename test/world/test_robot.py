import math

import pytest
import yaml

from lyapnav.world.errors import InputError
from lyapnav.world.robot import load_robot, presets

PROFILE = {"radius": 0.2, "max_speed": 0.5, "max_turn_rate": 2, "acceleration": 1, "turn_acceleration": 4, "track": 0.3}


@pytest.fixture
def load(tmp_path):
    def load(**changes):
        fields = {key: value for key, value in (PROFILE | changes).items() if value is not None}
        (tmp_path / "mine.yaml").write_text(yaml.safe_dump(fields))
        return load_robot("mine.yaml", tmp_path)

    return load


@pytest.mark.parametrize("name", presets())
def test_each_preset_loads_by_name_and_has_its_lidar_on_board(name):
    robot = load_robot(name.upper())
    assert robot.name == name
    assert math.hypot(*robot.lidar.mount[:2]) < robot.footprint.turning_radius


def test_a_short_profile_brakes_as_it_accelerates_and_has_a_common_lidar(load):
    robot = load()
    assert (robot.name, robot.drive.braking, robot.drive.delay) == ("mine", 1, 0.1)
    assert robot.lidar.increment == pytest.approx(math.radians(1))


def test_a_fan_of_beams_includes_both_its_edges(load):
    assert load(lidar={"beams": 101, "field_of_view": 2}).lidar.increment == pytest.approx(0.02)


def test_a_polygon_turns_within_its_farthest_corner(load):
    footprint = load(radius=None, footprint=[[0.1, 0.3], [-0.4, 0.3], [-0.4, -0.3], [0.1, -0.3]]).footprint
    assert (footprint.turning_radius, footprint.half_width) == pytest.approx((0.5, 0.3))


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"radius": 170}, "'radius' must be a number from 0.02 up to 2"),
        ({"radius": None}, "either 'radius'"),
        ({"footprint": [[1, 0], [-1, 1], [-1, -1]]}, "either 'radius'"),
        ({"radius": None, "footprint": [[1, 1], [1.2, 1], [1, 1.2]]}, "around the axle"),
        ({"radius": None, "footprint": [[0.1, 0.2], [0.1, -0.2], [-0.4, 0.2], [-0.4, -0.2]]}, "in order round"),
        ({"radius": None, "footprint": "[[1, 0], [-1, 1], [-1, -1]]"}, "without quotes"),
        ({"lidar": {"range_min": 0, 15: None}}, "decimal point"),
        ({"track": None}, "'track' is missing"),
        ({"breaking": 1}, "did you mean 'braking'"),
        ({"lidar": {"field_of_view": 270}}, "lidar: 'field_of_view' must be"),
    ],
)
def test_a_faulty_profile_is_refused_with_its_cause(load, changes, words):
    with pytest.raises(InputError, match=words):
        load(**changes)


def test_a_misspelt_preset_gets_a_suggestion():
    with pytest.raises(InputError, match="did you mean 'sweeper'"):
        load_robot("sweper")
    with pytest.raises(InputError, match="did you mean 'turtlebot3_burger' or 'turtlebot3_waffle'"):
        load_robot("turtlebot3")
