"""Fitting the Lyapunov function to a policy's transitions."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import torch
from torch.optim.lr_scheduler import OneCycleLR
from tqdm import trange

from lyapnav.learning.export import perceptron, to_network
from lyapnav.learning.transitions import Transitions
from lyapnav.roa import lyapunov
from lyapnav.roa.network import Network

BATCH = 512
MINING_PERIOD = 1000  # steps between searches for the transitions on which V falls least
HARD = 0.01  # the share of transitions that such a search keeps


class Batch(NamedTuple):
    value: torch.Tensor  # V(x)
    next_value: torch.Tensor  # V(x')
    target: torch.Tensor
    distance: torch.Tensor


def peak_loss(batch: Batch, fall: float, decay: float = 0.0) -> torch.Tensor:
    """Stay near the highest level to come, which keeps ROAs roomy, and above all fall: by `decay` of V, if more."""
    size = batch.target + 100 * fall
    rise = torch.relu(batch.next_value - batch.value + (decay * batch.target).clamp(min=fall))
    return (((batch.value - batch.target).abs() + 60 * rise) / size).mean()


def zubov_loss(batch: Batch, fall: float) -> torch.Tensor:
    """The paper's loss, which learns a cost-to-go. Its |V(0)| term is zero by construction."""
    return ((batch.value * (batch.next_value - batch.value) + batch.distance**2) ** 2).mean()


LOSSES: dict[str, Callable[[Batch, float], torch.Tensor]] = {"peak": peak_loss, "zubov": zubov_loss}


class Check(NamedTuple):
    violations: float  # the share of transitions on which V is not positive or does not fall strictly
    excess: float  # m by which V lies above its target, in the median; less is roomier


class Descent:
    """Adam over one cycle of the learning rate."""

    def __init__(self, network: torch.nn.Module, rate: float, steps: int) -> None:
        self._parameters = list(network.parameters())
        self._optimiser = torch.optim.Adam(self._parameters, fused=True)
        self._schedule = OneCycleLR(self._optimiser, rate, steps, pct_start=0.05, final_div_factor=30)

    def step(self, loss: torch.Tensor) -> None:
        self._optimiser.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(self._parameters, 1.0)
        self._optimiser.step()
        self._schedule.step()


def fit(
    training: Transitions, held_out: Transitions, fall: float, loss: str, seed: int, steps: int
) -> tuple[Network, Check, list[tuple[int, float]]]:
    """V's network, how it does on `held_out`, and its learning curve as (step, share of training violations)."""
    torch.manual_seed(seed)
    rng = np.random.default_rng(seed)
    network = perceptron([lyapunov.INPUTS, 64, 64, 64, 1])
    descent, count = Descent(network, 4e-3, steps), len(training.target)
    hard, curve = np.arange(count), []
    for step in (bar := trange(1, steps + 1, desc="Lyapunov function", unit="step")):
        rows = np.concatenate([rng.integers(count, size=BATCH), rng.choice(hard, BATCH // 4)])
        descent.step(LOSSES[loss](evaluate(network, training.take(rows)), fall))
        if step % MINING_PERIOD == 0:
            value, next_value = values(network, training)
            hard = np.argpartition(value - next_value, int(HARD * count))[: int(HARD * count) + 1]
            curve.append((step, float(np.mean(next_value >= value))))
            bar.set_postfix(violations=f"{curve[-1][1]:.3%}", refresh=False)
    return to_network(network), check(network, held_out), curve


def check(network: torch.nn.Module, held_out: Transitions) -> Check:
    value, next_value = values(network, held_out)
    holds = (value > 0) & (next_value < value)
    return Check(float(np.mean(~holds)), float(np.median(value - held_out.target)))


def evaluate(network: torch.nn.Module, transitions: Transitions) -> Batch:
    floor, scale, inputs, target, distance = map(torch.from_numpy, transitions)
    both = floor + scale * torch.nn.functional.softplus(network(inputs)[..., 0])
    return Batch(both[:, 0], both[:, 1], target, distance)


@torch.no_grad()
def values(network: torch.nn.Module, transitions: Transitions) -> tuple[np.ndarray, np.ndarray]:
    starts = range(0, len(transitions.target), 2048)
    batches = [evaluate(network, transitions.take(slice(start, start + 2048))) for start in starts]
    return torch.cat([b.value for b in batches]).numpy(), torch.cat([b.next_value for b in batches]).numpy()
