"""Run in Gazebo's environment: drives the plant straight ahead with no stack, and prints a JSON line each step."""

import json
import sys
import time
from contextlib import closing
from pathlib import Path

from geometry_msgs.msg import Twist, Vector3
from sensor_msgs.msg import LaserScan

from lyapnav.ros import decode, qos
from lyapnav.ros.gazebo.plant import GazeboPlant
from lyapnav.ros.isolation import isolated
from lyapnav.ros.rig import own_node, spin_until
from lyapnav.sim.scenario import load_scenario

scenario, speed = load_scenario(Path(sys.argv[1])), float(sys.argv[2])
with isolated(), own_node("probe") as node, closing(GazeboPlant(node, scenario, seed=0)) as plant:
    scans = []
    node.create_subscription(LaserScan, "scan", scans.append, qos.RELIABLE)
    wheels = node.create_publisher(Twist, "cmd_vel", qos.RELIABLE)
    truth = plant.step()
    began = truth.time
    plant.restart_actors()
    while not truth.contact and truth.time - began < scenario.timeout:
        wheels.publish(Twist(linear=Vector3(x=speed)))
        spin_until(node, time.monotonic() + 0.02)
        truth = plant.step()
        spin_until(node, time.monotonic() + 0.01)
        fresh = scans and abs(decode.seconds(scans[-1].header.stamp) - truth.time) < 1e-6
        ranges = list(scans[-1].ranges) if fresh else None
        print(json.dumps({**truth._asdict(), "time": truth.time - began, "ranges": ranges}), flush=True)
