"""Examples and learned sounds as takes for `remove-sound`, and its takes as a learned sound."""

from collections.abc import Sequence

import numpy as np

from workbench.core.arrays import Floats, Integers
from workbench.core.denoising.bands import Bands
from workbench.core.errors import WorkbenchError
from workbench.core.repair.runs import merged, spans_of
from workbench.methods.hints import Example, Exemplar, Sound
from workbench.methods.repair.family import REMOVED

_EXAMPLE_SECONDS = 30  # that are read
_MOST_FRAMES = 400  # that are kept of an example, and in a learned sound
_QUIET = 0.02  # of the loudest frame's magnitude
_GAP_FRAMES = 16  # a longer silence ends a take
_UNORDERED_ATOMS, _HELD_FRAMES = 32, 6


def takes_of(hint: Exemplar, bands: Bands) -> list[Floats]:
    """Magnitudes (frames, bands) of each time that it sounds."""
    if isinstance(hint, Example):
        own, signal = Bands(hint.signal.rate), hint.signal
        count = own.stft.frame_count(min(signal.frames, _EXAMPLE_SECONDS * signal.rate))
        spectra, bin_hz = own.stft.magnitudes(signal, 0, count).T, signal.rate / own.stft.size
    else:
        assert isinstance(hint, Sound)
        spectra, bin_hz = hint.atoms.T, hint.bin_hz
        if not hint.in_order:  # so each spectrum stands for a moment of steady sound
            spectra = spectra[:_UNORDERED_ATOMS].repeat(_HELD_FRAMES, axis=0)
    frames = bands.resampled(spectra, bin_hz)[:, : len(bands.widths)]
    if not frames.any():
        raise WorkbenchError(
            f"{hint.name} is silent in its first {_EXAMPLE_SECONDS} s, or in the frequencies of "
            "this recording, so nothing can be learned from it."
        )
    frames = (frames / frames.max()).astype(np.float32)
    takes = [frames[first:last] for first, last in _audible_spans(frames)]
    return _first_frames(sorted(takes, key=lambda take: -np.square(take).sum()))


def join_takes(takes: Sequence[Floats], bands: Bands) -> Floats:
    """The first takes, with silence after each, as (frames, bands)."""
    own = [t[slice(*_audible_spans(t).ravel()[[0, -1]])] for t in takes if t.any()]
    padded = [np.pad(take, ((0, _GAP_FRAMES + 1), (0, 0))) for take in _first_frames(own)]
    return np.vstack([np.zeros((0, len(bands.widths)), np.float32), *padded])


def sound_of(frames: Floats, bands: Bands) -> Sound:
    atoms = bands.per_bin(bands.densities(frames)).T
    atoms = np.ascontiguousarray(atoms / atoms.sum(axis=0).mean(), np.float32)
    return Sound(REMOVED, "as marked", atoms, bands.rate / bands.stft.size, True, in_order=True)


def _audible_spans(frames: Floats) -> Integers:
    levels = np.linalg.norm(frames.astype(float), axis=1)
    return merged(spans_of(levels > _QUIET * levels.max()), _GAP_FRAMES)


def _first_frames(takes: Sequence[Floats]) -> list[Floats]:
    starts = np.cumsum([0, *map(len, takes)])
    pairs = zip(takes, starts, strict=False)
    return [take[: _MOST_FRAMES - start] for take, start in pairs if start < _MOST_FRAMES]
