"""Sparse models: coding with a dictionary, learning one, and when that can succeed."""
