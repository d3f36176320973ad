"""What `lyapnav certify` proved, stored beside the weights. It holds only for those weights on that robot."""

import hashlib
import json
import math
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from lyapnav.roa import region
from lyapnav.roa.lyapunov import GOAL_BALL
from lyapnav.roa.weights import Weights, own_path, trained_for
from lyapnav.world.drive import PERIOD
from lyapnav.world.errors import InputError
from lyapnav.world.files import write_atomically
from lyapnav.world.paths import share
from lyapnav.world.robot import Robot

VERSION = 1
SUFFIX = ".proof.json"
TARGET = 0.99  # the proved share at which `certify` succeeds


@dataclass(frozen=True)
class Certificate:
    weights_hash: str
    setting: dict[str, float]
    proved_share: float  # of the operating region; a lower bound
    proved_volume: float  # in x, y, yaw, v and w
    undecided_volume: float
    rungs: list[dict[str, float]]  # each level, and the proved share of its ROA
    counterexamples: list[dict[str, Any]]  # the worst that were found: state, level, value and next_value
    boxes: int
    cpu_seconds: float
    command: str
    assumptions: list[str]

    @property
    def passed(self) -> bool:
        return self.proved_share >= TARGET

    def summary(self) -> str:
        found = "counterexamples exist in the rest" if self.counterexamples else "no counterexample was found"
        return f"Invariance is proved on {percent(self.proved_share)} of the operating region; {found}."


def percent(part: float) -> str:
    """Never rounded up."""
    return f"{math.floor(part * 10_000) / 100:.2f}%"


def weights_hash(weights: Weights) -> str:
    """SHA-256 of both networks' sizes and parameters, but not of the record, which holds timings."""
    digest = hashlib.sha256()
    for network in (weights.actor, weights.lyapunov):
        digest.update(network.sizes.astype("<i8").tobytes() + network.parameters.astype("<f4").tobytes())
    return digest.hexdigest()


def setting(robot: Robot) -> dict[str, float]:
    """The numbers besides the weights that a proof rests on. Delay is one, since it scales V and the ladder."""
    return {
        **trained_for(robot),
        **robot.drive._asdict(),
        "period": PERIOD,
        "goal_ball": GOAL_BALL,
        "elongation": region.ELONGATION,
        "ladder_ratio": region.LADDER_RATIO,
        "max_level": round(region.max_level(robot.drive), 12),
    }


def save_certificate(certificate: Certificate, path: Path) -> None:
    write_atomically(path, json.dumps({"version": VERSION, **asdict(certificate)}, indent=1).encode() + b"\n")


def read_certificate(path: Path) -> Certificate:
    try:
        fields = json.loads(path.read_bytes())
        if (version := fields.pop("version")) <= VERSION and 0 <= fields["proved_share"] <= 1:
            return Certificate(**fields)
    except (ValueError, LookupError, TypeError, AttributeError):
        version = VERSION
    if version > VERSION:
        raise InputError(f"{path}: format version {version} is too new; upgrade lyapnav")
    raise InputError(f"{path} is damaged; delete it, or run `lyapnav certify` again")


def find_certificate(weights: Weights, robot: Robot) -> Certificate | None:
    """The best of the user's own and the shipped certificates that is about exactly these weights on this robot."""
    paths = [own_path(robot).with_suffix(SUFFIX), *sorted((share() / "models").glob(f"*{SUFFIX}"))]
    stored, wanted = (
        (read_certificate(path) for path in paths if path.is_file()),
        (weights_hash(weights), setting(robot)),
    )
    fitting = (each for each in stored if (each.weights_hash, each.setting) == wanted)
    return max(fitting, key=lambda each: each.proved_share, default=None)
