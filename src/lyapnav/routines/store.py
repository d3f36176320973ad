"""Model files: versioned JSON, replaced atomically."""

from __future__ import annotations

import json
import math
from dataclasses import asdict
from pathlib import Path
from typing import Any

from lyapnav.routines.model import Automaton, Box, Interval, Model, Settings, Stay
from lyapnav.world.errors import InputError
from lyapnav.world.files import write_atomically

FORMAT, VERSION = "lyapnav-routines", 1


def save(model: Model, path: Path) -> None:
    document = {"format": FORMAT, "version": VERSION, **asdict(model)}
    write(path, (json.dumps(document, indent=1, ensure_ascii=False, allow_nan=False) + "\n").encode())


def load(path: Path) -> Model:
    try:
        document = json.loads(path.read_bytes())
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}; `lyapnav routines learn` makes a model") from error
    except ValueError as error:
        raise InputError(f"{path} is not JSON ({error}); give a model from `lyapnav routines learn`") from error
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise InputError(f"{path} is not a routines model; give one from `lyapnav routines learn`")
    if document.get("version") != VERSION:
        raise InputError(f"{path} has version {document.get('version')!r}, not {VERSION}; update lyapnav or relearn it")
    try:
        return _model(document)
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise InputError(f"{path} is damaged ({type(error).__name__}: {error}); restore or relearn it") from error


def write(path: Path, content: bytes) -> None:
    """Replace a file atomically; through a link, its target."""
    if path.exists() and not path.is_file():
        raise InputError(f"cannot write {path}: it is not a regular file; give a file name")
    write_atomically(path.resolve(), content)


def _model(document: dict[str, Any]) -> Model:
    settings = Settings(**{**document["settings"], "waits": tuple(document["settings"]["waits"])})
    actors = {actor: _automaton(each) for actor, each in document["actors"].items()}
    runs = {run: {actor: _stay(**stay) for actor, stay in stays.items()} for run, stays in document["runs"].items()}
    model = Model(settings, actors, runs)
    _require_known_names(model)
    return model


def _automaton(document: dict[str, Any]) -> Automaton:
    edges = {
        source: {target: [_box(**box) for box in boxes] for target, boxes in targets.items()}
        for source, targets in document["edges"].items()
    }
    lingered = {motion: float(seconds) for motion, seconds in document["lingered"].items()}
    return Automaton(edges, list(document["first"]), _intervals(document["ranges"]), lingered)


def _box(dwell: Any, state: dict[str, Any], partners: dict[str, Any], count: Any) -> Box:
    ready = {actor: list(motions) for actor, motions in partners.items()}
    return Box(None if dwell is None else _interval(dwell), _intervals(state), ready, int(count))


def _stay(motion: str, since: Any, seen: Any, began: Any, first: Any) -> Stay:
    return Stay(motion, float(since), float(seen), float(began), bool(first))


def _intervals(document: dict[str, Any]) -> dict[str, Interval]:
    return {name: _interval(pair) for name, pair in document.items()}


def _interval(pair: Any) -> Interval:
    low, high = map(float, pair)
    if not -math.inf < low <= high < math.inf:
        raise ValueError(f"{pair} is not an interval")
    return low, high


def _require_known_names(model: Model) -> None:
    motions = {(actor, stay.motion) for run in model.runs.values() for actor, stay in run.items()}
    for actor, automaton in model.actors.items():
        if not automaton.first:
            raise ValueError(f"{actor!r} has no first motion")
        motions |= {(actor, motion) for motion in automaton.first}
        for targets in automaton.edges.values():
            motions |= {(actor, target) for target in targets}
            for box in (box for boxes in targets.values() for box in boxes):
                motions |= {(other, motion) for other, ready in box.partners.items() for motion in ready}
                if unknown := box.state.keys() - automaton.ranges.keys():
                    raise ValueError(f"{sorted(unknown)} has no range")
    for actor, motion in motions:
        if motion not in model.actors[actor].edges:
            raise ValueError(f"{actor!r} has no motion {motion!r}")
