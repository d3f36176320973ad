import math
from dataclasses import replace

import numpy as np
import pytest

from lyapnav.sim.scenario import Actor, Obstacle
from lyapnav.sim.simulator import Noise, Simulator
from lyapnav.world.geometry import Pose
from lyapnav.world.grid import Grid
from lyapnav.world.messages import Velocity
from lyapnav.world.robot import load_robot


def drive(simulator, v, w, seconds):
    """What was sensed at each step."""
    simulator.command(Velocity(v, w))
    sensed = []
    for _ in range(round(seconds * 20)):
        sensed.append(simulator.sense())
        simulator.step()
    return sensed


def test_a_command_takes_hold_after_the_delay_and_within_the_limits(room):
    speeds = [sensed["odom"].v for sensed in drive(Simulator(room), 9.0, 0.0, 1)]
    assert speeds == pytest.approx(np.clip(0.9 * (np.arange(20) * 0.05 - 0.1), 0, 0.46))


def test_scans_come_at_the_lidars_rate_with_a_centimetre_of_noise(room):
    scans = [sensed["scan"] for sensed in drive(Simulator(room), 0.0, 0.0, 20) if "scan" in sensed]
    ranges = np.array([scan.ranges for scan in scans])
    assert len(scans) == 200
    assert ranges.mean(axis=0)[[0, 90, 180]] == pytest.approx([1, 2, 5], abs=0.003)
    assert ranges.std(axis=0).mean() == pytest.approx(0.01, rel=0.05)


def test_turning_the_whole_world_changes_no_range(room):
    turn, room = Pose(3.0, -7.0, 0.7), replace(room, obstacles=(Obstacle(2.0, 2.5, 0.2),))
    world = Grid(room.world.cells, room.world.resolution, turn.compose(room.world.origin))
    cat = Obstacle(*turn.compose(Pose(2.0, 2.5))[:2], 0.2)
    turned = replace(room, world=world, start=turn.compose(room.start), obstacles=(cat,))
    assert Simulator(turned).scan().ranges == pytest.approx(Simulator(room).scan().ranges)


def test_the_lidar_is_blind_up_close(room):
    simulator = Simulator(replace(room, robot=load_robot("turtlebot3_burger"), start=Pose(0.15, 2.0, 0.0)))
    assert not simulator.contact and simulator.scan().ranges[0] == -math.inf


def test_odometry_drifts_and_simulated_localisation_takes_the_drift_out(room):
    simulator = Simulator(room, seed=1, noise=Noise(odometry_scale=0.05))
    drive(simulator, 0.4, 0.0, 10)
    sensed = simulator.sense()
    assert room.start.compose(sensed["odom"].pose).distance(simulator.pose) > 0.05
    assert sensed["correction"].pose.compose(sensed["odom"].pose).distance(simulator.pose) < 0.02
    assert "correction" not in Simulator(replace(room, localisation="slam")).sense()


def test_a_seed_fixes_the_noise(room):
    first, again, other = (drive(Simulator(room, seed), 0.3, 0.5, 1)[-1]["odom"] for seed in (1, 1, 2))
    assert first == again != other


def test_a_graze_between_two_steps_is_contact(room):
    fast = replace(room.robot, drive=load_robot("jackal").drive)
    for overlap in (-0.001, 0.001):
        simulator = Simulator(replace(room, robot=fast, obstacles=(Obstacle(3.05, 2.18 - overlap, 0.01),)))
        drive(simulator, 2.0, 0.0, 2)
        assert simulator.contact == (overlap > 0)


def test_an_actor_that_walks_into_a_standing_robot_is_contact(room):
    simulator = Simulator(replace(room, actors=(Actor(0.13, 0.5, np.array([(2.0, 2.0), (0.5, 2.0)])),)))
    drive(simulator, 0.0, 0.0, 1.35)
    assert not simulator.contact
    drive(simulator, 0.0, 0.0, 0.1)
    assert simulator.contact
