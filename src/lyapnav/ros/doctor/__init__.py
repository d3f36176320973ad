"""What is wrong with a live graph, and the cure for each fault."""

import os
from collections.abc import Iterator

from lyapnav.ros.doctor.driving import check_commands, check_weights
from lyapnav.ros.doctor.finding import ERROR, Finding
from lyapnav.ros.doctor.senses import check_senses
from lyapnav.ros.doctor.survey import Survey
from lyapnav.world.robot import Robot


def examine(survey: Survey, robot: Robot | None) -> Iterator[Finding]:
    if len(survey.node.get_node_names()) < 2 and not any(survey.heard.values()):
        domain = os.environ.get("ROS_DOMAIN_ID", "0")
        cure = "Start the robot's drivers, and use their ROS_DOMAIN_ID, RMW_IMPLEMENTATION and discovery settings."
        yield Finding(ERROR, "graph", f"No other node is to be seen on domain {domain}.", cure)
    else:
        yield from check_senses(survey, robot)
        yield from check_commands(survey)
    yield from check_weights(robot)
