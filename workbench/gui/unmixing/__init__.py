"""The stereo scatter, and choosing channels."""
