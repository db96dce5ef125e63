"""Carrying what marks, paint and examples say to the rest of the audio, for any ratio masks."""
