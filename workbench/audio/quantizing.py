"""From floats to the integers of a file."""

import numpy as np

from workbench.core.arrays import Array, Floats

_STEPS = np.float32(2**15)  # of 16 bits, from zero to full scale
# In steps, how far off the grid an unchanged sample may be. Rendering in float32 leaves an error in
# proportion to the level; the floor is half a step of 24 bits.
_ERROR_PER_LEVEL, _ERROR_FLOOR = 2.0**-20, 2.0**-9


def integers(samples: Floats, bits: int) -> Array:
    """Rounded, so that samples which came from this depth return to it bit for bit."""
    full_scale = 2 ** (bits - 1)
    steps = samples * np.float32(full_scale)
    np.clip(np.rint(steps, out=steps), -full_scale, full_scale - 1, out=steps)
    return steps.astype("<i2" if bits == 16 else "<i4", order="C")


def dithered(samples: Floats, random: np.random.Generator) -> Floats:
    """With triangular (TPDF) noise of ±1 step of 16 bits, which turns rounding error into hiss.

    Samples that lie on the 16-bit grid round without error, so they get none. That keeps digital
    silence, and whatever came from 16 bits and was not changed.
    """
    steps = samples * _STEPS
    tolerance = max(_ERROR_PER_LEVEL * max(steps.max(), -steps.min()), _ERROR_FLOOR)
    steps -= np.rint(steps)
    is_off_grid = np.abs(steps, out=steps) > tolerance
    raw = random.bit_generator.random_raw((samples.size + 1) // 2).view(np.uint16)
    first, second = raw[: 2 * samples.size].reshape(2, *samples.shape)
    noise = np.subtract(first, second, dtype=np.float32)
    noise *= is_off_grid
    noise *= np.float32(2.0**-16) / _STEPS
    noise += samples
    return noise
