"""From tracked positions to time-stamped switches: three detectors and a decision step."""

from __future__ import annotations

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from lyapnav.routines import store
from lyapnav.routines.detectors import Kohonen, Neural, Statistical
from lyapnav.routines.model import Event
from lyapnav.routines.tracks import Track, features
from lyapnav.world.errors import InputError

FORMAT, VERSION = "lyapnav-recogniser", "1"
UNKNOWN = "unknown"
SWITCH_COST = 0.4  # s of near-certain evidence that a switch must outweigh.
FLOOR = 0.02  # No detector's probability counts as lower, so none can veto the other two.


class Scaling(NamedTuple):
    mean: np.ndarray
    spread: np.ndarray

    def __call__(self, samples: np.ndarray) -> np.ndarray:
        return (samples - self.mean) / self.spread


_PARTS: dict[str, Any] = {"scaling": Scaling, "neural": Neural, "statistical": Statistical, "kohonen": Kohonen}


@dataclass(frozen=True, eq=False)
class Recogniser:
    motions: list[str]
    scaling: Scaling
    neural: Neural
    statistical: Statistical
    kohonen: Kohonen
    strange: float  # A sample farther than this from every motion's Gaussian is like nothing that was taught.
    weights: dict[str, float]  # Each detector's say.

    def detect(self, track: Track) -> dict[str, np.ndarray]:
        """Each detector's probabilities, by sample and motion."""
        samples = self.scaling(features(track))
        return {name: getattr(self, name)(samples) for name in ("neural", "statistical", "kohonen")}

    def label(self, track: Track) -> list[str]:
        """The motion at each sample."""
        evidence = sum(self.weights[name] * np.log(each + FLOOR) for name, each in self.detect(track).items())
        distances = self.statistical.distances(self.scaling(features(track))).min(axis=1)
        unknown = np.where(distances > self.strange, 1.0, np.log(FLOOR))
        names = [*self.motions, UNKNOWN]
        return [names[index] for index in steadied(np.column_stack([evidence, unknown]), track.times)]

    def switches(self, track: Track) -> list[Event]:
        """The first motion and each change, dated at its onset."""
        labels = self.label(track)
        onsets = [k for k, label in enumerate(labels) if k == 0 or label != labels[k - 1]]
        return [Event(float(track.times[k]), labels[k], track.actor, track.run) for k in onsets]

    def save(self, path: Path) -> None:
        arrays = {f"{part}.{k}": array for part in _PARTS for k, array in getattr(self, part)._asdict().items()}
        rest = json.dumps({"motions": self.motions, "strange": self.strange, "weights": self.weights})
        contiguous = {name: np.ascontiguousarray(array) for name, array in arrays.items()}
        store.write(path, save(contiguous, {"format": FORMAT, "version": VERSION, "settings": rest}))

    @classmethod
    def load(cls, path: Path) -> Recogniser:
        try:
            with safe_open(path, "numpy") as file:
                header = file.metadata()
                if (header["format"], header["version"]) != (FORMAT, VERSION):
                    raise ValueError(f"it is {header['format']} version {header['version']}")
                parts = {p: kind(*(file.get_tensor(f"{p}.{k}") for k in kind._fields)) for p, kind in _PARTS.items()}
            return cls(**parts, **json.loads(header["settings"]))
        except (OSError, SafetensorError, KeyError, TypeError, ValueError) as error:
            raise InputError(f"{path} is no recogniser ({error}); make one with `lyapnav routines teach`") from error


def steadied(evidence: np.ndarray, times: np.ndarray) -> list[int]:
    """The labels with the most log evidence when every switch has a cost (Viterbi), so flicker is no switch."""
    cost = -np.log(FLOOR) * SWITCH_COST * (len(times) - 1) / max(times[-1] - times[0], 1e-9)
    stay, score, sources = np.arange(evidence.shape[1]), evidence[0], []
    for row in evidence[1:]:
        sources.append(np.where(score >= score.max() - cost, stay, score.argmax()))
        score = np.maximum(score, score.max() - cost) + row
    labels = [int(score.argmax())]
    for source in reversed(sources):
        labels.append(int(source[labels[-1]]))
    return labels[::-1]
