"""The templates in models/gazebo, and the bit masks that they share."""

from string import Template

from lyapnav.world.paths import share

# Two things collide if they share a bit. Wheels touch only the floor, and the shell everything but the floor.
FLOOR_BIT, SOLID_BIT, SHELL_BITS = 0x0001, 0x0002, 0xFFFE
# The lidar sees a visual if they share a bit. Visuals have all bits unless they say otherwise.
SEEN, UNSEEN = 0x0001, 0x0002


def fill(template: str, /, **values: object) -> str:
    text = (share() / "models" / "gazebo" / template).read_text(encoding="utf-8")
    masks = {"floor_bit": FLOOR_BIT, "solid_bit": SOLID_BIT, "seen": SEEN, "unseen": UNSEEN}
    return Template(text).substitute(masks, **values).rstrip()


def numbers(*values: float) -> str:
    return " ".join(f"{value:.6f}" for value in values)
