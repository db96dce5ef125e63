"""Imports the numerical code and has its kernels compiled, in the background, after launch.

Threads that need that code call `wait` first, because two threads that import scipy at once can
each see the other's modules half loaded.
"""

import gc
import threading
import time
from functools import cache
from importlib import import_module
from subprocess import Popen

from workbench.core.steps import Steps, finish
from workbench.document.precompiling.process import is_compiled, start_compiling

_PICTURE_MODULES = ("workbench.audio.decoding.decoder", "workbench.core.stft", "scipy.linalg")
_FIT_MODULES = (
    "workbench.methods.factorization.fit_nmf",
    "workbench.document.inheritance",
    "scipy.signal",
)

_POLL_SECONDS = 0.1

_started = False
_compiler: Popen[bytes] | None = None
_pictures_loaded, _fits_loaded = threading.Event(), threading.Event()


def start() -> None:
    global _started
    _started = True
    threading.Thread(target=_load, name="warm-up", daemon=True).start()


def wait(for_fitting: bool) -> None:
    if _started:
        (_fits_loaded if for_fitting else _pictures_loaded).wait()


def until_compiled(trial: str) -> Steps[None]:
    """Wait for the compiling process to get past one of its trials.

    Work that nobody has asked for does this first. numba compiles one kernel at a time, so
    compiling it here would hold up the user's own run, and slow the window.
    """
    while _compiler and _compiler.poll() is None and not is_compiled(trial):
        time.sleep(_POLL_SECONDS)
        yield 0.0


def _load() -> None:
    global _compiler
    try:
        _compiler = _compiler or start_compiling()
        for modules, loaded in ((_PICTURE_MODULES, _pictures_loaded), (_FIT_MODULES, _fits_loaded)):
            for module in modules:
                import_module(module)
            loaded.set()
    finally:  # a broken installation is then reported by the job that needs it
        _pictures_loaded.set()
        _fits_loaded.set()
    _load_kernels()
    gc.freeze()  # otherwise each full garbage collection would stall on those modules
    if _compiler:
        _compiler.wait()


@cache
def _load_kernels() -> None:
    """Those of NMF, and the song network that its hints need."""
    from workbench.document.precompiling.trial_runs import run_trial

    finish(until_compiled("nmf"))
    run_trial("nmf")
