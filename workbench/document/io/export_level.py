"""The one gain that all the files of an export share: to a loudness, and never to clipping."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from workbench.audio.cache import CachedSignal
from workbench.audio.codecs import Codec
from workbench.audio.layouts import loudness_weights
from workbench.core.arrays import Floats
from workbench.core.comparing.true_peak import TruePeak
from workbench.core.signal import AudioFormat
from workbench.core.steps import Steps, portion
from workbench.core.threads import parallel_map
from workbench.document.io.export_sounds import ExportedSound

if TYPE_CHECKING:
    from workbench.core.comparing.loudness import Loudness

HIGHEST_TRUE_PEAK_DB = -1.0  # as EBU R 128 and the streaming services ask
_NEGLIGIBLE_DB = 0.05

Blocks = Iterator[tuple[float, list[Floats]]]


@dataclass(frozen=True)
class LoudnessTarget:
    """The loudness of an export's files together, before any gain, and the one that is wanted."""

    level: "Loudness"
    true_peak: float  # the highest of any file, and of their sum
    target: float  # in LUFS

    @property
    def gain_db(self) -> float:
        """As near the target as the true peak allows."""
        if self.level.lufs() == -math.inf:
            return 0.0
        headroom = HIGHEST_TRUE_PEAK_DB - 20 * math.log10(self.true_peak)
        return min(self.level.gain_for(self.target), headroom)

    def notices(self, gain_db: float) -> list[str]:
        reached = self.level.lufs(gain_db)
        if reached == -math.inf:
            return ["The sound is silent, so it has no loudness to set."]
        if reached > self.target - _NEGLIGIBLE_DB:
            return []
        limit = (
            "clip once coded" if gain_db < self.gain_db else f"pass {HIGHEST_TRUE_PEAK_DB:g} dBTP"
        )
        return [
            f"The loudness is {reached:.1f} LUFS, not {self.target:g}: any louder, its peaks would "
            f"{limit}. Nothing was limited or clipped."
        ]


def measure_against_target(
    sounds: Sequence[ExportedSound], blocks: Blocks, audio: AudioFormat, target: float
) -> Steps[LoudnessTarget]:
    from workbench.core.comparing.loudness import measure_loudness  # it loads scipy

    together = CachedSignal(audio.rate, audio.channels, audio.frames)
    gains = np.sqrt(loudness_weights(audio.channels, audio.layout))
    meters = [TruePeak() for _ in range(len(sounds) + (len(sounds) > 1))]
    for done, own in blocks:
        counted = [each for each, sound in zip(own, sounds, strict=True) if not sound.is_repeated]
        total = sum(counted[1:], counted[0])
        parallel_map(lambda pair: pair[0].add(pair[1]), list(zip(meters, [*own, total])))  # noqa: B905
        together.append(total * gains if audio.channels > 2 else total)
        yield 0.7 * done
    together.complete()
    level = yield from portion(measure_loudness(together), 0.7, 1)
    return LoudnessTarget(level, max(meter.finish() for meter in meters), target)


def measure_range(blocks: Blocks) -> Steps[tuple[float, float]]:
    """The lowest and the highest sample."""
    low = high = 0.0
    for done, own in blocks:
        for block in own:
            low, high = min(low, float(block.min())), max(high, float(block.max()))
        yield done
    return low, high


def decoded_peak(paths: Sequence[Path], tracks: Sequence[int], frames: int) -> Steps[float]:
    """Lossy coding moves peaks, so only decoding the files tells how high they are."""
    from workbench.audio.decoding.decoder import Decoder  # loading FFmpeg would delay the window

    peak = 0.0
    for index, path in enumerate(paths):
        decoder = Decoder(path, tracks)
        for block in decoder.blocks():
            peak = max(peak, block.max(), -block.min())
            yield (index + min(decoder.frames / frames, 1)) / len(paths)
    return float(peak)


def excess_db(codec: Codec, low: float, high: float) -> float:
    """By how much samples in this range must be lowered, to a hundredth of a dB. 0 if they fit."""
    excess = max(high / codec.ceiling, -low / (1 if codec.bits else codec.ceiling))
    # Rounding errors around a full-scale sample are no reason to change the level.
    if excess <= 1 + (2.0 ** (1 - codec.bits) if codec.bits else 0):
        return 0.0
    return math.ceil(2000 * math.log10(excess)) / 100
