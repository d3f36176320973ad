import json

import numpy as np
import pytest

from lyapnav.bench.slam import log_robot, read_log
from lyapnav.cli.main import main
from lyapnav.mapping.slam import Slam
from lyapnav.sim.lockstep import InlineExecutor
from lyapnav.world.geometry import Pose
from lyapnav.world.mapfile import load_map
from lyapnav.world.settings import Settings


def test_the_intel_lab_is_mapped_and_its_saved_map_serves_to_localise(data, tmp_path, capsys):
    assert main(["bench", "slam", str(data), "--save", str(tmp_path / "intel.yaml"), "--json"]) == 0
    result = json.loads(capsys.readouterr().out)
    assert result["relations"] == 97
    assert result["metres"] <= 0.05 and result["degrees"] <= 1.0

    slam = Slam(Settings(log_robot(), load_map(tmp_path / "intel.yaml"), start=Pose(0.3, -0.3, 0.2)), InlineExecutor())
    reference = np.loadtxt(data / "laser" / "intel_corrected_poses.csv", delimiter=",", skiprows=1)[:, 1:]
    found = []
    for odometry, scan in read_log(data / "laser" / "intel_keyframes.clf.gz"):
        slam.on_odom(odometry, scan.stamp)
        outbox = slam.on_scan(scan, scan.stamp)
        assert "status" not in outbox
        found.append(outbox["correction"].pose.compose(odometry.pose))
    ours, theirs = (np.array(poses)[:, :2] @ [1, 1j] for poses in (found, reference))
    ours, theirs = ours - ours.mean(), theirs - theirs.mean()
    aligned = ours * np.exp(1j * np.angle(np.vdot(ours, theirs)))
    assert np.abs(aligned - theirs).max() < 0.25


@pytest.mark.parametrize("content", [None, b"not gzip"])
def test_unusable_data_is_named(tmp_path, capsys, content):
    if content:
        (tmp_path / "lab.clf.gz").write_bytes(content)
    assert main(["bench", "slam", str(tmp_path)]) == 2
    assert "clf.gz" in capsys.readouterr().err
