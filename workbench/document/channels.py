"""A recording whose channels come from others: mono files side by side, or a few of many."""

from collections.abc import Sequence
from os.path import commonprefix
from pathlib import Path

import numpy as np

from workbench.audio.layouts import picked_layout
from workbench.audio.resampling import resampled
from workbench.core.errors import WorkbenchError
from workbench.core.limits import MAX_CHANNELS
from workbench.core.signal import PickedChannels
from workbench.core.steps import Steps, portion
from workbench.core.threads import spans
from workbench.document.io.opening import open_recordings
from workbench.document.recording import Channel, Recording

_BLOCK = 1 << 17


def join_channels(recordings: Sequence[Recording]) -> Steps[Recording]:
    """All the recordings' channels in turn, named after what their names share."""
    titles = [recording.title for recording in recordings]
    name = commonprefix(titles).rstrip(" ._-(")  # noqa: RUF071  (these are no paths)
    name = name if len(name) >= 3 else " + ".join(titles[:2]) + " + …" * (len(titles) > 2)
    return assemble(name, [Channel(each, k) for each in recordings for k in range(each.channels)])


def open_as_channels(paths: Sequence[Path]) -> Steps[Recording]:
    recordings = yield from portion(open_recordings(paths), 0, 0.7)
    joined = yield from portion(join_channels(recordings), 0.7, 1)
    joined.notices = (*(notice for each in recordings for notice in each.notices), *joined.notices)
    return joined


def pick_channels(recording: Recording, indices: Sequence[int]) -> Steps[Recording]:
    numbers = ", ".join(str(index + 1) for index in indices)
    name = f"{recording.title}, channel{'s' * (len(indices) > 1)} {numbers}"
    return assemble(name, [Channel(recording, index) for index in indices])


def assemble(name: str, channels: Sequence[Channel]) -> Steps[Recording]:
    """At the highest of the rates, starting together, and as long as the longest."""
    _check(channels)
    origins = list(dict.fromkeys(channel.recording for channel in channels))
    rate, audio = max(origin.rate for origin in origins), {}
    for index, origin in enumerate(origins):
        low, high = 0.5 * index / len(origins), 0.5 * (index + 1) / len(origins)
        audio[origin] = yield from portion(resampled(origin, rate), low, high)
    frames = max(each.frames for each in audio.values())
    joined = Recording(name, rate, len(channels), frames)
    for start, stop in spans(0, frames, _BLOCK):
        blocks = {origin: each.read(start, stop) for origin, each in audio.items()}
        joined.append(np.stack([blocks[c.recording][:, c.index] for c in channels], axis=1))
        yield 0.5 + 0.5 * stop / frames
    joined.complete()
    joined.picks = tuple(channels)
    joined.metadata = origins[0].metadata.at_rate(origins[0].rate, rate)
    if len(origins) == 1:
        indices = [channel.index for channel in channels]
        joined.layout = picked_layout(origins[0].layout, indices)
        joined.references = tuple((n, PickedChannels(s, indices)) for n, s in origins[0].references)
    notices = [
        f"{o.name} was resampled from {o.rate} to {rate} Hz." for o in origins if o.rate != rate
    ]
    if short := [o.name for o, each in audio.items() if each.frames < frames - rate / 100]:
        notices.append(
            f"{' and '.join(short)} ended early and got silence added. The files were lined up by "
            "their starts: unmixing needs channels that were recorded together."
        )
    joined.notices = tuple(notices)
    return joined


def channel_names(recording: Recording) -> list[str]:
    """What to call each channel beside its number. Empty where nothing is known."""
    if recording.picks:
        return [
            pick.recording.name
            if pick.recording.channels == 1
            else f"{pick.recording.name}, channel {pick.index + 1}"
            for pick in recording.picks
        ]
    if recording.channels == 2:
        return ["left", "right"]
    return list(recording.layout) if len(recording.layout) > 2 else [""] * recording.channels


def _check(channels: Sequence[Channel]) -> None:
    if not 1 <= len(channels) <= MAX_CHANNELS:
        raise WorkbenchError(
            f"That makes {len(channels)} channels, and a recording has 1 to {MAX_CHANNELS}."
        )
    for channel in channels:
        if not 0 <= channel.index < channel.recording.channels:
            raise WorkbenchError(
                f"{channel.recording.name} has no channel {channel.index + 1}. Choose from 1 to "
                f"{channel.recording.channels}."
            )
