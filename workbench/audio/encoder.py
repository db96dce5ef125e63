"""Encoding one sound track with FFmpeg."""

import io
import struct
from fractions import Fraction
from typing import Any

import av
import numpy as np
from av.container import OutputContainer

from workbench.audio.codecs import AAC, AC3, EAC3, MP3, OPUS, Codec
from workbench.audio.layouts import channel_mask
from workbench.audio.quantizing import integers
from workbench.core.arrays import Array, Floats
from workbench.core.signal import AudioFormat

# The speaker layouts that every decoder of a codec knows, by FFmpeg's names.
_STANDARD_LAYOUTS = {
    AAC.encoder: ("3.0", "4.0", "quad", "5.0", "5.1", "7.1"),
    OPUS.encoder: ("3.0", "quad", "5.0", "5.1", "6.1", "7.1"),
}
# For other channels. These have no low-frequency channel, whose treble the encoder would cut.
_FULL_RANGE_LAYOUTS = {3: "3.0", 4: "4.0", 5: "5.0", 6: "6.0", 7: "7.0", 8: "octagonal"}
_SAMPLE_FORMATS = {None: "flt", 16: "s16", 24: "s32"}
_LAME_LOW_RATE, _LAME_GAIN = 160_000, 0.95  # up to this bit rate, LAME lowers its input so


class Encoder:
    """Adds a track to the container. `start` is the time of its first frame, in frames.

    With a `template` of the same codec, the track states that one's delay instead of the encoder's.
    """

    def __init__(
        self,
        container: OutputContainer,
        codec: Codec,
        audio: AudioFormat,
        start: int = 0,
        layout: str = "",
        template: av.AudioStream | None = None,
    ) -> None:
        self._container, self._codec, self._rate, self._time = container, codec, audio.rate, start
        self._layout = layout or _layout(codec, audio)
        settings: dict[str, Any] = {"layout": self._layout, "time_base": Fraction(1, audio.rate)}
        options = dict(codec.options)
        if codec.is_lossy:
            settings["bit_rate"] = _bit_rate(codec, audio)
        elif not codec.encoder.startswith(("pcm_f", "pcm_s")):  # it has both depths
            settings["format"] = _SAMPLE_FORMATS[codec.bits] + "p" * (codec.encoder == "alac")
        is_lowered = codec.encoder == MP3.encoder and settings["bit_rate"] <= _LAME_LOW_RATE
        self._gain = 1 / _LAME_GAIN if is_lowered else 1.0
        if codec is OPUS:
            settings["format"] = "flt"
            if audio.channels > 2:  # left to itself, FFmpeg mixes up the channels of 5.0 and 6.1
                is_surround = self._layout in _STANDARD_LAYOUTS[OPUS.encoder]
                options["mapping_family"] = "1" if is_surround else "255"
        # PyAV cannot set a track's delay, so the encoder then lives in a file that is not written.
        self._home = av.open(io.BytesIO(), "w", container.format.name) if template else container
        coded = self._home.add_stream(codec.encoder, audio.rate, options, **settings)
        assert isinstance(coded, av.AudioStream)
        self.stream, self._context = coded, coded.codec_context
        if template:
            self._context.open()
            self.stream = container.add_stream_from_template(template, opaque=True)
            for name in ("sample_rate", "layout", "extradata", "bit_rate"):
                setattr(self.stream.codec_context, name, getattr(self._context, name))

    def write(self, samples: Floats) -> None:
        bits = self._codec.bits
        data: Array = (
            integers(samples, bits) if bits else np.multiply(samples, self._gain, order="C")
        )
        if bits == 24:
            data <<= 8
        frame = av.AudioFrame.from_ndarray(data.reshape(1, -1), _SAMPLE_FORMATS[bits], self._layout)
        frame.rate, frame.pts, frame.time_base = self._rate, self._time, Fraction(1, self._rate)
        self._time += len(samples)
        self._mux(self._context.encode(frame))

    def finish(self) -> None:
        packets = self._context.encode(None)
        if self._container.format.name == "mp3":
            _gather_padding(packets)
        self._mux(packets)

    def _mux(self, packets: list["av.Packet[Any]"]) -> None:
        for packet in packets:
            packet.stream = self.stream
            self._container.mux(packet)


def encoder_delay(codec: Codec, audio: AudioFormat) -> int:
    """The frames that a decoder gives before the first that was encoded."""
    if not codec.is_lossy:
        return 0
    context = av.CodecContext.create(codec.encoder, "w")
    assert isinstance(context, av.AudioCodecContext)
    context.sample_rate, context.layout = audio.rate, "mono"
    context.format = av.Codec(codec.encoder, "w").audio_formats[0]  # type: ignore[index]
    context.bit_rate, context.time_base = 64000, Fraction(1, audio.rate)
    frame = av.AudioFrame.from_ndarray(np.zeros((1, 4096), np.float32), "flt", "mono")
    frame.rate, frame.pts = audio.rate, 0
    return -([*context.encode(frame), *context.encode(None)][0].pts or 0)


def _layout(codec: Codec, audio: AudioFormat) -> str:
    unnamed = f"{audio.channels} channels"
    if codec.is_lossy and audio.channels <= 2:
        return ("mono", "stereo")[audio.channels - 1]
    own = "+".join(audio.layout) if channel_mask(audio.layout) else ""
    if codec.encoder in _STANDARD_LAYOUTS:  # whose surround speakers are at the back
        own = own and av.AudioLayout(own).name.removesuffix("(side)")
        own = own if own in _STANDARD_LAYOUTS[codec.encoder] else ""
    return own or (_FULL_RANGE_LAYOUTS[audio.channels] if codec in (AAC, AC3, EAC3) else unnamed)


def _bit_rate(codec: Codec, audio: AudioFormat) -> int:
    """Low sample rates get half, which is also the most that MPEG allows them."""
    kbps = codec.kbps if audio.rate >= 32000 else min(codec.kbps // 2, 80)
    return 1000 * min(kbps * audio.channels, 640 if codec in (AC3, EAC3) else 4096)


def _gather_padding(packets: list["av.Packet[av.AudioStream]"]) -> None:
    """An MP3's header states the last packet's padding alone, but it can start in the one before.

    Without this, one file in 25 decodes up to 46 frames too long.
    """
    padded = [packet for packet in packets if packet.has_sidedata("skip_samples")]
    if padded[1:]:
        notes = [packet.get_sidedata("skip_samples") for packet in padded]
        padding = sum(struct.unpack_from("<I", bytes(note), 4)[0] for note in notes)
        notes[-1].update(struct.pack("<4xI2x", padding))
        padded[-1].set_sidedata(notes[-1])
