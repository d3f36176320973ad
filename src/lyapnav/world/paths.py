"""Where shipped files and the user's own files live."""

import os
from functools import cache
from pathlib import Path


@cache
def share() -> Path:
    """The folder that holds config/, models/ and launch/, in a checkout or under colcon or pip."""
    for parent in Path(__file__).resolve().parents:
        for folder in (parent / "share" / "lyapnav", parent):
            if (folder / "config" / "robots" / "sweeper.yaml").is_file():
                return folder
    raise FileNotFoundError("lyapnav's config folder is missing; reinstall the package")


def data_folder() -> Path:
    return Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local" / "share") / "lyapnav"


def cache_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "lyapnav"
