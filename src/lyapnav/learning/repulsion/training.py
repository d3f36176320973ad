"""Training the repulsion from nothing, and measuring it in homes that it has not seen."""

import time
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from tqdm import tqdm

from lyapnav.learning.repulsion.fit import fit
from lyapnav.learning.repulsion.trajectories import Example, trajectories
from lyapnav.refinement.history import Inputs, encode
from lyapnav.refinement.learned import Model
from lyapnav.world.robot import load_robot, presets


@dataclass(frozen=True)
class Recipe:
    seed: int = 0
    trajectories: int = 10_000
    held_out: int = 500  # of those
    steps: int = 20_000


def train(recipe: Recipe) -> Model:
    began, robots = time.process_time(), [load_robot(name) for name in presets()]
    count = recipe.trajectories - recipe.held_out
    examples = trajectories(robots, count, np.random.default_rng([recipe.seed, 0]), jostle=True)
    inputs, labels = tabulate(tqdm(examples, "trajectories", count))
    model = fit(inputs, labels, recipe.steps, recipe.seed)
    held_out = list(trajectories(robots, recipe.held_out, np.random.default_rng([recipe.seed, 1])))
    record = {
        "command": f"lyapnav train --repulsion --seed {recipe.seed}",
        **vars(recipe),
        "errors": errors(model, held_out, float(np.median(labels))),
        "cpu_seconds": round(time.process_time() - began),
    }
    return model._replace(record=record)


def tabulate(examples: Iterable[Example]) -> tuple[Inputs, np.ndarray]:
    """The inputs and the label of every subgoal."""
    rows = [(*encode(e.moment, e.half_width, e.comfort)[0], e.label.astype(np.float32)) for e in examples]
    history, context, guesses, labels = map(np.concatenate, zip(*rows, strict=True))
    return Inputs(history, context, guesses), labels


def errors(model: Model, examples: list[Example], constant: float) -> list[dict[str, Any]]:
    """The mean absolute error of k_re, for each kind of subgoal and each predictor."""
    inputs, labels = tabulate(examples)
    predictions = {
        "constant": constant,
        "measured": inputs.guesses[:, 0],
        "foreseen": inputs.guesses[:, 2],
        "learned_on_one_scan": model.predict(tabulate(map(_without_history, examples))[0]),
        "learned": model.predict(inputs),
    }
    in_reach, by_cat = np.concatenate([(e.in_reach, e.by_cat) for e in examples], axis=1)
    everyone = np.ones(len(labels), bool)
    kinds = {
        "all": (everyone, labels),
        "within reach of an obstacle": (in_reach, labels),
        "within reach of a cat": (by_cat, labels),
        "out of reach of cats": (~by_cat, labels),
        "all, if hidden things counted": (everyone, np.concatenate([e.all_knowing for e in examples])),
    }
    return [
        {"subgoals": kind, "count": int(chosen.sum())}
        | {name: round(float(np.abs(k - truth)[chosen].mean()), 4) for name, k in predictions.items()}
        for kind, (chosen, truth) in kinds.items()
        if chosen.any()
    ]


def _without_history(example: Example) -> Example:
    moment = example.moment
    return example._replace(
        moment=moment._replace(movers=moment.movers[:0], scans=moment.scans[:1] * len(moment.scans))
    )
