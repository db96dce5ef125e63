"""Separation Workbench: take a recording apart, group the parts by ear, export the stems."""

import time
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from workbench.core.jit import compiling

if TYPE_CHECKING:
    from workbench.api import *  # noqa: F403

__version__ = "0.3.0"
_STARTED = time.time()


@cache
def _kernel_cache() -> compiling.Storage:
    from workbench.audio.kernel_cache import KernelCache

    return KernelCache(_STARTED)


compiling.storage = _kernel_cache


def __getattr__(name: str) -> Any:
    """The names of `workbench.api` load on first use, so that `--help` need not wait for numpy."""
    if name.startswith("_") or find_spec(f"{__name__}.{name}"):
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module("workbench.api"), name)
