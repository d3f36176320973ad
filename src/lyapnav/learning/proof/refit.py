"""Fitting a V that can be proved: small, symmetric, over the whole operating region, and against its counterexamples.

It starts afresh, so the result depends only on the policy and the seed.
"""

from dataclasses import dataclass

import numpy as np
import torch
from tqdm import trange

from lyapnav.learning import fit
from lyapnav.learning.export import perceptron, to_network
from lyapnav.learning.proof import search
from lyapnav.learning.proof.loop import Loop, to_states
from lyapnav.learning.proof.slack import Slack
from lyapnav.learning.proof.swing import cancel_swing
from lyapnav.learning.proof.symmetry import symmetrise
from lyapnav.learning.task import random_states
from lyapnav.learning.transitions import KEPT, Transitions, collect, join, least_fall, roll_out
from lyapnav.roa import lyapunov
from lyapnav.roa.network import Network
from lyapnav.world.footprint import Footprint


@dataclass(frozen=True)
class Recipe:
    seed: int = 0
    steps: int = 16_000
    width: int = 48
    decay: float = 0.014  # the share by which the target V falls at every step; the proof lives on this margin
    tightness: float = 8.0  # the weight of the bounds' slack, as a share of the top level, in the loss
    starts: int = 12_000  # of roll-outs like the policy's training; five times as many short ones cover the region
    held_out: int = 200_000  # transitions

    @classmethod
    def suiting(cls, footprint: Footprint, seed: int) -> "Recipe":
        """A polygon's V also depends on its heading, and needs more freedom to fall everywhere."""
        return cls(seed) if footprint.is_round else cls(seed, steps=24_000, width=56, tightness=3.0)


def refit(loop: Loop, recipe: Recipe) -> tuple[Network, fit.Check]:
    """The new V, and how it does on held-out transitions like those that `train` is checked on."""
    torch.manual_seed(recipe.seed)
    rng, fall, top = np.random.default_rng(recipe.seed), least_fall(loop.drive), loop.ladder()[-1]
    network = perceptron([lyapunov.INPUTS, recipe.width, recipe.width, 1])
    layers = [layer for layer in network if isinstance(layer, torch.nn.Linear)]
    views = [(layer.weight.detach().numpy(), layer.bias.detach().numpy()) for layer in layers]
    lessons, slack = _Lessons(loop, recipe, rng), Slack(loop, loop.sample(recipe.starts, rng))
    descent = fit.Descent(network, 1e-2, recipe.steps)
    for step in trange(recipe.steps, desc="Lyapunov function", unit="step", disable=None):
        if step and step % fit.MINING_PERIOD == 0:
            lessons.review(network)
        loss = fit.peak_loss(fit.evaluate(network, lessons.batch()), fall, 0.8 * recipe.decay)
        # The slack takes as long as the rest of a step, so it counts double in every other one.
        descent.step(loss + 2 * recipe.tightness / top * slack(layers, rng) if step % 2 else loss)
        symmetrise(views)
        cancel_swing(views, loop)
    return to_network(network), fit.check(network, collect(loop.actor, loop.drive, loop.hull, recipe.held_out, rng))


class _Lessons:
    """The transitions to train on. A quarter of each batch comes from those on which V has lately fallen least."""

    def __init__(self, loop: Loop, recipe: Recipe, rng: np.random.Generator) -> None:
        self._loop, self._recipe, self._rng = loop, recipe, rng
        usual = self._roll_out(random_states(recipe.starts, loop.drive, rng), KEPT)
        self._all = join(usual, self._roll_out(to_states(loop.sample(5 * recipe.starts, rng)), 3))
        self._hard = np.arange(len(self._all.target))

    def batch(self) -> Transitions:
        anywhere = self._rng.integers(len(self._all.target), size=fit.BATCH * 3 // 4)
        return self._all.take(np.concatenate([anywhere, self._rng.choice(self._hard, fit.BATCH // 4)]))

    def review(self, network: torch.nn.Module) -> None:
        """Add the worst states that a search by gradient finds, then pick the hard transitions anew."""
        loop, starts = self._loop._replace(lyapunov=to_network(network)), self._recipe.starts
        worst = search.climb(loop, search.steepest(loop, loop.sample(2 * starts, self._rng), starts // 20))
        self._all = join(self._all, self._roll_out(to_states(worst), 1))
        value, next_value = fit.values(network, self._all)
        fall = (value - next_value) / (value + 100 * least_fall(loop.drive))
        self._hard = np.argsort(fall, kind="stable")[: int(2 * fit.HARD * len(fall)) + 1]

    def _roll_out(self, starts: np.ndarray, kept: int) -> Transitions:
        return roll_out(starts, self._loop.actor, self._loop.drive, self._loop.hull, kept, self._recipe.decay)
