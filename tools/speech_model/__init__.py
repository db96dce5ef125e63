"""Trains resources/speech_model.onnx. See `__main__`."""
