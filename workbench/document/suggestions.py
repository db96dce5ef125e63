"""A quick look at a recording, to suggest the jobs that it seems to need."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy.fft

from workbench.core.arrays import Floats
from workbench.core.formatting import frequency_text
from workbench.core.repair import bands
from workbench.core.repair.clicks import find_clicks
from workbench.core.repair.clipping import survey
from workbench.core.repair.dropouts import find_dropouts
from workbench.core.repair.runs import merged
from workbench.core.signal import Excerpt, Signal
from workbench.core.speech_detection import speech_and_noise
from workbench.core.steps import Steps
from workbench.core.subtraction.hum_search import search_hum
from workbench.methods.denoising.denoise import DENOISE
from workbench.methods.factorization.nmf import NMF
from workbench.methods.method import Method
from workbench.methods.repair.declick import DECLICK
from workbench.methods.repair.declip import DECLIP
from workbench.methods.repair.extend_band import EXTEND_BAND
from workbench.methods.repair.fill_gaps import FILL_GAPS
from workbench.methods.song.song import SONG
from workbench.methods.subtraction.dehum import DEHUM

_EXCERPTS, _EXCERPT_SECONDS = 3, 6
_FEWEST_CLICKS = 3
_AUDIBLE_NOISE_DB = 40  # speech that stands less far above its pauses is called noisy
_DULL_HZ = 9000
_BASS_HZ = 30, 90
_MUSICAL_BASS = 0.05  # 40 of 41 songs and loops have more, and about one reader in eight


@dataclass(frozen=True)
class Suggestion:
    method: Method[Any]
    reason: str


def suggest(signal: Signal) -> Steps[list[Suggestion]]:
    """In the order in which they are best done. Only clipping is looked for everywhere."""
    found = []
    if passages := (yield from survey(signal)).clipped:
        levels = [abs(level) for p in passages if not p.low_cut for level in np.ravel(p.levels)]
        reason = "It looks clipped"
        if levels and 0 < max(levels) < 1.5 * min(levels):
            reason += f" at {round(20 * math.log10(max(levels)), 1) + 0:.1f} dBFS".replace("-", "−")
        found.append(Suggestion(DECLIP, reason))

    spans, clicks, dropouts = _excerpts(signal), 0, 0
    for span in spans:
        excerpt = Excerpt(signal, *span)
        clicks += len(merged((yield from find_clicks(excerpt, DECLICK.parameters().sensitivity))))
        gaps = yield from find_dropouts(excerpt, FILL_GAPS.parameters().shortest / 1000)
        dropouts += len(gaps.exact) + len(gaps.blurred)
    if clicks >= _FEWEST_CLICKS:
        found.append(Suggestion(DECLICK, "It seems to click"))
    if dropouts:
        found.append(Suggestion(FILL_GAPS, "It seems to drop out"))

    for span in spans:
        hum = yield from search_hum(Excerpt(signal, *span))
        if hum and not hum.doubt:
            found.append(Suggestion(DEHUM, f"It hums at {hum.hertz:.0f} Hz"))
            break

    excerpts = [signal.read(*span) for span in spans]
    is_speech, snr_db = speech_and_noise(excerpts, signal.rate)
    is_noisy_speech = is_speech and snr_db < _AUDIBLE_NOISE_DB
    # Singing and drums are often taken for speech in noise, but they come with more bass.
    may_be_music = not is_speech or _bass_share(excerpts, signal.rate) > _MUSICAL_BASS
    if is_noisy_speech and not may_be_music:
        found.append(Suggestion(DENOISE, "It sounds like speech in noise"))
    cutoff = bands.find_cutoff((yield from bands.sampled_magnitudes(signal, spans)), signal.rate)
    if cutoff and cutoff < min(_DULL_HZ, 0.4 * signal.rate):
        found.append(Suggestion(EXTEND_BAND, f"It ends at {frequency_text(round(cutoff, -2))}"))
    if may_be_music:
        found.append(Suggestion(SONG, "If it is a song"))
        found.append(Suggestion(NMF, "If it is a loop, or one instrument"))
        if is_noisy_speech:
            found.append(Suggestion(DENOISE, "If it is speech in noise"))
    return found


def _bass_share(excerpts: Sequence[Floats], rate: int) -> float:
    """The share of the audible energy that lies below most voices."""
    mono = np.concatenate([excerpt.mean(axis=1) for excerpt in excerpts])
    size = scipy.fft.next_fast_len(len(mono), real=True)
    power = np.abs(scipy.fft.rfft(mono, size)) ** 2
    low, high = (round(hertz * size / rate) for hertz in _BASS_HZ)
    return float(power[low:high].sum() / (power[low:].sum() + 1e-30))


def _excerpts(signal: Signal) -> list[tuple[int, int]]:
    length = _EXCERPT_SECONDS * signal.rate
    if signal.frames <= _EXCERPTS * length:
        return [(0, signal.frames)]
    centres = ((2 * n + 1) * signal.frames // (2 * _EXCERPTS) for n in range(_EXCERPTS))
    return [(centre - length // 2, centre + length // 2) for centre in centres]
