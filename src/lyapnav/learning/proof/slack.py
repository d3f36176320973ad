"""A differentiable estimate of how loose the prover's bounds on V will be, so that training can tighten them."""

import numpy as np
import torch

from lyapnav.learning.proof.affine import SIDES, Form
from lyapnav.learning.proof.enclosure import Enclosure, States
from lyapnav.learning.proof.loop import Loop

CELLS = np.array([48, 128, 64, 12, 12])  # along each side of the domain, for the boxes that should be easy to prove
BATCH = 64


class Slack:
    """On boxes around the given points, in metres. Unlike the prover, it lets no error widen a later neuron's range."""

    def __init__(self, loop: Loop, points: np.ndarray) -> None:
        low, high = loop.domain()
        radii = np.tile((high - low) / CELLS / 2, (len(points), 1))
        _, scale, inputs = Enclosure(loop).terms(States(*Form.sides(points.T, radii.T)))
        self._scale = float(np.median(scale.centre))
        self._rows = torch.tensor(np.array([form.rows for form in inputs]).T.copy(), dtype=torch.float32)

    def __call__(self, layers: list[torch.nn.Linear], rng: np.random.Generator) -> torch.Tensor:
        rows = self._rows[rng.integers(len(self._rows), size=BATCH)]
        centre, slopes, errors = rows[:, 0], rows[:, 1 : 1 + SIDES], rows[:, 1 + SIDES :].sum(dim=1)
        relaxed = []
        for layer in layers[:-1]:
            centre, slopes = layer(centre), slopes @ layer.weight.T
            radius = slopes.abs().sum(dim=1) + 1e-6
            slope = ((centre + radius) / (2 * radius)).clamp(0, 1)
            relaxed.append((layer, slope.detach(), slope * (1 - slope) * radius))
            centre, slopes = centre.relu(), slopes * slope.detach()[:, None]
        gain, slack = layers[-1].weight * torch.sigmoid(layers[-1](centre)).detach(), torch.zeros(BATCH)
        for layer, slope, gap in reversed(relaxed):
            slack = slack + (gain.abs() * gap).sum(dim=1)
            gain = (gain * slope) @ layer.weight
        return self._scale * (slack + (gain.abs() * errors).sum(dim=1)).mean()
