"""A scenario as a Gazebo world."""

from pathlib import Path
from xml.sax.saxutils import escape

from lyapnav.sim.gazebo import cats, walls
from lyapnav.sim.gazebo.robot import robot_sdf
from lyapnav.sim.gazebo.templates import fill, numbers
from lyapnav.sim.scenario import Scenario

STEP = 0.005  # s


def write_world(scenario: Scenario, folder: Path, seed: int = 0, pace: float = 1.0, hold_actors: bool = False) -> Path:
    """Write world.sdf, with the robot at its start, and its meshes. The world's frame is the map's.

    Gazebo runs at up to `pace` times real time. Held actors wait for a message on `cats.START_TOPIC`.
    """
    grid, folder = scenario.world, folder.resolve()
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "sides.stl").write_bytes(walls.to_stl(walls.sides(grid)))
    (folder / "tops.stl").write_bytes(walls.to_stl(walls.tops(grid)))
    models = [
        robot_sdf(scenario.robot, scenario.start, seed),
        *(cats.obstacle_sdf(i, obstacle) for i, obstacle in enumerate(scenario.obstacles)),
        *(cats.actor_sdf(i, actor) for i, actor in enumerate(scenario.actors)),
    ]
    if scenario.actors and not hold_actors:
        models.append(fill("starter.sdf", cue=cats.START_TOPIC))
    height, width = (cells * grid.resolution for cells in grid.cells.shape)
    sdf = fill(
        "world.sdf",
        step=STEP,
        pace=pace,
        origin=numbers(grid.origin.x, grid.origin.y, 0, 0, 0, grid.origin.yaw),
        size=numbers(width, height),
        centre=numbers(width / 2, height / 2),
        sides=escape(str(folder / "sides.stl")),
        tops=escape(str(folder / "tops.stl")),
        models="\n".join(models),
    )
    (folder / "world.sdf").write_text(sdf, encoding="utf-8")
    return folder / "world.sdf"
