"""What stays put during a run: the floor plan, the obstacles and the goal."""

import base64
import io
import math
from typing import Any

import numpy as np
from PIL import Image

from lyapnav.report.thinning import compact
from lyapnav.roa.region import outline
from lyapnav.sim.recording import Recording
from lyapnav.world.grid import Grid

MAX_PIXELS = 1200  # along a picture's longer side
MARGIN = 8.0  # m shown around the run, where the world is larger


def describe(recording: Recording) -> dict[str, Any]:
    scenario = recording.scenario
    view = _view(recording)
    told = scenario.map
    return {
        "view": compact(view),
        "world": _picture(scenario.world, view),
        "map": None if told is None or np.array_equal(told.cells, scenario.world.cells) else _picture(told, view),
        "mapped": told is not None,
        "obstacles": compact([(obstacle.x, obstacle.y, obstacle.radius) for obstacle in scenario.obstacles]),
        "actors": [actor.radius for actor in scenario.actors],
        "start": compact(scenario.start[:2]),
        "goal": compact(scenario.goal[:2]),
        "body": compact(scenario.robot.footprint.outline()),
        "brush": scenario.robot.cleaning_width,
        "roa": compact(outline(0.0, 0.0, 0.0, 1.0)),  # Every other ROA is this one, moved, turned and scaled.
    }


def _corners(low: Any, high: Any) -> np.ndarray:
    return np.array([(x, y) for x in (low[0], high[0]) for y in (low[1], high[1])], float)


def _view(recording: Recording) -> np.ndarray:
    """The lower left and upper right corner of what is shown."""
    world = recording.scenario.world
    edges = world.to_map(_corners((0, 0), world.cells.shape[::-1]))
    goal = np.clip(recording.scenario.goal[:2], edges.min(axis=0), edges.max(axis=0))
    run = np.vstack([np.array(recording.trace)[:, 1:3], goal])
    low = np.maximum(run.min(axis=0) - MARGIN, edges.min(axis=0))
    return np.array([low, np.minimum(run.max(axis=0) + MARGIN, edges.max(axis=0))])


def _picture(grid: Grid, view: np.ndarray) -> dict[str, Any] | None:
    """The solid cells in view, white on black with the bottom row first. Shrinking it loses no thin wall."""
    cells = grid.to_cells(_corners(*view))
    left, bottom = np.floor(cells.min(axis=0)).clip(0).astype(int)
    right, top = np.ceil(cells.max(axis=0)).clip(0).astype(int)
    solid = ~grid.free[bottom:top, left:right]
    if not solid.size:
        return None
    factor = math.ceil(max(solid.shape) / MAX_PIXELS)
    for axis in (0, 1):
        solid = np.logical_or.reduceat(solid, np.arange(0, solid.shape[axis], factor), axis)
    png = io.BytesIO()
    Image.fromarray(solid).save(png, "PNG", optimize=True)
    return {
        "png": "data:image/png;base64," + base64.b64encode(png.getvalue()).decode(),
        "pose": [*compact(grid.to_map(np.array([[left, bottom]]))[0]), grid.origin.yaw],
        "size": compact(np.array(solid.shape[::-1]) * factor * grid.resolution),
    }
