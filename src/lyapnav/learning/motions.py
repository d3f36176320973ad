"""Training of the motion recogniser on labelled tracks."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import torch
from scipy.optimize import minimize
from scipy.special import log_softmax

from lyapnav.learning.export import perceptron, to_network
from lyapnav.routines.detectors import Kohonen, Neural, Statistical
from lyapnav.routines.recogniser import FLOOR, Recogniser, Scaling
from lyapnav.routines.tracks import Track, features
from lyapnav.world.errors import InputError

HIDDEN, STEPS, BATCH = 32, 1500, 256


def train_recogniser(tracks: Sequence[Track], seed: int = 0, steps: int = STEPS) -> Recogniser:
    names, labels = np.unique([motion for track in tracks for motion in track.motions], return_inverse=True)
    if len(names) < 2:
        raise InputError(f"the tracks show only {names.tolist()}; label at least two motions")
    raw, rng = np.vstack([features(track) for track in tracks]), np.random.default_rng(seed)
    scaling = Scaling(raw.mean(axis=0), raw.std(axis=0) + 1e-6)
    samples = scaling(raw)
    neural = _train_network(samples, labels, seed, steps)
    statistical, kohonen = Statistical.fit(samples, labels), Kohonen.fit(samples, labels, rng)
    strange = float(statistical.distances(samples).min(axis=1).max())
    weights = _weigh(
        {"neural": neural(samples), "statistical": statistical(samples), "kohonen": kohonen(samples)}, labels
    )
    return Recogniser(names.tolist(), scaling, neural, statistical, kohonen, strange, weights)


def _train_network(samples: np.ndarray, labels: np.ndarray, seed: int, steps: int) -> Neural:
    torch.manual_seed(seed)
    network = perceptron([samples.shape[1], HIDDEN, HIDDEN, int(labels.max()) + 1])
    optimiser = torch.optim.AdamW(network.parameters(), lr=0.01)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, steps)
    inputs, targets = torch.tensor(samples, dtype=torch.float32), torch.tensor(labels)
    for batch in torch.randint(len(samples), (steps, BATCH)):
        optimiser.zero_grad()
        torch.nn.functional.cross_entropy(network(inputs[batch]), targets[batch]).backward()
        optimiser.step()
        schedule.step()
    return Neural(*to_network(network))


def _weigh(opinions: dict[str, np.ndarray], labels: np.ndarray) -> dict[str, float]:
    """The weights under which the pooled log probabilities fit the labels best. Every detector keeps some say."""
    logs = np.log(np.stack(list(opinions.values()), axis=-1) + FLOOR)

    def surprise(weights: np.ndarray) -> float:
        return -float(log_softmax(logs @ weights, axis=1)[np.arange(len(labels)), labels].mean())

    weights = minimize(surprise, np.ones(len(opinions)), bounds=[(0.1, 3.0)] * len(opinions)).x
    return dict(zip(opinions, (weights / weights.sum()).tolist(), strict=True))
