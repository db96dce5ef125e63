"""What the speakers play: a recording, or a version through its mixer."""

import math
from collections.abc import Collection, Hashable, Sequence
from dataclasses import replace

import numpy as np

from workbench.audio.layouts import picked_layout
from workbench.audio.transport import PlaybackSource
from workbench.core.arrays import Floats
from workbench.document.fit import Components
from workbench.document.mixdown import render_tracks
from workbench.document.stem import Audio, block_of, render, renderers_of
from workbench.document.version import Version
from workbench.methods.pictures import Factors
from workbench.methods.result import Result

RECORDING, AUDITION = "recording", "audition"  # tracks beside the sources, whose keys are their ids
_MOST_RAISE_DB = 30.0


def version_playback(version: Version, auditioned: Audio | None = None) -> PlaybackSource:
    """Its tracks before their faders, its recording, and any components that are auditioned."""
    recording = version.recording
    extras: Sequence[Audio] = [recording, auditioned] if auditioned else [recording]
    keys: tuple[Hashable, ...] = (*(t.id for t in version.tracks), RECORDING, AUDITION)

    def read(start: int, stop: int) -> Floats:
        return np.concatenate(
            [render_tracks(version, version.tracks, start, stop), render(extras, start, stop)]
        )

    block = block_of(version.flow.stems.values())
    tracks = keys[: len(version.tracks) + len(extras)]
    return PlaybackSource(
        recording.rate, recording.frames, tracks, read, block, layout=recording.layout
    )


def sounds_alike(version: Version, other: Version) -> bool:
    """Whether `version_playback` renders the same for both, so that only faders differ."""

    def content(each: Version) -> list[object]:
        return [(track.id, each.stem(track.id), track.gain_spans) for track in each.tracks]

    return content(version) == content(other)


def only_channels(source: PlaybackSource, channels: Collection[int]) -> PlaybackSource:
    """With just these channels: one sounds on both speakers, and two left and right."""
    if not channels:
        return source
    indices = sorted(channels)
    return replace(
        source,
        render=lambda start, stop: source.render(start, stop).take(indices, axis=2),
        layout=picked_layout(source.layout, indices),
    )


def headroom_db(version: Version) -> int:
    """How far to lower playback, or the device would clip restored peaks all over again."""
    renderers = renderers_of(version.flow.stems.values())
    peaks = (each.fit.result.added_peak for each in renderers if isinstance(each, Components))
    return math.ceil(20 * math.log10(max([1, *peaks])))


def audition_raise_db(result: Result, components: Collection[int]) -> float:
    """How far to raise quiet components for listening: to a little under the loudest one."""
    factors = result.pictures.get(Factors)
    if factors:
        # By peak rather than by energy, or a single loud hit would be raised until it clips.
        sizes = np.sqrt(np.square(factors.atoms, dtype=float).sum(axis=0))
        peaks = sizes.reshape(len(sizes), -1).max(axis=1) * factors.envelope.peaks
        levels = np.bincount(factors.owners, peaks, result.components)
    else:
        levels = np.sqrt([about.share for about in result.descriptions])
    ratio = (0.6 * levels.max() + 1e-30) / (levels[list(components)].sum() + 1e-30)
    return float(np.clip(np.floor(20 * np.log10(ratio)), 0, _MOST_RAISE_DB))
