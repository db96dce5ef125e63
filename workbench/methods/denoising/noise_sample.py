"""The frames from which a source is learned: marked spans, files and learned sounds."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from workbench.core.arrays import Array, Floats
from workbench.core.denoising.bands import Bands
from workbench.core.errors import WorkbenchError
from workbench.core.signal import Excerpt, Signal
from workbench.core.steps import Steps, portion
from workbench.core.threads import spans
from workbench.methods.denoising.family import noise_marks
from workbench.methods.hints import Example, Exemplar, Hint, Sound, hints_of

TimeSpan = tuple[float, float]  # start and stop in seconds
MarkedSpans = tuple[Signal, Sequence[TimeSpan]]
NamedSpans = tuple[str, Signal, Sequence[TimeSpan]]  # with its name in messages

SHORTEST_SECONDS = 0.2
KEPT_FRAMES = 128  # frames of the noise that a result keeps, to save it as a learned sound
_ENOUGH_SECONDS = 1.0
_MOST_FRAMES = 2400  # from one signal: about 40 s
_PIECE = 24  # frames read together
_SILENT = 1e-5  # of the loudest frame


class SampleFrames(NamedTuple):
    frames: Floats  # (frames, bands), none silent; each sample is scaled to the same level
    notices: tuple[str, ...] = ()


def marked_in(signal: Signal, within: Sequence[TimeSpan]) -> MarkedSpans | None:
    """Spans of a selection as spans of the input that it was cut from, as they may lie outside."""
    whole, offset = whole_of(signal)
    return (whole, [(start + offset, stop + offset) for start, stop in within]) if within else None


def whole_of(signal: Signal) -> tuple[Signal, float]:
    """The input that a selection was cut from, and the second at which it starts."""
    return (
        (signal.whole, signal.start / signal.rate) if isinstance(signal, Excerpt) else (signal, 0)
    )


def unused_hints_notice(hints: Sequence[Hint]) -> tuple[str, ...]:
    count = len(hints) - len(hints_of(hints, Exemplar)) - len(noise_marks(hints))
    notice = (
        f"Only spans where the noise sounds alone are used, so {count} of the hints did nothing."
    )
    return (notice,) if count else ()


def audible_pieces(
    read: Callable[[int, int], Array],
    within: Sequence[TimeSpan],
    frame_rate: float,
    count: int,
    most_frames: int,
) -> Steps[list[Array]]:
    """`read(first, last)` for the pieces of the spans that are not silent, or an even subset."""
    ranges = [(max(round(a * frame_rate), 0), min(round(b * frame_rate), count)) for a, b in within]
    pieces = [piece for first, last in ranges for piece in spans(first, last, _PIECE)]
    # Silent pieces do not count towards the limit, so a brief sound in a long silence is found.
    stride = max(-(-sum(last - first for first, last in pieces) // most_frames), 1)
    order = sorted(range(len(pieces)), key=lambda index: index % stride)
    parts, total = [], 0
    for done, (first, last) in enumerate((pieces[index] for index in order), 1):
        if (part := read(first, last)).any():
            parts.append(part)
            total += last - first
        yield min(max(done / len(order), total / most_frames), 1)
        if total >= most_frames:
            break
    return parts


def frames_in(signal: Signal, within: Sequence[TimeSpan], bands: Bands) -> Steps[Floats]:
    """The audible frames (frames, bands) in the spans, or an evenly spread subset of them."""
    stft = Bands(signal.rate).stft

    def read(first: int, last: int) -> Floats:
        return bands.resampled(stft.magnitudes(signal, first, last).T, signal.rate / stft.size)

    frame_rate, count = signal.rate / stft.hop, stft.frame_count(signal.frames)
    parts = yield from audible_pieces(read, within, frame_rate, count, _MOST_FRAMES)
    frames = np.concatenate([np.zeros((0, bands.count)), *parts])
    sums = frames.sum(axis=1)
    audible = sums > _SILENT * sums.max(initial=0)
    return frames[audible] / (sums[audible].mean() if audible.any() else 1)


def takes_of(what: str, hints: Sequence[Exemplar], marked: MarkedSpans | None) -> list[NamedSpans]:
    """The audio among a source's samples. `what` is "noise" or "target", for messages."""
    takes: list[NamedSpans] = [
        (f"The {what} sample {hint.name}", hint.signal, [(0, hint.signal.seconds)])
        for hint in hints_of(hints, Example)
    ]
    return [*takes, (f"The marked {what}", *marked)] if marked else takes


