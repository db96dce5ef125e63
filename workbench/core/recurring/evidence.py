"""From the detector's and NMF's evidence in each frame to spans with scores."""

from collections.abc import Sequence

import numpy as np
from scipy.ndimage import maximum_filter1d, uniform_filter1d

from workbench.core.arrays import Booleans, Floats, Integers
from workbench.core.recurring.learners import Presence
from workbench.core.recurring.spectrogram import Take
from workbench.core.recurring.voice import LEAST_NOT_VOICE
from workbench.core.repair.runs import merged, spans_of

# Tuned on the development scenes of tests/benchmarks/remove_sound.py.
_LEAST_RESPONSE = 0.2
_LEAST_SCORE = 0.12
_CLEAR_SCORE = 0.4
_WINDOW_FRAMES = 10, 48  # the least and the most
_MARGIN_FRAMES = 6
_UNMARKED_SCALE = 0.75  # of the scores, if there are only examples
_EXAMPLE_SHARE = 0.7  # the mask that an example is assumed to have, when it is mixed


class OccurrenceScorer:
    """Evidence is averaged over a window as long as the sound, and is 1 for a typical take."""

    def __init__(self, presence: Presence, takes: Sequence[Take]) -> None:
        sums = (np.cumsum(np.linalg.norm(t.magnitudes.astype(float), axis=1)) for t in takes)
        lengths = [np.ptp(each.searchsorted(each[-1] * np.array([0.03, 0.97]))) for each in sums]
        self._window = int(np.clip(np.median(lengths), *_WINDOW_FRAMES))
        usual = max(self._typical(presence.takes), 0.1)
        self.response = np.minimum(self._averaged(presence.recording) / usual, 1)
        is_heard = self._near(self.response > _LEAST_RESPONSE) & (presence.recording > 0.5)
        self.is_proposed = self._joined(_widened(is_heard, _MARGIN_FRAMES))

    def scores(self, magnitudes: Floats, measures: Floats, takes: Sequence[Take]) -> Floats:
        """The geometric mean of the detector's response and the sound's relative amount.

        Where all is quiet, a smaller amount is enough. With examples alone the level is a guess,
        so it is also multiplied by how far the sound dominates its cells, which needs no level.
        """
        amounts, powers, dominated = measures

        def amounts_in(take: Take) -> Floats:
            if take.span is None:
                return _EXAMPLE_SHARE * take.magnitudes.sum(axis=1)
            return measures_of(take.magnitudes, magnitudes[slice(*take.span)])[0]

        usual = self._typical([amounts_in(take) for take in takes]) + 1e-300
        enough = self._averaged(magnitudes.sum(axis=1)).clip(0.15 * usual, usual)
        scores = np.sqrt(self.response * self._averaged(amounts) / enough)
        if any(take.span for take in takes):
            return scores
        dominance = self._averaged(dominated) / (self._averaged(powers) + 1e-300)
        return _UNMARKED_SCALE * scores * np.minimum(dominance, 1)

    def unlike_speech(self, not_voice: Floats, powers: Floats) -> Floats:
        """A factor for the scores, which is 0 where the speech network hears only voice."""
        shares = self._averaged(not_voice) / (self._averaged(powers) + 1e-300)
        return np.interp(shares, (0, LEAST_NOT_VOICE), (0, 1))

    def spans(self, scores: Floats, is_marked: Booleans) -> Integers:
        """The occurrences' spans. Each reaches as far as the score is clear, or near its peak."""
        peaks = maximum_filter1d(scores, 2 * self._window + 1)
        is_core = (scores > _LEAST_SCORE) & (scores > np.minimum(0.7 * peaks, _CLEAR_SCORE))
        is_found = _widened(self._near(is_core), _MARGIN_FRAMES)
        return spans_of(self._joined(is_found & self.is_proposed | is_marked))

    def _averaged(self, values: Floats) -> Floats:
        return uniform_filter1d(values.astype(float), self._window, mode="constant").clip(0)

    def _typical(self, curves: Sequence[Floats]) -> float:
        return float(np.median([self._averaged(curve).max() for curve in curves]))

    def _near(self, chosen: Booleans) -> Booleans:
        return _widened(chosen, self._window // 2)

    def _joined(self, chosen: Booleans) -> Booleans:
        """Without short gaps, so that no two spans share a sample."""
        return covering(merged(spans_of(chosen), self._window // 2).tolist(), len(chosen))


def measures_of(sound: Floats, whole: Floats) -> Floats:
    """(3, frames): the sums of the sound's magnitude x mask, its power, and its power x mask."""
    mask, powers = sound / (whole + np.float32(1e-30)), np.square(sound, dtype=float)
    return np.stack([sound * mask, powers, powers * mask]).sum(axis=2)


def covering(spans: Sequence[Sequence[int]], frames: int) -> Booleans:
    covered = np.zeros(frames, bool)
    for first, last in spans:
        covered[first:last] = True
    return covered


def _widened(chosen: Booleans, frames: int) -> Booleans:
    return maximum_filter1d(chosen, 2 * frames + 1)
