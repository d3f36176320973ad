"""`lyapnav sweep` and the sweeper's topics, against the real nodes."""

import json
import subprocess
import sys

from nav_msgs.msg import OccupancyGrid
from sensor_msgs.msg import BatteryState
from std_srvs.srv import Trigger

from lyapnav.ros import decode, qos


def sweep(site, *arguments):
    command = [sys.executable, "-m", "lyapnav", "sweep", *map(str, arguments), "--json", "--timeout", "60"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        site.until(lambda: process.poll() is not None, 120)
        return process.returncode, json.loads(process.stdout.read())


def test_a_sweep_is_started_paused_recharged_and_stopped(site_of, room, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    with site_of("--map", room.parent / "map.yaml", "--no-slam") as site:
        assert not site.call(Trigger, "sweep/pause").success
        grids = site.record(OccupancyGrid, "sweep/swept", qos.latched())
        status, report = sweep(site, "start", "--area", 0, 0, 2, 0, 2, 2, 0, 2, "--charger", 1.2, 1, 0)
        assert (status, report["phase"]) == (0, "sweeping")
        site.until(lambda: grids and (~decode.from_grid(grids[-1]).free).sum() > 100, 300)
        assert site.call(Trigger, "sweep/pause").success
        site.until(lambda: site.speed == 0, 2)
        assert list(tmp_path.rglob("*.npz"))
        battery = site.node.create_publisher(BatteryState, "battery_state", 1)
        site.until(battery.get_subscription_count)
        site.node.create_timer(0.2, lambda: battery.publish(BatteryState(percentage=0.05)))  # One alone may be lost.
        assert site.call(Trigger, "sweep/resume").success
        site.until(lambda: abs(site.pose.x - 1.2) + abs(site.pose.y - 1) < 0.1 and site.speed == 0)
        status, report = sweep(site, "stop")
        assert (status, report["phase"]) == (0, "stopped")
        assert 3 < report["sweepable"] < 4
        assert report["missed"]
