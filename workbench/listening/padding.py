"""Silence after a short clip, so that looping it whole is no shorter than a loop may be."""

import math

import numpy as np

from workbench.core.signal import ArraySignal, Signal

_FADE_SECONDS = 0.005  # as at a loop's end, which the clip's end no longer is


def padded(signal: Signal, seconds: float) -> Signal:
    """The signal itself if it lasts that long."""
    if signal.seconds >= seconds:
        return signal
    frames = math.ceil(seconds * signal.rate)
    left = (signal.frames - 0.5 - np.arange(frames)) / (_FADE_SECONDS * signal.rate)
    fade = np.sin(np.pi / 2 * np.clip(left, 0, 1)) ** 2
    return ArraySignal(signal.read(0, frames) * fade[:, None], signal.rate)
