"""Finding every occurrence of a sound, and its mask, from marked ones or from examples.

1. Exemplar NMF separates the marked occurrences from what lies under them. These are the *takes*.
2. A detector is trained on the takes mixed with the recording's background, and proposes spans.
3. NMF measures how much of each span the takes explain and the background does not. The score is
   the geometric mean of that and the detector's response, each relative to a typical take.
4. The surest occurrences become takes too, and 2 and 3 are repeated.
5. A second perceptron learns the mask. It is averaged with NMF's.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.ndimage import maximum_filter1d, uniform_filter1d

from workbench.core.arrays import Booleans, Bytes, Floats, Integers
from workbench.core.recurring.exemplar_nmf import ExemplarNmf
from workbench.core.recurring.learners import Presence, detect, train_masker
from workbench.core.recurring.marked import Marked, first_take, pieces_of, separated
from workbench.core.recurring.spectrogram import Span, Spectrogram, Take
from workbench.core.repair.runs import merged, spans_of
from workbench.core.speech.gains import Session
from workbench.core.steps import Steps, portion

# Tuned on the development scenes of tests/benchmarks/remove_sound.py.
LEAST_SCORE = 0.2
SURE_SCORE = 0.55
_LEAST_RESPONSE = 0.2
_MOST_TAKES = 12
_WINDOW_FRAMES = 10, 48  # the least and the most over which evidence is averaged
_MARGIN_FRAMES = 5
GAP_FRAMES = 3  # occurrences that are closer would share samples, and count as one


@dataclass(frozen=True, eq=False)
class Occurrence:
    span: Span
    score: float  # about 1 if it is as clear as the takes; infinite if it is marked
    mask: Bytes  # (frames, bands): the sound's share, from 0 to 255


class Search:
    """`marks` that hold nothing are moved to `empty`. Some frames must be unmarked."""

    def __init__(
        self,
        spectrogram: Spectrogram,
        marks: Sequence[Marked],
        examples: Sequence[Floats],
        network: Session,
    ) -> None:
        self._spectrogram, self._network = spectrogram, network
        self.marks, self.empty = list(marks), list[Marked]()
        self._examples = [Take(each) for each in examples]
        self._own: list[Take] = []  # the takes from this recording, the marked ones first

    def steps(self) -> Steps[list[Occurrence]]:
        spectrogram, is_unmarked = self._spectrogram, ~self._covered(m.span for m in self.marks)
        for mark in self.marks:
            take = first_take(spectrogram, mark, is_unmarked)
            self._own += [take] if take else []
            self.empty += [] if take else [mark]
            yield 0.0
        self.marks = [mark for mark in self.marks if mark not in self.empty]
        if not (self._takes and spectrogram.powers.any()):
            return []
        yield from portion(self._round(_MOST_TAKES * 2), 0, 0.5)
        found = yield from portion(self._round(None), 0.5, 0.85)
        return (yield from portion(self._refined(found), 0.85, 1)) if found else []

    @property
    def _takes(self) -> list[Take]:
        """An example's level says nothing, so it gets that of the other takes or the recording."""
        own = self._own[:: len(self._own) // (2 * _MOST_TAKES) + 1]
        powers = [_power(take.magnitudes) for take in own] or [self._spectrogram.powers.mean()]
        gains = (np.sqrt(np.median(powers) / _power(take.magnitudes)) for take in self._examples)
        examples = zip(self._examples, gains, strict=True)
        return own + [Take(take.magnitudes * np.float32(gain)) for take, gain in examples]

    def _covered(self, spans: "Iterable[Span]") -> Booleans:
        covered = np.zeros(self._spectrogram.frames, bool)
        for first, last in spans:
            covered[first:last] = True
        return covered

    def _round(self, most: int | None) -> Steps[list[Occurrence]]:
        """Detect, score the `most` likely spans, and renew the takes. Returns the marked too."""
        spectrogram = self._spectrogram
        if self._own and not spectrogram.has_voice:
            yield from portion(spectrogram.find_voice(self._network, self._own), 0, 0.6)
        takes, is_marked = self._takes, self._covered(mark.span for mark in self.marks)
        is_unknown = ~self._covered(take.span for take in self._own if take.span)
        detecting = detect(spectrogram, takes, is_unknown, -2.5 if self._own else -4.0)
        presence = yield from portion(detecting, 0.6, 0.7)
        window = _window(takes)
        response = _response(presence, window)
        is_heard = _widened(response > _LEAST_RESPONSE, window // 2) & (presence.recording > 0.5)
        is_proposed = _widened(is_heard, _MARGIN_FRAMES)
        proposed = merged(spans_of(is_proposed & ~is_marked), 0)
        self._is_background = _background(~is_marked, is_proposed, presence.recording)
        nmf = ExemplarNmf(spectrogram, self._is_background)

        marked = []
        for mark in self.marks:
            marked.append(separated(spectrogram, nmf, mark, takes))
            yield 0.7
        self._own[: len(marked)] = marked
        takes = self._takes
        usual = np.median([_windowed(_amounts(t.magnitudes), window).max() for t in takes])
        groups = merged(proposed, window // 2).tolist()
        pieces = [piece for group in groups for piece in pieces_of(group)]
        pieces = sorted(pieces, key=lambda piece: -response[slice(*piece)].max())[:most]
        masks, amounts, totals = {}, np.zeros(len(response)), np.zeros(len(response))
        for index, piece in enumerate(pieces):
            cells, mask = spectrogram.magnitudes[slice(*piece)], nmf.mask(piece, takes)
            amounts[slice(*piece)], masks[piece] = _amounts(cells * mask), as_bytes(mask)
            yield 0.7 + 0.3 * index / len(pieces)
        amounts[is_marked] = 0
        scores = np.sqrt(response * np.minimum(_windowed(amounts, window) / usual, 1))
        self.debug = response, _windowed(amounts, window) / usual, scores
        for take in marked:
            assert take.span
            cells = spectrogram.magnitudes[slice(*take.span)]
            masks[take.span] = as_bytes(take.magnitudes / (cells + np.float32(1e-30)))
        found = self._occurrences(scores, self._covered(masks), is_marked, masks, window)
        sure = sorted((o for o in found if SURE_SCORE < o.score < np.inf), key=lambda o: -o.score)
        self._own = marked + [self._take(each) for each in sure[:_MOST_TAKES]]
        return found

    def _occurrences(
        self, scores: Floats, has_mask: Booleans, is_marked: Booleans, masks: dict[Span, Bytes], window: int
    ) -> list[Occurrence]:
        """Each reaches as far as the score stays near its peak."""
        peaks = maximum_filter1d(scores, 2 * window + 1)
        is_core = (scores > LEAST_SCORE) & (scores > np.minimum(0.7 * peaks, SURE_SCORE))
        is_found = _widened(is_core, window // 2 + _MARGIN_FRAMES) & has_mask | is_marked
        table, found = np.array(list(masks), int).reshape(-1, 2), []
        for first, last in merged(spans_of(is_found), GAP_FRAMES).tolist():
            mask = np.zeros((last - first, self._spectrogram.magnitudes.shape[1]), np.uint8)
            for start, stop in table[(table[:, 0] < last) & (table[:, 1] > first)].tolist():
                low, high = max(start, first), min(stop, last)
                mask[low - first : high - first] = masks[start, stop][low - start : high - start]
            score = np.inf if is_marked[first:last].any() else float(scores[first:last].max())
            found.append(Occurrence((first, last), score, mask))
        return found

    def _take(self, occurrence: Occurrence) -> Take:
        first, last = occurrence.span
        last = min(last, first + 4 * _WINDOW_FRAMES[1])
        share = occurrence.mask[: last - first] / np.float32(255)
        return Take(self._spectrogram.magnitudes[first:last] * share, (first, last))

    def _refined(self, found: list[Occurrence]) -> Steps[list[Occurrence]]:
        training = train_masker(self._spectrogram, self._takes, self._is_background)
        masker = yield from portion(training, 0, 0.8)
        refined = []
        self.debug2 = []
        for occurrence in found:
            learned = np.vstack([masker.mask(piece) for piece in pieces_of(occurrence.span)])
            self.debug2.append((occurrence.mask / 255, learned))
            mask = 0.6 * learned + 0.4 / 255 * occurrence.mask
            refined.append(replace(occurrence, mask=as_bytes(mask)))
            yield 0.8 + 0.2 * len(refined) / len(found)
        return refined


def as_bytes(shares: Floats) -> Bytes:
    return np.rint(255 * shares).astype(np.uint8)


def _power(magnitudes: Floats) -> float:
    """The mean power of the cells, in the frames that are loud."""
    powers = np.square(magnitudes, dtype=float).mean(axis=1)
    return float(np.average(powers, weights=np.sqrt(powers) + 1e-30))


def _amounts(magnitudes: Floats) -> Floats:
    """How much sound each frame holds."""
    return (magnitudes**0.8).sum(axis=1, dtype=float)


def _windowed(values: Floats, window: int) -> Floats:
    return uniform_filter1d(values, window, mode="constant").clip(0)


def _widened(chosen: Booleans, frames: int) -> Booleans:
    return maximum_filter1d(chosen, 2 * frames + 1)


def _window(takes: Sequence[Take]) -> int:
    """The frames that the sound lasts, however loosely it was marked."""
    sums = (np.cumsum(np.linalg.norm(take.magnitudes.astype(float), axis=1)) for take in takes)
    lengths = [np.ptp(each.searchsorted(each[-1] * np.array([0.03, 0.97]))) for each in sums]
    return int(np.clip(np.median(lengths), *_WINDOW_FRAMES))


def _response(presence: Presence, window: int) -> Floats:
    """The detector's mean over the window, relative to that for a typical take."""
    usual = np.median([_windowed(each, window).max() for each in presence.takes])
    return np.minimum(_windowed(presence.recording, window) / max(usual, 0.1), 1)


def _background(is_unmarked: Booleans, is_proposed: Booleans, presence: Floats) -> Booleans:
    """What is not proposed or, if the sound hardly ever stops, where it is least likely."""
    return is_unmarked & (~is_proposed | (presence <= np.quantile(presence[is_unmarked], 0.2)))
