"""Training from nothing: the policy, then its Lyapunov function."""

import io
import time
from dataclasses import dataclass

import numpy as np
import torch
from matplotlib.figure import Figure

from lyapnav.learning.fit import fit
from lyapnav.learning.td3 import train_policy
from lyapnav.learning.transitions import collect, least_fall
from lyapnav.roa.network import Network
from lyapnav.roa.region import Hull
from lyapnav.roa.weights import Weights
from lyapnav.world.robot import Robot

Curve = list[tuple[int, float]]


@dataclass(frozen=True)
class Recipe:
    seed: int = 0
    loss: str = "peak"
    splits: int = 1
    policy_updates: int = 40_000
    lyapunov_steps: int = 40_000
    transitions: int = 1_000_000  # to fit V on; a fifth as many again are held out


def train(robot: Robot, recipe: Recipe, given: Network | None = None) -> tuple[Weights, bytes]:
    """The weights, and their learning curves as a PNG picture. With a `given` actor, only V is trained."""
    torch.set_num_threads(1)  # The networks are too small to gain from more, and one thread is reproducible.
    began, rng = time.process_time(), np.random.default_rng(recipe.seed)
    actor, rewards = (given, []) if given else train_policy(robot.drive, recipe.seed, recipe.policy_updates)
    held_out = recipe.transitions // 5
    transitions = collect(actor, robot.drive, Hull.around(robot.footprint), recipe.transitions + held_out, rng)
    fits, seconds = [], []
    for split in range(recipe.splits):
        # Splits are contiguous, so that a roll-out's steps do not land on both sides.
        rows = np.roll(np.arange(len(transitions.target)), -split * held_out)
        parts = transitions.take(rows[held_out:]), transitions.take(rows[:held_out])
        fits.append(fit(*parts, least_fall(robot.drive), recipe.loss, recipe.seed + split, recipe.lyapunov_steps))
        seconds.append(time.process_time() - began)
    record = {
        "command": f"lyapnav train --robot {robot.name} --seed {recipe.seed} --loss {recipe.loss}",
        **vars(recipe),
        "reward": rewards[-1][1] if rewards else None,
        "violations": [check.violations for _, check, _ in fits],
        "excess": [check.excess for _, check, _ in fits],
        "cpu_seconds": round(seconds[0]),
    }
    return Weights(actor, fits[0][0], record), _draw(rewards, fits[0][2])


def _draw(rewards: Curve, violations: Curve) -> bytes:
    figure = Figure(figsize=(9, 3), layout="constrained")
    left, right = figure.subplots(1, 2)
    left.plot(*zip(*rewards, strict=True))
    source = "TD3" if rewards else "given"
    left.set(title=f"Policy ({source})", xlabel="updates", ylabel="mean episode reward", yscale="symlog")
    right.plot([step for step, _ in violations], [100 * share for _, share in violations])
    right.set(title="Lyapunov function", xlabel="steps", ylabel="transitions where V does not fall (%)")
    right.set_yscale("symlog", linthresh=0.001)
    picture = io.BytesIO()
    figure.savefig(picture, format="png", dpi=80, metadata={"Software": None})
    return picture.getvalue()
