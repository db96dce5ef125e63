"""Where a track's decoded frames go: one after another, unless the file's clock says otherwise.

A frame's offset is its timestamp less the length of all frames before it. A lasting step in the
offset is a gap or an overlap. Jitter, stray timestamps and a clock that runs at the wrong speed
are not, and move nothing.
"""

from array import array
from dataclasses import dataclass, field

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from workbench.core.arrays import Array

_SMALLEST_STEP = 0.003  # seconds. Matroska rounds its timestamps to a millisecond.
_ROUNDING = 0.0015
_REACH = 15  # a step must last for this many frames
_RESERVOIR_FRAMES = 5  # how many MP3 frames after damage may draw on bytes within it
_LONGEST_OVERLAP = 0.5  # a longer step back is a new start of the clock
_LONGEST_STREAM_GAP = 30.0  # in a broadcast stream, so is a longer step forward
_LONGEST_GAP = 3600.0
_PICTURE_SLACK = 2.0  # how far a stream's picture and sound may differ about one jump


@dataclass
class FrameLog:
    """What decoding a track has shown, frame by frame."""

    times: "array[float]" = field(default_factory=lambda: array("d"))  # timestamps, in seconds
    lengths: "array[float]" = field(default_factory=lambda: array("d"))  # in seconds
    # By the frame that follows packets which would not decode: (good bytes before, bytes lost).
    failures: dict[int, tuple[int, int]] = field(default_factory=dict)
    formats: list[tuple[int, str]] = field(default_factory=list)  # (rate, channel layout), in turn
    picture_times: "array[float]" = field(default_factory=lambda: array("d"))
    breaks_off: bool = False  # the container could not be read to its end


@dataclass(frozen=True)
class Placement:
    """How a track's frames are laid out. Frames are given by their index."""

    lead: float = 0.0  # seconds of silence before the first frame
    shifts: dict[int, float] = field(default_factory=dict)  # seconds of gap (or overlap, if < 0)
    dropped: frozenset[int] = frozenset()


def place_by_timestamps(log: FrameLog, lead: float, is_broadcast: bool) -> Placement:
    """`is_broadcast` is for MPEG streams, whose clock may start anew at any point."""
    times, lengths, picture = (np.array(x) for x in (log.times, log.lengths, log.picture_times))
    offsets = times - (np.cumsum(lengths) - lengths)
    if np.ptp(offsets) < _SMALLEST_STEP:
        return Placement(lead)
    steps = _lasting_steps(offsets, lengths)
    if is_broadcast:
        steps = {index: _without_clock_jump(step, picture) for index, step in steps.items()}
    steps = {
        index: step
        for index, step in steps.items()
        if -_LONGEST_OVERLAP < step < _LONGEST_GAP
        and abs(step) >= _SMALLEST_STEP
        and not (step > _LONGEST_STREAM_GAP and _leaves_picture(times[index], step, picture))
    }
    if _clock_runs_at_wrong_speed(steps, lengths, lead, picture):
        return Placement(lead)
    return Placement(lead, steps)


def place_by_size(log: FrameLog, lead: float) -> Placement:
    """For MP3 and other bare streams, which have no clock: lost bytes tell the lost time."""
    starts = np.cumsum(log.lengths) - log.lengths
    # The frames around the damage decode, but as bursts.
    near = (range(index - 1, index + _RESERVOIR_FRAMES) for index in log.failures if index > 0)
    dropped = {index for indices in near for index in indices if index < len(starts)}
    shifts = {
        index: log.lengths[index]
        + min(lost_frames(log, index, starts[index]) * log.lengths[index], _LONGEST_STREAM_GAP)
        for index in dropped
    }
    return Placement(lead, shifts, frozenset(dropped))


def lost_frames(log: FrameLog, index: int, seconds_before: float) -> int:
    """How many the bytes that failed before this frame would hold, at the bit rate so far."""
    good_bytes, lost_bytes = log.failures.get(index, (1, 0))
    return round(lost_bytes / max(good_bytes, 1) * seconds_before / log.lengths[index])


def _lasting_steps(offsets: Array, lengths: Array) -> dict[int, float]:
    """A running median keeps true steps as they are, and removes jitter and stray values."""
    offsets[-1] = offsets[-2]  # the last frame is often stamped by where it ends
    windows = sliding_window_view(np.pad(offsets, _REACH, "edge"), 2 * _REACH + 1)
    level = np.median(windows, axis=1)
    rises, drift = np.diff(level), np.median(np.diff(level))
    indices = np.flatnonzero(np.minimum(np.abs(rises), np.abs(rises - drift)) >= _SMALLEST_STEP) + 1
    scatter = sliding_window_view(np.pad(np.abs(offsets - level), _REACH), 2 * _REACH + 1)
    jitter = np.quantile(scatter[indices], 0.75, axis=1) if len(indices) else 0
    indices = indices[np.abs(level[indices] - level[indices - 1]) > 2 * jitter]
    bounds, steps = [0, *indices.tolist(), len(offsets)], {}
    for before, index, after in zip(bounds, bounds[1:], bounds[2:], strict=False):
        earlier = offsets[max(index - _REACH, before) : index]
        later = offsets[index : min(index + _REACH, after)]
        step = float(np.median(later) - np.median(earlier))
        # Lost packets leave a gap of whole frames, which is more exact than rounded timestamps.
        whole = round(step / lengths[index]) * float(lengths[index])
        steps[index] = whole if abs(step - whole) < _ROUNDING else step
    return steps


def is_clock_jump(step: float) -> bool:
    """Whether a broadcast stream's clock starts anew at this step, which is no gap or overlap."""
    return not -_LONGEST_OVERLAP < step < _LONGEST_STREAM_GAP


def _without_clock_jump(step: float, picture: Array) -> float:
    """Where the picture's clock jumps alike, what is left is the sound's own gap."""
    if not is_clock_jump(step):
        return step
    if len(picture) < 3:
        return 0.0
    intervals = np.diff(picture)
    jumps = intervals - np.median(intervals)
    nearest = float(jumps[np.abs(jumps - step).argmin()])
    return step - nearest if abs(step - nearest) < _PICTURE_SLACK else step


def _leaves_picture(time: float, step: float, picture: Array) -> bool:
    """Whether the sound jumps from within the picture to after its end."""
    return len(picture) > 0 and time - step < picture.max() < time


def _clock_runs_at_wrong_speed(
    steps: dict[int, float], lengths: Array, lead: float, picture: Array
) -> bool:
    """Then it steps at most frames, or else evenly, at each page or packet that has a timestamp."""
    if len(steps) < 4:
        return False
    if len(steps) > 0.6 * len(lengths):
        return True
    indices, sizes = np.array(list(steps)), np.array(list(steps.values()))
    runs = np.diff(np.cumsum(lengths)[indices - 1], prepend=0)
    error = np.median(sizes / runs)
    if runs[np.abs(sizes / runs - error) < 0.25 * abs(error)].sum() < 0.7 * lengths.sum():
        return False
    if len(picture):
        shortfall = np.ptp(picture) - lead - lengths.sum()
        if abs(shortfall) < min(abs(shortfall - sizes.sum()), 0.1 * abs(sizes.sum()) + 0.1):
            return True  # the sound fits the picture as it is
        if abs(shortfall - sizes.sum()) < 0.1 * abs(sizes.sum()) + 0.1:
            return False
    frames_lost = sizes / lengths[indices]
    return not (0 < error < 0.25 and np.allclose(frames_lost, frames_lost.round()))
