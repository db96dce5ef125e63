"""Proposing where the noise sounds alone, when the user has not said."""

import numpy as np

from workbench.core.arrays import Floats
from workbench.core.denoising.bands import Bands
from workbench.core.denoising.frames import BandFrames, frames_of
from workbench.core.denoising.pauses import far_from_vowels, pauses
from workbench.core.denoising.speech import SpeechSeparator, typical_noise
from workbench.core.errors import WorkbenchError
from workbench.core.repair.runs import spans_of
from workbench.core.signal import Signal
from workbench.core.silence import NOTHING_TO_SEPARATE
from workbench.core.steps import Steps, portion
from workbench.core.threads import spans
from workbench.methods.denoising.noise_sample import SHORTEST_SECONDS, TimeSpan
from workbench.methods.denoising.separators import speech_model

_STRETCH = 500  # frames: 8 s
_MOST_STRETCHES = 10
_CHUNK = 100
_ROUNDS = 2
_PITCH_BANDS = 80  # up to 1.25 kHz, past the highest note of a soprano


def propose_spans(signal: Signal, speech: bool) -> Steps[list[TimeSpan]]:
    """The quietest spans or, for `speech`, the spans without speech, however loud their noise.

    The quietest spans give a first noise model. With it the speech can be found, and the pauses in
    the speech give a better model. A loud noise that the first model lacked may be mistaken for
    speech, so sound that is far from any vowel counts as noise too.
    """
    bands = Bands(signal.rate)
    indices, magnitudes, newest = yield from portion(_sample(signal, bands), 0, 0.2)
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
    low = np.zeros(len(indices))
    for round_ in range(_ROUNDS if speech else 0):
        separator = SpeechSeparator(bands, typical_noise(magnitudes[found]), speech_model())
        for first, last in spans(0, len(indices), _CHUNK):
            frames = BandFrames(magnitudes[first:last], newest[first:last])
            kept = separator.separate(frames).masks * frames.magnitudes
            energies[first:last] = np.square(kept).sum(axis=1)
            low[first:last] = np.square(kept[:, :_PITCH_BANDS]).sum(axis=1)
            yield 0.2 + 0.8 * (round_ + last / len(indices)) / _ROUNDS
        found = pauses(energies, usable) | far_from_vowels(low, usable)
    times = (indices * bands.frame_seconds).tolist()
    return [
        (times[first], times[last - 1] + bands.frame_seconds) for first, last in spans_of(found)
    ]


def _sample(signal: Signal, bands: Bands) -> Steps[list[Floats]]:
    """Frame numbers, magnitudes and `newest` magnitudes for evenly spread, audible stretches."""
    stretches = spans(0, bands.stft.frame_count(signal.frames), _STRETCH)
    parts = []
    for group in np.array_split(np.array(stretches), min(len(stretches), _MOST_STRETCHES)):
        for first, last in np.roll(group, len(group) // 2, axis=0).tolist():
            yield (group[0, 0] + 1) / stretches[-1][1]
            if signal.read(first * bands.stft.hop, last * bands.stft.hop).any():
                for piece in spans(first, last, _CHUNK):
                    frames = frames_of(signal, bands, *piece)
                    parts.append((np.arange(*piece), frames.magnitudes, frames.newest))
                break
    if not parts:
        raise WorkbenchError(NOTHING_TO_SEPARATE)
    return [np.concatenate(column) for column in zip(*parts, strict=True)]
