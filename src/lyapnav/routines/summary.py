"""A model in words: one line for each pair of motions."""

from __future__ import annotations

from dataclasses import dataclass

from lyapnav.routines.guards import Exit, describe_dwells, dwells_by_target, exits
from lyapnav.routines.model import Model


@dataclass(frozen=True)
class Switch:
    source: str
    target: str
    count: int
    boxes: int
    conditions: list[str]  # The dwell, then the hull of the state guards, then the partners.


def switches(model: Model, actor: str) -> list[Switch]:
    found = []
    for source, targets in model.actors[actor].edges.items():
        ways = exits(model, actor, source)
        for target, dwells in dwells_by_target(ways).items():
            conditions = [describe_dwells(dwells), *_conditions([way for way in ways if way.target == target])]
            boxes = targets[target]
            found.append(Switch(source, target, sum(box.count for box in boxes), len(boxes), conditions))
    return found


def dead_ends(model: Model) -> list[tuple[str, str]]:
    """The actors and motions from which no switch has been seen."""
    return [(actor, motion) for actor, each in model.actors.items() for motion, out in each.edges.items() if not out]


def _conditions(ways: list[Exit]) -> list[str]:
    lines = []
    for name in dict.fromkeys(name for way in ways for name in way.state):
        ends = [end for way in ways for end in way.state.get(name, ())]
        lines.append(f"{name} in [{min(ends):.4g}, {max(ends):.4g}]")
    for actor in dict.fromkeys(actor for way in ways for actor in way.partners):
        ready = dict.fromkeys(motion for way in ways for motion in way.partners.get(actor, ()))
        lines.append(f"{actor} in {' or '.join(ready)}")
    return lines
