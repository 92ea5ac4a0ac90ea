"""Marks for the tests of what Windows lacks."""

import sys

import pytest


def not_on_windows(lacking):
    return pytest.mark.skipif(sys.platform == "win32", reason=f"Windows has no {lacking}")
