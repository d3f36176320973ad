"""One process of the stack: `python -m lyapnav.ros.host PROCESS OPTIONS [--ros-args ...]`, started by `bringup`."""

import sys

import rclpy
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions

from lyapnav.ros.lifetime import end_with_parent
from lyapnav.world.errors import InputError


def main(name: str, options: str, *_ros_args: str) -> int:
    end_with_parent()
    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)  # rclpy's handlers leave no time for a last zero.
    # Fast DDS finds peers that start together at once, but others only after 3 s. So join before the slow imports.
    hidden = Node(f"_starting_{name}", start_parameter_services=False)
    from lyapnav.ros.process import Process

    try:
        process = Process(name, options)
    except InputError as error:
        print(f"lyapnav: {error}", file=sys.stderr)
        return 2
    hidden.destroy_node()
    process.spin()
    return 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
