"""Writes named arrays as NPZ, MAT or CSV. One array may be too large to hold, and is streamed."""

import csv
import io
import math
import struct
import zipfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import IO

import numpy as np

from workbench.core.arrays import Array, Floats
from workbench.core.steps import Steps

MAT_BYTES = 2**31 - 1024  # the most that one variable of a version 5 MAT file holds
_INT8, _INT32, _UINT32, _SINGLE, _MATRIX, _SINGLE_CLASS = 1, 5, 6, 7, 14, 7  # MAT's type codes
_CELLS_AT_ONCE = 1 << 16  # of a CSV


@dataclass(frozen=True)
class Streamed:
    """A float32 array that comes in pieces along its last axis, and is stored column-major."""

    shape: tuple[int, ...]
    pieces: Callable[[], Iterator[Floats]]

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    def write(self, file: IO[bytes]) -> Steps[None]:
        written = 0
        for piece in self.pieces():
            file.write(piece.astype("<f4", copy=False).tobytes("F"))
            written += piece.size
            yield written / self.size


def write_npz(file: IO[bytes], arrays: Mapping[str, Array | Streamed]) -> Steps[None]:
    with zipfile.ZipFile(file, "w") as archive:
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as entry:
                if isinstance(array, Streamed):
                    header = {"descr": "<f4", "fortran_order": True, "shape": array.shape}
                    np.lib.format.write_array_header_1_0(entry, header)
                    yield from array.write(entry)
                else:
                    np.save(entry, array, allow_pickle=False)


def write_mat(file: IO[bytes], arrays: Mapping[str, Array | Streamed]) -> Steps[None]:
    """Version 5, which MATLAB, Octave and scipy read. Names become cell arrays."""
    from scipy.io import savemat  # slow to load

    held = {name: array for name, array in arrays.items() if not isinstance(array, Streamed)}
    held = {name: x.astype(object) if x.dtype.kind == "U" else x for name, x in held.items()}
    savemat(file, held)  # type: ignore[arg-type]
    for name, array in arrays.items():
        if isinstance(array, Streamed):  # savemat would need all of it in memory
            size = 4 * array.size
            head = _element(_UINT32, struct.pack("<II", _SINGLE_CLASS, 0))
            head += _element(_INT32, np.array(array.shape, "<i4").tobytes())
            head += _element(_INT8, name.encode()) + struct.pack("<II", _SINGLE, size)
            file.write(struct.pack("<II", _MATRIX, len(head) + size + -size % 8) + head)
            yield from array.write(file)
            file.write(bytes(-size % 8))


def _element(kind: int, data: bytes) -> bytes:
    return struct.pack("<II", kind, len(data)) + data + bytes(-len(data) % 8)


def write_csv(
    file: IO[bytes], header: Sequence[str], blocks: Iterable[tuple[Floats, Floats]], rows: int
) -> Steps[None]:
    """Each block has the first columns, which place its rows, and then their values."""
    text, written = io.StringIO(), 0
    csv.writer(text, lineterminator="\n").writerow(header)
    heading = text.getvalue()  # with a byte order mark only if it needs one, as in `csv_file`
    file.write(heading.encode("utf-8" if heading.isascii() else "utf-8-sig", "backslashreplace"))
    for places, values in blocks:
        formats = ["%.10g"] * places.shape[1] + ["%.7g"] * values.shape[1]
        step = max(_CELLS_AT_ONCE // len(formats), 1)
        for at in range(0, len(values), step):
            table = np.hstack([places[at : at + step], values[at : at + step]])
            np.savetxt(file, table, formats, ",")
            written += len(table)
            yield written / rows
