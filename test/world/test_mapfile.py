import numpy as np
import pytest
import yaml
from PIL import Image

from lyapnav.world.errors import InputError
from lyapnav.world.geometry import Pose
from lyapnav.world.grid import Grid
from lyapnav.world.mapfile import MAX_CELLS, load_map, save_map

FIELDS = {"resolution": 0.05, "origin": [0, 0, 0], "negate": 0, "occupied_thresh": 0.65, "free_thresh": 0.196}


@pytest.fixture
def write(tmp_path):
    def write(pixels, image="map.png", dtype=np.uint8, **changes):
        if isinstance(pixels, bytes):
            (tmp_path / image).write_bytes(pixels)
        elif pixels is not None:
            Image.fromarray(np.array(pixels, dtype)).save(tmp_path / image)
        fields = {key: value for key, value in {"image": image, **FIELDS, **changes}.items() if value is not None}
        (tmp_path / "map.yaml").write_text(yaml.safe_dump(fields))
        return tmp_path / "map.yaml"

    return write


@pytest.mark.parametrize(
    ("pixels", "changes", "cells"),
    [
        ([[0, 128, 205, 254]], {}, [100, -1, -1, 0]),
        ([[205, 200]], {"free_thresh": 0.25}, [-1, 0]),
        ([[0, 255]], {"negate": True}, [0, 100]),
        ([[0, 51, 204, 255]], {"mode": "Scale", "free_thresh": 0, "occupied_thresh": 1}, [100, 80, 20, 0]),
        ([[0, 40, 100, 101]], {"mode": "raw", "negate": 1}, [0, 40, 100, -1]),
        ([[(255, 255, 255), (0, 0, 255)]], {}, [0, 100]),
        ([[(255, 255, 255, 255), (255, 255, 255, 254), (205, 205, 205, 255)]], {}, [0, -1, -1]),
        ([[0, 65535]], {"dtype": np.uint16}, [100, 0]),
        (b"P2\n# a comment\n2 1\n15\n0 15\n", {"image": "map.pgm"}, [100, 0]),
        ([[0]], {"created_by": "another tool"}, [100]),
    ],
)
def test_pixels_mean_what_they_do_in_ros(write, pixels, changes, cells):
    assert load_map(write(pixels, **changes)).cells.tolist() == [cells]


def test_the_top_row_is_farthest_from_a_turned_origin(write):
    grid = load_map(write([[0], [254]], resolution=1, origin=[10, 20, np.pi / 2]))
    assert grid.values_at(np.array([(9.5, 20.5), (8.5, 20.5), (10.5, 20.5)])).tolist() == [0, 100, -1]


def test_a_saved_map_loads_as_it_was(tmp_path):
    grid = Grid(np.random.default_rng(0).choice([-1, 0, 100], (7, 9)).astype(np.int8), 0.03, Pose(-1.5, 2.0, 0.4))
    save_map(grid, tmp_path / "my.house.yaml")
    loaded = load_map(tmp_path / "my.house.yaml")
    assert (loaded.cells.tolist(), loaded.resolution, loaded.origin) == (grid.cells.tolist(), 0.03, grid.origin)


@pytest.mark.parametrize(
    ("pixels", "changes", "words"),
    [
        (None, {}, "image is missing"),
        (b"P5\n100 100\n255\n" + bytes(50), {}, "truncated"),
        (b"not a picture", {}, "unreadable"),
        ([[0]], {"resolution": None, "resolutoin": 0.05}, "did you mean 'resolution'"),
        ([[0]], {"mod": "raw"}, "did you mean 'mode'"),
        ([[0]], {"resolution": 0}, "'resolution' must be a number from"),
        ([[0]], {"origin": [0, 0]}, r"\[x, y, yaw\]"),
        ([[0]], {"free_thresh": 0.9}, "'free_thresh' must be"),
    ],
)
def test_a_faulty_map_is_refused_with_its_cause(write, pixels, changes, words):
    with pytest.raises(InputError, match=words):
        load_map(write(pixels, **changes))


@pytest.mark.parametrize("rows", [MAX_CELLS // 10_000 + 1, 10**6])
def test_an_oversize_map_is_refused_from_its_header_alone(write, rows):
    with pytest.raises(InputError, match="million cells"):
        load_map(write(f"P5\n10000 {rows}\n255\n".encode(), image="map.pgm"))


def test_every_public_map_loads_with_black_and_white_where_its_image_has_them(data):
    paths = sorted(data.glob("maps/*/*.yaml"))
    assert paths
    for path in paths:
        fields, grid = yaml.safe_load(path.read_text()), load_map(path)
        with Image.open(path.parent / fields["image"]) as image:
            grey = np.asarray(image.convert("L"))[::-1]
        light = 255 - grey if fields["negate"] else grey
        assert (grid.resolution, list(grid.origin)) == (fields["resolution"], fields["origin"])
        assert grid.free.any() and grid.free[light >= 254].all() and (grid.cells[light == 0] == 100).all(), path
        assert fields.get("mode") == "scale" or (grid.cells[grey == 205] == -1).all(), path
