import math
from concurrent.futures import Executor, Future
from dataclasses import replace

import numpy as np
import pytest
from scipy import ndimage

from lyapnav.mapping import canvas
from lyapnav.mapping.graph import Edge, optimise
from lyapnav.sim.scenario import Actor
from lyapnav.sim.simulator import Noise
from lyapnav.world.geometry import Pose
from lyapnav.world.grid import FREE, OCCUPIED


def cell_of(grid, x, y):
    return tuple(np.floor(grid.to_cells(np.array([[x, y]]))[0, ::-1]).astype(int))


def occupied_points(grid):
    return grid.to_map(np.argwhere(grid.cells == OCCUPIED)[:, ::-1] + 0.5)


class LateExecutor(Executor):
    """Finishes its jobs only when told to, as a busy thread would."""

    def __init__(self):
        self.jobs = []

    def submit(self, function, /, *args):
        self.jobs.append((Future(), function, args))
        return self.jobs[-1][0]

    def finish(self):
        while self.jobs:
            future, function, args = self.jobs.pop()
            future.set_result(function(*args))


def test_the_first_scan_gives_a_map_and_then_one_a_second(rig, flat):
    run = rig(flat, None, (2, 2, 1))
    run.step()
    assert run.maps[0].values_at(np.array([[2.0, 2.0], [3.0, 3.0], [2.0, 0.085]])).tolist() == [FREE, FREE, OCCUPIED]
    assert len(run.drive((4, 3)).maps) == math.ceil(run.simulator.time - 0.05)


def test_an_unchanged_map_is_not_published_again(rig, flat):
    assert len(rig(flat, None, (2, 2, 1), noise=Noise(range=0.0)).wait(5).maps) <= 2


@pytest.mark.parametrize("frame", [Pose(), Pose(0.012, 0.012, 0), Pose(-3, 1, math.pi / 4), Pose(1, -7, 2.0)])
def test_a_narrow_door_stays_open_and_the_walls_are_closed(rig, floor, sweeper, frame):
    rooms = floor(6, 3, (3, 0, 3.06, 1.28), (3, 1.72, 3.06, 3), origin=frame, resolution=0.02)
    here, there = (frame.compose(Pose(x, 1.5)) for x in (1.0, 4.5))
    run = rig(rooms, None, here).drive(there[:2]).wait(1)
    for grid in run.maps:
        room = ndimage.distance_transform_edt(grid.cells != OCCUPIED) * grid.resolution - grid.resolution / 2
        regions, _ = ndimage.label(room > sweeper.footprint.radius + 0.01)
        assert regions[cell_of(grid, *here[:2])] == regions[cell_of(grid, *frame.compose(Pose(3.5, 1.5))[:2])]
    regions, _ = ndimage.label(grid.cells != OCCUPIED, np.ones((3, 3)))
    assert regions[cell_of(grid, *here[:2])] != regions[0, 0]


def test_walkers_leave_no_trail_even_when_the_map_is_redrawn(rig, flat):
    person = Actor(0.25, 0.8, np.array([[2.0, 3.5], [4.5, 4.0], [4.5, 50.0]]))
    run = rig(flat, None, (1.5, 2, 0), actors=(person,)).drive((4, 2)).wait(2)
    mapper = run.slam.estimator
    for grid in (run.maps[-1], canvas.drawn(mapper.keyframes, mapper.graph.poses, 0.025).grid()):
        x, y = occupied_points(grid).T
        assert not np.any((x > 1.6) & (x < 4.9) & (y > 1) & (y < 5.8))


@pytest.mark.parametrize("late", [False, True])
def test_closing_a_loop_removes_the_drift_from_pose_and_map(rig, floor, late):
    ring = floor(24, 10, (2, 2, 22, 8), (0, 0, 0.6, 0.5), (2.5, 0, 3, 0.4))
    executor = LateExecutor() if late else None
    run = rig(ring, None, (1.2, 1.1, 0), "turtlebot3_waffle", executor=executor).drive((23, 1), (23, 9))

    def slip(topic, message):
        """The wheels count 4% too much in the bare corridor, where no scan can tell."""
        extra = 0.04 * (21 - np.clip(run.simulator.pose.x if run.simulator.pose.y > 8 else 0, 3, 21))
        return replace(message, pose=Pose(-extra).compose(message.pose)) if topic == "odom" else message

    run.tamper = slip
    for corner in [*((x, 9) for x in range(21, 0, -2)), (1, 7), (1, 5), (1, 3), (1, 1.2), (3, 1), (5, 1)]:
        run.drive(corner)
        if late:
            executor.finish()
    assert max(run.errors) > 0.4
    assert run.wait(2).errors[-1] < 0.05
    x, y = occupied_points(run.maps[-1]).T
    assert not np.any((x > 0.3) & (x < 1.8) & (y > 0.7) & (y < 4))


def test_a_patrol_adds_no_keyframes_once_the_place_is_known(rig, flat):
    lap = (4, 3), (7, 3), (7, 1.5), (6, 3), (3, 3), (1.5, 2)
    run = rig(flat, None, (1.5, 2, 0)).drive(*lap, *lap)
    known = len(run.slam.estimator.keyframes)
    assert len(run.drive(*lap, *lap).slam.estimator.keyframes) == known


def test_a_large_map_gets_coarser_cells(rig, flat, monkeypatch):
    monkeypatch.setattr(canvas, "MAX_CELLS", 60_000)
    grid = rig(flat, None, (2, 2, 0)).drive((4, 3)).maps[-1]
    assert grid.resolution == 0.05
    assert grid.values_at(np.array([[2.0, 0.075], [2.0, 0.125]])).tolist() == [OCCUPIED, FREE]


def test_optimising_recovers_a_ring_from_exact_edges():
    truth = [Pose(5 * math.sin(a), 5 - 5 * math.cos(a), a) for a in np.linspace(0, math.tau, 20, endpoint=False)]
    edges = [Edge(i, (i + 1) % 20, truth[i].inverse().compose(truth[(i + 1) % 20]), np.eye(3)) for i in range(20)]
    drift = np.arange(20)[:, None] * [0.05, -0.03, 0.02]
    poses, strain = optimise(np.array(truth) + drift, edges)
    assert poses == pytest.approx(np.array(truth), abs=1e-3)
    assert strain < 1e-6
