"""A signal at another sample rate."""

import soxr

from workbench.audio.cache import CachedSignal
from workbench.core.signal import Signal
from workbench.core.steps import Steps
from workbench.core.threads import spans


def resampled(signal: Signal, rate: int) -> Steps[Signal]:
    if signal.rate == rate:
        return signal
    converted = CachedSignal(rate, signal.channels, round(signal.seconds * rate))
    converted.layout = signal.layout
    stream = soxr.ResampleStream(signal.rate, rate, signal.channels, quality="VHQ")
    for start, stop in spans(0, signal.frames, 1 << 18):
        converted.append(stream.resample_chunk(signal.read(start, stop), stop == signal.frames))
        yield stop / signal.frames
    converted.complete()
    return converted
