"""Where everything that the program stores lives."""

import os
from pathlib import Path

from platformdirs import user_data_path


def home() -> Path:
    """BACKTESTER_HOME, or the user's data folder. It may not exist yet."""
    chosen = os.environ.get("BACKTESTER_HOME")
    return Path(chosen).expanduser() if chosen else user_data_path("football-backtester")
