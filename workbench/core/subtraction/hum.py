"""A model of mains hum that gives its samples in any span.

    hum[n, channel] = gain[n, channel] Σ_k Re(amplitude[n, channel, k] exp(2πi k cycles[n]))

It is made of pieces, between which the hum may start, stop or jump. Each quantity is linear between
its knots.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import scipy.fft

from workbench.core.arrays import Array, Complexes, Floats
from workbench.core.sampling import rows_at
from workbench.core.signal import Signal
from workbench.core.subtraction.packing import packed, unpacked

FRAMES_PER_KNOT = 5  # of the amplitudes
RAMP = 32  # the samples on each side of a piece's end over which it fades
_TABLE_POINTS = 32  # for each period of the highest harmonic; interpolating them errs by -50 dB


@dataclass(frozen=True, eq=False)
class HumPiece:
    start: int
    stop: int
    centres: Floats  # (frames,) in samples
    cycles: Floats  # (frames,) the phase of the fundamental
    gains: Floats  # (frames, channels)
    amplitudes: Complexes  # (knots, channels, harmonics), from the fundamental up

    def samples(self, start: int, stop: int) -> Floats:
        """`(samples, channels)`. Past its outer frames it goes on steadily."""
        centres, places = self.centres, np.arange(start, stop)
        frames = np.interp(places, centres, np.arange(len(centres)))
        beyond = places - np.clip(places, centres[0], centres[-1])
        speed = (self.cycles[-1] - self.cycles[0]) / (centres[-1] - centres[0])
        cycles = np.interp(places, centres, self.cycles) + beyond * speed
        knots = np.clip((frames + 0.5) / FRAMES_PER_KNOT - 0.5, 0, len(self.amplitudes) - 1)
        below = knots.astype(np.intp)
        used = np.minimum(np.arange(below[0], below[-1] + 2), len(self.amplitudes) - 1)
        size = 1 << (_TABLE_POINTS * max(self.amplitudes.shape[2], 8) - 1).bit_length()
        spectra = np.pad(self.amplitudes[used].swapaxes(0, 1), ((0, 0), (0, 0), (1, 0)))
        tables = scipy.fft.irfft(spectra / 2, size, norm="forward")
        slopes = np.roll(tables, -1, axis=2) - tables
        points = (cycles - np.floor(cycles)) * size
        whole = points.astype(np.intp)
        index = (below - below[0]) * size + (whole & (size - 1))
        along, blend = (points - whole).astype(np.float32), (knots - below).astype(np.float32)
        out = np.empty((len(places), len(tables)), np.float32)
        for channel, (table, slope) in enumerate(zip(tables, slopes, strict=True)):
            early, late = (table.take(at) + along * slope.take(at) for at in (index, index + size))
            out[:, channel] = early + blend * (late - early)
        return out * rows_at(self.gains, frames)


class Hum:
    def __init__(self, pieces: Sequence[HumPiece]) -> None:
        self.pieces = pieces

    def unwanted(self, signal: Signal, start: int, stop: int) -> Floats:
        out = np.zeros((stop - start, signal.channels), np.float32)
        for piece in self.pieces:
            low, high = max(piece.start - RAMP, start), min(piece.stop + RAMP, stop)
            if low < high:
                samples = piece.samples(low, high)
                if low < piece.start + RAMP or high > piece.stop - RAMP:
                    places = np.arange(low, high) + 0.5
                    inside = np.minimum(places - piece.start, piece.stop - places)
                    samples *= np.clip(inside / (2 * RAMP) + 0.5, 0, 1)[:, None]
                out[low - start : high - start] += samples
        return out

    def arrays(self) -> dict[str, Array]:
        return packed(self.pieces)

    @classmethod
    def from_arrays(cls, signal: Signal, arrays: Mapping[str, Array]) -> Self:
        pieces = unpacked(HumPiece, arrays)
        for piece in pieces:
            shape = len(piece.centres), signal.channels
            fits = piece.gains.shape == shape and piece.amplitudes.shape[1] == shape[1]
            if not (fits and len(piece.cycles) == shape[0] > 1 and piece.amplitudes.size):
                raise ValueError("the hum does not fit the audio")
        return cls(pieces)
