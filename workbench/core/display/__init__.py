"""Reducing arrays to the resolution of a screen. Nothing here uses numba."""
