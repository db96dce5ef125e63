"""Which speaker each channel is for, and how any layout sounds on two."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from workbench.core.arrays import Floats

# By FFmpeg's names, in the order of the bits of a WAV's channel mask.
WAV_SPEAKERS = (
    "FL", "FR", "FC", "LFE", "BL", "BR", "FLC", "FRC", "BC", "SL", "SR",
    "TC", "TFL", "TFC", "TFR", "TBL", "TBC", "TBR",
)  # fmt: skip
# What FLAC prescribes, and players assume of a WAV that does not say.
_USUAL_LAYOUTS = {
    3: "FL FR FC",
    4: "FL FR BL BR",
    5: "FL FR FC BL BR",
    6: "FL FR FC LFE BL BR",
    7: "FL FR FC LFE BC SL SR",
    8: "FL FR FC LFE BL BR SL SR",
}
_HALF_POWER = 0.5**0.5


@cache
def stereo_matrix(channels: int, layout: tuple[str, ...] = ()) -> Floats:
    """(channels, 2): how each channel reaches the left and the right speaker.

    After ITU-R BS.775, but the low-frequency channel is kept, since users must hear all they have.
    """
    if channels == 1:
        return np.ones((1, 2), np.float32)
    speakers = layout if len(layout) == channels else _USUAL_LAYOUTS.get(channels, "").split()
    if channels == 2 or not speakers:
        matrix = np.eye(2)[np.arange(channels) % 2]
    else:
        matrix = np.array([_stereo_gains(speaker) for speaker in speakers])
    return (matrix / np.linalg.norm(matrix, axis=0).max()).astype(np.float32)


def _stereo_gains(speaker: str) -> tuple[float, float]:
    level = 1 if speaker.startswith("F") else _HALF_POWER
    if speaker.endswith(("L", "LC")):
        return level, 0
    if speaker.endswith(("R", "RC")):
        return 0, level
    return level * _HALF_POWER, level * _HALF_POWER


def loudness_weights(channels: int, layout: tuple[str, ...] = ()) -> Floats:
    """Each channel's weight in ITU-R BS.1770: more from the sides, none for low frequencies."""
    speakers = layout if len(layout) == channels else _USUAL_LAYOUTS.get(channels, "").split()
    sides = ("SL", "SR") if "SL" in speakers else ("BL", "BR")
    weights = [0 if each == "LFE" else 1.41 if each in sides else 1 for each in speakers]
    return np.array(weights or [1] * channels, np.float32)


def speaker_pairs(channels: int, layout: tuple[str, ...] = ()) -> list[list[int]]:
    """The channels in order, with each left speaker's together with its right one's."""
    speakers = layout if len(layout) == channels else _USUAL_LAYOUTS.get(channels, "").split()
    speakers = speakers or ["L", "R"] * channels
    groups = [[0]]
    for index in range(1, channels):
        if "L".join(speakers[index].rsplit("R", 1)) == speakers[index - 1] != speakers[index]:
            groups[-1].append(index)
        else:
            groups.append([index])
    return groups


def picked_layout(layout: tuple[str, ...], indices: Sequence[int]) -> tuple[str, ...]:
    """Of some of the channels. One or two of them are plain mono or stereo."""
    return tuple(layout[index] for index in indices) if layout and len(indices) > 2 else ()


def channel_mask(layout: tuple[str, ...]) -> int:
    """0 if a WAV cannot state it: it knows only some speakers, and in one order."""
    in_order = tuple(speaker for speaker in WAV_SPEAKERS if speaker in layout)
    return sum(1 << WAV_SPEAKERS.index(speaker) for speaker in layout) if layout == in_order else 0
