"""Between torch's networks and those that drive."""

from collections.abc import Sequence
from itertools import pairwise

import torch

from lyapnav.roa.network import Network


def perceptron(sizes: Sequence[int]) -> torch.nn.Sequential:
    """Linear layers with ReLU between them."""
    layers = [layer for pair in pairwise(sizes) for layer in (torch.nn.Linear(*pair), torch.nn.ReLU())]
    return torch.nn.Sequential(*layers[:-1])


def to_network(module: torch.nn.Module) -> Network:
    layers = [layer for layer in module.modules() if isinstance(layer, torch.nn.Linear)]
    return Network.from_layers([(layer.weight.detach().numpy(), layer.bias.detach().numpy()) for layer in layers])
