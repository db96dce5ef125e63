"""Writing audio files."""

import io
import os
import struct
from pathlib import Path
from typing import Any, Self

import numpy as np
import soundfile

from workbench.audio.encodings import Encoding
from workbench.core.arrays import Floats

_LARGEST_WAV = 2**32 - 2**16
_SET_BROADCAST_INFO = 0x10F1


class _Destination(io.FileIO):
    """Remembers why a write failed, which libsndfile does not pass on."""

    failure: OSError | None = None

    def write(self, data: Any) -> int:
        rest = memoryview(data)
        try:
            while rest:
                rest = rest[super().write(rest) :]
        except OSError as error:
            self.failure = error
        return len(data)


class AudioWriter:
    """Writes blocks of (frames, channels). Raises OSError if the system refuses."""

    def __init__(self, path: Path, encoding: Encoding, rate: int, channels: int, frames: int):
        self._bits = encoding.bits
        container = encoding.extension.upper()
        if container == "WAV" and frames * channels * (self._bits or 32) // 8 > _LARGEST_WAV:
            container = "RF64"
        subtype = f"PCM_{self._bits}" if self._bits else "FLOAT"
        self._destination = _Destination(path, "w+")
        self._file = soundfile.SoundFile(
            self._destination, "w", rate, channels, subtype, format=container
        )

    def set_time_reference(self, samples: int) -> None:
        """Make it a broadcast WAV that starts so long after midnight. Call it before `write`."""
        # soundfile has no call for this. The layout is libsndfile's SF_BROADCAST_INFO.
        info = bytearray(struct.pack("=340xQh514x", samples, 2))
        handle, buffer = self._file._file, soundfile._ffi.from_buffer(info)
        soundfile._snd.sf_command(handle, _SET_BROADCAST_INFO, buffer, len(info))

    def write(self, samples: Floats) -> None:
        if self._bits:
            # Rounded here, so that samples which came from this depth return to it bit for bit.
            full_scale = 2 ** (self._bits - 1)
            steps = np.clip(np.rint(samples * np.float32(full_scale)), -full_scale, full_scale - 1)
            self._file.write(steps.astype(np.int32) << (32 - self._bits))
        else:
            self._file.write(samples)
        self._check()

    def _check(self) -> None:
        if self._destination.failure:
            raise self._destination.failure

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error: object, *_: object) -> None:
        with self._destination:
            self._file.close()
            if error is None:
                self._check()
                os.fsync(self._destination.fileno())
