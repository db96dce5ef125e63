"""Pads a short clip with silence, so that it can loop at the shortest length that tests allow."""

import math

import numpy as np

from workbench.core.signal import ArraySignal, Signal

_FADE_SECONDS = 0.005  # the fade that the loop's end would otherwise have given the clip


def padded(signal: Signal, seconds: float) -> Signal:
    """Fade the signal out and extend it to `seconds`. A longer one is returned as it is."""
    if signal.seconds >= seconds:
        return signal
    frames = math.ceil(seconds * signal.rate)
    left = (signal.frames - 0.5 - np.arange(frames)) / (_FADE_SECONDS * signal.rate)
    fade = np.sin(np.pi / 2 * np.clip(left, 0, 1)) ** 2
    return ArraySignal(signal.read(0, frames) * fade[:, None], signal.rate)
