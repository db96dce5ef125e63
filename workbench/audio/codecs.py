"""The codecs that exports use, and what each can hold."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from workbench.core.errors import WorkbenchError
from workbench.core.formatting import frequency_text
from workbench.core.limits import MAX_CHANNELS
from workbench.core.signal import AudioFormat

_LOSSY_CEILING = 0.99  # decoders differ a little, and some add dither
_MPEG_RATES = (16000, 22050, 24000, 32000, 44100, 48000)


@dataclass(frozen=True)
class Codec:
    label: str
    encoder: str  # FFmpeg's name
    bits: int | None = None  # of an integer format
    kbps: int = 0  # for each channel, of a lossy one
    rates: tuple[int, ...] = ()  # rising; none means any
    most_channels: int = MAX_CHANNELS
    options: Mapping[str, str] = field(default_factory=dict)

    @property
    def is_lossy(self) -> bool:
        return self.kbps > 0

    @property
    def is_uncompressed(self) -> bool:
        return self.encoder.startswith("pcm_")

    @property
    def ceiling(self) -> float:
        """The highest sample that it plays without clipping."""
        if self.is_lossy:
            return _LOSSY_CEILING
        return 1 - 2.0 ** (1 - self.bits) if self.bits else math.inf

    def fewest_bytes(self, audio: AudioFormat) -> int:
        """Compressed audio may take next to none."""
        return audio.frames * audio.channels * (self.bits or 32) // 8 * self.is_uncompressed

    def holds(self, rate: int, channels: int) -> bool:
        return channels <= self.most_channels and (rate in self.rates or not self.rates)

    def fitted(self, audio: AudioFormat, rate: int | None = None) -> AudioFormat:
        """The audio as it is written: at the `rate` that was asked for, or else as near as can be.

        A lossy codec gets stereo in place of more channels than it has. A lossless one refuses.
        """
        if rate and not self.holds(rate, 1):
            rates = ", ".join(map(str, self.rates))
            raise WorkbenchError(f"{self.label} has no rate of {rate} Hz. It has: {rates}.")
        rate = rate or self._nearest_rate(audio.rate)
        audio = audio._replace(rate=rate, frames=max(round(audio.frames * rate / audio.rate), 1))
        if audio.channels <= self.most_channels:
            return audio
        if self.is_lossy:
            return audio._replace(channels=2, layout=())
        raise WorkbenchError(
            f"{self.label} holds at most {self.most_channels} channels, not {audio.channels}. "
            "Choose WAV."
        )

    def _nearest_rate(self, rate: int) -> int:
        """The lowest that loses no treble, or else the highest."""
        return next((r for r in self.rates if r >= rate), max(self.rates, default=rate))

    def changes(self, audio: AudioFormat, rate: int | None = None) -> list[str]:
        """Notices of what `fitted` changes unasked."""
        written, notices = self.fitted(audio, rate), []
        if not rate and written.rate != audio.rate:
            notices.append(
                f"{self.label} has no rate of {frequency_text(audio.rate)}, so the sound is "
                f"resampled to {frequency_text(written.rate)}."
            )
        if written.channels != audio.channels:
            notices.append(
                f"{self.label} holds at most {self.most_channels} channels, so the "
                f"{audio.channels} are folded to stereo."
            )
        return notices


FLOAT = Codec("Uncompressed sound", "pcm_f32le")
PCM_16 = replace(FLOAT, encoder="pcm_s16le", bits=16)
PCM_24 = replace(FLOAT, encoder="pcm_s24le", bits=24)
FLAC_24 = Codec("FLAC", "flac", bits=24, most_channels=8)
FLAC_16 = replace(FLAC_24, bits=16)
MP3 = Codec(
    "MP3", "libmp3lame", kbps=128, rates=(8000, 11025, 12000, *_MPEG_RATES), most_channels=2
)
MP2 = Codec("MP2", "mp2", kbps=192, rates=_MPEG_RATES, most_channels=2)
AAC = Codec(
    "AAC",
    "aac",
    kbps=128,
    rates=(*MP3.rates, 64000, 88200, 96000),
    most_channels=8,
    # At this bit rate, on a song, these code three times as fast as the defaults and leave 6 dB
    # less error. Noise substitution and intensity stereo are for low bit rates.
    options={"aac_coder": "fast", "aac_pns": "0", "aac_is": "0"},
)
OPUS = Codec("Opus", "libopus", kbps=96, rates=(8000, 12000, 16000, 24000, 48000))
AC3 = Codec("AC-3", "ac3", kbps=192, rates=(32000, 44100, 48000), most_channels=6)
EAC3 = replace(AC3, label="E-AC-3", encoder="eac3")
