"""Tracked positions, and the features by which their motions are told apart."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from lyapnav.routines.model import DEFAULT_ACTOR, Event
from lyapnav.routines.table import fold
from lyapnav.world.errors import InputError

LOST = 1.0  # s without a position, which ends a track.
OFFSETS = np.array([-0.6, -0.3, 0.0, 0.3, 0.6])  # s from a sample, at which the velocity is estimated.
TAPS = np.linspace(-0.2, 0.2, 5)  # s; a line through these positions gives one velocity.
CREEP = 0.05  # m/s; speeds well below this are noise, and have no direction.


@dataclass(frozen=True, eq=False)
class Track:
    times: np.ndarray  # (N,) s, increasing
    positions: np.ndarray  # (N, 2) or (N, 3) m, in a frame that stands still
    motions: Sequence[str] = ()  # A label per sample, for training.
    actor: str = DEFAULT_ACTOR
    run: str = ""


def to_tracks(events: Sequence[Event], axes: Sequence[str]) -> list[Track]:
    """A log's rows as tracks. Where an actor is lost for a while, a run of its own begins."""
    names, groups = [fold(axis) for axis in axes], dict[tuple[str, str], list[list[Event]]]()
    for event in events:
        if all(name in event.state for name in names):
            parts = groups.setdefault((event.run, event.actor), [])
            if not parts or event.time - parts[-1][-1].time > LOST:
                parts.append([])
            parts[-1].append(event)
    tracks = [
        _track(part, names, f"{run or 1}.{number}" if len(parts) > 1 else run)
        for (run, _), parts in groups.items()
        for number, part in enumerate(parts, 1)
        if len(part) >= len(TAPS)
    ]
    if not tracks:
        raise InputError(f"no track has {len(TAPS)} positions within {LOST:g} s of one another; check --time-unit")
    return tracks


def features(track: Track) -> np.ndarray:
    """Per sample, speeds and turns in the time around it. They depend on neither place nor heading nor sample rate."""
    middles = np.clip(track.times[:, None] + OFFSETS, track.times[0] - TAPS[0], track.times[-1] - TAPS[-1])
    taps = [np.interp(middles[..., None] + TAPS, track.times, axis) for axis in track.positions.T]
    velocities = np.stack([each @ TAPS / (TAPS @ TAPS) for each in taps], axis=-1)
    speeds = np.linalg.norm(velocities, axis=-1) + CREEP
    headings = velocities / speeds[..., None]
    return np.hstack([np.log(speeds), (headings[:, 1:] * headings[:, :-1]).sum(axis=-1)])


def _track(events: Sequence[Event], names: Sequence[str], run: str) -> Track:
    positions = np.array([[event.state[name] for name in names] for event in events])
    return Track(np.array([e.time for e in events]), positions, [e.motion for e in events], events[0].actor, run)
