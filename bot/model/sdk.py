"""Imports the openai SDK without the 470 modules of API types that it loads at once and we never use."""

import importlib
import sys
import threading
from importlib.machinery import PathFinder
from importlib.util import find_spec, module_from_spec
from typing import Any

_UNUSED_PACKAGES = ("openai.types", "openai.types.responses")  # a parent before its child
_loading = threading.RLock()


def import_openai_lightly() -> None:
    """Saves a third of a second. The types still load, unchanged, when anything asks for one."""
    if "openai" in sys.modules:
        return
    try:
        sdk = find_spec("openai")
        folders = sdk.submodule_search_locations if sdk else None
        for name in _UNUSED_PACKAGES:
            folders = _postpone(name, folders)
        importlib.import_module("openai")
    except (ImportError, AttributeError):  # a release that is laid out otherwise gets an ordinary import
        for name in [name for name in sys.modules if name.partition(".")[0] == "openai"]:
            del sys.modules[name]


def _postpone(name: str, folders: list[str] | None) -> list[str] | None:
    """Unlike under importlib's LazyLoader, importing one module of the package does not load it all."""
    spec = PathFinder.find_spec(name, folders)
    if spec is None or spec.loader is None:
        raise ImportError(name)
    package, loader, begun = module_from_spec(spec), spec.loader, threading.Event()

    def load(attribute: str) -> Any:
        with _loading:
            if not begun.is_set():
                begun.set()
                loader.exec_module(package)
        if attribute not in vars(package):
            raise AttributeError(f"module {name!r} has no attribute {attribute!r}")
        return vars(package)[attribute]

    vars(package)["__getattr__"] = load
    sys.modules[name] = package
    parent, _, child = name.rpartition(".")
    if parent in sys.modules:
        setattr(sys.modules[parent], child, package)
    return spec.submodule_search_locations
