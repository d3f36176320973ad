"""Obstacles and actors as solid models. Actors walk on stock Gazebo systems alone, so any launcher can run them."""

import math

import numpy as np

from lyapnav.sim.gazebo.templates import SOLID_BIT, fill, numbers
from lyapnav.sim.scenario import Actor, Obstacle

START_TOPIC = "/actors/start"  # One gz.msgs.Empty here sets all actors off.
HEIGHT = 0.25  # m


def walks(actor: Actor) -> bool:
    return bool(actor.speed and np.diff(actor.route, axis=0).any())


def obstacle_sdf(index: int, obstacle: Obstacle) -> str:
    return _cat(f"obstacle_{index}", obstacle.x, obstacle.y, obstacle.radius, SOLID_BIT)


def actor_sdf(index: int, actor: Actor) -> str:
    name = f"actor_{index}"
    own_bit = SOLID_BIT << (1 + index % 14)  # It meets the robot, but neither walls nor other actors.
    x, y = actor.route[0]
    return _cat(name, x, y, actor.radius, own_bit, _walk(name, actor) if walks(actor) else "")


def _cat(name: str, x: float, y: float, radius: float, bit: int, plugins: str = "") -> str:
    pose, static = numbers(x, y, HEIGHT / 2, 0, 0, 0), "false" if plugins else "true"
    return fill("cat.sdf", name=name, pose=pose, static=static, radius=radius, height=HEIGHT, bit=bit, plugins=plugins)


def _walk(name: str, actor: Actor) -> str:
    """A ring of timers, one for each leg of the way there and back, and one more that enters the ring."""
    steps = [step for step in np.diff(np.vstack([actor.route, actor.route[-2::-1]]), axis=0) if step.any()]
    seconds = [math.hypot(*step) / actor.speed for step in steps]
    cues = [f"/{name}/leg_{i}" for i in range(len(steps))]
    timers = [(START_TOPIC, 0.0, 0), *((cues[i - 1], seconds[i - 1], i) for i in range(len(steps)))]
    plugins = [fill("walk.sdf", name=name)]
    for cue, wait, leg in timers:
        vx, vy = steps[leg] / seconds[leg]
        plugins.append(fill("leg.sdf", name=name, cue=cue, wait=round(1000 * wait), vx=vx, vy=vy, next_cue=cues[leg]))
    return "\n".join(plugins)
