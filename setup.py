from pathlib import Path

from setuptools import find_packages, setup


def shared(*folders: str) -> list[tuple[str, list[str]]]:
    """Install each folder's files under share/lyapnav, where ROS tools and `lyapnav.world.paths` look."""
    files = (file for folder in folders for file in sorted(Path(folder).rglob("*.*")) if file.suffix != ".pyc")
    return [(f"share/lyapnav/{file.parent.as_posix()}", [file.as_posix()]) for file in files]


setup(
    name="lyapnav",
    version="0.1.0",
    description="ROS 2 navigation with a shielded learned controller and a Lyapunov monitor",
    license="Apache-2.0",
    python_requires=">=3.10",
    package_dir={"": "src"},
    packages=find_packages("src"),
    package_data={"": ["py.typed", "*.html", "*.css", "*.js"]},
    data_files=[
        ("share/ament_index/resource_index/packages", ["resource/lyapnav"]),
        ("share/lyapnav", ["package.xml"]),
        ("lib/lyapnav", ["tools/ros2run/lyapnav"]),
        *shared("config", "launch", "models"),
    ],
    install_requires=[
        "edt>=3.0",
        "numba>=0.59",
        "numpy>=1.22",
        "pillow>=9.0",
        "pyyaml>=5.4",
        "rosbags>=0.10.10",
        "safetensors>=0.4",
        "scipy>=1.8",
        "tqdm>=4.60",
        "transforms3d>=0.4",
    ],
    extras_require={
        "cluster": ["distributed>=2024.1"],
        "peers": ["ompl>=2.0", "pyastar2d>=1.1", "pytorch-mppi>=0.9"],
        "train": ["gymnasium>=1.0", "matplotlib>=3.5", "stable-baselines3>=2.4", "torch>=2.3"],
    },
    entry_points={"console_scripts": ["lyapnav = lyapnav.cli.main:main"]},
)
