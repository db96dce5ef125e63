"""Musical names for frequencies."""

import math

_NAMES = ("C", "C♯", "D", "D♯", "E", "F", "F♯", "G", "G♯", "A", "A♯", "B")


def note_name(hz: float) -> str:
    """The nearest note of equal temperament, where A4 is 440 Hz and C4 middle C."""
    octave, step = divmod(round(12 * math.log2(hz / 440)) + 57, 12)
    return f"{_NAMES[step]}{octave}"


def note_number(name: str) -> int | None:
    """The MIDI number of a name that `note_name` gives, or None for any other text."""
    pitch, octave = name[:-1], name[-1:]
    return (
        12 * int(octave) + 12 + _NAMES.index(pitch)
        if pitch in _NAMES and octave.isdecimal()
        else None
    )
