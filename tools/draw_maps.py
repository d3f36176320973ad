"""Draws the shipped maps into config/maps. Run it after changing a floor plan: `python tools/draw_maps.py`."""

from pathlib import Path

import numpy as np

from lyapnav.world.geometry import Pose
from lyapnav.world.grid import FREE, OCCUPIED, Grid
from lyapnav.world.mapfile import save_map

RESOLUTION = 0.05  # m
WALL = 0.1  # m

Box = tuple[float, float, float, float]  # left, bottom, right, top


def draw(width: float, height: float, solids: list[Box], doors: tuple[Box, ...] = ()) -> Grid:
    """A walled floor with `solids` on it, and `doors` cut through them."""
    cells = np.full((round(height / RESOLUTION), round(width / RESOLUTION)), OCCUPIED, np.int8)
    floor = (WALL, WALL, width - WALL, height - WALL)
    for value, boxes in ((FREE, [floor]), (OCCUPIED, solids), (FREE, doors)):
        for box in boxes:
            left, bottom, right, top = (round(edge / RESOLUTION) for edge in box)
            cells[bottom:top, left:right] = value
    return Grid(cells, RESOLUTION, Pose())


def legs(left: float, bottom: float, right: float, top: float, side: float = 0.05) -> list[Box]:
    """All that a lidar near the floor sees of a table or a chair."""
    return [(x, y, x + side, y + side) for x in (left, right - side) for y in (bottom, top - side)]


def chair(x: float, y: float) -> list[Box]:
    return legs(x - 0.2, y - 0.2, x + 0.2, y + 0.2)


def home() -> Grid:
    walls = [(0, 4.4, 10, 4.5), (3.9, 4.4, 4.0, 8), (6.4, 0, 6.5, 8), (3.9, 5.9, 6.5, 6.0)]
    doors = (
        (3.9, 4.85, 4.0, 5.65),  # bedroom
        (4.8, 5.9, 5.5, 6.0),  # bathroom
        (6.4, 4.95, 6.5, 5.65),  # study
        (4.7, 4.4, 5.6, 4.5),  # living room
        (6.4, 1.3, 6.5, 2.1),  # kitchen
    )
    bedroom = [(1.3, 5.9, 2.9, 7.9), (0.8, 7.5, 1.2, 7.9), (3.0, 7.5, 3.4, 7.9), (1.4, 4.5, 3.0, 5.0)]
    bathroom = [(4.0, 7.15, 5.7, 7.9), (5.95, 6.3, 6.4, 6.8)]
    hall = [(5.9, 4.5, 6.4, 4.8)]
    study = [(9.55, 4.7, 9.9, 6.3), (6.5, 7.0, 7.3, 7.9), *legs(8.1, 7.15, 9.6, 7.85), *chair(8.85, 6.95)]
    sofa = [(0.1, 0.9, 1.0, 3.3), (1.0, 2.5, 1.7, 3.3)]
    living_room = [*sofa, (1.4, 0.1, 3.4, 0.5), (2.2, 4.05, 4.0, 4.4), (5.4, 0.1, 6.4, 0.7), *legs(1.6, 1.3, 2.6, 2.0)]
    counters = [(6.5, 0.1, 9.9, 0.7), (9.3, 0.7, 9.9, 2.2), (6.5, 3.7, 7.2, 4.4)]
    dining = [*legs(7.6, 1.9, 8.8, 2.8, 0.1), *chair(8.2, 1.8), *chair(8.2, 2.9), *chair(7.5, 2.35)]
    charger = [(9.8, 3.6, 9.9, 3.9)]
    furniture = [*bedroom, *bathroom, *hall, *study, *living_room, *counters, *dining, *charger]
    return draw(10, 8, walls + furniture, doors)


def u_maze(corridor: float) -> Grid:
    """The way from the lower left to the upper left leads round a centre obstacle."""
    return draw(6, 4.2, [(0, WALL + corridor, 6 - WALL - corridor, 4.2 - WALL - corridor)])


if __name__ == "__main__":
    maps = {"home": home(), "u_maze": u_maze(1.0), "u_maze_world": u_maze(1.5), "hall": draw(8, 1.8, [])}
    for name, grid in maps.items():
        save_map(grid, Path(__file__).resolve().parents[1] / "config" / "maps" / f"{name}.yaml")
