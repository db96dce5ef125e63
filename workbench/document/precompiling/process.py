"""Starting the compiling process, and seeing how far it has come."""

import os
import sys
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from subprocess import DEVNULL, PIPE, Popen

from workbench.core.jit import compiling
from workbench.methods import METHODS

SUGGESTIONS = "suggestions"
WITH_PARENT = "--with-parent"  # the process ends when its input is closed

_FIRST = "nmf", "denoise", SUGGESTIONS, "declip", "declick", "dehum", "dereverb", "remove-sound"
_OTHERS = (m.name for m in METHODS if not m.is_outside and m.name != "stems")
TRIALS = tuple(dict.fromkeys([*_FIRST, *_OTHERS]))  # in the order in which they are compiled


def is_allowed() -> bool:
    return os.environ.get("WORKBENCH_PRECOMPILE") != "0"


def start_compiling() -> Popen[bytes] | None:
    """The process, if one is needed and can be started. It ends with this program at the latest."""
    if is_allowed() and not all(map(is_compiled, TRIALS)):
        command = sys.executable, "-P", "-m", __name__.rpartition(".")[0], WITH_PARENT
        with suppress(OSError):
            return Popen(command, stdin=PIPE, stdout=DEVNULL, stderr=DEVNULL)
    return None


def is_compiled(trial: str) -> bool:
    return compiling.storage().read(_key(trial)) is not None


def note_compiled(trial: str) -> None:
    compiling.storage().write(_key(trial), b"")


@cache
def _key(trial: str) -> str:
    return repr((__name__, trial, sys.version, *map(version, ("numba", "llvmlite", "numpy"))))
