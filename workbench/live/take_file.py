"""The copy of a live take that survives a crash.

It is a Sun AU file, whose header may leave the length open. So the file is valid wherever it ends,
has no size limit, and opens in audio editors too.
"""

import struct
from contextlib import suppress
from pathlib import Path

import numpy as np

from workbench.core.arrays import Floats
from workbench.core.errors import WorkbenchError, explained
from workbench.core.limits import MAX_CHANNELS, MAX_RATE, MIN_RATE
from workbench.core.steps import Steps
from workbench.core.threads import spans
from workbench.document.recording import Recording

SUFFIX = ".au"

_HEADER = struct.Struct(">4s5I4x")  # mark, offset of the samples, length, encoding, rate, channels
_FIXED_FIELDS = b".snd", _HEADER.size, 0xFFFFFFFF, 6  # an unknown length of 32-bit floats
_SAMPLE = np.dtype(">f4")
_BLOCK = 1 << 18


class TakeFile:
    def __init__(self, path: Path, rate: int, channels: int) -> None:
        self._failure = f"Cannot write to {path.parent}"
        with explained(self._failure):
            self._file = path.open("xb")
            self._file.write(_HEADER.pack(*_FIXED_FIELDS, rate, channels))

    def append(self, samples: Floats) -> None:
        with explained(self._failure):
            self._file.write(samples.astype(_SAMPLE).tobytes())
            self._file.flush()

    def close(self) -> None:
        with suppress(OSError):  # closing flushes, which a full disk refuses again
            self._file.close()


def take_shape(path: Path) -> tuple[int, int, int]:
    """The rate, the channels and the number of whole frames."""
    with explained(f"Cannot read {path}"), path.open("rb") as file:
        header, size = file.read(_HEADER.size), path.stat().st_size
    if len(header) < _HEADER.size:
        return MIN_RATE, 1, 0
    *fixed, rate, channels = _HEADER.unpack(header)
    in_range = MIN_RATE <= rate <= MAX_RATE and 1 <= channels <= MAX_CHANNELS
    if tuple(fixed) != _FIXED_FIELDS or not in_range:
        raise WorkbenchError(f"{path} is damaged or is not a live take. You can delete it.")
    return rate, channels, (size - _HEADER.size) // (channels * _SAMPLE.itemsize)


def read_take(path: Path, name: str) -> Steps[Recording]:
    """Read the take as a recording with no file, so a session embeds it and the copy can go."""
    rate, channels, frames = take_shape(path)
    recording = Recording(name, rate, channels, frames)
    with explained(f"Cannot read {path}"), path.open("rb") as file:
        file.seek(_HEADER.size)
        for start, stop in spans(0, frames, _BLOCK):
            samples = np.fromfile(file, _SAMPLE, (stop - start) * channels)
            recording.append(np.nan_to_num(samples).reshape(-1, channels))
            yield stop / frames
    recording.complete()
    return recording
