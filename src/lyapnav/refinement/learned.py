"""The learned repulsion: an encoder for the last second of scans, and an MLP that predicts each subgoal's k_re."""

import json
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import safetensors.numpy
from safetensors import SafetensorError, safe_open

from lyapnav.refinement.history import CONTEXT, HISTORY, Inputs
from lyapnav.roa.network import Network, forward
from lyapnav.world.errors import InputError
from lyapnav.world.files import write_atomically
from lyapnav.world.jit import kernel
from lyapnav.world.paths import data_folder, share

VERSION = 1  # of the file and of the inputs that its networks take
OUTPUTS = 3
FILE = Path("repulsion") / "repulsion.safetensors"


class Model(NamedTuple):
    encoder: Network
    head: Network
    record: dict[str, Any]  # how it was made: command, seed and figures

    def predict(self, inputs: Inputs) -> np.ndarray:
        """Each subgoal's k_re."""
        return np.clip(combine(_run(self.encoder, self.head, inputs.history, inputs.context), inputs.guesses), -1, 1)


def combine(outputs: Any, guesses: Any) -> Any:
    """k_re from the MLP's outputs for both sides, as arrays or tensors. A mirrored scene gives exactly -k_re.

    Each side says how far to go from the last guess towards each of the others, and adds a push of its own.
    """
    trust, pushes = outputs[:, 0, :2] + outputs[:, 1, :2], outputs[:, 0, 2] - outputs[:, 1, 2]
    return guesses[:, 2] + (trust * (guesses[:, :2] - guesses[:, 2:])).sum(1) + 0.1 * pushes


@kernel
def _run(encoder: Network, head: Network, history: np.ndarray, context: np.ndarray) -> np.ndarray:
    outputs = np.empty((len(history), 2, OUTPUTS), np.float32)
    for i in range(len(history)):
        for side in range(2):
            outputs[i, side] = forward(head, np.concatenate((forward(encoder, history[i, side]), context[i, side])))
    return outputs


def own_path() -> Path:
    """Where a user's training goes. It takes the place of the shipped model."""
    return data_folder() / FILE


def save_model(model: Model, path: Path) -> None:
    tensors = {
        f"{name}.{part}": array
        for name in ("encoder", "head")
        for part, array in getattr(model, name)._asdict().items()
    }
    header = {"version": VERSION, "record": model.record}
    write_atomically(path, safetensors.numpy.save(tensors, {"lyapnav": json.dumps(header)}))


def load_model(path: Path | None = None) -> Model:
    """By default the user's own model, or else the shipped one."""
    path = path or (own_path() if own_path().is_file() else share() / "models" / FILE)
    cure = "run `lyapnav train --repulsion`"
    try:
        with safe_open(path, "np") as file:
            header = json.loads(file.metadata()["lyapnav"])
            if header["version"] != VERSION:
                raise InputError(f"{path} has format version {header['version']}, not {VERSION}; {cure}")
            encoder, head = (
                Network(*(file.get_tensor(f"{name}.{part}") for part in Network._fields))
                for name in ("encoder", "head")
            )
        if _is_sound(encoder, HISTORY, head.sizes[0] - CONTEXT) and _is_sound(head, head.sizes[0], OUTPUTS):
            return Model(encoder, head, header["record"])
    except (OSError, SafetensorError, LookupError, TypeError, json.JSONDecodeError) as error:
        raise InputError(f"{path} is missing, damaged or holds no repulsion model; {cure}") from error
    raise InputError(f"the networks in {path} have the wrong sizes or values; {cure}")


def _is_sound(network: Network, inputs: int, outputs: int) -> bool:
    """The forward pass checks no bounds."""
    sizes, parameters = network.sizes, network.parameters
    count = ((sizes[:-1] + 1) * sizes[1:]).sum()
    return (sizes[0], sizes[-1], parameters.shape) == (inputs, outputs, (count,)) and bool(
        np.isfinite(parameters).all()
    )
