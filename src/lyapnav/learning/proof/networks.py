"""Bounds on a ReLU network whose inputs are affine forms.

A forward pass encloses each ReLU between two parallel lines. A backward pass, as in CROWN, then finds how much of each
gap between them reaches the output, which is far less than the forward pass alone can tell.

All of it is in float32, like `network.forward`. A sum of n products, in any order, is off by less than (n + 4) 2^-24
times the sum of their sizes. That is allowed three times: for `forward`, and for each of the two passes.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch

from lyapnav.learning.proof.affine import SIDES, Form
from lyapnav.roa.network import Network
from lyapnav.world.jit import vector_kernel

UNIT = 2.0**-24
CHUNK = 512  # boxes at a time, to stay in the processor's cache
INFLATE = np.float32(1 + 1e-4)  # covers the rounding in sums of errors, whose terms are all positive
RELU_ROUNDING = np.float32(16 * UNIT)


class Layer(NamedTuple):
    weight: torch.Tensor  # (outputs, inputs)
    transposed: torch.Tensor
    sizes: torch.Tensor  # of the transposed weights
    bias: np.ndarray
    rounding: np.float32


class NetworkBounds:
    """Arrays here are (row, box, neuron); `linear` rows are centre and slopes, `spread` rows are error and size."""

    def __init__(self, network: Network) -> None:
        self._layers = []
        for weight, bias in network.layers():
            plain, turned, size = map(torch.tensor, (weight, weight.T.copy(), np.abs(weight.T.copy())))
            self._layers.append(Layer(plain, turned, size, bias, np.float32(3 * (weight.shape[1] + 4) * UNIT)))

    def __call__(self, inputs: Sequence[Form]) -> list[Form]:
        rows = np.array([form.rows for form in inputs], np.float32).transpose(1, 2, 0)
        chunks = [self._bound(rows[:, start : start + CHUNK].copy()) for start in range(0, rows.shape[1], CHUNK)]
        return [Form(output) for output in np.concatenate(chunks, axis=2, dtype=float)]

    def _bound(self, inputs: np.ndarray) -> np.ndarray:
        """From (row, box, input) to (output, row, box)."""
        linear, errors = inputs[: 1 + SIDES], inputs[1 + SIDES :]
        spread, relaxed = np.stack([errors.sum(axis=0), np.abs(inputs).sum(axis=0)]), []
        for layer in self._layers:
            linear, spread = _times(linear, layer.transposed), _times(spread, layer.sizes)
            linear[0] += layer.bias
            spread[1] += np.abs(layer.bias)
            if layer is not self._layers[-1]:
                relaxed.append(_relax(linear.reshape(1 + SIDES, -1), spread.reshape(2, -1), layer.rounding))
        outputs = []
        for output, row in enumerate(self._layers[-1].weight.numpy()):
            blame = self._trace_back(np.tile(row, (inputs.shape[1], 1)), relaxed, errors)
            blame += self._layers[-1].rounding / SIDES * spread[1, :, output]
            outputs.append(np.concatenate([linear[:, :, output], blame * INFLATE]))
        return np.array(outputs)

    def _trace_back(self, gain: np.ndarray, relaxed: list[np.ndarray], errors: np.ndarray) -> np.ndarray:
        """The (SIDES, box) error of an output that has this (box, neuron) gain on the last hidden layer."""
        blame = np.zeros((SIDES, len(gain)), np.float32)
        for layer, relaxation in zip(self._layers[-2::-1], relaxed[::-1], strict=True):
            relaxation = relaxation.reshape(-1, *gain.shape)
            _charge(blame, gain, relaxation[1:])
            gain = _times(gain * relaxation[0], layer.weight)
        _charge(blame, gain, errors)
        return blame


def _times(rows: np.ndarray, matrix: torch.Tensor) -> np.ndarray:
    """By torch, whose threads, unlike NumPy's, can be limited."""
    return torch.mm(torch.from_numpy(rows.reshape(-1, rows.shape[-1])), matrix).numpy().reshape(*rows.shape[:-1], -1)


@vector_kernel
def _relax(linear: np.ndarray, spread: np.ndarray, rounding: np.float32) -> np.ndarray:
    """Pass the rows through ReLU in place. Returns its slope, then the new error as blamed on each side."""
    zero, half, tiny, count = np.float32(0), np.float32(0.5), np.float32(1e-12), linear.shape[1]
    out, radius, share = np.empty((1 + SIDES, count), np.float32), np.empty_like(spread[0]), np.empty_like(spread[0])
    for n in range(count):
        total = zero
        for i in range(1, 1 + SIDES):
            total += abs(linear[i, n]) + tiny
        radius[n] = total
    for n in range(count):
        centre, size = linear[0, n], spread[1, n] * INFLATE + radius[n]
        error = spread[0, n] * INFLATE + rounding * spread[1, n]
        reach = radius[n] + error + RELU_ROUNDING * size
        low, high = min(centre - reach, zero), max(centre + reach, zero)
        slope = high / (high - low)
        gap = -slope * low * half
        lost = gap + RELU_ROUNDING * size * np.float32(high > 0)
        linear[0, n], out[0, n] = slope * centre + gap, slope
        share[n] = (lost + slope * rounding * spread[1, n]) / radius[n]
        spread[0, n] = slope * error + lost
        spread[1, n] = abs(slope * centre + gap) + slope * reach + lost
    for i in range(1, 1 + SIDES):
        for n in range(count):
            out[i, n] = share[n] * (abs(linear[i, n]) + tiny)
            linear[i, n] *= out[0, n]
    return out


@vector_kernel
def _charge(blame: np.ndarray, gain: np.ndarray, errors: np.ndarray) -> None:
    for i in range(SIDES):
        for box in range(len(gain)):
            total = np.float32(0)
            for neuron in range(gain.shape[1]):
                total += abs(gain[box, neuron]) * errors[i, box, neuron]
            blame[i, box] += total
