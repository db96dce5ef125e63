"""Musical names for frequencies."""

import math

_NAMES = ("C", "C♯", "D", "D♯", "E", "F", "F♯", "G", "G♯", "A", "A♯", "B")


def note_name(hz: float) -> str:
    """The nearest note of equal temperament, where A4 is 440 Hz and C4 middle C."""
    octave, step = divmod(round(12 * math.log2(hz / 440)) + 57, 12)
    return f"{_NAMES[step]}{octave}"
