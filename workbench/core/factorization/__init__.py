"""Spectrogram factorizations, V ≈ W H."""
