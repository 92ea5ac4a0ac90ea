"""Marks for the tests of what Windows lacks."""

import ctypes
import sys

import pytest


def not_on_windows(lacking):
    return pytest.mark.skipif(sys.platform == "win32", reason=f"Windows has no {lacking}")


def import_dask():
    if sys.platform == "win32" and hasattr(ctypes.windll.ntdll, "wine_get_version"):
        pytest.skip("Dask never starts under Wine, whose clock it cannot calibrate")
    return pytest.importorskip("distributed")
