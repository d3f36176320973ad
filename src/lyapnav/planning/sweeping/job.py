"""All that must outlive a pause, a kill or a reboot, and its file."""

import io
import zipfile
import zlib
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from lyapnav.planning.sweeping.raster import brush, centres
from lyapnav.world.errors import InputError
from lyapnav.world.geometry import Pose
from lyapnav.world.grid import FREE, OCCUPIED, Grid

VERSION = 1


@dataclass
class Job:
    start: Pose
    charger: Pose
    area: np.ndarray  # (N, 2), or empty for the whole map
    swept: Grid = field(default_factory=lambda: Grid(np.zeros((0, 0), np.int8), 1.0, Pose()))  # OCCUPIED where swept

    @property
    def mask(self) -> np.ndarray:
        return self.swept.cells != FREE

    def sweep(self, points: np.ndarray, width: float) -> None:
        """Note that the brush has been at these (N, 2) map points."""
        swept = self.swept
        brush(swept.cells, swept.to_cells(points), width / 2 / swept.resolution, OCCUPIED)

    def picture(self) -> Grid:
        """A coarser copy of the swept floor, for display."""
        swept = self.swept
        return Grid(swept.cells[::2, ::2].copy(), 2 * swept.resolution, swept.origin)

    def lay_on(self, grid: Grid) -> None:
        """Count in the cells of `grid` from now on. What was swept stays put in metres, however the map has grown."""
        old = self.swept
        if not old.lies_on(grid):
            cells, free = np.zeros(grid.cells.shape, np.int8), grid.free
            if old.cells.any():
                cells[free] = np.maximum(old.values_at(grid.to_map(centres(free))), FREE)
            self.swept = Grid(cells, grid.resolution, grid.origin)

    def to_bytes(self) -> bytes:
        file, swept = io.BytesIO(), self.swept
        geometry = np.array([*self.start, *self.charger, *swept.origin, swept.resolution])
        cells = np.packbits(swept.cells)
        np.savez(file, version=VERSION, geometry=geometry, area=self.area, shape=swept.cells.shape, cells=cells)
        return file.getvalue()


def load_job(path: Path) -> Job:
    try:
        with np.load(io.BytesIO(path.read_bytes())) as saved:
            if saved["version"] == VERSION:
                return _unpack(saved["geometry"].tolist(), saved["area"], saved["shape"], saved["cells"])
    except (OSError, ValueError, KeyError, TypeError, IndexError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(f"{path} is not a saved sweep; start a new one") from error
    raise InputError(f"{path} is from another version of lyapnav; upgrade, or start a new sweep")


def _unpack(geometry: list[float], area: np.ndarray, shape: np.ndarray, bits: np.ndarray) -> Job:
    cells = np.unpackbits(bits)[: shape.prod()].reshape(shape).astype(np.int8) * np.int8(OCCUPIED)
    swept = Grid(cells, geometry[9], Pose(*geometry[6:9]))
    return Job(Pose(*geometry[:3]), Pose(*geometry[3:6]), area.reshape(-1, 2), swept)
