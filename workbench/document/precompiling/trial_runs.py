"""Runs on a few seconds of made-up audio, which between them call the methods' kernels."""

from functools import cache
from typing import Any

import numpy as np

from workbench.core.arrays import Floats
from workbench.core.signal import ArraySignal
from workbench.core.steps import finish
from workbench.core.synthesis.pieces import groove
from workbench.document.precompiling.process import SUGGESTIONS
from workbench.document.suggestions import suggest
from workbench.methods import method_named
from workbench.methods.denoising.family import NOISE
from workbench.methods.hints import Box, Example, Hint, Mark, Reference
from workbench.methods.method import Family, Job
from workbench.methods.repair.family import REMOVED

_RATE, _SECONDS = 22_050, 4
_CHANNELS = 2, 1  # mono arrays have other layouts, and numba compiles a kernel for each layout


def run_trial(name: str) -> None:
    """`name` is one of `TRIALS`."""
    for channels in _CHANNELS:
        signal = ArraySignal(_damaged_music()[:, :channels].copy(), _RATE)
        if name == SUGGESTIONS:
            finish(suggest(signal))
        elif channels > 1 or method_named(name).family is not Family.UNMIXING:
            for settings, hints in _variants(name):
                _run_method(name, signal, settings, hints)


def _run_method(
    name: str, signal: ArraySignal, settings: dict[str, Any], hints: tuple[Hint, ...]
) -> None:
    method = method_named(name)
    sources = dict(enumerate(method.sources or ["", ""] * bool(hints)))
    result = finish(method.solve(Job(signal, method.parameters(**settings), sources, hints))).result
    result.render(np.eye(result.components, dtype=np.float32)[-1:], 0, signal.frames)


def _variants(name: str) -> list[tuple[dict[str, Any], tuple[Hint, ...]]]:
    """The settings and hints that lead the method to each of its kernels."""
    bleed = ArraySignal(_music()["Snare"], _RATE)
    noise = (Example(NOISE, "", bleed),)
    marked = Box(REMOVED, 0.5, 0.7, 200, 4000), Mark(REMOVED, 1.5, 1.51)
    short = {"components": 4, "iterations": 8}
    variants: dict[str, list[tuple[dict[str, Any], tuple[Hint, ...]]]] = {
        "nmf": [
            (short | {"divergence": "euclidean"}, ()),
            (short | {"smoothness": 0.1}, ()),
            (short, (Box(0, 0, 2, 0, 4000), Box(1, 2, 4, 0, 4000))),
        ],
        "denoise": [({}, ()), ({}, noise)],
        "online-plca": [({}, noise), ({"model": "is"}, noise)],
        "plca": [({}, noise)],
        "debleed": [({}, (Reference(REMOVED, "", bleed),))],
        "heal": [({}, marked)],
        "remove-sound": [({}, marked[:1])],
        "extend-band": [({"cutoff": 5000.0}, ())],
    }
    return variants.get(name, [({}, ())])


@cache
def _music() -> dict[str, Floats]:
    return {name: stem[: _SECONDS * _RATE] for name, stem in groove(_RATE).items()}


def _damaged_music() -> Floats:
    """With hiss, hum, clipping, clicks and a dropout."""
    samples = np.sum(list(_music().values()), axis=0)
    samples += np.random.default_rng(0).normal(0, 1e-3, samples.shape)
    phase = 2 * np.pi * 50 / _RATE * np.arange(len(samples))[:, None]
    samples += 0.03 * np.sin(phase * np.arange(1, 8)).sum(axis=1, keepdims=True)
    samples = samples.clip(*np.quantile(samples, [0.002, 0.998]).tolist())
    samples[_RATE // 3 :: _RATE // 2] += 0.2
    samples[round(2.1 * _RATE) : round(2.11 * _RATE)] = 0
    return samples
