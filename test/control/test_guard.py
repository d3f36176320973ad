"""The guard against a slow sweep of the footprint that shares no code with it or with the drive model."""

import math

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from lyapnav.control import guard
from lyapnav.control.gate import pace
from lyapnav.world.drive import CommandLog, saturate
from lyapnav.world.robot import load_robot, presets

ROBOTS = [load_robot(name) for name in presets()]
DT = 0.002
share = st.floats(0, 1)
signed = st.floats(-1, 1)


def towards(value, target, step):
    return min(max(target, value - step), value + step)


def roll(drive, velocity, command, delay=1.0, braking=1.0, turning=1.0, slip=(0.0, 0.0)):
    """Poses, as complex positions and headings, through the delay, the command's hold and a full stop."""
    (v, w), time, position, yaw, poses = velocity, 0.0, 0j, 0.0, []
    while time < drive.delay + guard.HOLD or v or w:
        since = time - delay * drive.delay
        wanted = velocity if since < 0 else command if since < guard.HOLD else (0.0, 0.0)
        v = towards(v, wanted[0], DT * (braking * drive.braking if (wanted[0] - v) * v < 0 else drive.acceleration))
        w = towards(w, wanted[1], DT * turning * drive.turn_acceleration)
        yaw += w * DT * (1 + slip[1])
        position += v * DT * (1 + slip[0]) * complex(math.cos(yaw), math.sin(yaw))
        poses.append((position, yaw))
        time += DT
    return np.array(poses).T


def gaps(robot, poses, points):
    """Each point's least distance from the moving body. Every preset is a disc or a box."""
    local = (points[:, None] - poses[0]) * np.exp(-1j * poses[1].real)
    low, high = robot.footprint.vertices.min(axis=0), robot.footprint.vertices.max(axis=0)
    nearest = np.clip(local.real, low[0], high[0]) + 1j * np.clip(local.imag, low[1], high[1])
    return np.abs(local - nearest).min(axis=1, initial=math.inf) - robot.footprint.radius


def ask(robot, velocity, command, points, unseen=False):
    sent = CommandLog()
    sent.add(-1.0, *velocity)
    moment = guard.Moment((0.0, 0.0, 0.0, *velocity), 0.0, 0.0, sent.rows, guard.HOLD)
    rows = np.column_stack([points.real, points.imag, np.zeros(len(points))])
    sets = (rows[:0], rows[:, :2].copy()) if unseen else (rows, np.empty((0, 2)))
    return guard.nearest_safe(moment, *command, *sets, robot.drive, *robot.footprint)


@st.composite
def situations(draw):
    """A moving robot, a command that it can reach in a period, and points scattered around where that leads."""
    robot, rng = draw(st.sampled_from(ROBOTS)), np.random.default_rng(draw(st.integers(0, 2**32)))
    drive = robot.drive
    v, w = saturate(draw(signed) * drive.max_speed, draw(signed) * drive.max_turn_rate, drive)
    dv, dw = rng.uniform(-0.05, 0.05, 2) * (drive.acceleration, drive.turn_acceleration)
    command = saturate(v + dv, w + dw, drive)
    reach = 1.3 * robot.footprint.turning_radius + 0.1
    points = rng.choice(roll(drive, (v, w), command)[0], 400) + [1, 1j] @ rng.uniform(-reach, reach, (2, 400))
    return robot, (v, w), command, points


bases = st.tuples(share, st.floats(1, 10), st.floats(1, 10), st.tuples(*[st.floats(-guard.SLIP, guard.SLIP)] * 2))


@settings(max_examples=150)
@given(situations(), bases, st.booleans())
def test_no_allowed_base_touches_a_point_that_braking_at_once_would_clear(situation, base, unseen):
    robot, velocity, command, points = situation
    braking = gaps(robot, roll(robot.drive, velocity, (0.0, 0.0), *base), points)
    points, braking = points[braking > 0], braking[braking > 0]
    sent = ask(robot, velocity, command, points, unseen)
    assert (gaps(robot, roll(robot.drive, velocity, sent, *base), points) > np.minimum(braking, 0.01) - 0.003).all()


@settings(max_examples=100)
@given(situations())
def test_the_margin_is_kept_wherever_braking_would_keep_it_with_room_for_slip(situation):
    robot, velocity, command, points = situation
    poses = roll(robot.drive, velocity, (0.0, 0.0))
    points = points[gaps(robot, poses, points) > guard.MARGIN + guard.SLIP * travel(robot, poses)]
    sent = ask(robot, velocity, command, points)
    assert (gaps(robot, roll(robot.drive, velocity, sent), points) > guard.MARGIN - 0.004).all()


def travel(robot, poses):
    return (
        np.abs(np.diff(poses[0])).sum() + np.abs(np.diff(poses[1])).sum() * np.hypot(*robot.footprint.vertices.T).max()
    )


@given(situations())
def test_a_command_that_is_clear_on_every_base_is_left_alone(situation):
    robot, velocity, command, points = situation
    for delay in (0.0, 1.0):
        for braking, turning in ((1, 1), (1e3, 1), (1, 1e3)):
            poses = roll(robot.drive, velocity, command, delay, braking, turning)
            points = points[gaps(robot, poses, points) > guard.MARGIN + guard.SLIP * travel(robot, poses) + 0.02]
    assert ask(robot, velocity, command, points) == command


@given(situations())
def test_the_answer_is_never_faster_than_asked_and_a_stop_is_never_refused(situation):
    robot, velocity, command, points = situation
    v, w = ask(robot, velocity, command, points[:20])
    assert min(command[0], 0) - 1e-9 <= v <= max(command[0], 0) + 1e-9 and abs(w) <= robot.drive.max_turn_rate
    assert ask(robot, velocity, (0.0, 0.0), points) == (0.0, 0.0)


@given(st.sampled_from(ROBOTS), st.floats(0.001, 0.017), st.sampled_from([-1, 1]))
def test_a_robot_inside_its_margin_may_leave_a_wall_but_not_approach_it(robot, gap, side):
    edge = (side * robot.footprint.vertices[:, 0]).max() + robot.footprint.radius
    wall = side * (edge + gap) + 1j * np.arange(-40, 41) * 0.0125
    assert ask(robot, (0.0, 0.0), (-side * 0.04, 0.0), wall) == (-side * 0.04, 0.0)
    assert ask(robot, (0.0, 0.0), (side * 0.04, 0.0), wall)[0] == 0


@given(st.sampled_from(ROBOTS), st.floats(0.01, 1))
def test_a_late_robot_stops_in_the_distance_that_a_punctual_one_needs(robot, lag):
    def distance(speed, late):
        return speed * (robot.drive.delay + 0.05 + late) + speed**2 / (2 * robot.drive.braking)

    top = robot.drive.max_speed
    assert math.isclose(distance(top * pace(robot.drive, lag), lag), distance(top, 0.0))
