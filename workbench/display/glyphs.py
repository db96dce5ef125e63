"""Atoms as glowing shapes: each spectrum stands upright, mirrored about its own spine."""

import numpy as np

from workbench.core.arrays import Bytes, Floats
from workbench.core.display.pooling import pool
from workbench.display.pixels import Colour

_CONTRAST = 2.2  # on a plain scale of decibels, harmonics would be mere ripples
_WIDEST = 0.92  # of a column


def on_rows(values: Bytes, frequencies: Floats, bands: Floats) -> Floats:
    """(frequencies, ...) as 0 to 1 between the edges `bands`, highest first."""
    return pool(values, np.interp(bands, frequencies, range(len(frequencies))))[::-1] / 255


def shapes(atoms: Bytes, frequencies: Floats, bands: Floats, width: int) -> Floats:
    """Coverage (rows, atoms, width) from 0 to 1."""
    reach = on_rows(atoms.T, frequencies, bands) ** _CONTRAST * np.float32(_WIDEST * width / 2)
    spine = np.float32(0.4 if width % 2 else 0.7)  # faint, whether it is one pixel wide or two
    return np.clip(reach[..., None] + spine - _from_the_spine(width), 0, 1)


def _from_the_spine(width: int) -> Floats:
    return np.abs(np.arange(width, dtype=np.float32) + np.float32(0.5 - width / 2))


def lit(bodies: Floats, levels: Bytes) -> Bytes:
    """An image (rows, atoms x width) for `glow_table`."""
    rows, _, width = bodies.shape
    level = np.minimum(levels / np.float32(170), 1)[:, None]
    core = 1 - 2 * _from_the_spine(width) / np.float32(width)
    ink = 0.33 + level * (0.4 + 0.27 * core**3)
    halo = 0.2 * level * core
    return (255 * (halo + bodies * (ink - halo))).astype(np.uint8).reshape(rows, -1)


def glow_table(colour: Colour, paper: Colour) -> list[int]:
    """256 colours as ARGB: from the paper to the colour and on, towards white or black."""
    extreme = np.full(3, 255 if sum(paper) < 384 else 0)
    stops = np.array([paper, colour, colour + (extreme - colour) * 0.62])
    red, green, blue = (
        np.interp(range(256), (0, 185, 255), channel).astype(np.int64) for channel in stops.T
    )
    return (0xFF << 24 | red << 16 | green << 8 | blue).tolist()
