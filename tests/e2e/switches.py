"""Reading the switches between stimuli out of recorded sound."""

import numpy as np
from scipy.signal import correlate

from tests.e2e.desktop import RATE

DIP = round(0.005 * RATE)
RISE = (0.5 - 0.5 * np.cos(np.pi * (np.arange(DIP) + 0.5) / DIP))[:, None]


def explain(heard, signals, tracks):
    """Rebuild the recording from looped stimuli played in the order of `tracks`, with nothing
    but the standard fade between them. Returns each fade's middle, and the largest error."""
    stimuli = np.array([signal.read(0, signal.frames) for signal in signals])
    stimuli[:, :DIP] *= RISE
    stimuli[:, -DIP:] *= RISE[::-1]
    sounding = np.flatnonzero(heard.any(axis=1))
    first, last = sounding[0] + RATE // 10, sounding[-1] - RATE // 10
    probe = heard[first : first + RATE // 10, 0]
    place = correlate(stimuli[tracks[0], : RATE // 2, 0], probe, "valid").argmax()
    looped = stimuli[:, (np.arange(len(heard)) - first + place) % stimuli.shape[1]]
    expected, middles, dip = looped[tracks[0]].copy(), [], np.concatenate([RISE[::-1], RISE])
    for track in tracks[1:]:
        since = middles[-1] + DIP if middles else first
        parting = since + np.argmax(np.abs(heard - expected)[since:].max(axis=1) > 1e-5)

        def through(middle, track=track):
            return dip * np.concatenate(
                [expected[middle - DIP : middle], looped[track, middle:][:DIP]]
            )

        middle = min(
            range(parting, parting + DIP + 1),
            key=lambda m: np.abs(through(m) - heard[m - DIP : m + DIP]).max(),
        )
        expected[middle - DIP : middle + DIP] = through(middle)
        expected[middle + DIP :] = looped[track, middle + DIP :]
        middles.append(middle)
    return np.array(middles), float(np.abs(heard - expected)[first:last].max())
