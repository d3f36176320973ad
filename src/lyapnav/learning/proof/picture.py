"""A picture of what the proof has left undecided."""

import io

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from lyapnav.learning.proof.loop import Loop, to_states
from lyapnav.roa.certificate import Certificate
from lyapnav.roa.region import outline


def draw(loop: Loop, left: np.ndarray, certificate: Certificate) -> bytes:
    """A PNG of where the (N, 5) undecided points lie, and of each ROA's proved share."""
    figure = Figure(figsize=(10, 6.4), layout="constrained")
    figure.suptitle(f"{certificate.summary()}\nDarker holds more undecided volume; crosses are counterexamples.")
    (floor, shares), (speed, turn) = figure.subplots(2, 2)
    found = np.array([each["state"] for each in certificate.counterexamples]).reshape(-1, 5)
    views = [_coordinates(to_states(left)), _coordinates(found)]
    shadow, (low, high) = outline(0.0, 0.0, 0.0, loop.ladder()[-1]), loop.domain()
    _density(floor, views, 0, 1, [(ends.min() - 0.03, ends.max() + 0.03) for ends in shadow.T])
    floor.fill(*shadow.T, fill=False, edgecolor="0.4")
    floor.set(xlabel="along the plan, from the subgoal (m)", ylabel="across the plan (m)", aspect="equal")
    for axes, column, label in ((speed, 3, "v (m/s)"), (turn, 4, "w (rad/s)")):
        _density(axes, views, 2, column, [(low[2], high[2]), (low[column], high[column])])
        axes.set(xlabel="bearing of the subgoal (rad)", ylabel=label)
    shares.plot(*zip(*((rung["level"], 100 * rung["share"]) for rung in certificate.rungs), strict=True), "o-")
    shares.set(xlabel="level (m)", ylabel="proved share of that ROA (%)", xlim=(0, None))
    shares.grid()
    picture = io.BytesIO()
    figure.savefig(picture, format="png", dpi=80, metadata={"Software": None})
    return picture.getvalue()


def _coordinates(states: np.ndarray) -> np.ndarray:
    """Rows of x, y, bearing, v and w, each also mirrored, since the proof may have covered only one side."""
    x, y, yaw, v, w = states.T
    rows = np.array([x, y, np.angle(-(x + 1j * y) * np.exp(-1j * yaw)), v, w])
    return np.hstack([rows, rows * np.array([[1], [-1], [-1], [1], [-1]])])


def _density(axes: Axes, views: list[np.ndarray], x: int, y: int, limits: list[tuple[float, float]]) -> None:
    left, found = views
    axes.hist2d(left[x], left[y], bins=(70, 40), range=limits, cmap="Blues", vmin=0)
    axes.plot(found[x], found[y], "x", color="tab:red", clip_on=False)
