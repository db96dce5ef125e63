"""Splitting a song into vocals, drums, bass and other with a trained network."""
