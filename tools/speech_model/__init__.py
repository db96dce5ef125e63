"""Builds resources/speech_model.npz. See `__main__`."""
