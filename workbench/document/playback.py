"""What the speakers play for a recording or a run."""

import math
from collections.abc import Collection, Hashable
from dataclasses import replace

import numpy as np

from workbench.audio.layouts import picked_layout
from workbench.audio.transport import PlaybackSource
from workbench.core.arrays import Floats
from workbench.core.signal import Signal
from workbench.document.run import Run, Stem
from workbench.methods.pictures import Factors

INPUT, AUDITION = "input", "audition"  # tracks beside the sources, whose keys are their ids
_MOST_RAISE_DB = 30.0


def input_programme(signal: Signal) -> PlaybackSource:
    def render(start: int, stop: int) -> Floats:
        return signal.read(start, stop)[None]

    return PlaybackSource(signal.rate, signal.frames, (INPUT,), render, layout=signal.layout)


def run_programme(run: Run, auditioned: Collection[int]) -> PlaybackSource:
    """The run's tracks, its input, and some components together."""
    ids = [track.id for track in run.tracks]
    weights = np.vstack([run.weights(ids), run.component_weights(auditioned)])
    tracks: tuple[Hashable, ...] = (*ids, AUDITION, INPUT)
    signal = run.input
    return PlaybackSource(
        signal.rate,
        signal.frames,
        tracks,
        lambda a, b: np.concatenate([run.render(weights, a, b), signal.read(a, b)[None]]),
        run.result.block,
        run.span[0],
        signal.layout,
    )


def only_channels(programme: PlaybackSource, channels: Collection[int]) -> PlaybackSource:
    """With just these channels: one sounds on both speakers, and two left and right."""
    if not channels:
        return programme
    indices = sorted(channels)
    return replace(
        programme,
        render=lambda start, stop: programme.render(start, stop).take(indices, axis=2),
        layout=picked_layout(programme.layout, indices),
    )


def headroom_db(signal: Signal, run: Run | None) -> int:
    """How far to lower playback, or the device would clip restored peaks all over again."""
    peak = max(run.result.added_peak, 1) if run else 1
    earlier = headroom_db(signal.run.input, signal.run) if isinstance(signal, Stem) else 0
    return max(math.ceil(20 * math.log10(peak)), earlier)


def audition_raise_db(run: Run, components: Collection[int]) -> float:
    """How far to raise quiet components for listening: to a little under the loudest one."""
    factors = run.result.pictures.get(Factors)
    if factors:
        # By peak rather than by energy, or a single loud hit would be raised until it clips.
        sizes = np.sqrt(np.square(factors.atoms, dtype=float).sum(axis=0))
        peaks = sizes.reshape(len(sizes), -1).max(axis=1) * factors.envelope.peaks
        levels = np.bincount(factors.owners, peaks, len(run.owners))
    else:
        levels = np.sqrt([about.share for about in run.result.descriptions])
    ratio = (0.6 * levels.max() + 1e-30) / (levels[list(components)].sum() + 1e-30)
    return float(np.clip(np.floor(20 * np.log10(ratio)), 0, _MOST_RAISE_DB))
