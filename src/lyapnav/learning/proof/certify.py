"""Certification from end to end: refit V against its counterexamples, prove, and search what is left."""

import math
import time
from dataclasses import asdict, replace

import numpy as np
import torch

from lyapnav.learning.proof import search
from lyapnav.learning.proof.loop import Loop
from lyapnav.learning.proof.picture import draw
from lyapnav.learning.proof.prover import Prover
from lyapnav.learning.proof.refit import Recipe, refit
from lyapnav.roa.certificate import Certificate, setting, weights_hash
from lyapnav.roa.weights import Weights
from lyapnav.world.robot import Robot

ASSUMPTIONS = [
    "The robot moves exactly as the profile's drive model says, and its state, predicted over the delay, is exact.",
    "The subgoal stands still, and the policy's command is sent as it is: no speed limit, guard or attack alters it.",
    "The robot is not reversing, and is within its top speed and turn rate.",
    "The claim is about the state at each command, and ends when the robot enters the goal ball.",
    "A run stays in its ROA for as long as it meets only proved states.",
    "Arithmetic is IEEE 754, and library functions are accurate to a few units in the last place.",
]


def with_refitted_v(weights: Weights, robot: Robot, recipe: Recipe) -> Weights:
    torch.set_num_threads(1)
    began = time.process_time()
    network, check = refit(Loop.of(weights, robot), recipe)
    record = {
        "command": f"lyapnav certify --robot {robot.name} --refit --seed {recipe.seed}",
        **asdict(recipe),
        **check._asdict(),
        "cpu_seconds": round(time.process_time() - began),
    }
    return replace(weights, lyapunov=network, record={**weights.record, "refit": record})


def certify(weights: Weights, robot: Robot, minutes: float, seed: int) -> tuple[Certificate, bytes]:
    """The certificate for these weights as they are, and a PNG picture of what is left."""
    torch.set_num_threads(1)
    loop, rng = Loop.of(weights, robot), np.random.default_rng(seed)
    prover = Prover(loop)
    prover.run(60 * minutes)
    proof = prover.result(rng)
    suspects = search.steepest(loop, np.vstack([proof.left, loop.sample(30_000, rng)]), 500)
    shares = zip(loop.ladder().tolist(), proof.shares.tolist(), strict=True)
    certificate = Certificate(
        weights_hash=weights_hash(weights),
        setting=setting(robot),
        proved_share=float(np.nan_to_num(proof.shares[-1])),  # An empty region earns nothing.
        proved_volume=float(proof.proved[-1]),
        undecided_volume=float(proof.undecided[-1]),
        rungs=[{"level": level, "share": share} for level, share in shares if not math.isnan(share)],
        counterexamples=search.counterexamples(loop, suspects),
        boxes=proof.boxes,
        cpu_seconds=round(proof.seconds, 1),
        command=f"lyapnav certify --robot {robot.name} --minutes {minutes:g} --seed {seed}",
        assumptions=ASSUMPTIONS,
    )
    return certificate, draw(loop, proof.left, certificate)
