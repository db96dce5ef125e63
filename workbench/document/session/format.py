"""The names and numbers that identify a session file."""

SUFFIX = ".workbench"
FORMAT = "separation-workbench session"
VERSION = 3  # `migrations.py` brings older ones up to this
MANIFEST = "manifest.json"
INTEGER_FULL_SCALE = 32768  # embedded audio that came from 16 bits is stored as such
