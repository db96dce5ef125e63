"""The session file: a zip of a manifest and arrays. See docs/reference/file-formats.md."""
