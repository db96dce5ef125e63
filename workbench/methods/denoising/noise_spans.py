"""Proposing where the noise sounds alone, when the user has not said."""

import numpy as np

from workbench.core.arrays import Floats
from workbench.core.denoising.bands import Bands
from workbench.core.denoising.pauses import pauses
from workbench.core.errors import WorkbenchError
from workbench.core.repair.runs import spans_of
from workbench.core.signal import Signal
from workbench.core.silence import NOTHING_TO_SEPARATE
from workbench.core.steps import Steps
from workbench.core.threads import spans
from workbench.methods.denoising.noise_sample import SHORTEST_SECONDS, TimeSpan

_STRETCH = 500  # frames: 8 s
_MOST_STRETCHES = 10
_CHUNK = 100


def propose_spans(signal: Signal) -> Steps[list[TimeSpan]]:
    """The quietest spans."""
    bands = Bands(signal.rate)
    indices, magnitudes = yield from _sample(signal, bands)
    energies = np.square(magnitudes).sum(axis=1)
    # Frames at a jump between stretches, or that reach past an end, would mislead.
    usable = (energies > 1e-10 * energies.max()) & (np.diff(indices, prepend=0) == 1)
    usable[:2] = usable[-2:] = False
    found = pauses(energies, usable) if usable.any() else usable
    if found.sum() * bands.frame_seconds < SHORTEST_SECONDS:
        raise WorkbenchError(
            f"This audio has too little sound to find the noise in: that takes about "
            f"{2 * SHORTEST_SECONDS:g} s. Give a sample of the noise."
        )
    times = (indices * bands.frame_seconds).tolist()
    return [
        (times[first], times[last - 1] + bands.frame_seconds) for first, last in spans_of(found)
    ]


def _sample(signal: Signal, bands: Bands) -> Steps[list[Floats]]:
    """Frame numbers and magnitudes for evenly spread, audible stretches."""
    stretches = spans(0, bands.stft.frame_count(signal.frames), _STRETCH)
    parts = []
    for group in np.array_split(np.array(stretches), min(len(stretches), _MOST_STRETCHES)):
        for first, last in np.roll(group, len(group) // 2, axis=0).tolist():
            yield (group[0, 0] + 1) / stretches[-1][1]
            if signal.read(first * bands.stft.hop, last * bands.stft.hop).any():
                for piece in spans(first, last, _CHUNK):
                    parts.append((np.arange(*piece), bands.magnitudes(signal, *piece)))
                break
    if not parts:
        raise WorkbenchError(NOTHING_TO_SEPARATE)
    return [np.concatenate(column) for column in zip(*parts, strict=True)]
