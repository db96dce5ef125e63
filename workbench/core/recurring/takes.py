"""Separating single occurrences, to serve as takes of the sound."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.ndimage import maximum_filter1d, uniform_filter1d

from workbench.core.arrays import Booleans, Floats
from workbench.core.recurring.exemplar_nmf import ExemplarNmf
from workbench.core.recurring.learners import mel_bands
from workbench.core.recurring.spectrogram import FrameSpan, Spectrogram, Take
from workbench.core.threads import spans

# Tuned on the development scenes of tests/benchmarks/remove_sound.py.
_FREE_ATOMS = 3  # for each piece; more would take up what lies under the sound
_PIECE_FRAMES = 96  # longer spans are separated in pieces
_CONTEXT_FRAMES = 1000
_LOOKALIKE_SHARE = 0.12
_LEAST_PROMINENCE_DB = 4.5


@dataclass(frozen=True)
class Marked:
    span: FrameSpan
    low: float = 0.0  # in Hz
    high: float = np.inf

    def within(self, hertz: Floats) -> Booleans:
        """Which bands it covers. The narrowest box still covers one."""
        distances = np.abs(hertz - hertz.clip(self.low, self.high))
        return distances == distances.min()


def separated(
    spectrogram: Spectrogram, nmf: ExemplarNmf, mark: Marked, takes: Sequence[Take] = ()
) -> Take:
    """The mean of two estimates, if there are other takes.

    Free atoms also take up some of what lies under the sound. The other takes do not, but they miss
    what only this occurrence has.
    """
    cells = spectrogram.magnitudes[slice(*mark.span)] * mark.within(spectrogram.bands.frequencies)
    pieces, others = pieces_of(mark.span), [take for take in takes if not take.touches(mark.span)]
    mask = np.vstack([nmf.mask(piece, free=_FREE_ATOMS) for piece in pieces])
    if others:
        mask = (mask + np.vstack([nmf.mask(piece, others) for piece in pieces])) / 2
    return spectrogram.without_voice(Take(cells * mask, mark.span))


def first_take(spectrogram: Spectrogram, mark: Marked, is_unmarked: Booleans) -> Take | None:
    """None if nothing in the mark stands out from the audio around it.

    The sound may recur close by, and would then be explained as background. So the frames that are
    most like the marked ones, in the bands where those stand out, are not used as background.
    """
    frames = np.flatnonzero(is_unmarked)
    place = int(frames.searchsorted(mark.span[0]))
    frames = frames[max(place - _CONTEXT_FRAMES, 0) : place + _CONTEXT_FRAMES]
    hertz = spectrogram.bands.frequencies
    inside = np.square(spectrogram.magnitudes[slice(*mark.span)], dtype=float) * mark.within(hertz)
    if not inside.any():
        return None
    around = np.square(spectrogram.magnitudes[frames], dtype=float)
    pooling, tiny = mel_bands(hertz), 1e-9 * inside.mean()
    own, others = (uniform_filter1d(x @ pooling, 5, 0).clip(0) + tiny for x in (inside, around))
    prominence = 10 * np.log10(own / np.quantile(others, 0.3, axis=0))
    if np.average(prominence, weights=own * (prominence > 0) + tiny) < _LEAST_PROMINENCE_DB:
        return None

    peaks = np.sqrt(inside.max(axis=0) + tiny)
    excess = (1 - np.sqrt(np.quantile(around, 0.8, axis=0)) / peaks).clip(0)
    likeness = np.minimum(np.sqrt(around), peaks) @ excess**4
    likeness = maximum_filter1d(likeness, 5)
    is_background = np.zeros_like(is_unmarked)
    is_background[frames[likeness <= np.quantile(likeness, 1 - _LOOKALIKE_SHARE)]] = True
    return separated(spectrogram, ExemplarNmf(spectrogram, is_background), mark)


def pieces_of(span: FrameSpan) -> list[FrameSpan]:
    """Of nearly equal lengths."""
    length = span[1] - span[0]
    return spans(*span, -(-length // -(-length // _PIECE_FRAMES)))
