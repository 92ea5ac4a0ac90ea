"""A strategy's name and defaults, when they come from a saved file and not from its class."""

import datetime as dt
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Preset:
    name: str
    parameters: Mapping[str, Any]
    learnt_until: dt.date


def preset_of(strategy: object) -> Preset | None:
    preset = getattr(strategy, "preset", None)
    return preset if isinstance(preset, Preset) else None
