"""The names and numbers that identify a session file."""

from workbench.methods.hints import Box, ClipLevel, Example, Hint, Mark, Sound, Stroke

SUFFIX = ".workbench"
FORMAT = "separation-workbench session"
VERSION = 3  # migrations.py leads to it from the earlier ones
MANIFEST = "manifest.json"
HINT_KINDS: dict[str, type[Hint]] = {
    "mark": Mark,
    "box": Box,
    "stroke": Stroke,
    "example": Example,
    "sound": Sound,
    "clip-level": ClipLevel,
}
INTEGER_FULL_SCALE = 32768  # embedded audio that came from 16 bits is stored as such
