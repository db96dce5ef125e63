"""Writes a new video from pictures and a sound: H.264 and AAC in MP4."""

from collections.abc import Iterable, Iterator
from fractions import Fraction
from typing import IO

import av
import numpy as np
import soxr

from workbench.audio.codecs import AAC
from workbench.audio.encoder import Encoder
from workbench.audio.layouts import stereo_matrix
from workbench.core.arrays import Bytes, Floats
from workbench.core.signal import AudioFormat, Signal
from workbench.core.steps import Steps
from workbench.core.threads import spans

FRAME_RATE = 25
_RATE = 48000
_OPTIONS = {"preset": "veryfast", "crf": "18"}  # thin lines and small type stay sharp
_BT601 = 6  # FFmpeg's number for the matrix by which it converts; players would guess another


def write_video(
    file: IO[bytes],
    size: tuple[int, int],
    frames: int,
    pictures: Iterable[Bytes | None],
    sound: Signal | None,
    gain: float = 1.0,
) -> Steps[None]:
    """`pictures` are BGRA (height, width, 4) of the even `size`, with None while one is not ready.

    The sound is folded to stereo, and repeats if it ends before the pictures do.
    """
    with av.open(file, "w", "mp4") as container:
        video = container.add_stream("libx264", FRAME_RATE, _OPTIONS)
        (video.width, video.height), video.pix_fmt = size, "yuv420p"
        video.codec_context.colorspace = _BT601
        audio = sound and Encoder(container, AAC, AudioFormat(_RATE, 2, 0))
        blocks, written = _stereo_blocks(sound) if sound else iter(()), 0
        for picture in pictures:
            if picture is not None:
                frame = av.VideoFrame.from_ndarray(picture, "bgra")
                frame.pts, frame.time_base = written, Fraction(1, FRAME_RATE)
                container.mux(video.encode(frame))
                if audio:
                    audio.write(next(blocks) * np.float32(gain))
                written += 1
            yield written / frames
        container.mux(video.encode(None))
        if audio:
            audio.finish()


def _stereo_blocks(sound: Signal) -> Iterator[Floats]:
    """The sound that goes with each picture, looped without end."""
    matrix, size = stereo_matrix(sound.channels, sound.layout), _RATE // FRAME_RATE
    matrix = matrix / max(matrix.sum(axis=0).max(), 1)  # so that the fold cannot clip
    stream, waiting = soxr.ResampleStream(sound.rate, _RATE, 2), np.zeros((0, 2), np.float32)
    while True:
        for span in spans(0, sound.frames, sound.rate):
            waiting = np.vstack([waiting, stream.resample_chunk(sound.read(*span) @ matrix)])
            while len(waiting) >= size:
                block, waiting = waiting[:size], waiting[size:]
                yield block
