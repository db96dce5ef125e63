"""The hints that a user who hears the sources might give, and the score that they lead to."""

from dataclasses import replace
from itertools import permutations

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from tests.benchmarks.mixtures import Mixture, grouped, si_sdrs
from workbench.core.signal import ArraySignal
from workbench.core.steps import finish
from workbench.methods import method_named
from workbench.methods.hints import Box, Example, Mark, Paint
from workbench.methods.method import Job, Previous
from workbench.methods.result import Shaping
from workbench.methods.training_spectrogram import stft_for


def solved(mixture, hints=(), method="nmf", previous=None, **settings):
    method = method_named(method)
    parameters = method.parameters(sources=len(mixture.sources), **settings)
    names = {index: f"source {index}" for index in range(len(mixture.sources))} if hints else {}
    return finish(method.solve(Job(mixture.signal, parameters, names, tuple(hints), previous)))


def stems(mixture, outcome, hints):
    paint = tuple(hint for hint in hints if isinstance(hint, Paint))
    marks = tuple(hint for hint in hints if isinstance(hint, Mark))
    heard = outcome.result.shaped(Shaping(outcome.owners, paint, marks=marks))
    return grouped(heard, outcome.owners, len(mixture.sources))


def score(mixture, outcome, hints=(), start=0):
    """Mean SI-SDR from sample `start` on. Hinted sources must come out under their own names."""
    heard = stems(mixture, outcome, hints)
    return float(si_sdrs(mixture.sources[:, start:], heard[:, start:], not hints).mean())


def _tile_energies(mixture, frames):
    """Each source's energy (sources, octaves, spans), and the edges in hertz and seconds."""
    stft = stft_for(93, 75, mixture.rate)
    count = stft.frame_count(mixture.sources.shape[1])
    signals = [ArraySignal(source, mixture.rate) for source in mixture.sources]
    power = np.array([stft.magnitudes(signal, 0, count) ** 2 for signal in signals], float)
    hertz = np.array([0, *mixture.rate / 2.0 ** np.arange(8, 0, -1)])
    rows = np.searchsorted(stft.frequencies(mixture.rate), hertz[:-1])
    columns = np.arange(0, count, frames)
    energies = np.add.reduceat(np.add.reduceat(power, rows, axis=1), columns, axis=2)
    return energies, hertz, (np.append(columns, count) - 0.5) * stft.hop / mixture.rate


def painted_tiles(mixture, share=0.3, seed=0):
    """That share of the tiles (22 frames by an octave) in which a source has 80% of the energy."""
    energies, hertz, seconds = _tile_energies(mixture, 22)
    clear = np.argwhere(energies > 0.8 * energies.sum(axis=0))
    chosen = np.random.default_rng(seed).permutation(clear)[: round(share * len(clear))]
    boxes = [Box(g, *seconds[n : n + 2], *hertz[f : f + 2]) for g, f, n in chosen.tolist()]
    return mixture, boxes, 0


def _box_energies(mixture):
    """Each source's energy in boxes of two tiles by two, and what draws one of them roughly."""
    energies, hertz, seconds = _tile_energies(mixture, 22)

    def drawn(source, place, rng):
        f, n = place
        span = seconds[[n, n + 2]] + rng.uniform(-0.05, 0.05, 2)
        return Box(source, *span, *hertz[[f, f + 2]] * 2 ** rng.uniform(-1 / 6, 1 / 6, 2))

    return sliding_window_view(energies, (2, 2), (1, 2)).sum(axis=(3, 4)), drawn


def ten_boxes(mixture, seed=0):
    """Sources take turns to get a box, 1 s by two octaves, around a loud place that they lead.

    Each is drawn from the five plainest that are left, and its edges are off by up to 50 ms and
    a sixth of an octave. A source that has 60% of the energy in no such place loses its turn.
    """
    energies, drawn = _box_energies(mixture)
    total = energies.sum(axis=0) + 1e-30
    plainness = (energies / total) ** 8 * np.log1p(100 * total / total.mean())
    rng, boxes = np.random.default_rng(seed), []
    plainness *= energies > 0.6 * total
    for turn in range(10 * len(energies)):
        source = turn % len(energies)
        if len(boxes) == 10 or not plainness[source].any():
            continue
        ranked = np.argsort(-plainness[source], axis=None)[: np.count_nonzero(plainness[source])]
        best = rng.choice(ranked[:5])
        f, n = np.unravel_index(best, total.shape)
        plainness[:, max(f - 1, 0) : f + 2, max(n - 1, 0) : n + 2] = 0
        boxes.append(drawn(source, (f, n), rng))
    return mixture, boxes, 0


def corrected(mixture, seed=0):
    """The score after ten such boxes, each drawn on hearing the refit for the one before.

    Each goes where most is missing from a source that has 80% of the energy there.
    """
    energies, drawn = _box_energies(mixture)
    open_places = energies > 0.8 * energies.sum(axis=0)
    outcome, rng, boxes = solved(mixture), np.random.default_rng(seed), []
    blind = stems(mixture, outcome, ())
    orders = np.array(list(permutations(range(len(blind)))))
    order = max(orders, key=lambda order: si_sdrs(mixture.sources[order], blind, False).mean())
    outcome = replace(outcome, owners=tuple(order[list(outcome.owners)].tolist()))
    for _ in range(10):
        heard = _box_energies(Mixture(stems(mixture, outcome, boxes), mixture.rate))[0]
        missing = np.maximum(np.sqrt(energies) - np.sqrt(heard), 0) * open_places
        if missing.any():
            source, *place = np.unravel_index(missing.argmax(), missing.shape)
            open_places[source, *place] = False
            boxes.append(drawn(int(source), place, rng))
            outcome = solved(mixture, boxes, previous=Previous(outcome.result, outcome.owners))
    return score(mixture, outcome, boxes)


def time_marks(mixture):
    """In the first half each source is muted and marked in turn; the second half is scored."""
    sources, half = mixture.sources.copy(), mixture.sources.shape[1] // 2
    edges, marks = np.linspace(0, half, len(sources) + 1).astype(int), []
    for index, source in enumerate(sources):
        source[edges[index] : edges[index + 1]] = 0
        marks.append(Mark(index, *edges[index : index + 2] / mixture.rate, silent=True))
    return Mixture(sources, mixture.rate), marks, half


def solo_takes(mixture, unknown=0):
    """First halves are the examples, but for the last `unknown`; second halves are mixed."""
    half, known = mixture.sources.shape[1] // 2, len(mixture.sources) - unknown
    examples = [
        Example(index, "take", ArraySignal(source[:half], mixture.rate))
        for index, source in enumerate(mixture.sources[:known])
    ]
    return Mixture(mixture.sources[:, half:], mixture.rate), examples, 0


def guided_score(mixture, hints, start, **settings):
    return score(mixture, solved(mixture, hints, **settings), hints, start)
