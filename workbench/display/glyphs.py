"""Drawing atoms as glowing shapes: each spectrum is upright, and mirrored about a centre line."""

import numpy as np

from workbench.core.arrays import Bytes, Floats
from workbench.core.display.pooling import pool
from workbench.display.pixels import Colour

_CONTRAST = 2.2  # on a plain scale of decibels, harmonics would be mere ripples
_WIDEST = 0.92  # of a column


def on_rows(values: Bytes, frequencies: Floats, bands: Floats) -> Floats:
    """Pool `values` (frequencies, ...) between the edges `bands`: 0 to 1, highest row first."""
    return pool(values, np.interp(bands, frequencies, range(len(frequencies))))[::-1] / 255


def shapes(atoms: Bytes, frequencies: Floats, bands: Floats, width: int) -> Floats:
    """Each atom's shape, as the coverage of its pixels from 0 to 1: (rows, atoms, width)."""
    reach = on_rows(atoms.T, frequencies, bands) ** _CONTRAST * np.float32(_WIDEST * width / 2)
    centre_line = np.float32(0.4 if width % 2 else 0.7)  # equally faint if 1 or 2 pixels wide
    return np.clip(reach[..., None] + centre_line - _distance_from_centre(width), 0, 1)


def _distance_from_centre(width: int) -> Floats:
    return np.abs(np.arange(width, dtype=np.float32) + np.float32(0.5 - width / 2))


def lit(bodies: Floats, levels: Bytes) -> Bytes:
    """The shapes lit by their activation `levels`: (rows, atoms x width), for `glow_table`."""
    rows, _, width = bodies.shape
    level = np.minimum(levels / np.float32(170), 1)[:, None]
    core = 1 - 2 * _distance_from_centre(width) / np.float32(width)
    ink = 0.33 + level * (0.4 + 0.27 * core**3)
    halo = 0.2 * level * core
    return (255 * (halo + bodies * (ink - halo))).astype(np.uint8).reshape(rows, -1)


def glow_table(colour: Colour, paper: Colour) -> list[int]:
    """256 ARGB colours: from the background `paper` to `colour`, then towards white or black."""
    extreme = np.full(3, 255 if sum(paper) < 384 else 0)
    stops = np.array([paper, colour, colour + (extreme - colour) * 0.62])
    red, green, blue = (
        np.interp(range(256), (0, 185, 255), channel).astype(np.int64) for channel in stops.T
    )
    return (0xFF << 24 | red << 16 | green << 8 | blue).tolist()
