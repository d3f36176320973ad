"""Taking the map from a running stack."""

import time

from lyapnav.ros.bus import Bus
from lyapnav.ros.rig import own_node, spin_until
from lyapnav.world.grid import Grid


def latest_map(namespace: str, timeout: float) -> Grid | None:
    heard: list[Grid] = []
    with own_node("lyapnav_map_saver", namespace) as node:
        Bus(node).listen(node, "map", heard.append)
        spin_until(node, time.monotonic() + timeout, lambda: heard)
    return heard[-1] if heard else None
