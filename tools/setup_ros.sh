#!/bin/sh
# Usage: tools/setup_ros.sh ENV_DIR
# Installs the ROS wheels into a virtual or conda environment, and builds tools/interfaces into it.
set -eu

[ $# -eq 1 ] && [ -x "$1/bin/python" ] || { echo "usage: $0 ENV_DIR (a folder with bin/python)" >&2; exit 2; }
prefix=$(cd "$1" && pwd)
root=$(cd "$(dirname "$0")/.." && pwd)
if [ "$(uname -sm)" != "Linux x86_64" ]; then
    echo "The ROS wheels exist for x86_64 Linux only; docs/deployment.md has the other ways to install." >&2
    exit 1
fi
for program in cc c++ make; do
    command -v $program >/dev/null || { echo "$program is missing; install build-essential" >&2; exit 1; }
done

# A sourced ROS installation must not leak into the build.
unset PYTHONPATH LD_LIBRARY_PATH COLCON_PREFIX_PATH _ROS_WHEELS_BOOTSTRAP_COMPLETE
export PATH="$prefix/bin:$PATH" AMENT_PREFIX_PATH="$prefix" CMAKE_PREFIX_PATH="$prefix"

python -m pip install --quiet -r "$root/requirements/ros.txt"
command -v cmake >/dev/null || python -m pip install --quiet "cmake>=3.21,<4"

build=$(mktemp -d)
trap 'rm -rf "$build"' EXIT
for package in tf2_msgs nav2_msgs irobot_create_msgs; do
    echo "Building $package"
    {
        cmake -S "$root/tools/interfaces/$package" -B "$build/$package" -DBUILD_TESTING=OFF \
            -DCMAKE_INSTALL_PREFIX="$prefix" -DPython3_EXECUTABLE="$prefix/bin/python" &&
            cmake --build "$build/$package" --parallel "$(nproc)" --target install
    } >"$build/log" 2>&1 || { tail -n 40 "$build/log" >&2; exit 1; }
done
python -c "import rclpy, irobot_create_msgs.action, nav2_msgs.action, tf2_msgs.msg"
