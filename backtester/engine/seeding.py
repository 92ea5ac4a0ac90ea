"""Seeding the global random generators, which users' code draws from."""

import random
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Seed `random` and NumPy's global generator, and put both back afterwards.

    Left seeded, they would give a caller who draws settings between runs the same ones for ever.
    """
    python, numpy = random.getstate(), np.random.get_state()
    random.seed(int(seed))
    np.random.seed(seed)
    try:
        yield
    finally:
        random.setstate(python)
        np.random.set_state(numpy)
