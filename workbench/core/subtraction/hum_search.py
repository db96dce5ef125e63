"""Looking for hum, fitting it, and judging whether it should be removed."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from workbench.core.arrays import Floats
from workbench.core.signal import Signal
from workbench.core.steps import Steps, portion
from workbench.core.subtraction.hum import FRAMES_PER_KNOT, Hum, HumPiece
from workbench.core.subtraction.hum_fit import fit_hum
from workbench.core.subtraction.mains import find_mains
from workbench.core.subtraction.smoothing import power_of
from workbench.core.threads import spans

_FAINT = 10**-4.5  # of the signal's power; many good recordings of speech hold this much hum
_LONG_SECONDS = 4  # few notes stay in tune with the mains for this long
_STEADY = 0.4  # hum that is off speed keeps this share of its power, and a note does not


@dataclass(frozen=True)
class HumFinding:
    """`share` is of the signal's energy. With a `doubt` it may not be hum, and is not removed."""

    hertz: float
    hum: Hum
    share: float = 0.0
    doubt: Literal["a note", "too faint"] | None = None


def search_hum(signal: Signal, near: float = 0.0) -> Steps[HumFinding | None]:
    """Whatever is found `near` a given frequency is hum without doubt."""
    mains = yield from portion(find_mains(signal, near), 0, 0.3)
    if mains is None or mains.may_be_a_note:
        is_long = mains is not None and mains.seen.mean() >= 0.5
        return HumFinding(mains.hertz, Hum([]), doubt="a note") if mains and is_long else None
    hum = yield from portion(fit_hum(signal, mains), 0.3, 0.95)
    length = sum(piece.stop - piece.start for piece in hum.pieces)
    if length < min(_LONG_SECONDS * signal.rate, 0.7 * signal.frames):
        return None
    hum = _without_notes(hum, _LONG_SECONDS * signal.rate)
    total = 1e-300
    for start, stop in spans(0, signal.frames, 1 << 20):
        total += np.square(signal.read(start, stop), dtype=float).sum()
        yield 0.95 + 0.05 * stop / signal.frames
    powers = np.concatenate([_powers(piece) for piece in hum.pieces])  # where there is hum
    finding = HumFinding(mains.hertz, hum, float(powers.mean() * length / total))
    if mains.is_off_speed and np.percentile(powers, 15) < _STEADY * np.percentile(powers, 85):
        return replace(finding, doubt="a note")
    if not near and powers.mean() * signal.frames < _FAINT * total:
        return replace(finding, doubt="too faint")
    return finding


def _without_notes(hum: Hum, long: int) -> Hum:
    """A short piece may have caught a note: drop its harmonics that are louder than elsewhere."""
    lengths = np.array([piece.stop - piece.start for piece in hum.pieces])
    shape = np.max([piece.amplitudes.shape[1:] for piece in hum.pieces], axis=0)
    levels = np.zeros((len(lengths), *shape), np.float32)
    for level, piece in zip(levels, hum.pieces, strict=True):
        own = np.abs(piece.amplitudes).mean(axis=0) * piece.gains.mean(axis=0)[:, None]
        level[:, : own.shape[1]] = own
    usual = np.quantile(levels, 0.5, axis=0, weights=lengths, method="inverted_cdf")
    ceiling = 3 * np.maximum(usual, levels[lengths >= long].max(axis=0, initial=0))
    return Hum(
        [
            replace(piece, amplitudes=piece.amplitudes * kept[:, : piece.amplitudes.shape[2]])
            for piece, kept in zip(hum.pieces, levels <= ceiling, strict=True)
        ]
    )


def _powers(piece: HumPiece) -> Floats:
    """In each frame."""
    knots = power_of(piece.amplitudes.astype(complex)).sum(axis=2) / 2
    frames = knots.repeat(FRAMES_PER_KNOT, axis=0)[: len(piece.gains)]
    return (frames * np.square(piece.gains)).sum(axis=1)
