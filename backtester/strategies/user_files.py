"""Importing a user's Python file afresh, with the neighbours that it imports."""

import importlib
import sys
import types
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from typing import TypeVar

from backtester.engine.blame import blaming
from backtester.errors import BacktestError, unknown

T = TypeVar("T")
_PREFIX = "backtester_user_"
# The source of every module that was loaded from beside a user's file, by its name.
_sources: dict[str, tuple[Path, str]] = {}


class _FreshLoader(SourceFileLoader):
    """Skips Python's bytecode cache, which misses an edit within a second that keeps the size."""

    def get_code(self, fullname: str) -> types.CodeType:
        source = self.get_source(fullname) or ""
        _sources[fullname] = Path(self.path), source
        return compile(source, self.path, "exec", dont_inherit=True)


class _Neighbours:
    """Finds the modules beside the user's latest file, also when a method imports them later."""

    folder = ""

    @classmethod
    def find_spec(
        cls, name: str, path: Sequence[str] | None, target: object = None
    ) -> ModuleSpec | None:
        top = name.partition(".")[0]
        # What is installed comes first, so that a neighbour named numpy.py breaks nothing.
        if top == "backtester" or top in sys.stdlib_module_names or (path and top not in _sources):
            return None
        spec = PathFinder.find_spec(name, path or [cls.folder])
        if spec is None:
            return None
        installed = None if path else PathFinder.find_spec(name)
        if installed and installed.origin and installed.origin != spec.origin:
            return None
        if spec.origin is None:  # a folder without __init__.py
            _sources[name] = Path(name), ""
        elif isinstance(spec.loader, SourceFileLoader):
            spec.loader = _FreshLoader(name, spec.origin)
        return spec


def import_file(path: Path) -> types.ModuleType:
    if not path.is_file():
        near = [str(path.parent / other.name) for other in path.parent.glob("*.py")]
        raise unknown("file", path, near)
    path = path.resolve()
    for name in list(_sources):
        if not name.startswith(_PREFIX):
            sys.modules.pop(name, None)
            del _sources[name]
    _Neighbours.folder = str(path.parent)
    if _Neighbours not in sys.meta_path:
        sys.meta_path.insert(0, _Neighbours)
    importlib.invalidate_caches()

    name = _PREFIX + path.stem
    module = sys.modules[name] = types.ModuleType(name)
    module.__file__ = str(path)
    with blaming(f"Loading {path.name}"):
        exec(_FreshLoader(name, str(path)).get_code(name), vars(module))
    helpers = [found for other, found in _sources.items() if not other.startswith(_PREFIX)]
    vars(module)["__sources__"] = "\n".join(
        f"# {file.name}\n{text}" for file, text in [_sources[name], *helpers]
    )
    return module


def classes_in(path: Path, base: type[T], name: str | None) -> list[type[T]]:
    """The named subclass of `base` in a file, or all the public ones that the file defines."""
    module = import_file(path)
    found = {
        key: value
        for key, value in vars(module).items()
        if isinstance(value, type) and issubclass(value, base)
    }
    own = {key: kind for key, kind in found.items() if kind.__module__ == module.__name__}
    if name is not None:
        if name not in found:
            raise unknown(f"{base.__name__} class in {path.name} called", name, own)
        return [found[name]]
    if not own:
        raise BacktestError(f"{path.name} defines no subclass of {base.__name__}.")
    return [kind for key, kind in own.items() if not key.startswith("_")] or list(own.values())
