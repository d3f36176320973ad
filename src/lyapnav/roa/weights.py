"""Trained weights: where they are kept, and whether they fit a robot."""

import json
import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count, takewhile
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
from safetensors import SafetensorError, safe_open

from lyapnav.roa.network import Network
from lyapnav.roa.region import Hull
from lyapnav.world.errors import InputError
from lyapnav.world.files import write_atomically
from lyapnav.world.paths import data_folder, share
from lyapnav.world.robot import Robot

VERSION = 1
_NETWORKS = ("actor", "lyapunov")


@dataclass(frozen=True)
class Weights:
    actor: Network
    lyapunov: Network
    record: dict[str, Any]  # how they were made: command, seed and figures


def trained_for(robot: Robot) -> dict[str, float]:
    """All of a profile that the networks depend on. Delay is predicted away, and a round body's size is free."""
    hull = Hull.around(robot.footprint)
    numbers = {**robot.drive._asdict(), "swing_rate": hull.swing_rate, "swing_limit": hull.swing_limit}
    return {name: round(number, 4) for name, number in numbers.items() if name != "delay"}


def own_path(robot: Robot) -> Path:
    """Where a user's training goes: beside their profile or, for a preset, in their data folder."""
    if robot.is_preset:
        return data_folder() / f"{robot.name}.safetensors"
    return robot.profile.with_suffix(".safetensors")


def save_weights(weights: Weights, robot: Robot, path: Path) -> None:
    tensors = {
        f"{name}.{index}.{part}": np.ascontiguousarray(array)
        for name in _NETWORKS
        for index, layer in enumerate(getattr(weights, name).layers())
        for part, array in zip(("weight", "bias"), layer, strict=True)
    }
    header = {"version": VERSION, "robot": trained_for(robot), "record": weights.record}
    write_atomically(path, safetensors.numpy.save(tensors, {"lyapnav": json.dumps(header)}))


def load_weights(robot: Robot, chosen: Path | None = None) -> Weights:
    """The `chosen` file; or else the user's own weights or shipped ones, whichever first fit the robot's profile."""
    if chosen:
        return read_weights(chosen, robot)
    cure = f"run `lyapnav train --robot {shlex.quote(robot.reference)}`"
    wanted, misfit = trained_for(robot), f"no weights have been trained for {robot.name}"
    for path in _candidates(robot):
        weights, theirs = _read(path, cure)
        if theirs == wanted:
            return weights
        if path == own_path(robot):
            changed = next(name for name in wanted if wanted[name] != theirs.get(name))
            change = (
                "another footprint" if "swing" in changed else f"{changed} {theirs[changed]}, not {wanted[changed]}"
            )
            misfit = f"{path} was trained for {change}"
    raise InputError(f"{misfit}; {cure}")


def read_weights(path: Path, robot: Robot) -> Weights:
    """The weights in one file, which must fit the robot's profile."""
    if not path.is_file():
        raise InputError(f"{path} is not a file; give weights that `lyapnav train` wrote")
    weights, theirs = _read(path, "give a file that `lyapnav train` wrote")
    if theirs != trained_for(robot):
        raise InputError(f"{path} was not trained for {robot.name}; name its robot with --robot")
    return weights


def _candidates(robot: Robot) -> Iterator[Path]:
    if own_path(robot).is_file():
        yield own_path(robot)
    yield from sorted((share() / "models").glob("*.safetensors"), key=lambda path: (path.stem != robot.name, path))


def _read(path: Path, cure: str) -> tuple[Weights, dict[str, float]]:
    try:
        with safe_open(path, "np") as file:
            header = json.loads(file.metadata()["lyapnav"])
        if header["version"] > VERSION:
            raise InputError(f"{path}: format version {header['version']} is too new; upgrade lyapnav")
        tensors = safetensors.numpy.load_file(path)
        actor, lyapunov = (_network(tensors, name) for name in _NETWORKS)
        return Weights(actor, lyapunov, header["record"]), header["robot"]
    except (SafetensorError, LookupError, TypeError, json.JSONDecodeError) as error:
        raise InputError(f"{path} is damaged or holds no lyapnav weights; {cure}") from error


def _network(tensors: dict[str, np.ndarray], name: str) -> Network:
    layers = takewhile(lambda prefix: f"{prefix}.weight" in tensors, (f"{name}.{index}" for index in count()))
    return Network.from_layers([(tensors[f"{prefix}.weight"], tensors[f"{prefix}.bias"]) for prefix in layers])
