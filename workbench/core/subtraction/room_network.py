"""The small network that says how to use WPE's prediction in each cell: mask * (Y - share * late).

It is one multilayer perceptron, applied to every band of every second frame. Its inputs are
differences of log powers around that cell, so the level does not matter. tools/room_model trains it
to keep a voice's first 50 ms, and all noise and music.
"""

from collections.abc import Iterator, Mapping
from itertools import pairwise

import numpy as np
from scipy.ndimage import minimum_filter1d, uniform_filter1d

from workbench.core.arrays import Array, Complexes, Floats
from workbench.core.subtraction.smoothing import blurred, held, power_of
from workbench.core.threads import spans

STEP = 2  # frames, which makes 16 ms
# The first bin of each band, and the end of the last. Bins are about 31 Hz apart.
EDGES = np.r_[0:80, 80:128:2, 128:257:4]
COMPRESSION = 0.4  # the first output is the mask to this power
LAYERS = 3

_CELLS_AT_ONCE = 2048


def band_powers(whole: Complexes, late: Complexes) -> Floats:
    """`(3, bands, rows)` of the input, of the prediction and of the rest, from `(bins, frames)`."""
    return np.array([band_power(each) for each in (whole, late, whole - late)])


def band_power(spectra: Complexes) -> Floats:
    """`(bands, rows)`, from `(bins, frames)`."""
    power = power_of(spectra)
    edges = [*EDGES[: EDGES.searchsorted(len(power))], len(power)]
    means = [power[low:high].mean(axis=0) for low, high in pairwise(edges)]
    return blurred(np.array(means), 1)[:, ::STEP]


def features(powers: Floats) -> list[Floats]:
    """Each broadcasts to `(bands, rows)`."""
    powers = powers + (1e-7 * powers[0].mean() + np.float32(1e-20))
    return list(_features(powers))


def _features(powers: Floats) -> Iterator[Floats]:
    whole, late, rest = powers
    near, wide = blurred(powers, 1), uniform_filter1d(powers, 11, axis=1).clip(min=powers.min())
    now, local, broad = np.log(rest), np.log(near[2]), np.log(wide[2])
    # Without the square root the lowest bands alone would make the overall level.
    overall = 2 * np.log(np.sqrt(rest).mean(axis=0, keepdims=True))

    def shifted(values: Floats, shifts: tuple[int, ...], axis: int = 1) -> Iterator[Floats]:
        places = np.arange(values.shape[axis])
        return (values.take(places + shift, axis, mode="clip") - values for shift in shifts)

    yield from shifted(now, (-5, -3, -2, -1, 1, 2, 4))
    yield from shifted(now, (-2, -1, 1, 2), axis=0)
    yield from shifted(local, (-16, -11, -7, -4, 8))
    yield from shifted(broad, (-10, -6, -3, -1, 2, 5))
    yield from shifted(overall, (-12, -6, -3, -1, 2, 6))
    yield from (np.log(whole) - now, np.log(late) - now, broad - now)
    yield from (np.log(near[1]) - local, np.log(wide[1]) - broad, np.log(wide[0]) - broad)
    yield (whole - late - rest) / np.sqrt(late) / np.sqrt(rest)
    for decay in (0.6, 0.9):
        yield next(shifted(peaks := np.log(held(near[0], decay)), (-3,))) + peaks - now
    yield np.log(held(near[0, :, ::-1], 0.9))[:, ::-1] - now
    yield minimum_filter1d(local, 25, axis=1) - now
    yield minimum_filter1d(broad, 101, axis=1) - broad
    yield np.percentile(local[:, ::3], 10, axis=1, keepdims=True).astype(np.float32) - now
    yield np.log(near[2].mean(axis=1, keepdims=True)) - now
    yield broad - overall
    yield overall - 2 * np.log(np.exp(overall / 2).mean())

    # What the whole stretch says of the room: how much WPE predicts, and how fast sound can die.
    weights = np.sqrt(wide[0])
    weights /= weights.sum(axis=1, keepdims=True)
    level = np.log(wide[0])
    falls, rises = (np.minimum(change, 0) ** 2 for change in shifted(level, (4, -4)))
    for values in (np.log(wide[1]) - level, np.sqrt(falls), falls / 3, rises / 3):
        by_band = (values * weights).sum(axis=1, keepdims=True)
        yield from (by_band, by_band[4:100].mean(keepdims=True))

    # The partials of notes last, and those of speech move. The level of speech moves too.
    partials = (now - broad)[4:100]
    partials /= np.linalg.norm(partials, axis=0) + 1e-9
    loudness, places = np.exp(overall / 4), np.arange(now.shape[1])
    courses = [(partials * partials.take(places - n, 1, mode="clip")).sum(0) for n in (2, 6, 18)]
    for values in (*courses, np.abs(overall - uniform_filter1d(overall, 31))):
        yield uniform_filter1d(values * loudness, 95) / uniform_filter1d(loudness, 95)
        yield (values * loudness).sum(keepdims=True) / loudness.sum()
    yield np.log(EDGES[: len(now), None] + 3, dtype=np.float32)


def standardised(inputs: Floats, network: Mapping[str, Array]) -> Floats:
    """`(inputs, cells)`."""
    inputs -= network["mean"]
    inputs *= network["scale"]
    return inputs.clip(-6, 6, out=inputs)


def layers(inputs: Floats, network: Mapping[str, Array]) -> list[Floats]:
    """The standardised inputs, and each layer's `(units, cells)`. The last are from 0 to 1."""
    values = [inputs]
    for layer in range(LAYERS):
        sums = network[f"weights{layer}"] @ values[-1]
        sums += network[f"biases{layer}"]
        is_last = layer == LAYERS - 1
        values.append(0.5 + 0.5 * np.tanh(sums) if is_last else np.maximum(sums, 0, out=sums))
    return values


def gains(powers: Floats, network: Mapping[str, Array]) -> Floats:
    """The mask and the share, `(2, bands, rows)`."""
    _, bands, rows = powers.shape
    inputs = [np.broadcast_to(each, (bands, rows)) for each in features(powers)]
    out = np.empty((2, bands, rows), np.float32)
    for first, last in spans(0, bands, max(_CELLS_AT_ONCE // rows, 1)):
        cells = np.array([each[first:last] for each in inputs]).reshape(len(inputs), -1)
        out[:, first:last] = layers(standardised(cells, network), network)[-1].reshape(2, -1, rows)
    out[0] **= 1 / COMPRESSION
    return out


def energies(powers: Floats, both: Floats) -> Floats:
    """Of the input, and of what these gains remove from it."""
    (whole, late, rest), (mask, share) = powers, both
    a, b = 1 - mask, mask * share
    removed = a * a * whole + b * b * late + a * b * (whole + late - rest)
    widths = np.diff(EDGES)[: len(whole)]
    return np.array([widths @ each.sum(axis=1, dtype=float) for each in (whole, removed)])
