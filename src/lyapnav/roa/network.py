"""Small ReLU networks, and the one forward pass that runs them all. Driving needs no torch."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lyapnav.world.jit import vector_kernel

Layer = tuple[np.ndarray, np.ndarray]  # weight (outputs, inputs) and bias, as torch keeps them


class Network(NamedTuple):
    """Linear layers with ReLU between them."""

    parameters: np.ndarray  # float32; each layer's weight, row by row, then its bias
    sizes: np.ndarray  # int64; the inputs, then each layer's outputs

    @classmethod
    def from_layers(cls, layers: Sequence[Layer]) -> "Network":
        parameters = np.concatenate([part.ravel() for layer in layers for part in layer]).astype(np.float32)
        return cls(parameters, np.array([layers[0][0].shape[1], *(len(bias) for _, bias in layers)], np.int64))

    def layers(self) -> list[Layer]:
        layers, start = [], 0
        for inputs, outputs in zip(self.sizes[:-1], self.sizes[1:], strict=True):
            weight, bias, _ = np.split(self.parameters[start:], [inputs * outputs, (inputs + 1) * outputs])
            layers.append((weight.reshape(outputs, inputs), bias))
            start += (inputs + 1) * outputs
        return layers


@vector_kernel
def forward(network: Network, inputs: np.ndarray) -> np.ndarray:
    """The outputs for one vector of inputs."""
    values, start = inputs.astype(np.float32), 0
    for layer in range(1, len(network.sizes)):
        width, count = len(values), network.sizes[layer]
        weight = network.parameters[start : start + count * width].reshape(count, width)
        outputs = network.parameters[start + count * width : start + count * (width + 1)].copy()
        for row in range(count):
            total = outputs[row]
            for column in range(width):
                total += weight[row, column] * values[column]
            outputs[row] = total if layer == len(network.sizes) - 1 else max(total, np.float32(0))
        values, start = outputs, start + count * (width + 1)
    return values
