"""A V that is exactly the same on either side of the plan, as the policy is. That halves the proof.

Each hidden neuron is paired with its mirror image at the other end of the layer, so it costs nothing at run time.
"""

import numpy as np

from lyapnav.roa import policy
from lyapnav.roa.network import Layer, Network

MIRROR = np.array([*policy.MIRROR, 1, -1, 1, 1, -1, 1, 1], np.float32)  # the signs of lyapunov.terms' inputs


def symmetrise(layers: list[Layer]) -> None:
    """Make each weight, in place, the mean of itself and its partner."""
    for (weight, bias), (other_weight, other_bias) in zip(layers, _mirrored(layers), strict=True):
        weight[:], bias[:] = (weight + other_weight) / 2, (bias + other_bias) / 2


def is_symmetric(network: Network) -> bool:
    return np.array_equal(network.parameters, Network.from_layers(_mirrored(network.layers())).parameters)


def _mirrored(layers: list[Layer]) -> list[Layer]:
    """The network that gives for mirrored inputs what this one gives for plain ones."""
    (first, first_bias), *rest = layers
    return [(first[::-1] * MIRROR, first_bias[::-1]), *((weight[::-1, ::-1], bias[::-1]) for weight, bias in rest)]
