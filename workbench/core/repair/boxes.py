"""Repairing a rectangle of the spectrogram, such as a cough over a held note.

A KL-NMF dictionary is learned from the audio before and after the box, and its activations are
fitted to the bins above and below it. Inside the box, cells that exceed this model are turned down
to it. If the box is nearly empty, it is filled from the model.
"""

import numpy as np

from workbench.core.arrays import Booleans, Complexes, Floats
from workbench.core.factorization.nmf import FLOOR, NmfSolver, fit_activations
from workbench.core.repair.patches import NO_PATCHES, Patches
from workbench.core.repair.runs import in_order, merged, on_channel
from workbench.core.signal import ArraySignal, Signal
from workbench.core.steps import Steps, portion
from workbench.core.stft import Stft, window_size

CONTEXT_SECONDS = 2.0
LONGEST_SECONDS = 10.0
_ATOMS = 16
_FADE_SECONDS = 0.002
_EMPTY_SHARE = 0.3  # a box with less than this share of the model's magnitude counts as empty
# Cells within this factor of the model are the wanted sound, and stay as they are.
_KEPT_RATIO = 1.5


def fill_box(
    samples: Floats, rate: int, start: int, stop: int, low: float, high: float
) -> Steps[Floats]:
    """Frames `start` to `stop` of `samples`, repaired from `low` to `high` Hz, on all channels."""
    size = window_size(64, rate)
    stft, signal = Stft(size, size // 4), ArraySignal(samples, rate)
    first, last = stft.frames_touching(start, stop, len(samples))
    spectra = stft.spectra(signal, 0, stft.frame_count(len(samples)))
    v = np.sqrt(np.mean(np.abs(spectra) ** 2, axis=0)).T
    around = np.delete(v, slice(first, last), axis=1)
    # A window's main lobe spreads the disturbance by two bins.
    inside = np.abs(stft.frequencies(rate) - (low + high) / 2) <= (high - low) / 2 + 2 * rate / size
    if not around.size or not inside.any():
        return samples[start:stop]
    model: Floats = np.zeros((stft.bins, last - first), np.float32)
    if around.any():
        scale = around.mean()
        fit = yield from NmfSolver(
            around / scale, min(_ATOMS, around.shape[1]), "kl", 60, 0
        ).steps()
        model = scale * _model_of_box(v / scale, fit.w, inside, first, last)
    observed, model = v[inside, first:last].T, model[inside].T
    before = spectra[:, first:last]
    after = before.copy()
    middle = slice(len(model) // 4, len(model) - len(model) // 4)
    if observed[middle].sum() < _EMPTY_SHARE * model[middle].sum() and first >= 2:
        after[..., inside] = model * _continued_phases(
            spectra[:, first - 2 : first, inside], len(model)
        )
    else:
        excess = observed > _KEPT_RATIO * model
        after[..., inside] *= np.divide(model, observed, out=np.ones_like(model), where=excess)
    change = stft.samples(after - before, first, start, stop)
    edge = np.minimum(np.arange(1, stop - start + 1), np.arange(stop - start, 0, -1))
    fade = np.minimum(edge / (_FADE_SECONDS * rate), 1).astype(np.float32)
    return samples[start:stop] + fade[:, None] * change


def _model_of_box(v: Floats, w: Floats, inside: Booleans, first: int, last: int) -> Floats:
    """The model of frames `first` to `last`, from the bins and frames around the box."""
    sides = v[:, [frame for frame in (first - 1, last) if 0 <= frame < v.shape[1]]]
    rising = np.linspace(0, 1, last - first, dtype=np.float32)
    interpolated = sides[:, :1] * (1 - rising) + sides[:, -1:] * rising
    # Inside the box, the frames beside it are interpolated. They get little weight, but they
    # determine the atoms that have no energy outside the box.
    weights = np.where(inside, 0.1, 1).astype(np.float32)[:, None]
    observed = weights * np.where(inside[:, None], interpolated, v[:, first:last])
    sums = (weights * w).sum(axis=0)
    return w / sums @ fit_activations(observed + FLOOR, weights * w / sums, "kl", FLOOR)


def _continued_phases(two: Complexes, count: int) -> Complexes:
    """Unit phasors for `count` frames, which keep advancing as they did between `two` frames."""
    phase = np.angle(two[:, 1:])
    advance = phase - np.angle(two[:, :1])
    return np.exp(1j * (phase + advance * np.arange(1, count + 1)[:, None]))


def fill_boxes(signal: Signal, table: Floats) -> Steps[Patches]:
    """Repair the boxes of `table`, whose rows are start and stop in frames, and low and high in Hz.

    Boxes that overlap in time are repaired one after another, in the same samples.
    """
    spans, context = (
        merged(table[:, :2].astype(np.int64)),
        round(CONTEXT_SECONDS * signal.rate),
    )
    values = [NO_PATCHES.values]
    for index, (begin, end) in enumerate(spans.tolist()):
        first = max(begin - context, 0)
        samples = signal.read(first, min(end + context, signal.frames)).copy()
        for start, stop, low, high in table[(begin <= table[:, 0]) & (table[:, 0] < end)]:
            own = slice(int(start) - first, int(stop) - first)
            steps = fill_box(samples, signal.rate, own.start, own.stop, low, high)
            samples[own] = yield from portion(steps, index / len(spans), (index + 1) / len(spans))
        values.append(samples[begin - first : end - first].T.ravel())
    runs = in_order([on_channel(spans, channel) for channel in range(signal.channels)])
    return Patches(runs, np.concatenate(values))
