"""The learned repulsion: its inputs, its label, the shipped model and its place in the stack."""

import numpy as np
import pytest

from lyapnav.bench.refinement import summarise, u_maze
from lyapnav.learning.repulsion.trajectories import trajectories
from lyapnav.refinement import learned
from lyapnav.refinement.bending import Bender
from lyapnav.refinement.history import AGES, LOOK_AHEAD, History, Moment, encode, swept_outlines
from lyapnav.world.errors import InputError
from lyapnav.world.geometry import Pose, segment_distance
from lyapnav.world.messages import SUBGOAL
from lyapnav.world.scan import View

HALF_WIDTH, COMFORT = 0.17, 0.15
NO_MOVERS = np.empty((0, 5))


@pytest.fixture(scope="module")
def model():
    return learned.load_model()


def straight_band():
    band = np.zeros(50, SUBGOAL)
    band["x"] = 0.04 * np.arange(50)
    return band


def beside_a_noisy_wall(rng):
    wall = np.column_stack([np.arange(-0.5, 2.5, 0.025), np.full(120, -0.25)])
    scans = [wall + rng.normal(0, 0.01, wall.shape) for _ in AGES]
    return Moment(straight_band(), scans[0], NO_MOVERS, scans)


def view_of(points):
    return View(0.0, 0.0, 0.0, 0.1, 0.1, np.zeros(1), np.array(points, float))


def predict(model, moment):
    return model.predict(encode(moment, HALF_WIDTH, COMFORT)[0])


def test_averaging_over_the_history_takes_noise_out_of_the_inputs():
    moment = beside_a_noisy_wall(np.random.default_rng(0))
    squeeze = 1 - (0.25 - HALF_WIDTH) / COMFORT
    guesses = encode(moment, HALF_WIDTH, COMFORT)[0].guesses
    measured, settled, _ = np.abs(guesses - (squeeze + 2 * squeeze**3) / 3).mean(axis=0)
    assert settled < 0.6 * measured


def test_beside_a_noisy_wall_the_model_beats_the_formula_on_one_scan(model):
    inputs, _ = encode(beside_a_noisy_wall(np.random.default_rng(0)), HALF_WIDTH, COMFORT)
    squeeze = 1 - (0.25 - HALF_WIDTH) / COMFORT
    by_model, by_formula = np.abs(
        [model.predict(inputs), inputs.guesses[:, 0]] - np.float32(squeeze + 2 * squeeze**3) / 3
    )
    assert by_model.mean() < by_formula.mean(), (by_model.mean(), by_formula.mean())


def test_a_mirrored_scene_repels_the_other_way(model):
    moment = beside_a_noisy_wall(np.random.default_rng(1))
    mirrored = moment._replace(points=moment.points * [1, -1], scans=[scan * [1, -1] for scan in moment.scans])
    assert predict(model, mirrored) == pytest.approx(-predict(model, moment), abs=1e-5)


def test_open_floor_does_not_repel(model):
    nothing = np.empty((0, 2))
    assert not predict(model, Moment(straight_band(), nothing, NO_MOVERS, [nothing] * len(AGES))).any()


def swerve_from_a_cat(velocity):
    bender, band = Bender("learned", HALF_WIDTH, COMFORT), straight_band()
    for step, age in enumerate(AGES[::-1]):
        bender.observe(view_of(swept_outlines(np.array([[1, -0.5 - velocity * age, 0, 0, 0.15]]))), Pose(), step / 10)
    bender.bend(band, np.empty((0, 2)), np.array([[1, -0.5, 0, velocity, 0.15]]))
    return band["y"].max()


def test_the_band_yields_more_to_a_cat_that_comes_than_to_one_that_goes():
    assert swerve_from_a_cat(0.4) > max(1.5 * swerve_from_a_cat(-0.4), 0.02)


def test_a_swept_outline_lies_one_radius_around_the_way_ahead():
    end = 1 + 0.3 * LOOK_AHEAD, 2 - 0.4 * LOOK_AHEAD
    distances = [segment_distance(x, y, 1.0, 2.0, *end) for x, y in swept_outlines(np.array([[1, 2, 0.3, -0.4, 0.15]]))]
    assert distances == pytest.approx([0.15] * len(distances))


def test_history_keeps_one_second_and_follows_corrections():
    history = History()
    for step in range(41):
        history.add(view_of([[step / 20, step]]), Pose(0, step, 0), step / 20)
    assert np.vstack(history.scans()) == pytest.approx(np.column_stack([2 - AGES, np.full(len(AGES), 40)]))
    history.add(view_of([[7, 7]]), Pose(), 0.0)  # The clock was reset.
    assert (np.vstack(history.scans()) == 7).all()


def test_the_shipped_model_beats_the_formula_in_new_homes(model, sweeper):
    misses = []
    for example in trajectories([sweeper], 60, np.random.default_rng(7)):
        inputs, _ = encode(example.moment, example.half_width, example.comfort)
        misses.append(np.abs([model.predict(inputs), inputs.guesses[:, 0]] - example.label).sum(axis=1))
    by_model, by_formula = np.sum(misses, axis=0)
    assert by_model < by_formula


def test_training_lowers_the_error_and_survives_saving(tmp_path):
    pytest.importorskip("torch")
    from lyapnav.learning.repulsion.fit import fit

    inputs, _ = encode(beside_a_noisy_wall(np.random.default_rng(2)), HALF_WIDTH, COMFORT)
    labels = inputs.guesses[:, 2] + 0.1
    learned.save_model(fit(inputs, labels, 80, 0), tmp_path / "model.safetensors")
    assert np.abs(learned.load_model(tmp_path / "model.safetensors").predict(inputs) - labels).mean() < 0.02


def test_unusable_models_and_settings_are_refused(model, tmp_path, monkeypatch):
    short, junk, newer = (tmp_path / name for name in ("short", "junk", "newer"))
    learned.save_model(model._replace(head=model.head._replace(parameters=model.head.parameters[:-1])), short)
    junk.write_bytes(b"not a model")
    with monkeypatch.context() as patch:
        patch.setattr(learned, "VERSION", learned.VERSION + 1)
        learned.save_model(model, newer)
    for path in (short, junk, newer, tmp_path / "missing"):
        with pytest.raises(InputError, match="lyapnav train --repulsion"):
            learned.load_model(path)
    with pytest.raises(InputError, match="none, band, learned"):
        Bender("magic", HALF_WIDTH, COMFORT)


def test_the_learned_band_moves_up_to_the_smaller_obstacle_of_the_u_maze():
    refined = u_maze("learned", 0)
    assert refined["outcome"] == "reached"
    assert refined["closer"] >= 0.12
    assert refined["least_roa_gap"] > 0


def test_trip_times_are_compared_only_where_every_kind_arrived():
    runs = [
        {"refinement": kind, "seed": seed, "outcome": "reached", "time": 10.0 + seed, "replans": 0}
        for seed in range(3)
        for kind in ("none", "band", "learned")
    ]
    runs[-1]["outcome"] = "cat"
    rows = summarise(runs)
    assert [(row["arrivals"], row["cat_contacts"], row["time"]) for row in rows] == [(3, 0, 10.5)] * 2 + [(2, 1, 10.5)]
