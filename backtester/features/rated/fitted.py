"""The fitted constants of the ratings, and of elo, hybrid and blend.

`python -m benchmarks.fit_constants` writes the file, from seasons up to 2018/19 alone.
"""

import json
from pathlib import Path

FILE = Path(__file__).with_name("fitted_to_2018.json")
FITTED: dict[str, dict[str, float]] = json.loads(FILE.read_text(encoding="utf-8"))