def read_samples(
    what: str, bands: Bands, hints: Sequence[Exemplar], marked: MarkedSpans | None = None
) -> Steps[SampleFrames]:
    """The frames of all samples of one source."""
    takes, notices = takes_of(what, hints, marked), []
    parts = [_frames_of_sound(hint, bands) for hint in hints_of(hints, Sound)]
    for index, (name, signal, within) in enumerate(takes):
        steps = frames_in(signal, within, bands)
        parts.append((yield from portion(steps, index / len(takes), (index + 1) / len(takes))))
        check_take(name, what, signal, within, len(parts[-1]))
        if signal.rate < bands.rate:
            notices.append(
                f"{name} is at {signal.rate} Hz, so above {signal.rate / 2000:g} kHz the {what} "
                f"had to be guessed. A sample at {bands.rate} Hz would do better."
            )
    frames = np.concatenate(parts)
    notices += check_length(what, takes, len(frames), bands.frame_seconds)
    return SampleFrames(frames, tuple(notices))


def check_length(
    what: str, takes: Sequence[NamedSpans], frames: int, frame_seconds: float
) -> list[str]:
    """Refuse samples that are too short in all, or return a notice if they are barely enough."""
    seconds = frames * frame_seconds
    if seconds < SHORTEST_SECONDS - frame_seconds:
        raise WorkbenchError(
            f"{takes[0][0]} is too short: it has {seconds:.2f} s of sound. Give at least "
            f"{SHORTEST_SECONDS:g} s of the {what} alone; a few seconds are best."
        )
    notice = f"The {what} was learned from only {seconds:.1f} s. If it changes, give a few seconds."
    return [notice] if seconds < _ENOUGH_SECONDS - frame_seconds else []


def kept_frames(frames: Array) -> Array:
    """At most `KEPT_FRAMES` of the frames, evenly spread."""
    chosen = np.linspace(0, len(frames) - 1, min(len(frames), KEPT_FRAMES))
    return frames[chosen.round().astype(int)]


def check_take(
    name: str, what: str, signal: Signal, within: Sequence[TimeSpan], frames: int
) -> None:
    if frames:
        return
    seconds = sum(max(min(stop, signal.seconds) - max(start, 0), 0) for start, stop in within)
    if seconds == 0:
        raise WorkbenchError(
            f"{name} lies outside the audio, which lasts {signal.seconds:.6g} s. Mark a span in it."
        )
    cause = "silent" if seconds >= SHORTEST_SECONDS else f"too short at {seconds:.2g} s"
    raise WorkbenchError(
        f"{name} is {cause}, so nothing can be learned from it. Give at least "
        f"{SHORTEST_SECONDS:g} s in which the {what} sounds alone."
    )


def spectra_of_sound(sound: Sound) -> Floats:
    """A learned sound as frames: its own, or random mixes of its atoms that vary as noise does."""
    spectra, count = sound.atoms.T, sound.atoms.shape[1]
    if sound.heard:
        return np.resize(spectra, (max(count, KEPT_FRAMES), len(sound.atoms)))
    rng = np.random.default_rng(0)
    spectra = rng.dirichlet(np.full(count, 1 / count), 400) @ spectra
    return spectra * rng.rayleigh(size=spectra.shape)


def _frames_of_sound(sound: Sound, bands: Bands) -> Floats:
    frames = bands.resampled(spectra_of_sound(sound), sound.bin_hz) + 1e-30
    return frames / frames.sum(axis=1).mean()
