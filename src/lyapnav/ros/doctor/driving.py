"""Checks of what moves the robot: the base, whoever commands it, and the weights."""

from collections.abc import Iterator

from diagnostic_msgs.msg import DiagnosticStatus
from rclpy.qos import DurabilityPolicy

from lyapnav.roa.certificate import find_certificate
from lyapnav.roa.weights import load_weights
from lyapnav.ros.base import TYPES
from lyapnav.ros.doctor.finding import ERROR, OK, WARNING, Finding, remap, sentence
from lyapnav.ros.doctor.survey import Survey
from lyapnav.world.errors import InputError
from lyapnav.world.robot import Robot

OURS = ("monitor", "supervisor")  # the nodes that publish cmd_vel


def check_commands(survey: Survey) -> Iterator[Finding]:
    for check in (_base, _rivals, _stack):
        yield from check(survey)


def _base(survey: Survey) -> Iterator[Finding]:
    topic = survey.resolve("cmd_vel")
    bases = [each for each in survey.subscribers("cmd_vel") if each.topic_type in TYPES]
    kinds = sorted({each.topic_type.rpartition("/")[2] for each in bases})
    if not bases:
        heeded = [other for other in survey.others("cmd_vel", *TYPES) if survey.node.count_subscribers(other)]
        cure = remap("cmd_vel", heeded) or "Start the base's driver."
        yield Finding(ERROR, "cmd_vel", f"Nothing subscribes to {topic} as Twist or TwistStamped.", cure)
    elif len(kinds) > 1:
        text = f"{topic} is wanted as both Twist and TwistStamped, and the stack sends only TwistStamped."
        yield Finding(WARNING, "cmd_vel", text, "Stop or remap the subscriber that is not the base.")
    elif all(each.qos_profile.durability == DurabilityPolicy.TRANSIENT_LOCAL for each in bases):
        yield Finding(ERROR, "cmd_vel", "Its subscriber is transient-local, and hears no command.", "Make it volatile.")
    else:
        yield Finding(OK, "cmd_vel", f"{', '.join(each.node_name for each in bases)} takes {kinds[0]} on {topic}.")


def _rivals(survey: Survey) -> Iterator[Finding]:
    names = [each.node_name for each in survey.publishers("cmd_vel")]
    if rivals := sorted({name for name in names if name not in OURS}):
        cure = f"Remap it to {survey.resolve('teleop')}, where the monitor guards it."
        yield Finding(WARNING, "cmd_vel", f"{', '.join(rivals)} can also drive the base, past the guard.", cure)
    if names.count("monitor") > 1:
        yield Finding(ERROR, "cmd_vel", "Two lyapnav monitors drive this base.", "Stop one of them.")


def _stack(survey: Survey) -> Iterator[Finding]:
    """What a stack that is running has to say."""
    entries = (entry for each in survey.heard["diagnostics"] for entry in each.message.status)
    latest = {entry.name: entry for entry in entries if entry.name.startswith("lyapnav: ")}
    for name, entry in latest.items():
        text, _, cure = entry.message.partition("; ")
        if entry.level != DiagnosticStatus.OK or name == "lyapnav: monitor":
            level = OK if entry.level == DiagnosticStatus.OK else WARNING
            yield Finding(level, name.removeprefix("lyapnav: "), text + "." * bool(cure), cure[:1].upper() + cure[1:])


def check_weights(robot: Robot | None) -> Iterator[Finding]:
    if robot is None:
        yield Finding(WARNING, "weights", "The profile and its weights were not checked.", "Add --robot.")
        return
    try:
        certificate = find_certificate(load_weights(robot), robot)
    except InputError as error:
        text, _, cure = str(error).rpartition("; ")
        yield Finding(ERROR, "weights", f"{text}.", sentence(cure))
        return
    if certificate is None:
        text, cure = f"Those for {robot.name} have no certificate.", f"Run `lyapnav certify --robot {robot.reference}`."
        yield Finding(WARNING, "weights", text, f"{cure} The guard does not depend on it.")
    else:
        short = "" if certificate.passed else "The guard does not depend on it; `lyapnav certify` gives the details."
        yield Finding(OK if certificate.passed else WARNING, "weights", certificate.summary(), short)
