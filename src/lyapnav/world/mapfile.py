"""ROS map files: a YAML file and the image that it names."""

import io
import warnings
from pathlib import Path

import numpy as np
import yaml
from PIL import Image

from lyapnav.world.errors import InputError
from lyapnav.world.fields import Fields
from lyapnav.world.files import write_atomically
from lyapnav.world.geometry import Pose
from lyapnav.world.grid import FREE, OCCUPIED, UNKNOWN, Grid

MAX_CELLS = 150_000_000
UNKNOWN_GREY = 205
_KEYS = ("image", "resolution", "origin", "negate", "occupied_thresh", "free_thresh", "mode")


def load_map(path: Path) -> Grid:
    fields = Fields.read(path)
    fields.refuse_misspellings(*_KEYS)
    resolution = fields.number("resolution", low=0.001, high=10)
    origin = Pose(*fields.numbers("origin", "x, y, yaw"))
    mode = fields.choice("mode", ("trinary", "scale", "raw"), "trinary")
    values = _values_by_grey(fields, mode)
    grey, transparent = _read_image(path.parent / fields.text("image"))
    cells = values[grey[::-1]]
    if transparent is not None and mode != "raw":
        cells[transparent[::-1]] = UNKNOWN
    return Grid(cells, resolution, origin)


def save_map(grid: Grid, path: Path) -> None:
    """Write `path` and a PGM beside it, as Nav2's map saver does. Existing files are replaced."""
    grey = np.where(grid.free, 254, np.where(grid.cells == UNKNOWN, UNKNOWN_GREY, 0)).astype(np.uint8)
    image = io.BytesIO()
    Image.fromarray(grey[::-1]).save(image, "PPM")
    write_atomically(path.with_suffix(".pgm"), image.getvalue())
    fields = {
        "image": path.with_suffix(".pgm").name,
        "mode": "trinary",
        "resolution": float(grid.resolution),
        "origin": [float(value) for value in grid.origin],
        "negate": 0,
        "occupied_thresh": 0.65,
        "free_thresh": 0.196,
    }
    write_atomically(path, yaml.safe_dump(fields, sort_keys=False, default_flow_style=None, encoding="utf-8"))


def _values_by_grey(fields: Fields, mode: str) -> np.ndarray:
    """The cell value of each of the 256 grey levels."""
    grey = np.arange(256)
    occupancy = grey / 255 if fields.flag("negate") else 1 - grey / 255
    occupied = fields.number("occupied_thresh", low=0, high=1)
    free = fields.number("free_thresh", low=0, high=occupied)
    if mode == "raw":
        return np.where(grey <= 100, grey, UNKNOWN).astype(np.int8)
    between = np.rint(100 * (occupancy - free) / max(occupied - free, 1e-9)) if mode == "scale" else UNKNOWN
    values = np.where(occupancy >= occupied, OCCUPIED, np.where(occupancy <= free, FREE, between)).astype(np.int8)
    if mode == "trinary":
        values[UNKNOWN_GREY] = UNKNOWN  # Savers write it for unknown, but many pair it with a free_thresh above it.
    return values


def _read_image(path: Path) -> tuple[np.ndarray, np.ndarray | None]:
    """Grey levels and, if the image has alpha, where it is not opaque."""
    too_large = InputError(f"{path}: more than {MAX_CELLS // 10**6} million cells; crop the map or make it coarser")
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", Image.DecompressionBombWarning)
            image = Image.open(path)
        with image:
            if image.width * image.height > MAX_CELLS:
                raise Image.DecompressionBombError
            if image.mode.startswith("I"):
                return (np.asarray(image) >> 8).astype(np.uint8), None
            if "A" in image.mode or "transparency" in image.info:
                pixels = np.asarray(image.convert("RGBA").convert("LA"))
                return pixels[..., 0], pixels[..., 1] < 255
            return np.asarray(image.convert("L")), None
    except Image.DecompressionBombError as error:
        raise too_large from error
    except FileNotFoundError as error:
        raise InputError(f"{path}: the map's image is missing; correct 'image' in the map's YAML file") from error
    except (OSError, ValueError, SyntaxError) as error:
        raise InputError(f"{path}: the image is truncated or unreadable ({error}); save the map again") from error
