import numpy as np
import pytest

from lyapnav.bench.routines_cats import lidar_track
from lyapnav.routines.recogniser import UNKNOWN, Recogniser
from lyapnav.routines.tracks import Track, features


@pytest.fixture(scope="module")
def recogniser(tmp_path_factory):
    pytest.importorskip("torch")
    from lyapnav.learning.motions import train_recogniser

    path = tmp_path_factory.mktemp("recogniser") / "cats.safetensors"
    train_recogniser([lidar_track(seed) for seed in range(10)], steps=300).save(path)
    return Recogniser.load(path)


def test_held_out_tracks_give_their_switches_on_time(recogniser):
    right, on_time = [], []
    for track in map(lidar_track, range(100, 110)):
        right.extend(np.array(recogniser.label(track)) == track.motions)
        for event in recogniser.switches(track):
            near = np.array(track.motions)[abs(track.times - event.time) <= 0.5]
            on_time.append(near[-1] == event.motion and (near[0] != event.motion or event.time == track.times[0]))
    assert np.mean(right) >= 0.95
    assert np.mean(on_time) >= 0.9


def test_a_motion_like_none_taught_is_unknown(recogniser):
    times = np.arange(50) / 10
    assert set(recogniser.label(Track(times, np.column_stack([500 * times, times])))) == {UNKNOWN}


def test_features_depend_on_neither_place_nor_heading():
    track = lidar_track(0, seconds=10)
    moved = Track(track.times + 1000, track.positions @ [[0.6, 0.8], [-0.8, 0.6]] + 5)
    assert features(moved) == pytest.approx(features(track), abs=1e-6)
