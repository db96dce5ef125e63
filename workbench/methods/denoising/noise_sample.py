"""The frames from which a source is learned: marked spans, files and learned sounds."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from workbench.core.arrays import Floats
from workbench.core.denoising.bands import Bands
from workbench.core.errors import WorkbenchError
from workbench.core.signal import Signal
from workbench.core.steps import Steps, portion
from workbench.core.threads import spans
from workbench.methods.hints import Example, Exemplar, Sound, hints_of

TimeSpan = tuple[float, float]  # start and stop in seconds

SHORTEST_SECONDS = 0.2
KEPT_FRAMES = 128  # frames of the noise that a result keeps, to save it as a learned sound
_ENOUGH_SECONDS = 1.0
_MOST_FRAMES = 2400  # from one signal: about 40 s
_PIECE = 24  # frames read together
_SILENT = 1e-5  # of the loudest frame


class SampleFrames(NamedTuple):
    frames: Floats  # (frames, bands), none silent; each sample is scaled to the same level
    notices: tuple[str, ...] = ()


def frames_in(signal: Signal, within: Sequence[TimeSpan], bands: Bands) -> Steps[Floats]:
    """The audible frames (frames, bands) in the spans, or an evenly spread subset of them."""
    stft = Bands(signal.rate).stft
    frame_rate, count = signal.rate / stft.hop, stft.frame_count(signal.frames)
    ranges = [(max(round(a * frame_rate), 0), min(round(b * frame_rate), count)) for a, b in within]
    pieces = [piece for first, last in ranges for piece in spans(first, last, _PIECE)]
    # Silent pieces do not count towards the limit, so a brief sound in a long silence is found.
    stride = max(-(-sum(last - first for first, last in pieces) // _MOST_FRAMES), 1)
    order = sorted(range(len(pieces)), key=lambda index: index % stride)
    parts: list[Floats] = [np.zeros((0, bands.count))]
    total = 0
    for done, index in enumerate(order, 1):
        magnitudes = stft.magnitudes(signal, *pieces[index]).T
        if magnitudes.any():
            parts.append(bands.resampled(magnitudes, signal.rate / stft.size))
            total += len(magnitudes)
        yield min(max(done / len(order), total / _MOST_FRAMES), 1)
        if total >= _MOST_FRAMES:
            break
    frames = np.concatenate(parts)
    sums = frames.sum(axis=1)
    audible = sums > _SILENT * sums.max(initial=0)
    return frames[audible] / (sums[audible].mean() if audible.any() else 1)


def read_samples(
    what: str,
    bands: Bands,
    hints: Sequence[Exemplar],
    marked: tuple[Signal, Sequence[TimeSpan]] | None = None,
) -> Steps[SampleFrames]:
    """The frames of all samples of one source. `what` is "noise" or "target", for messages."""
    takes: list[tuple[str, Signal, Sequence[TimeSpan]]] = [
        (f"The {what} sample {hint.name}", hint.signal, [(0, hint.signal.seconds)])
        for hint in hints_of(hints, Example)
    ]
    if marked:
        takes.append((f"The marked {what}", *marked))
    parts = [_frames_of_sound(hint, bands) for hint in hints_of(hints, Sound)]
    notices = []
    for index, (name, signal, within) in enumerate(takes):
        steps = frames_in(signal, within, bands)
        parts.append((yield from portion(steps, index / len(takes), (index + 1) / len(takes))))
        _check(name, what, signal, within, len(parts[-1]))
        if signal.rate < bands.rate:
            notices.append(
                f"{name} is at {signal.rate} Hz, so above {signal.rate / 2000:g} kHz the {what} "
                f"had to be guessed. A sample at {bands.rate} Hz would do better."
            )
    frames = np.concatenate(parts)
    seconds = len(frames) * bands.frame_seconds
    if seconds < SHORTEST_SECONDS - bands.frame_seconds:
        raise WorkbenchError(
            f"{takes[0][0]} is too short: it has {seconds:.2f} s of sound. Give at least "
            f"{SHORTEST_SECONDS:g} s of the {what} alone; a few seconds are best."
        )
    if seconds < _ENOUGH_SECONDS - bands.frame_seconds:
        notices.append(
            f"The {what} was learned from only {seconds:.1f} s. If it changes, give a few seconds."
        )
    return SampleFrames(frames, tuple(notices))


def kept_frames(frames: Floats) -> Floats:
    """At most `KEPT_FRAMES` of the frames, evenly spread."""
    chosen = np.linspace(0, len(frames) - 1, min(len(frames), KEPT_FRAMES))
    return frames[chosen.round().astype(int)].astype(np.float32)


def _check(name: str, what: str, signal: Signal, within: Sequence[TimeSpan], frames: int) -> None:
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


def _frames_of_sound(sound: Sound, bands: Bands) -> Floats:
    """A learned sound as frames: its own, or random mixes of its atoms that vary as noise does."""
    spectra, count = sound.atoms.T, sound.atoms.shape[1]
    if sound.heard:
        spectra = np.resize(spectra, (max(count, KEPT_FRAMES), len(sound.atoms)))
    else:
        rng = np.random.default_rng(0)
        spectra = rng.dirichlet(np.full(count, 1 / count), 400) @ spectra
        spectra *= rng.rayleigh(size=spectra.shape)
    frames = bands.resampled(spectra, sound.bin_hz) + 1e-30
    return frames / frames.sum(axis=1).mean()
