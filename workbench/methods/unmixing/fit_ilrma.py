"""ILRMA on audio: learn the filters from part of it, then fit activations for all of it."""

from collections.abc import Generator
from dataclasses import replace
from functools import partial

import numpy as np

from workbench.core.arrays import Floats
from workbench.core.factorization.nmf import fit_activations
from workbench.core.signal import ArraySignal, Signal
from workbench.core.steps import Steps, finish, relay
from workbench.core.stft import Stft
from workbench.core.threads import parallel_stream, serial_blas, spans
from workbench.core.unmixing.diagnosis import residual_coherence
from workbench.core.unmixing.ilrma import IlrmaSolver, IlrmaState
from workbench.core.unmixing.images import Filters, filtered, image_gains
from workbench.core.unmixing.jade import jade_steps
from workbench.methods.method import Job, Outcome, Progress, Solving, staged
from workbench.methods.pictures import Cost, Pictures
from workbench.methods.training_spectrogram import stft_for
from workbench.methods.unmixing.filter_result import FilterResult, source_factors
from workbench.methods.unmixing.ilrma import IlrmaParameters
from workbench.methods.unmixing.result import WithoutOffset
from workbench.methods.unmixing.training_channels import (
    TrainingChannels,
    read_training_channels,
    require_sound,
)

_MOST_CELLS = 10_000_000  # channels x bins x frames to learn from: 50 s of 48 kHz stereo
_HOPS_IN_A_STRETCH = 48
_LEAST_SECONDS = 0.5  # for each channel
_WINDOWS = 6  # this many windows for each channel must fit into the audio end to end
_ACTIVATION_ITERATIONS = 8


def solve(job: Job[IlrmaParameters]) -> Solving:
    signal, settings, previous = job.signal, job.parameters, job.previous
    if previous and previous.extend and isinstance(previous.result, FilterResult):
        stft, offset = previous.result.stft, previous.result.offset
        steps = _with_activations(previous.result.filters, WithoutOffset(signal, offset), stft)
        filters = yield from staged(steps, "Applying to the whole", 0, 1)
        return Outcome(FilterResult(signal, stft, filters, offset), previous.owners)

    stft = stft_for(settings.window, 75, signal.rate)
    stretch = _HOPS_IN_A_STRETCH * stft.hop
    most = max(_MOST_CELLS // (_HOPS_IN_A_STRETCH * stft.bins * signal.channels), 5)
    least = _LEAST_SECONDS * signal.rate
    sampling = read_training_channels(signal, "ILRMA", least=2 * least, stretch=stretch, most=most)
    training = yield from staged(sampling, "Analysing", 0, 0.05)
    sources, notices = len(training.kept), list(training.notices)
    require_sound(training.audible, least * sources, f"ILRMA on {sources} channels", signal.rate)
    longest = 1000 * training.audible / signal.rate / (_WINDOWS * sources)
    if (shorter := stft_for(longest, 75, signal.rate)).size < stft.size:
        stft = shorter
        notices.append(
            f"The window was shortened to {1000 * stft.size / signal.rate:.0f} ms to suit so "
            "little audio. A longer take separates better."
        )
    whole = len(training.x) == signal.frames
    learned = 0.05 + 0.95 / (1 + (0 if whole else signal.frames / len(training.x) / 8))
    filters = yield from _learn(training, signal, stft, settings, learned)
    unmixing, mixing = training.widened(filters.unmixing, filters.mixing)
    filters = replace(filters, unmixing=unmixing, mixing=mixing)
    if not whole:
        steps = _with_activations(filters, WithoutOffset(signal, training.offset), stft)
        filters = yield from staged(steps, "Applying to the whole", learned, 1)
    if _is_panned(training, signal.rate):
        notices.append(
            "The channels differ only in level, as in a panned mix. Unmix panned sources (ica) "
            "separates those more cleanly."
        )
    same = previous and len(previous.owners) == sources
    owners = previous.owners if previous and same else tuple(range(sources))
    return Outcome(FilterResult(signal, stft, filters, training.offset), owners, tuple(notices))


def _learn(
    training: TrainingChannels, signal: Signal, stft: Stft, settings: IlrmaParameters, end: float
) -> Generator[Progress, None, Filters]:
    joined = ArraySignal(training.x, signal.rate)
    frames = stft.frame_count(joined.frames)
    spectra = np.empty((joined.channels, frames, stft.bins), np.complex64)
    for _, span, part in parallel_stream(lambda s: stft.spectra(joined, *s), spans(0, frames, 16)):
        spectra[:, slice(*span)] = part
        yield Progress(0.05, "Analysing")
    atoms = settings.spectra if settings.model == "ilrma" else 0
    solver = IlrmaSolver(spectra, atoms, settings.iterations, settings.seed)
    del spectra

    def pictures(state: IlrmaState) -> Pictures:
        factors = None
        if model := state.model():
            columns = np.concatenate([np.arange(a, b, stft.hop) for a, b in training.stretches])
            columns = columns[:frames] // stft.hop
            full_h = np.zeros((*model[1].shape[:2], stft.frame_count(signal.frames)), np.float32)
            full_h[:, :, columns] = model[1][:, :, : len(columns)]
            factors = source_factors(model[0], full_h, stft, signal.rate)
        return Pictures(factors, Cost.of(state.costs) if state.costs else None)

    def report(done: float) -> Progress:
        state = solver.state
        return Progress(0.05 + (end - 0.05) * done, state.stage, partial(pictures, state))

    return (yield from relay(solver.steps(), report))


def _with_activations(filters: Filters, signal: Signal, stft: Stft) -> Steps[Filters]:
    """The filters with activations for every frame of `signal`. These are only for drawing."""
    if filters.atoms is None:
        return filters
    atoms = filters.atoms / (filters.atoms.sum(axis=1, keepdims=True) + np.float32(1e-30))
    some = np.unique(np.geomspace(1, stft.bins - 1, 1000).astype(int))
    images = (filters.unmixing * np.sqrt(image_gains(filters.mixing)).T[:, :, None])[some]
    coarse = atoms[:, some] + np.float32(1e-12)

    def follow(span: tuple[int, int]) -> Floats:
        outputs = np.abs(filtered(images, stft.spectra(signal, *span)[:, :, some]), dtype=float)
        power = np.square(outputs).transpose(0, 2, 1)
        mean = power.mean() + 1e-300
        power = (power / mean + 1e-9).astype(np.float32)
        fits = (
            fit_activations(v, w, "kl", 1e-12, _ACTIVATION_ITERATIONS)
            for v, w in zip(power, coarse, strict=True)
        )
        return np.stack([*fits]) * mean

    frames = stft.frame_count(signal.frames)
    activations = np.empty((len(atoms), atoms.shape[2], frames))
    length = max(1_000_000 // (stft.size * signal.channels), 4)
    for done, span, part in parallel_stream(follow, spans(0, frames, length)):
        activations[:, :, slice(*span)] = part
        yield done
    activations /= activations.max() + 1e-300
    return replace(filters, atoms=atoms, activations=activations.astype(np.float32))


def _is_panned(training: TrainingChannels, rate: int) -> bool:
    x = training.x[: 10 * rate]
    if len(x) < 3 * rate or np.linalg.matrix_rank(np.cov(x[::16].T)) < x.shape[1]:
        return False
    matrix = finish(jade_steps(x, round(0.032 * rate)))[-1].matrix
    with serial_blas():
        coherence = residual_coherence(x, matrix, rate)
    return not coherence.related and coherence.out_of_phase < 0.004
