"""BSS Eval v3 (Vincent, Gribonval and Févotte 2006) and SI-SDR, each over all channels at once.

Every channel of an estimate ŝ is projected on delayed copies of all channels of its reference s,
which gives Pŝ, and of all references, which gives Qŝ. With energies summed over the channels:

    SIR = |Pŝ|² / |Qŝ − Pŝ|²        SDR = |Pŝ|² / |ŝ − Pŝ|²    for mono (`bss_eval_sources`)
    SAR = |Qŝ|² / |ŝ − Qŝ|²         SDR = |s|² / |ŝ − s|²      otherwise (`bss_eval_images`)

These energies follow from correlations, so no filtered signal has to be computed.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np
import scipy.fft
from numpy.typing import ArrayLike

from workbench.core.arrays import Floats
from workbench.core.errors import WorkbenchError
from workbench.core.scoring.block_toeplitz import Projection, project_on_delays
from workbench.core.scoring.products import (
    TAPS,
    Correlations,
    Products,
    Reader,
    as_rows,
    correlate,
    pieces,
)
from workbench.core.scoring.si_sdr import CAP_DB, best_pairs, ratio_db
from workbench.core.signal import ArraySignal, Signal
from workbench.core.steps import Steps, finish, portion

MOST_REFERENCES = 12
_MOST_ROWS = 72  # references times channels; the time grows with the cube of this
_CANCELLED = 1e-9  # a difference of energies below this share is lost to rounding


@dataclass(frozen=True)
class Scores:
    """For one reference: the index of the estimate paired with it, and its scores in dB."""

    estimate: int
    sdr: float
    sir: float
    sar: float
    si_sdr: float


@dataclass(frozen=True, eq=False)
class Projections:
    """Inner products from which any weighted sum of the estimates is scored, without more audio."""

    correlations: Correlations
    own: Floats  # (references, estimates, estimates): inner products of the projections Pŝ
    joint: Floats  # (estimates, estimates): those of Qŝ

    @property
    def products(self) -> Products:
        return self.correlations.products

    def energies(self, weights: Floats) -> Floats:
        """(4, 2, references, sums): the numerator and denominator of SDR, SIR, SAR and SI-SDR."""
        products = self.products
        total, own, joint = (
            ((weights @ gram) * weights).sum(axis=-1)
            for gram in (products.gram, self.own, self.joint)
        )
        true, shared = products.energies[:, None], products.shared @ weights.T
        scaled = shared**2 / (true + 1e-300)
        is_mono = self.correlations.channels == 1
        sdr = (own, total - own) if is_mono else (true, total - 2 * shared + true)
        bleed = joint - own if np.count_nonzero(true) > 1 else 0
        pairs = *sdr, own, bleed, joint, total - joint, scaled, total - scaled
        return np.reshape(np.broadcast_arrays(*pairs), (4, 2, *own.shape))

    def decibels(self, weights: Floats) -> Floats:
        """(4, references, sums): SDR, SIR, SAR and SI-SDR."""
        return ratio_db(*self.energies(weights).swapaxes(0, 1))


def variant(channels: int) -> str:
    """The name of the BSS Eval v3 function that is used for this number of channels."""
    return "bss_eval_sources" if channels == 1 else "bss_eval_images"


def project(
    references: Reader, estimates: Reader, frames: int, block: int = 1
) -> Steps[Projections]:
    """Project the estimates on the references. Each is read once, in multiples of `block`."""
    count, _, channels = references(0, 1).shape
    if count > MOST_REFERENCES:
        raise WorkbenchError(f"At most {MOST_REFERENCES} references can be scored, not {count}.")
    if count * channels > _MOST_ROWS:
        raise WorkbenchError(
            f"At most {_MOST_ROWS} channels of references can be scored together, not {count} "
            f"references of {channels} channels. Choose fewer channels."
        )
    correlations = yield from portion(correlate(references, estimates, frames, block), 0, 0.8)
    total = len(correlations.products.gram)
    grams = []
    for index, chosen in enumerate([*([each] for each in range(count)), range(count)]):
        done = 0.8 + 0.2 * index / (count + 1)
        steps = _projected(correlations, chosen, range(total))
        projection = yield from portion(steps, done, done + 0.2 / (count + 1))
        coordinates = projection.coordinates.reshape(total, -1)
        grams.append(coordinates @ coordinates.T)
    return Projections(correlations, np.array(grams[:-1]), grams[-1])


def reader(signals: Sequence[Signal]) -> Reader:
    return lambda start, stop: np.stack([signal.read(start, stop) for signal in signals])


def score_signals(references: Sequence[Signal], estimates: Sequence[Signal]) -> Steps[list[Scores]]:
    """Score signals of one shape. As in BSS Eval, they are paired for the best mean SIR."""
    return list((yield from score_paired(references, estimates, {})).values())


def score_paired(
    references: Sequence[Signal],
    estimates: Sequence[Signal],
    known: Mapping[int, int],
    exact: bool = True,
) -> Steps[dict[int, Scores]]:
    """The scores of each reference that gets an estimate. `known` fixes some pairs, by index.

    The others are paired for the best mean SIR, or a lone reference for the best SI-SDR. Unless
    `exact`, a figure above 90 dB is given as the cap, which saves a second pass over the audio.
    """
    distinct = list(dict.fromkeys(estimates))
    steps = project(reader(references), reader(distinct), references[0].frames)
    projections = yield from portion(steps, 0, 0.95)
    places = [distinct.index(estimate) for estimate in estimates]
    energies = projections.energies(np.eye(len(distinct))[places])
    pairs = dict(known)
    rows = [index for index in range(len(references)) if index not in known]
    columns = [index for index in range(len(estimates)) if index not in known.values()]
    if rows and columns:
        merits = ratio_db(*energies[1 if len(references) > 1 else 3])[np.ix_(rows, columns)]
        pairs |= {rows[row]: columns[column] for row, column in best_pairs(merits).items()}
    pairs = dict(sorted(pairs.items()))
    wanted, unwanted = energies[..., list(pairs), list(pairs.values())].swapaxes(0, 1)
    doubtful = unwanted < _CANCELLED * wanted
    doubtful[1] &= len(references) > 1
    is_near = doubtful.any(axis=0)
    if exact and is_near.any():
        near = {index: places[pairs[index]] for index in compress(pairs, is_near)}
        residuals = _residuals(projections.correlations, references, distinct, near)
        unwanted[:, is_near] = yield from portion(residuals, 0.95, 1)
    table = np.where(doubtful & (not exact), CAP_DB, ratio_db(wanted, unwanted))
    return {i: Scores(pairs[i], *own) for i, own in zip(pairs, table.T.tolist(), strict=True)}


def score(references: ArrayLike, estimates: ArrayLike) -> list[Scores]:
    """Score estimates against references, and return one `Scores` for each reference.

    Both are arrays (sources, frames) or (sources, frames, channels), and are converted to float32.
    Mono is scored as by `bss_eval_sources`, and more channels as by `bss_eval_images`.
    """
    wanted, given = np.asarray(references), np.asarray(estimates)
    if wanted.shape != given.shape or wanted.ndim not in (2, 3) or not wanted.size:
        raise WorkbenchError(
            "References and estimates must have one shape, (sources, frames) or (sources, frames, "
            f"channels), not {wanted.shape} and {given.shape}."
        )
    if len(wanted) > MOST_REFERENCES:
        raise WorkbenchError(
            f"At most {MOST_REFERENCES} references can be scored, not {len(wanted)}. "
            "Transpose the arrays if the frames come first."
        )
    if not (np.isfinite(wanted).all() and np.isfinite(given).all()):
        raise WorkbenchError("The audio holds NaN or infinite values. Replace them first.")
    if not all(reference.any() for reference in wanted):
        raise WorkbenchError("A reference is silent, so no estimate can be scored against it.")
    signals = ([ArraySignal(samples, 1) for samples in each] for each in (wanted, given))
    return finish(score_signals(*signals))


def _projected(
    correlations: Correlations,
    references: Sequence[int],
    estimates: Sequence[int],
    with_filters: bool = False,
) -> Steps[Projection]:
    """Project each channel of these estimates on the delayed channels of these references."""
    rows = np.arange(correlations.lagged.shape[1]).reshape(-1, correlations.channels)
    basis, targets = rows[references].ravel(), rows[correlations.references :][estimates].ravel()
    lagged = correlations.lagged[basis]
    return project_on_delays(lagged[:, basis], lagged[:, targets], with_filters)


def _residuals(
    correlations: Correlations,
    references: Sequence[Signal],
    estimates: Sequence[Signal],
    pairs: dict[int, int],
) -> Steps[Floats]:
    """(4, pairs): each score's denominator, computed from the samples themselves.

    Nearly exact estimates need this, because a difference of energies would be lost to rounding.
    """

    def filters(chosen: Sequence[int], targets: Sequence[int]) -> Steps[Floats]:
        projection = yield from portion(_projected(correlations, chosen, targets, True), 0, 0)
        assert projection.filters is not None
        return projection.filters.reshape(len(targets), channels, -1, TAPS)

    channels, frames, products = correlations.channels, references[0].frames, correlations.products
    joint_filters = yield from filters(range(len(references)), list(pairs.values()))
    energies = np.zeros((4, len(pairs)))
    for column, (index, estimate) in enumerate(pairs.items()):
        (own_filters,) = yield from filters([index], [estimate])
        gain = products.shared[index, estimate] / products.energies[index]
        for start, stop in pieces(frames + TAPS - 1, len(references) * channels):
            past = as_rows(reader(references)(start - TAPS + 1, stop))
            own_past = past[index * channels :][:channels]
            given, true = estimates[estimate].read(start, stop).T, own_past[:, TAPS - 1 :]
            own, joint = _filtered(own_past, own_filters), _filtered(past, joint_filters[column])
            distortion = given - (own if channels == 1 else true)
            errors = distortion, joint - own, given - joint, given - gain * true
            energies[:, column] += np.square(errors).sum(axis=(1, 2))
            yield (column + start / (frames + TAPS)) / len(pairs)
    if len(references) == 1:
        energies[1] = 0
    return energies


def _filtered(past: Floats, filters: Floats) -> Floats:
    """Filter rows that start TAPS - 1 samples early by `filters` (outputs, rows, TAPS)."""
    size = scipy.fft.next_fast_len(past.shape[1], real=True)
    spectra = np.einsum("rf,orf->of", scipy.fft.rfft(past, size), scipy.fft.rfft(filters, size))
    return scipy.fft.irfft(spectra, size)[:, TAPS - 1 : past.shape[1]]
