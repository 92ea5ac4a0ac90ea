"""Where everything that the program stores lives, and how a file there is replaced."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from platformdirs import user_data_path


def home() -> Path:
    """BACKTESTER_HOME, or the user's data folder. It may not exist yet."""
    chosen = os.environ.get("BACKTESTER_HOME")
    return Path(chosen).expanduser() if chosen else user_data_path("football-backtester")


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A stream whose content takes a file's place only once it is complete."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name[:40]}.{os.urandom(6).hex()}.part")
    try:
        with draft.open("wb") as stream:
            yield stream
        with suppress(OSError):  # a private file stays private
            shutil.copymode(path, draft)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
