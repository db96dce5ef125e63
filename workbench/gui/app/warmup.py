"""Imports the numerical code in the background, once the window is up.

Threads that need that code call `wait` first, because two threads that import scipy at once can
each see the other's modules half loaded.
"""

import gc
import threading
from importlib import import_module

_PICTURE_MODULES = ("workbench.audio.decoding.decoder", "workbench.core.stft", "scipy.linalg")
_FIT_MODULES = (
    "workbench.methods.factorization.fit_nmf",
    "workbench.document.inheritance",
    "scipy.signal",
)

_started = False
_pictures_loaded, _fits_loaded = threading.Event(), threading.Event()


def start() -> None:
    global _started
    _started = True
    threading.Thread(target=_load, name="warm-up", daemon=True).start()


def wait(for_fitting: bool) -> None:
    if _started:
        (_fits_loaded if for_fitting else _pictures_loaded).wait()


def _load() -> None:
    try:
        for modules, loaded in ((_PICTURE_MODULES, _pictures_loaded), (_FIT_MODULES, _fits_loaded)):
            for module in modules:
                import_module(module)
            loaded.set()
    finally:  # a broken installation is then reported by the job that needs it
        _pictures_loaded.set()
        _fits_loaded.set()
    _load_kernels()
    gc.freeze()  # otherwise each full garbage collection would stall on those modules


def _load_kernels() -> None:
    """Run tiny fits, which compile the kernels or load them from their cache."""
    import numpy as np

    from workbench.core.signal import ArraySignal
    from workbench.core.steps import finish
    from workbench.methods.factorization.nmf import NMF
    from workbench.methods.hints import Box
    from workbench.methods.method import Job

    noise = ArraySignal(np.random.default_rng(0).standard_normal(40_000), 8000)
    for divergence in ("kl", "euclidean"):
        settings = NMF.parameters(components=3, window=16, iterations=8, divergence=divergence)
        finish(NMF.solve(Job(noise, settings)))
    # Hints load the song network too.
    paint = Box(0, 0, 2, 0, 4000), Box(1, 2, 5, 0, 4000)
    settings = NMF.parameters(components=4, window=16, iterations=2)
    finish(NMF.solve(Job(noise, settings, {0: "", 1: ""}, paint)))
