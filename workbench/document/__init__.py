"""The user's work: recordings, runs, sources, undo, the session file and export."""
