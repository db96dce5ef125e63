"""Where release 0.2.0 put a file's frames. Sessions that it wrote were fitted on those samples.

It read the first sound track from its first frame, in that frame's format, as FFmpeg gave it.
"""

import numpy as np

from workbench.audio.decoding.timeline import FrameLog, Placement, lost_frames

_LONGEST_GAP = 30.0


def place_as_release_0_2(log: FrameLog, container_format: str) -> Placement:
    shortest_gap = 1e-4 if container_format == "flac" else 0.15
    shifts, dropped = {}, set()
    for index in range(1, len(log.times)):
        due = log.times[index - 1] + log.lengths[index - 1]
        gap = log.times[index] - due
        if index in log.failures and container_format == "mp3":
            gap = (lost_frames(log, index, due) + 1) * log.lengths[index]
            dropped.add(index - 1)
        if index in log.failures or shortest_gap < gap < _LONGEST_GAP:
            shifts[index] = min(max(gap, 0.0), _LONGEST_GAP)
    return Placement(0.0, shifts, frozenset(dropped))


def slips(log: FrameLog, then: Placement, now: Placement, rate: int) -> list[tuple[float, float]]:
    """What turns the sound placed as `then` into that placed as `now`.

    Each is a time in the former, and the seconds to put in there, or to leave out if negative.
    """
    starts, earlier, found = np.cumsum(log.lengths) - log.lengths, 0, [(0.0, now.lead)]
    for index in sorted(then.shifts.keys() | now.shifts.keys()):
        old, new = (round(each.shifts.get(index, 0) * rate) for each in (then, now))
        found.append((float(starts[index]) + earlier / rate, (new - old) / rate))
        earlier += old
    return found
