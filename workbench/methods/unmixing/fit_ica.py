"""ICA on audio, with and without a hidden state: one matrix for the whole recording."""

from collections.abc import Callable, Generator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from workbench.core.arrays import Floats
from workbench.core.limits import MAX_UNMIXED_CHANNELS
from workbench.core.signal import Signal
from workbench.core.steps import Steps, relay
from workbench.core.threads import parallel_stream, serial_blas, spans
from workbench.core.unmixing.diagnosis import residual_coherence
from workbench.core.unmixing.estimate import NEGLIGIBLE_OFFSET, Estimate, Estimating, matched_rows
from workbench.core.unmixing.jade import jade_matrix, jade_steps
from workbench.core.unmixing.nonstationarity import frame_covariances
from workbench.methods.hint_masks import true_spans
from workbench.methods.method import Job, Outcome, Progress, Solving, staged
from workbench.methods.parameters import Parameters
from workbench.methods.pictures import Pictures
from workbench.methods.unmixing.ica import IcaParameters
from workbench.methods.unmixing.latent_ica import LatentIcaParameters
from workbench.methods.unmixing.matrix_result import MatrixResult, dependence_strip
from workbench.methods.unmixing.scatter_points import (
    ScatterPoints,
    image_energies,
    loudest_first,
    scatter_of,
)
from workbench.methods.unmixing.training_channels import TrainingChannels, read_training_channels

_FRAME_SECONDS = 0.032
_FRAMES_IN_A_STRETCH = 32
_MOST_VALUES = 2_000_000  # frames x channels to learn from
_LEAST_SAMPLES = 1000
_MOST_STATES = 20_000  # samples that the sample-wise models see
_SHORTEST_SPAN = 3  # frames; shorter runs of either state are left off the strip
_FAINT = 1e-5  # a source with less than this share of the energy is almost silent


def solve_ica(job: Job[IcaParameters]) -> Solving:
    signal = job.signal
    frame = round(_FRAME_SECONDS * signal.rate)
    training = yield from staged(
        _read_training(signal, "ICA", frame, _LEAST_SAMPLES), "Analysing", 0, 0.5
    )
    points = _scatter_points(training, frame)
    steps = jade_steps(training.x, frame if job.parameters.refine else 0)
    history = yield from _with_pictures(steps, points, training, 1, None)
    advice = _advice(training, history[-1].matrix, signal.rate, latent=False)
    return _outcome(job, training, points, history, 1, None, advice)


