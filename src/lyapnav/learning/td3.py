"""Training the policy with TD3."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import torch
from stable_baselines3 import TD3
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.noise import NormalActionNoise
from tqdm import tqdm

from lyapnav.learning.export import to_network
from lyapnav.learning.task import SubgoalTask
from lyapnav.roa.network import Network
from lyapnav.world.drive import Drive

ROBOTS = 16  # simulated side by side
STEPS_PER_UPDATE = 4
JITTER = torch.tensor([0.03, 0.03, 0.05, 0.15, 0.25, 0.3])  # of each input, over which the action should change little


def train_policy(drive: Drive, seed: int, updates: int) -> tuple[Network, list[tuple[int, float]]]:
    """The actor, and its learning curve as (updates, mean episode reward)."""
    model = TD3(
        "MlpPolicy",
        make_vec_env(partial(SubgoalTask, drive), ROBOTS, seed),
        learning_rate=lambda remaining: 2e-3 * remaining + 2e-5,
        learning_starts=5000,
        batch_size=256,
        tau=0.02,
        gamma=0.95,
        train_freq=4,
        gradient_steps=4 * ROBOTS // STEPS_PER_UPDATE,
        action_noise=NormalActionNoise(np.zeros(2), np.full(2, 0.2)),
        target_policy_noise=0.05,
        policy_kwargs={"net_arch": {"pi": [32, 32], "qf": [64, 64]}, "optimizer_kwargs": {"fused": True}},
        stats_window_size=300,
        seed=seed,
        device="cpu",
    )
    # The actor climbs this, and nothing else uses it.
    model.critic.q1_forward = partial(_regularised, model.actor.mu, model.critic.q1_forward)  # type: ignore[method-assign]
    curve: list[tuple[int, float]] = []
    with tqdm(total=updates, desc="policy", unit="update") as bar:

        def note(*_: Any) -> bool:
            if (done := model.num_timesteps // STEPS_PER_UPDATE) - bar.n >= 200 and model.ep_info_buffer:
                curve.append((done, float(np.mean([episode["r"] for episode in model.ep_info_buffer]))))
                bar.set_postfix(reward=f"{curve[-1][1]:.2f}", refresh=False)
                bar.update(done - bar.n)
            return True

        model.learn(updates * STEPS_PER_UPDATE, note)
    return to_network(model.actor.mu), curve


def _regularised(
    actor: torch.nn.Sequential, critic: Callable[..., torch.Tensor], inputs: torch.Tensor, action: torch.Tensor
) -> torch.Tensor:
    """The critic's value, less a price for steepness.

    The wheels saturate, so the critic hardly minds an actor that flips between extremes; a real robot would shake.
    The second term keeps the actor off the flat ends of its tanh, where it would stop learning.
    """
    nearby = actor[:-1](inputs + JITTER * torch.randn_like(inputs))
    price = (nearby.tanh() - action) ** 2 + 0.01 * torch.relu(nearby.abs() - 1.5) ** 2
    return critic(inputs, action) - price.sum(dim=1, keepdim=True)
