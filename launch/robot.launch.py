"""The stack, for a robot whose drivers are already running."""

from launch.actions import Shutdown
from launch_ros.actions import Node

from lyapnav.ros.launching import describe, is_true, other_node


def generate_launch_description():
    return describe(
        build,
        robot=None,
        map="",
        start="",
        slam="builtin",
        max_speed="inf",
        charger="",
        keepout="",
        speed_mask="",
        namespace="",
        use_sim_time="false",
        base_frame="base_link",
    )


def build(args):
    if args.slam == "amcl" and not args.map:
        raise ValueError("slam:=amcl localises in a saved map; add map:=MAP.yaml")
    if args.slam == "slam_toolbox" and args.map:
        raise ValueError("slam:=slam_toolbox draws its own map; leave out map:=, or use slam:=builtin or slam:=amcl")
    up = ["up", "--robot", args.robot, "--max-speed", args.max_speed, f"--namespace={args.namespace}"]
    up += ["--map", args.map] * bool(args.map) + ["--start", *args.start.split()] * bool(args.start)
    up += ["--keepout", args.keepout] * bool(args.keepout) + ["--speed-mask", args.speed_mask] * bool(args.speed_mask)
    up += ["--charger", *args.charger.split()] * bool(args.charger)
    up += ["--no-slam"] * (args.slam != "builtin") + ["--use-sim-time"] * is_true(args.use_sim_time)
    stack = Node(package="lyapnav", executable="lyapnav", arguments=up, output="screen", on_exit=Shutdown())
    return [stack, *{"slam_toolbox": slam_toolbox, "amcl": amcl}.get(args.slam, lambda _: [])(args)]


def slam_toolbox(args):
    parameters = {
        "base_frame": args.base_frame,
        "scan_topic": "scan_steady",  # It drops scans whose beam count differs from the first.
        "map_update_interval": 1.0,
        "minimum_travel_distance": 0.2,
        "minimum_travel_heading": 0.2,
    }
    return managed(args, "slam_toolbox", "async_slam_toolbox_node", "slam_toolbox", parameters)


def amcl(args):
    """lyapnav publishes the saved map, so no map server is needed."""
    pose = {
        f"initial_pose.{axis}": float(value) for axis, value in zip(("x", "y", "yaw"), args.start.split(), strict=False)
    }
    parameters = {"base_frame_id": args.base_frame, "set_initial_pose": bool(pose), **pose}
    return managed(args, "nav2_amcl", "amcl", "amcl", parameters)


def managed(args, package, executable, name, parameters):
    """A lifecycle node, and the manager that activates it."""
    manager = {"autostart": True, "node_names": [name], "bond_timeout": 0.0}
    return [
        other_node(args, package, executable, parameters, name=name),
        other_node(args, "nav2_lifecycle_manager", "lifecycle_manager", manager, name="lifecycle_manager_localization"),
    ]