def solve_latent_ica(job: Job[LatentIcaParameters]) -> Solving:
    from workbench.core.unmixing.framewise import LEAST_FRAMES, framewise_steps
    from workbench.core.unmixing.ice import ice_steps

    signal, settings, name = job.signal, job.parameters, "ICA with a hidden state"
    frame, markov = round(settings.frame * signal.rate / 1000), settings.state == "markov"
    by_frames = settings.model == "frames"
    least = LEAST_FRAMES * frame if by_frames else _LEAST_SAMPLES
    training = yield from staged(
        _read_training(signal, name, frame, least, 2), "Analysing", 0, 0.25
    )
    step = frame if by_frames else -(-signal.frames // _MOST_STATES)
    # The hidden state covers the whole timeline, so all of the audio is read and summarised.
    summary = _observations(signal, training, step, by_frames)
    observations = yield from staged(summary, "Analysing", 0.25, 0.5)
    if by_frames:
        points = _scatter_points(training, frame)
        steps = _after_jade(
            framewise_steps(observations, markov=markov, iterations=settings.iterations), training
        )
    else:
        points = ScatterPoints.of_samples(observations, np.arange(len(observations)) * step)
        refined, seed = settings.model == "refined", settings.seed
        steps = ice_steps(
            observations, markov=markov, refined=refined, iterations=settings.iterations, seed=seed
        )
    strip = partial(_dependent_spans, step=step, frame=frame, signal=signal)
    history = yield from _with_pictures(steps, points, training, step, strip)
    found = strip(history[-1])
    advice = _advice(training, history[-1].matrix, signal.rate, latent=True)
    if by_frames and not advice and np.diff(found).sum() > 0.8 * signal.seconds:
        advice = [
            "The sources were dependent nearly all the time, so there may be more than two. "
            "Try Find repeating sounds (nmf)."
        ]
    if (
        by_frames
        and not advice
        and _is_still_mixed(training, history[-1].matrix, found, signal.rate)
    ):
        advice = [
            "Even where they are not in unison, the sources found have much in common, so there "
            "may be more than two. Try Find repeating sounds (nmf)."
        ]
    if not by_frames:
        advice = [
            *advice,
            "The sample-wise models assume flat, noise-like sources, and seldom separate speech or "
            "music. For those choose the frame-wise model.",
        ]
    return _outcome(job, training, points, history, step, found, advice)


def _after_jade(steps: Estimating, training: TrainingChannels) -> Estimating:
    """Prepend plain ICA's estimate to the steps, to show what the hidden state changes."""
    with serial_blas():
        plain = Estimate(
            "Plain ICA", jade_matrix(training.x[:: len(training.x) // _MOST_STATES + 1])
        )
    yield 0, (plain,)
    return plain, *(yield from relay(steps, lambda state: (state[0], (plain, *state[1]))))


def _read_training(
    signal: Signal, name: str, frame: int, least: int, limit: int = MAX_UNMIXED_CHANNELS
) -> Steps[TrainingChannels]:
    stretch = _FRAMES_IN_A_STRETCH * frame
    most = max(_MOST_VALUES // (stretch * signal.channels), 8)
    return read_training_channels(
        signal, name, least=least, stretch=stretch, most=most, limit=limit
    )


def _scatter_points(training: TrainingChannels, frame: int) -> ScatterPoints:
    return ScatterPoints.of_partials(training, min(frame, len(training.x) // 4))


def _observations(
    signal: Signal, training: TrainingChannels, step: int, by_frames: bool
) -> Steps[Floats]:
    """Each frame's covariance, or one sample in every `step`."""

    def summarise(span: tuple[int, int]) -> Floats:
        x = signal.read(*span).T[training.kept].T / np.float32(training.peak)
        return frame_covariances(x, step) if by_frames else x[::step].astype(float)

    parts = []
    blocks = spans(0, signal.frames, max((1 << 17) // step, 1) * step)
    for done, _, part in parallel_stream(summarise, blocks):
        parts.append(part)
        yield done
    return np.concatenate(parts)


def _with_pictures(
    steps: Estimating,
    points: ScatterPoints,
    training: TrainingChannels,
    step: int,
    strip: Callable[[Estimate], Floats] | None,
) -> Generator[Progress, None, tuple[Estimate, ...]]:
    def pictures(history: Sequence[Estimate]) -> Pictures:
        found = strip(history[-1]) if strip else None
        return Pictures(scatter_of(points, training, history, step), dependence_strip(found))

    def report(state: tuple[float, tuple[Estimate, ...]]) -> Progress:
        done, history = state
        return Progress(0.5 + 0.5 * done, history[-1].stage, partial(pictures, history))

    return relay(steps, report)


def _dependent_spans(estimate: Estimate, *, step: int, frame: int, signal: Signal) -> Floats:
    """The spans (spans, 2), in seconds, in which most frames are dependent."""
    if estimate.independent is None:
        return np.zeros((0, 2))
    width = min(max(frame // step, 1) * (2 * _SHORTEST_SPAN - 1), len(estimate.independent))
    dependent = np.convolve(1 - estimate.independent, np.ones(width) / width, "same") > 0.5
    edges = np.minimum(np.arange(len(dependent) + 1) * step, signal.frames)
    return true_spans(dependent, edges / signal.rate)


def _is_still_mixed(
    training: TrainingChannels, matrix: Floats, dependent: Floats, rate: int
) -> bool:
    """Whether the outputs are coherent outside the `dependent` spans, where they should not be."""
    seconds = np.concatenate([np.arange(*stretch) for stretch in training.stretches]) / rate
    is_outside = np.searchsorted(dependent.ravel(), seconds, "right") % 2 == 0
    with serial_blas():
        return residual_coherence(training.x[is_outside], matrix, rate).related


def _advice(training: TrainingChannels, matrix: Floats, rate: int, *, latent: bool) -> list[str]:
    """What to use instead, if the outputs are still mixtures."""
    with serial_blas():
        coherence = residual_coherence(training.x, matrix, rate)
    if coherence.delayed:
        return [
            "The channels differ by delays or reverberation, which ICA cannot undo, so each source "
            "still holds the others. For microphones in a room use Unmix a room (ilrma), and for "
            "a finished mix Find repeating sounds (nmf)."
        ]
    if coherence.related and not latent:
        unison = "If two play in unison at times, use Unmix despite unison (latent-ica). "
        return [
            "The sources found still have much in common. "
            + unison * (len(matrix) == 2)
            + "If there are more sources than channels, use Find repeating sounds (nmf)."
        ]
    return []


def _outcome(
    job: Job[Parameters],
    training: TrainingChannels,
    points: ScatterPoints,
    history: Sequence[Estimate],
    step: int,
    dependent: Floats | None,
    advice: list[str],
) -> Outcome:
    scatter, matrix = (
        scatter_of(points, training, history, step),
        loudest_first(history[-1:], training)[0],
    )
    owners, earlier = tuple(range(len(matrix))), job.previous and job.previous.result
    if job.previous and isinstance(earlier, MatrixResult) and earlier.components == len(matrix):
        # Keep the sources' order, although another may be the loudest in the whole audio.
        kept = matched_rows(matrix, earlier.unmixing @ training.expansion, training.covariance)
        order = np.abs(kept @ np.linalg.inv(matrix)).argmax(axis=1)
        scatter = replace(scatter, directions=scatter.directions[:, :, order])
        matrix, owners = matrix[order], job.previous.owners
    shares = image_energies(matrix, training)
    shares /= shares.sum()
    if shares.min() < _FAINT:
        advice = [
            "One source is almost silent: the channels are nearly identical, or one is nearly "
            "empty. For what is in effect one channel use Find repeating sounds (nmf)."
        ]
    unmixing, mixing = training.widened(matrix, np.linalg.inv(matrix))
    offset = _shared_offset(training, unmixing, mixing)
    result = MatrixResult(job.signal, unmixing, mixing, shares, offset, scatter, dependent)
    return Outcome(result, owners, (*training.notices, *advice))


def _shared_offset(training: TrainingChannels, unmixing: Floats, mixing: Floats) -> Floats | None:
    """The DC offset for the stems to share evenly, or None if the matrices can divide it.

    An offset that came with a source goes back to that source. A converter's offset lies in no
    source's direction, and the matrices would turn it into large offsets of opposite signs.
    """
    offset = training.offset + training.peak * training.expansion @ training.x.mean(
        axis=0, dtype=float
    )
    largest = np.abs(mixing * (unmixing @ offset)).max()
    is_amplified = largest > np.abs(offset).max() + NEGLIGIBLE_OFFSET * training.peak
    return offset.astype(np.float32) if is_amplified else None
