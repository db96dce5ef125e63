"""Separation Workbench: take a recording apart, group the parts by ear, export the stems."""

import time
from functools import cache
from typing import TYPE_CHECKING, Any

from workbench.core.jit import compiling

if TYPE_CHECKING:
    from workbench.api import separate as separate

__version__ = "0.2.0"
_STARTED = time.time()


@cache
def _kernel_cache() -> compiling.Storage:
    from workbench.audio.kernel_cache import KernelCache

    return KernelCache(_STARTED)


compiling.storage = _kernel_cache


def __getattr__(name: str) -> Any:
    """`separate` loads on first use, so that `workbench --help` need not wait for numpy."""
    if name != "separate":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from workbench.api import separate

    return separate
