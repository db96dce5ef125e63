"""Finding every occurrence of a sound, and its mask, from marked ones or from examples.

1. Exemplar NMF separates the marked occurrences from what lies under them. These are the *takes*.
   The speech network takes the speech out of them (`voice.py`).
2. A detector is trained on the takes mixed with the recording's background, and proposes spans.
3. NMF measures how much of each span the takes explain and the background does not. That and the
   detector's response give its score, unless the network hears nothing but voice in it.
4. The likely occurrences become takes too. From them a second perceptron learns the mask, which is
   averaged with NMF's.

Detecting again with the new takes gained nothing: it confirms false ones as readily as true ones.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from workbench.core.arrays import Booleans, Bytes, Floats
from workbench.core.recurring.evidence import OccurrenceScorer, covering, measures_of
from workbench.core.recurring.exemplar_nmf import ExemplarNmf
from workbench.core.recurring.learners import Presence, detect, mel_bands, train_masker
from workbench.core.recurring.spectrogram import FrameSpan, Spectrogram, Take
from workbench.core.recurring.takes import Marked, first_take, pieces_of, separated
from workbench.core.recurring.voice import LEAST_NOT_VOICE, is_in_pause, is_speech, noise_sample
from workbench.core.repair.runs import spans_of
from workbench.core.speech.gains import SpeechNetwork
from workbench.core.steps import Steps, portion
from workbench.core.threads import parallel_stream

# Tuned on the development scenes of tests/benchmarks/remove_sound.py.
_LIKELY_SCORE = 0.25  # what scores less is background
_MOST_TAKES = 10  # of the marked and of the found, each
_LONGEST_TAKE = 192  # frames, of one that was found
_LEARNED_SHARE, _NETWORK_SHARE = 0.55, 0.35  # of the final mask
_SATURATION = 0.06, 0.85  # a mean of masks never reaches 0 or 1, so a ring would stay audible
_BAND_SHARES = 0.15, 0.55  # a band in which the takes' masks are lower holds mostly what is to stay


@dataclass(frozen=True, eq=False)
class Occurrence:
    span: FrameSpan
    score: float  # about 1 if it is as clear as the takes; infinite if it is marked
    mask: Bytes  # (frames, bands): the sound's share, from 0 to 255


class OccurrenceSearch:
    """`examples` are magnitudes (frames, bands) that are not silent. Some frames must be unmarked.

    Marks in which nothing stands out are moved to `empty`, and those that hold little but the
    speech around them to `spoken`.
    """

    def __init__(
        self,
        spectrogram: Spectrogram,
        marks: Sequence[Marked],
        examples: Sequence[Floats],
        network: SpeechNetwork,
    ) -> None:
        self._spectrogram, self._network, self._examples = spectrogram, network, examples
        self.marks, self.empty, self.spoken = list(marks), list[Marked](), list[Marked]()
        self._marked, self._found = list[Take](), list[Take]()
        self._passes_for_voice = False  # whether the network mistakes the sound itself
        self._is_marked = self._covering([mark.span for mark in marks])

    def steps(self) -> Steps[list[Occurrence]]:
        spectrogram = self._spectrogram
        for mark in self.marks:
            take = first_take(spectrogram, mark, ~self._is_marked)
            self._marked += [take] if take else []
            self.empty += [] if take else [mark]
            yield 0.0
        self.marks = [mark for mark in self.marks if mark not in self.empty]
        self._is_marked = self._covering([mark.span for mark in self.marks])
        if not ((self.marks or self._examples) and spectrogram.powers.any()):
            return []
        if self.marks:
            yield from portion(self._find_voice(), 0, 0.4)
        if not (self.marks or self._examples):
            return []
        detecting = detect(spectrogram, self._takes, ~self._is_marked, bool(self.marks))
        presence = yield from portion(detecting, 0.4, 0.5)
        evidence = OccurrenceScorer(presence, self._takes)
        if not self.marks:  # only now, since the network has not seen the examples
            yield from portion(spectrogram.find_voice(self._network, self._takes), 0.5, 0.5)
        nmf = ExemplarNmf(spectrogram, self._background(evidence.is_proposed, presence))
        yield from portion(self._separate_marked(nmf), 0.5, 0.5)
        scored = yield from portion(self._scored(evidence, nmf), 0.5, 0.7)
        if not scored:
            return []

        likely = [span for span, score in scored.items() if score > _LIKELY_SCORE]
        is_background = self._background(self._covering(likely), presence)
        nmf, takes = ExemplarNmf(spectrogram, is_background), self._takes
        best = sorted((span for span in likely if scored[span] < np.inf), key=lambda s: -scored[s])
        for first, last in best[:_MOST_TAKES]:
            mark = Marked((first, min(last, first + _LONGEST_TAKE)))
            self._found.append(separated(spectrogram, nmf, mark, takes))
            yield 0.7
        yield from portion(self._separate_marked(nmf), 0.7, 0.7)
        return (yield from portion(self._with_masks(scored, nmf, is_background), 0.7, 1))

    @property
    def _takes(self) -> list[Take]:
        """An example's level says nothing, so it gets that of the other takes or the recording."""
        own = self._marked[:: len(self._marked) // (_MOST_TAKES + 1) + 1] + self._found
        power = np.median([_power(t.magnitudes) for t in own] or [self._spectrogram.powers.mean()])
        return own + [Take(x * np.float32(np.sqrt(power / _power(x)))) for x in self._examples]

    def _covering(self, spans: Sequence[FrameSpan]) -> Booleans:
        return covering(spans, self._spectrogram.frames)

    def _background(self, is_sound: Booleans, presence: Presence) -> Booleans:
        """If the sound hardly ever stops, it is where the sound is least likely."""
        is_least = presence.recording <= np.quantile(presence.recording[~self._is_marked], 0.2)
        return ~self._is_marked & (~is_sound | is_least)

    def _find_voice(self) -> Steps[None]:
        """The marked takes are the network's noise sample, since they have the right level."""
        spectrogram, samples = self._spectrogram, []
        for take in self._takes:
            if take.span:
                samples.append((yield from noise_sample(spectrogram, self._network, take)))
        yield from spectrogram.find_voice(self._network, samples)
        takes = dict(zip(self.marks, self._marked, strict=True))
        if is_speech(spectrogram, ~self._is_marked):
            # The network takes some barks and coughs for voice. In a pause, the mark is believed.
            voiced = [m for m in takes if spectrogram.not_voice_in(takes[m]) < LEAST_NOT_VOICE]
            self.spoken = [mark for mark in voiced if not is_in_pause(spectrogram, mark.span)]
            self._passes_for_voice = voiced != self.spoken
        self.marks = [mark for mark in takes if mark not in self.spoken]
        self._marked = [spectrogram.without_voice(takes[mark]) for mark in self.marks]
        if not self.marks:  # the detector must not get a cue that its examples lack
            spectrogram.not_voice[:] = 0
        self._is_marked = self._covering([mark.span for mark in self.marks])

    def _separate_marked(self, nmf: ExemplarNmf) -> Steps[None]:
        takes = self._takes
        for index, mark in enumerate(self.marks):
            self._marked[index] = separated(self._spectrogram, nmf, mark, takes)
            yield index / len(self.marks)

    def _scored(
        self, evidence: OccurrenceScorer, nmf: ExemplarNmf
    ) -> Steps[dict[FrameSpan, float]]:
        spectrogram, takes = self._spectrogram, self._takes

        def measures_in(piece: FrameSpan) -> Floats:
            cells = spectrogram.magnitudes[slice(*piece)]
            sound = Take(cells * nmf.mask(piece, takes), piece)
            # Halfway, since the network knows the marked occurrences better than the others.
            doubted = (sound.magnitudes + spectrogram.without_voice(sound, takes).magnitudes) / 2
            not_voice = np.square(doubted, dtype=float) * spectrogram.not_voice[slice(*piece)] / 255
            return np.vstack([measures_of(doubted, cells), not_voice.sum(axis=1)])

        proposed = spans_of(evidence.is_proposed & ~self._is_marked).tolist()
        pieces = [piece for span in proposed for piece in pieces_of(span)]
        measures = np.zeros((4, spectrogram.frames))
        for done, piece, own in parallel_stream(measures_in, pieces):
            measures[:, slice(*piece)] = own
            yield done
        scores = evidence.scores(spectrogram.magnitudes, measures[:3], takes)
        if not self._passes_for_voice and is_speech(spectrogram, ~self._is_marked):
            scores *= evidence.unlike_speech(measures[3], measures[1])
        spans = evidence.spans(scores, self._is_marked).tolist()
        scores[self._is_marked] = np.inf
        return {(first, last): float(scores[first:last].max()) for first, last in spans}

    def _with_masks(
        self, scored: dict[FrameSpan, float], nmf: ExemplarNmf, is_background: Booleans
    ) -> Steps[list[Occurrence]]:
        spectrogram, takes = self._spectrogram, self._takes
        masker = yield from portion(train_masker(spectrogram, takes, is_background), 0, 0.3)
        gains = self._band_gains()

        def mask_of(piece: FrameSpan) -> Floats:
            explained = nmf.mask(piece, takes)  # by the other takes, which a marked one may lack
            for take in self._marked:
                if take.span and take.touches(piece):
                    low, high = max(piece[0], take.span[0]), min(piece[1], take.span[1])
                    own = spectrogram.mask_of(take)[low - take.span[0] : high - take.span[0]]
                    explained[low - piece[0] : high - piece[0]] = own
            mask = _LEARNED_SHARE * masker.mask(piece) + (1 - _LEARNED_SHARE) * explained
            take = spectrogram.without_voice(
                Take(spectrogram.magnitudes[slice(*piece)] * mask, piece)
            )
            mask += _NETWORK_SHARE * (spectrogram.mask_of(take) - mask)
            return gains * np.interp(mask, _SATURATION, (0, 1))

        masks = spectrogram.allocate(spectrogram.magnitudes.shape, np.uint8)
        pieces = [piece for span in scored for piece in pieces_of(span)]
        for done, piece, mask in parallel_stream(mask_of, pieces):
            masks[slice(*piece)] = np.rint(255 * mask)
            yield 0.3 + 0.7 * done
        return [Occurrence(span, score, masks[slice(*span)]) for span, score in scored.items()]

    def _band_gains(self) -> Floats:
        """Zero well outside all boxes, and in the bands that the sound never dominates."""
        spectrogram, hertz = self._spectrogram, self._spectrogram.bands.frequencies
        given = [take.magnitudes for take in self._marked] + list(self._examples)
        used = hertz[np.any([each.any(axis=0) for each in given], axis=0)]
        is_used = Marked((0, 0), used.min() / 1.15, used.max() * 1.15).within(hertz)
        if not (own := [take for take in self._takes if take.span]):
            return is_used.astype(np.float32)
        powers = np.vstack([take.magnitudes for take in own]).astype(float) ** 2
        masks, pooling = np.vstack([spectrogram.mask_of(take) for take in own]), mel_bands(hertz)
        weighted, total = (pooling @ (x.sum(axis=0) @ pooling) for x in (powers * masks, powers))
        return is_used * np.interp((weighted + 1e-300) / (total + 1e-300), _BAND_SHARES, (0, 1))


def _power(magnitudes: Floats) -> float:
    """The mean power of the cells, in the frames that are loud."""
    powers = np.square(magnitudes, dtype=float).mean(axis=1)
    return float(np.average(powers, weights=np.sqrt(powers) + 1e-30))
