"""A user's Stable-Baselines3 actor as one of our networks.

Such a file is a zip of tensors and of settings, some of them pickled. Only the tensors and the settings' plain-text
descriptions are read, so nothing in the file is run.
"""

import io
import json
import pickle
import re
import zipfile
import zlib
from pathlib import Path
from typing import Any

import numpy as np
import torch

from lyapnav.roa import policy
from lyapnav.roa.network import Layer, Network
from lyapnav.world.errors import InputError

_ACTORS = ("stable_baselines3.td3.policies", "stable_baselines3.sac.policies")  # DDPG uses TD3's.
_LINEAR = re.compile(r"actor\.(latent_pi|mu)(\.\d+)?\.weight")
_TASK = "train it on lyapnav.learning.task.SubgoalTask"


def adopt(path: Path) -> Network:
    """The deterministic actor, up to its final tanh."""
    if not path.is_file():
        raise InputError(f"{path} is not a file")
    try:
        with zipfile.ZipFile(path) as archive:
            objection = _objection(json.loads(archive.read("data")))
            layers = [] if objection else _layers(archive.read("policy.pth"))
        objection = objection or _misfit(layers)
    except (zipfile.BadZipFile, zlib.error, pickle.UnpicklingError, RuntimeError, EOFError) as error:
        raise InputError(
            f"{path} is damaged, or is not a zip of plain tensors; give what `model.save` wrote"
        ) from error
    except (LookupError, ValueError, TypeError, AttributeError) as error:
        raise InputError(f"{path} holds no Stable-Baselines3 model; give what `model.save` wrote") from error
    if objection:
        raise InputError(f"{path} cannot be used: {objection}")
    return Network.from_layers(layers)


def _objection(data: dict[str, Any]) -> str | None:
    options, actions = data["policy_kwargs"], data["action_space"]
    if data["policy_class"]["__module__"] not in _ACTORS:
        return "only the actors of TD3, DDPG and SAC end in a tanh, as lyapnav's does; train one of those"
    if not options.get("activation_fn", ".ReLU'>").endswith(".ReLU'>"):
        return f"its activation is {options['activation_fn']}, but lyapnav runs and proves only ReLU; train with that"
    if "FlattenExtractor" not in options.get("features_extractor_class", "FlattenExtractor"):
        return "it has a feature extractor of its own; train a plain MlpPolicy"
    if data.get("use_sde"):
        return "use_sde clips its actor's output; train without it"
    if [set(actions[end].strip("[]").split()) for end in ("low", "high")] != [{"-1."}, {"1."}]:
        return f"its actions do not run from -1 to 1; {_TASK}"
    return None


def _layers(tensors: bytes) -> list[Layer]:
    state = torch.load(io.BytesIO(tensors), map_location="cpu", weights_only=True)
    names = [name.removesuffix("weight") for name in state if _LINEAR.fullmatch(name)]
    return [(state[f"{name}weight"].numpy(), state[f"{name}bias"].numpy()) for name in names]


def _misfit(layers: list[Layer]) -> str | None:
    sizes = [layers[0][0].shape[-1], *(len(bias) for _, bias in layers)]
    if (sizes[0], sizes[-1]) != (policy.INPUTS, 2):
        return f"it maps {sizes[0]} inputs to {sizes[-1]} actions, not {policy.INPUTS} to 2; {_TASK}"
    if [weight.shape for weight, _ in layers] != list(zip(sizes[1:], sizes, strict=False)):
        return "its actor is not a plain stack of linear layers; train a plain MlpPolicy"
    if not all(np.isfinite(part).all() for layer in layers for part in layer):
        return "some of its weights are not numbers; its training has diverged"
    return None
