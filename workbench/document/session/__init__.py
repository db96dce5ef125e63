"""The session file: a zip of one JSON manifest and .npy arrays. See docs/file-formats.md."""
