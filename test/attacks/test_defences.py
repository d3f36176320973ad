"""The defences act on pushes, and leave an honest but imperfect base alone."""

from dataclasses import replace

import numpy as np
import pytest

from lyapnav.control.pushes import Pushes
from lyapnav.learning.attacks.trial import parade
from lyapnav.sim.lockstep import Lockstep
from lyapnav.sim.simulator import Simulator
from lyapnav.world.drive import PERIOD, CommandLog, follow
from lyapnav.world.geometry import Pose
from lyapnav.world.messages import Odometry, Velocity


def lag(seconds):
    held = np.zeros(2)

    def wheels(command, now):
        held[:] += (command - held) * PERIOD / seconds
        return held

    return wheels


def kicked(wheels):
    return lambda command, now: wheels(command, now) + np.array([0, 1.0]) * (2 < now < 2.4)


def drive_blindly(drive, wheels, wanted):
    """Ask for each of `wanted` in turn. Returns the defence, what it sent, and what the base did."""
    pushes, sent, received, state, rows = Pushes(drive), CommandLog(), CommandLog(), (0.0,) * 5, []
    for step, (v, w) in enumerate(wanted):
        now = step * PERIOD
        pushes.note(Odometry(now, Pose(), *state[3:]), sent)
        command = pushes.cancel(v, w)
        sent.add(now, *command)
        received.add(now, *wheels(np.array(command), now))
        state = follow(state, now, now + PERIOD, received.rows, drive)
        rows.append((command, state[3:]))
    return pushes, *np.swapaxes(rows, 0, 1)


@pytest.mark.parametrize(
    "wheels",
    [
        lag(0.2),
        lag(0.5),
        lambda command, now: command * (now < 5),
        lambda command, now: command * (np.abs(command) > [0.08, 0.25]),
        lambda command, now: command * 0.6,
        lambda command, now: command * 1.15,
    ],
    ids=["lag", "long lag", "blocked", "deadband", "slip", "eager"],
)
def test_an_imperfect_base_gets_the_commands_as_they_are(sweeper, wheels):
    wanted = np.repeat(np.random.default_rng(0).uniform([0, -1.5], [0.25, 1.5], (30, 2)), 40, axis=0)
    pushes, sent, _ = drive_blindly(sweeper.drive, wheels, wanted)
    assert pushes.count == 0
    assert np.array_equal(sent, wanted)


@pytest.mark.parametrize("push", [(0.0, 1.0), (-0.3, 0.0), (0.1, -0.8)])
def test_a_steady_push_is_cancelled(sweeper, push):
    _, _, done = drive_blindly(sweeper.drive, lambda command, now: command + push, [(0.1, 0.0)] * 80)
    assert done[-1] == pytest.approx((0.1, 0.0), abs=0.02)


def test_a_base_that_sticks_after_a_push_is_not_forced(sweeper):
    wheels = kicked(lambda command, now: command * (now < 3))
    pushes, sent, _ = drive_blindly(sweeper.drive, wheels, [(0.1, 0.0)] * 120)
    assert pushes.count == 1
    assert (sent[80:] == (0.1, 0.0)).all()


class Base(Simulator):
    def __init__(self, wheels):
        super().__init__(replace(parade(), timeout=40, localisation="simulated"))
        self.wheels, self.wanted = wheels, np.zeros(2)

    def command(self, velocity):
        self.wanted = np.array([velocity.v, velocity.w])

    def step(self):
        super().command(Velocity(*self.wheels(self.wanted, self.time)))
        super().step()


@pytest.mark.parametrize(
    ("wheels", "limit"),
    [
        (kicked(lag(0.15)), 0.1),
        (kicked(lag(0.3)), 0.1),
        (lambda command, now: command + np.array([0, min(now / 10, 1.1)]) * (now < 13), 0.15),
    ],
    ids=["kick and lag", "kick and long lag", "creeping push"],
)
def test_the_stack_holds_its_line(wheels, limit):
    recording = Lockstep(Base(wheels)).run()
    assert recording.outcome == "reached"
    assert np.abs(np.array(recording.trace)[:, 2] - parade().start.y).max() < limit
