"""RViz, showing what the stack sees and plans. Its 2D Goal Pose tool drives the robot."""

from lyapnav.ros.launching import describe, other_node
from lyapnav.world.paths import share


def generate_launch_description():
    return describe(build, namespace="", use_sim_time="false")


def build(args):
    return [other_node(args, "rviz2", "rviz2", arguments=["-d", str(share() / "config" / "lyapnav.rviz")])]
