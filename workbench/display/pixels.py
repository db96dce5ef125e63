"""Levels and shapes as pixels."""

from collections.abc import Sequence

import numpy as np

from workbench.core.arrays import Bytes, Floats

Colour = tuple[int, int, int]


def shade(
    brightness: Floats, levels: Floats | None, colours: Sequence[Colour], paper: Colour
) -> Bytes:
    """RGBX pixels (rows, columns, 4) from a brightness of 0 to 1, tinted by the strongest level.

    Without `levels` (colours, rows, columns), the first colour is used throughout. `paper` is the
    background. The brightest cells go past their colour, towards white if it is dark and else
    black.
    """
    palette = np.array(colours, np.float32)
    tints = palette[0][:, None, None]
    if levels is not None:
        # Squared shares keep colours clean where one source leads, and blend only true ties.
        shares = np.square(levels / (levels.max(axis=0) + np.float32(1e-37))) + np.float32(1e-9)
        tints = np.tensordot(palette.T, shares, 1) / shares.sum(axis=0)
    ink = np.minimum(brightness * np.float32(1.25), 1)
    ink *= np.sqrt(ink)
    glow = np.square(np.maximum(brightness - np.float32(0.7), 0) * np.float32(2.7))
    extreme = 255 if sum(paper) < 384 else 0
    pixels = np.full((*brightness.shape, 4), 255, np.uint8)
    for channel, tint in enumerate(tints):
        pixels[..., channel] = paper[channel] + ink * (
            tint + glow * (extreme - tint) - paper[channel]
        )
    return pixels


def filled(lows: Floats | float, highs: Floats, thickness: int) -> Bytes:
    """Coverage (thickness, len(highs)) of the area between two curves that run from 0 to 1."""
    cells = np.arange(thickness, dtype=np.float32)[:, None]
    ends = [np.asarray(x, np.float32) * thickness for x in (lows, highs)]
    coverage = np.minimum(np.maximum(*ends), cells + 1)
    coverage -= np.maximum(np.minimum(*ends), cells)
    coverage *= 255
    return np.maximum(coverage, 0, out=coverage).astype(np.uint8)
