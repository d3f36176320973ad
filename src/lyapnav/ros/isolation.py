"""Keeping a simulation away from real robots. Launch files import this, so it needs the standard library only."""

import os
import random
import socket
from collections.abc import Iterator
from contextlib import contextmanager

# Each of these can point discovery at another machine.
DROPPED = (
    "ROS_DISCOVERY_SERVER",
    "ROS_SUPER_CLIENT",
    "ROS_STATIC_PEERS",
    "ROS_LOCALHOST_ONLY",
    "FASTRTPS_DEFAULT_PROFILES_FILE",
    "FASTDDS_DEFAULT_PROFILES_FILE",
    "FASTDDS_ENVIRONMENT_FILE",
    "CYCLONEDDS_URI",
    "ZENOH_SESSION_CONFIG_URI",
    "ZENOH_CONFIG_OVERRIDE",
    "GZ_RELAY",
)
DOMAINS = range(50, 101)  # Robots tend to have low numbers, and higher ones reach the system's ephemeral ports.


class Isolation:
    """A ROS domain and a Gazebo partition of our own, on this machine only, held until `release`."""

    def __init__(self) -> None:
        domain, self._claim = _claim_domain()
        self.dropped = [name for name in DROPPED if name in os.environ]
        self.variables = {
            "ROS_DOMAIN_ID": str(domain),
            "ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST",
            **({"ROS_LOCALHOST_ONLY": "1"} if os.environ.get("ROS_DISTRO") == "humble" else {}),
            "GZ_PARTITION": f"lyapnav_{domain}_{os.getpid()}",
            "GZ_IP": "127.0.0.1",
        }

    @property
    def invitation(self) -> str:
        unset = f"unset {' '.join(self.dropped)}; " if self.dropped else ""
        exports = " ".join(f"{name}={value}" for name, value in self.variables.items())
        return f"To join this simulation from another terminal: {unset}export {exports}"

    def release(self) -> None:
        self._claim.close()


@contextmanager
def isolated() -> Iterator[Isolation]:
    """Within it, whatever this process starts or initialises is isolated."""
    isolation = Isolation()
    before = {name: os.environ.pop(name, None) for name in {*isolation.dropped, *isolation.variables}}
    os.environ.update(isolation.variables)
    try:
        yield isolation
    finally:
        for name in isolation.variables:
            os.environ.pop(name, None)
        os.environ.update({name: value for name, value in before.items() if value is not None})
        isolation.release()


def _claim_domain() -> tuple[int, socket.socket]:
    """A domain owns 250 UDP ports. Its first participants bind those from 10 up, and we hold the last as our claim."""
    for domain in random.SystemRandom().sample(DOMAINS, len(DOMAINS)):
        first = 7400 + 250 * domain
        if str(domain) != os.environ.get("ROS_DOMAIN_ID"):
            try:
                for port in range(first + 10, first + 42):
                    _bind(port).close()
                return domain, _bind(first + 249)
            except OSError:
                continue
    raise OSError(f"ROS domains {DOMAINS[0]} to {DOMAINS[-1]} are all in use on this machine; end some simulations")


def _bind(port: int) -> socket.socket:
    claim = socket.socket(type=socket.SOCK_DGRAM)
    try:
        claim.bind(("127.0.0.1", port))
    except OSError:
        claim.close()
        raise
    return claim
