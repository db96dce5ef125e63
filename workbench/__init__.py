"""Separation Workbench: take a recording apart, group the parts by ear, export the stems."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from workbench.document.scripting import separate as separate

__version__ = "0.2.0"


def __getattr__(name: str) -> Any:
    """`separate` loads on first use, so that `workbench --help` need not wait for numpy."""
    if name != "separate":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from workbench.document.scripting import separate

    return separate
